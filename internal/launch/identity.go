package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

func shortID(parts ...string) string { return review.Hash(parts...)[:16] }

// Identity is the repository as the store knows it. Linked worktrees share one;
// outside a repository, the working directory stands in.
func (s *Site) Identity() review.Repository {
	if s.Repository != nil {
		return *s.Repository
	}
	home, dir := s.Dir, s.Dir
	if s.Repo != nil {
		home, dir = s.Repo.CommonDir, s.Repo.Root
	}
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	if filepath.Base(home) == ".git" {
		dir = filepath.Dir(home)
	}
	return review.Repository{ID: shortID("repository", home), Name: filepath.Base(dir), Dir: dir}
}

// PullRequestReview is the review that holds the runs on a pull request.
func PullRequestReview(repositoryID string, pr *review.PullRequest) review.Review {
	number := strconv.Itoa(pr.Number)
	return review.Review{ID: shortID(repositoryID, "pull", strings.ToLower(pr.Repository), number), RepositoryID: repositoryID, Name: "#" + number, PullRequest: pr}
}

// reviewOf chooses the review that a run on the snapshot belongs to.
func (s *Site) reviewOf(ctx context.Context, st *store.Store, snap review.Snapshot) (review.Review, error) {
	repository := s.Identity().ID
	named := func(kind, name string) review.Review {
		return review.Review{ID: shortID(repository, kind, name), RepositoryID: repository, Name: name}
	}
	switch {
	case s.PullRequest != nil:
		return PullRequestReview(repository, s.PullRequest), nil
	case s.Settings.ReviewID != "":
		return s.namedReview(ctx, st, s.Settings.ReviewID)
	case snap.Branch != "":
		return named("branch", snap.Branch), nil
	}
	head := snap.HeadCommit
	if head == "" && (snap.Scope == review.Worktree || snap.Scope == review.StagedScope) {
		// Edits on a detached HEAD stay in one review. An unborn HEAD has a branch.
		var err error
		if head, err = s.Repo.Resolve(ctx, "HEAD"); err != nil {
			return review.Review{}, err
		}
	}
	head = cmp.Or(head, snap.Head)
	return named("head", head[:min(12, len(head))]), nil
}

// namedReview takes the name itself as the id, so that an id from a report names
// its review again, unless it is unfit for a URL or belongs to another repository.
// A server's callers cannot take an id that another repository's review would get.
func (s *Site) namedReview(ctx context.Context, st *store.Store, name string) (review.Review, error) {
	repository := s.Identity().ID
	v := review.Review{ID: shortID(repository, "name", name), RepositoryID: repository, Name: name}
	if len(name) > 64 || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return v, nil
	}
	switch known, err := st.Review(ctx, name); {
	case errors.Is(err, store.ErrNotFound):
		if derived := len(name) == len(v.ID) && strings.Trim(name, "0123456789abcdef") == ""; !derived || s.Options.Store == nil {
			v.ID = name
		}
	case err != nil:
		return v, fmt.Errorf("look up the review %s: %w", name, err)
	case known.RepositoryID == repository:
		v = known
	}
	return v, nil
}

// Person names whoever is at the keyboard, for marks and waivers.
func (s *Site) Person(ctx context.Context) string {
	name := s.Getenv("GIT_AUTHOR_NAME")
	if name == "" && s.Repo != nil {
		name, _ = s.Repo.Line(ctx, "config", "user.name")
	}
	if account, err := user.Current(); err == nil {
		name = cmp.Or(name, account.Username)
	}
	return cmp.Or(name, "unknown")
}
