package api

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// allow finds what the input is about, and checks the caller's right on it.
func (c *Call) allow(ctx context.Context, op *Operation, fields map[string]any) (err error) {
	if !c.Caller.maySomewhere(op.Right) {
		return forbidden("%s needs the %s right", op.Name, op.Right)
	}
	if len(op.In) == 0 {
		return nil
	}
	var names []string
	repository, _ := fields["repository_id"].(string)
	for _, kind := range op.In {
		name := string(kind) + "_id"
		id, isText := fields[name].(string)
		if fields[name] != nil && !isText {
			return Invalid("%s: expected string", name)
		}
		if id != "" || kind == store.KindRepository {
			c.Place, err = c.Find(ctx, op.Right, kind, id, repository)
			return err
		}
		names = append(names, name)
	}
	return Invalid("%s needs %s", op.Name, strings.Join(names, " or "))
}

// Find locates a thing, and fails unless the caller has the right on its
// repository. A review may also go by its name or its pull request's number,
// within a repository if one is given; a repository by its name or folder.
func (c *Call) Find(ctx context.Context, right Right, kind store.Kind, id, repository string) (place store.Place, err error) {
	switch kind {
	case store.KindRepository:
		place.RepositoryID, err = c.findRepository(ctx, id)
	case store.KindReview:
		place, err = c.findReview(ctx, id, repository)
	default:
		place, err = c.Store.Locate(ctx, kind, id)
	}
	if err != nil {
		return place, err
	}
	if !c.Caller.May(right, place.RepositoryID) {
		return place, forbidden("you lack the %s right on the repository of that %s", right, kind)
	}
	if c.Caller.Message != "" && kind != store.KindRepository {
		asked, err := c.Store.Locate(ctx, store.KindMessage, c.Caller.Message)
		if err != nil || asked.ReviewID != place.ReviewID {
			return place, forbidden("that %s is outside the review of the message that you are answering", kind)
		}
	}
	return place, nil
}

// readable lists the repositories that the caller may read.
func (c *Call) readable(ctx context.Context) ([]review.Repository, error) {
	all, err := c.Store.Repositories(ctx)
	return slices.DeleteFunc(all, func(r review.Repository) bool { return !c.Caller.May(Read, r.ID) }), err
}

// within returns the id of the named repository or, with no name, of all that the caller may read.
func (c *Call) within(ctx context.Context, repository string) ([]string, error) {
	if repository != "" {
		place, err := c.Find(ctx, Read, store.KindRepository, repository, "")
		return []string{place.RepositoryID}, err
	}
	all, err := c.readable(ctx)
	// No repository has the empty id. It keeps an empty list from matching all.
	ids := []string{""}
	for _, r := range all {
		ids = append(ids, r.ID)
	}
	return ids, err
}

func (c *Call) findRepository(ctx context.Context, name string) (string, error) {
	if name == "" && c.Repository != "" {
		return c.Repository, nil
	}
	if r, err := c.Store.Repository(ctx, name); !errors.Is(err, store.ErrNotFound) {
		return r.ID, err
	}
	matches, err := c.readable(ctx)
	matches = slices.DeleteFunc(matches, func(r review.Repository) bool { return name != "" && r.Name != name && r.Dir != name })
	switch {
	case err != nil:
		return "", err
	case len(matches) == 0:
		return "", notFound("repository %q is not registered: run tribunal in it once, or start the server with --repo DIR", name)
	case len(matches) > 1:
		return "", Invalid("%d repositories fit: give repository_id, from list_repositories", len(matches))
	}
	return matches[0].ID, nil
}

// findReview prefers an id to a name. People may choose ids, though, so that of
// another repository's review gives way to a name or number in the caller's own.
func (c *Call) findReview(ctx context.Context, name, repository string) (store.Place, error) {
	byID, err := c.Store.Locate(ctx, store.KindReview, name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return c.findNamedReview(ctx, name, repository)
	case err != nil || c.Caller.May(Read, byID.RepositoryID) && (repository == "" || repository == byID.RepositoryID):
		return byID, err
	}
	if named, err := c.findNamedReview(ctx, name, repository); err == nil {
		return named, nil
	}
	return byID, nil
}

func (c *Call) findNamedReview(ctx context.Context, name, repository string) (store.Place, error) {
	ids, err := c.within(ctx, repository)
	if err != nil {
		return store.Place{}, err
	}
	var matches []review.Review
	if number, err := strconv.Atoi(strings.TrimLeft(name, "#!")); err == nil && number > 0 {
		if matches, err = c.Store.Reviews(ctx, store.ReviewFilter{RepositoryIDs: ids, PullRequest: number}); err != nil {
			return store.Place{}, err
		}
	}
	if len(matches) == 0 {
		if matches, err = c.Store.Reviews(ctx, store.ReviewFilter{RepositoryIDs: ids, Name: name}); err != nil {
			return store.Place{}, err
		}
	}
	if here := slices.IndexFunc(matches, func(v review.Review) bool { return v.RepositoryID == c.Repository }); here >= 0 {
		matches = matches[here : here+1]
	}
	if len(matches) == 0 {
		return store.Place{}, notFound("no review has the id, name or pull request number %q; list_reviews shows them", name)
	}
	if len(matches) > 1 {
		return store.Place{}, Invalid("%d reviews go by %q: name the repository, or give the review's id from list_reviews", len(matches), name)
	}
	return c.Store.Locate(ctx, store.KindReview, matches[0].ID)
}

// ReviewName names a review in an input.
type ReviewName struct {
	ReviewID string `json:"review_id" doc:"A review's id, branch or pull request number."`
}

// RunName names a run in an input.
type RunName struct {
	RunID string `json:"run_id"`
}

// RunOrReview names a run, or a review and with it that review's latest run.
type RunOrReview struct {
	RunID    string `json:"run_id,omitempty"`
	ReviewID string `json:"review_id,omitempty" doc:"In place of run_id: a review's id, branch or pull request number."`
}

// Paging chooses one page of a list.
type Paging struct {
	Limit  int `json:"limit,omitempty" minimum:"1" maximum:"1000" doc:"Default 50."`
	Offset int `json:"offset,omitempty" minimum:"0" maximum:"1000000000"`
}

func (p Paging) limit() int {
	if p.Limit == 0 {
		return 50
	}
	return p.Limit
}

// Deleted answers a deletion.
type Deleted struct {
	Deleted string `json:"deleted" doc:"The id of what was deleted."`
}
