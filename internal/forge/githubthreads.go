package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// Only GitHub's GraphQL API knows threads.
const (
	threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { id isResolved comments(first: 1) { nodes { databaseId fullDatabaseId } } }
    pageInfo { hasNextPage endCursor }
  } } }
}`
	threadMutation = `mutation($threadId: ID!) { %s(input: {threadId: $threadId}) { thread { id } } }`
)

type githubThread struct {
	ID         string
	IsResolved bool
	Comments   struct{ Nodes []githubID }
}

// githubID is a comment's id in the REST API. The first field is deprecated, as it is specified for 32 bits only.
type githubID struct{ DatabaseID, FullDatabaseID json.Number }

func (id githubID) is(comment int64) bool {
	return cmp.Or(id.FullDatabaseID, id.DatabaseID).String() == strconv.FormatInt(comment, 10)
}

func (c *githubClient) Resolve(ctx context.Context, comment Comment, resolved bool) error {
	thread, err := c.thread(ctx, comment.ID)
	if err != nil || thread.IsResolved == resolved {
		return err
	}
	mutation := map[bool]string{true: "resolveReviewThread", false: "unresolveReviewThread"}[resolved]
	return c.graphQL(ctx, fmt.Sprintf(threadMutation, mutation), map[string]any{"threadId": thread.ID}, &struct{}{})
}

func (c *githubClient) thread(ctx context.Context, firstComment int64) (githubThread, error) {
	variables := map[string]any{"owner": c.owner, "name": c.name, "number": c.Number}
	for range maxPages {
		var answer struct {
			Repository struct {
				PullRequest struct {
					ReviewThreads struct {
						Nodes    []githubThread
						PageInfo struct {
							HasNextPage bool
							EndCursor   string
						}
					}
				}
			}
		}
		if err := c.graphQL(ctx, threadsQuery, variables, &answer); err != nil {
			return githubThread{}, err
		}
		page := answer.Repository.PullRequest.ReviewThreads
		for _, thread := range page.Nodes {
			if first := thread.Comments.Nodes; len(first) > 0 && first[0].is(firstComment) {
				return thread, nil
			}
		}
		if variables["after"] = page.PageInfo.EndCursor; !page.PageInfo.HasNextPage {
			break
		}
	}
	return githubThread{}, fmt.Errorf("the thread of comment %d: %w", firstComment, ErrNotFound)
}

// graphQL turns the errors that come inside a 200 into refusals.
func (c *githubClient) graphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	endpoint := strings.TrimSuffix(c.API, "/v3") + "/graphql"
	request, err := c.api.NewRequest(ctx, http.MethodPost, endpoint, map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	var answer struct {
		Data   json.RawMessage
		Errors []struct{ Type, Message string }
	}
	if _, err := c.api.Do(request, &answer); err != nil {
		return err
	}
	if len(answer.Errors) == 0 {
		return json.Unmarshal(answer.Data, data)
	}
	failure := answer.Errors[0]
	if status := map[string]int{"FORBIDDEN": http.StatusForbidden, "NOT_FOUND": http.StatusNotFound}[failure.Type]; status != 0 {
		return &Error{Status: status, Message: failure.Message}
	}
	return fmt.Errorf("%s answered: %.300s", endpoint, failure.Message)
}
