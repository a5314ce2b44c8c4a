package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v93/github"
)

// actionsBot is who the token of GitHub Actions posts as.
const actionsBot = "github-actions[bot]"

type githubClient struct {
	Address
	api         *github.Client
	owner, name string
}

func githubAPI(h Host, web *http.Client) (*github.Client, error) {
	return github.NewClient(github.WithHTTPClient(web), github.WithURLs(&h.API, nil), github.WithDisableRateLimitCheck())
}

func openGitHub(at Address, web *http.Client) (_ Client, err error) {
	c := &githubClient{Address: at}
	c.owner, c.name = at.ownerAndName()
	c.api, err = githubAPI(at.Host, web)
	return c, err
}

func githubUser(u *github.User) User {
	return User{ID: u.GetID(), Login: u.GetLogin(), Bot: u.GetType() == "Bot" || strings.HasSuffix(u.GetLogin(), "[bot]")}
}

func (c *githubClient) PullRequest(ctx context.Context) (PullRequest, error) {
	pr, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, c.Number)
	base, head := pr.GetBase(), pr.GetHead()
	return PullRequest{
		Title: pr.GetTitle(), Description: pr.GetBody(), Author: githubUser(pr.GetUser()),
		Base: base.GetSHA(), BaseBranch: base.GetRef(), Head: head.GetSHA(), HeadBranch: head.GetRef(),
		Open: pr.GetState() == "open", Draft: pr.GetDraft(), Fork: head.GetRepo().GetID() != base.GetRepo().GetID(),
	}, err
}

func (c *githubClient) Self(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if !errors.Is(err, ErrDenied) {
		return user.GetLogin(), err
	}
	// REST tells no installation's token who it is.
	var answer struct{ Viewer struct{ Login string } }
	if err := c.graphQL(ctx, `query { viewer { login } }`, nil, &answer); err != nil && !errors.Is(err, ErrDenied) && !errors.Is(err, ErrNotFound) {
		return "", err
	}
	return strings.TrimSuffix(cmp.Or(answer.Viewer.Login, actionsBot), "[bot]") + "[bot]", nil
}

func (c *githubClient) CanWrite(ctx context.Context, user User) (bool, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, user.Login)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return slices.Contains([]string{"admin", "maintain", "write"}, level.GetPermission()), err
}

func githubComment(m *github.IssueComment) Comment {
	return Comment{ID: m.GetID(), Place: Conversation, Author: githubUser(m.GetUser()), Body: m.GetBody(), URL: m.GetHTMLURL(), Created: m.GetCreatedAt().Time}
}

func (c *githubClient) Comments(ctx context.Context) ([]Comment, error) {
	page := github.ListOptions{PerPage: pageSize}
	all, err := collect(nil, c.api.Issues.ListCommentsIter(ctx, c.owner, c.name, c.Number, &github.IssueListCommentsOptions{ListOptions: page}), githubComment)
	if err != nil {
		return nil, err
	}
	all, err = collect(all, c.api.PullRequests.ListCommentsIter(ctx, c.owner, c.name, c.Number, &github.PullRequestListCommentsOptions{ListOptions: page}),
		func(m *github.PullRequestComment) Comment {
			return Comment{
				ID: m.GetID(), Place: OnLine, Author: githubUser(m.GetUser()), Body: m.GetBody(), URL: m.GetHTMLURL(),
				Created: m.GetCreatedAt().Time, Thread: strconv.FormatInt(cmp.Or(m.GetInReplyTo(), m.GetID()), 10),
			}
		})
	if err != nil {
		return nil, err
	}
	all, err = collect(all, c.api.PullRequests.ListReviewsIter(ctx, c.owner, c.name, c.Number, &page), func(r *github.PullRequestReview) Comment {
		if r.GetState() == "PENDING" {
			return Comment{}
		}
		return Comment{ID: r.GetID(), Place: ReviewBody, Author: githubUser(r.GetUser()), Body: r.GetBody(), URL: r.GetHTMLURL(), Created: r.GetSubmittedAt().Time}
	})
	return slices.DeleteFunc(all, func(m Comment) bool { return m.Body == "" }), err
}

func (c *githubClient) Post(ctx context.Context, body string) (Comment, error) {
	posted, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, c.Number, github.IssueCommentRequest{Body: body})
	return githubComment(posted), err
}

func (c *githubClient) Edit(ctx context.Context, comment Comment, body string) (err error) {
	if comment.Place == OnLine {
		_, _, err = c.api.PullRequests.UpdateComment(ctx, c.owner, c.name, comment.ID, github.UpdatePullRequestCommentRequest{Body: body})
	} else {
		_, _, err = c.api.Issues.UpdateComment(ctx, c.owner, c.name, comment.ID, github.IssueCommentRequest{Body: body})
	}
	return err
}

func (c *githubClient) Review(ctx context.Context, r Review) (int, error) {
	request := &github.PullRequestReviewRequest{CommitID: &r.Head, Body: &r.Body, Event: new(strings.ToUpper(string(r.Event)))}
	for _, inline := range r.Inline {
		side := "RIGHT"
		if inline.OnBase {
			side = "LEFT"
		}
		draft := &github.DraftReviewComment{Path: &inline.Path, Body: &inline.Body, Side: &side, Line: new(inline.number(inline.Last))}
		if inline.First != inline.Last {
			draft.StartSide, draft.StartLine = &side, new(inline.number(inline.First))
		}
		request.Comments = append(request.Comments, draft)
	}
	if _, _, err := c.api.PullRequests.CreateReview(ctx, c.owner, c.name, c.Number, request); err != nil {
		return 0, err
	}
	return len(r.Inline), nil
}

func (c *githubClient) Checks(ctx context.Context, pr PullRequest) (checks []Check, err error) {
	for page := (github.ListOptions{PerPage: pageSize, Page: 1}); page.Page > 0; {
		combined, response, err := c.api.Repositories.GetCombinedStatus(ctx, c.owner, c.name, pr.Head, &page)
		if err != nil {
			return nil, err
		}
		for _, s := range combined.GetStatuses() {
			checks = append(checks, Check{s.GetContext(), s.GetState(), s.GetDescription()})
		}
		page.Page = response.NextPage
	}
	runs := c.api.Checks.ListCheckRunsForRefIter(ctx, c.owner, c.name, pr.Head, &github.ListCheckRunsOptions{ListOptions: github.ListOptions{PerPage: pageSize}})
	return collect(checks, runs, func(r *github.CheckRun) Check {
		return Check{r.GetName(), cmp.Or(r.GetConclusion(), r.GetStatus()), r.GetOutput().GetTitle()}
	})
}

func (c *githubClient) SetStatus(ctx context.Context, pr PullRequest, s Status) error {
	_, _, err := c.api.Repositories.CreateStatus(ctx, c.owner, c.name, pr.Head, github.RepoStatus{
		Context: new(StatusName), State: new(string(s.State)), Description: &s.Description, TargetURL: new(cmp.Or(s.URL, c.Page())),
	})
	return err
}
