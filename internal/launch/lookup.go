package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// ErrNoRun says that nothing has been reviewed here yet.
var ErrNoRun = errors.New("no run is stored for this repository; run tribunal first")

// shortestPrefix is the least of an id that may stand for it.
const shortestPrefix = 4

// Runs lists the repository's runs, or those of the review that review_id names, newest first.
func (s *Site) Runs(ctx context.Context) ([]review.Run, error) {
	st, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	filter := store.RunFilter{RepositoryID: s.Identity().ID}
	if s.Settings.ReviewID != "" {
		v, err := s.namedReview(ctx, st, s.Settings.ReviewID)
		if err != nil {
			return nil, err
		}
		filter.ReviewID = v.ID
	}
	return st.Runs(ctx, filter)
}

// NamesLatest reports whether a run's name stands for the newest.
func NamesLatest(name string) bool { return name == "" || name == "last" || name == "latest" }

// Run finds a run by its id or the start of it. An empty name, "last" or
// "latest" is the newest run, passing over those on other branches' worktrees.
func (s *Site) Run(ctx context.Context, name string) (review.Run, error) {
	st, err := s.Store(ctx)
	if err != nil {
		return review.Run{}, err
	}
	latest := NamesLatest(name)
	if !latest {
		if run, err := st.Run(ctx, name); !errors.Is(err, store.ErrNotFound) {
			return run, err
		}
	}
	runs, err := s.Runs(ctx)
	switch {
	case err != nil:
		return review.Run{}, err
	case !latest:
		return only("run", name, runs, func(r review.Run) string { return r.ID }, "tribunal status lists the latest")
	case len(runs) == 0:
		return review.Run{}, ErrNoRun
	case s.Repo == nil || s.Settings.ReviewID != "":
		return runs[0], nil
	}
	branch, err := s.Repo.Branch(ctx)
	i := slices.IndexFunc(runs, func(r review.Run) bool {
		own := r.Snapshot.Scope == review.Worktree || r.Snapshot.Scope == review.StagedScope
		return !own || r.Snapshot.Branch == branch
	})
	return runs[max(i, 0)], err
}

// Record is the whole record of the run that Run finds.
func (s *Site) Record(ctx context.Context, name string) (*review.Record, error) {
	run, err := s.Run(ctx, name)
	if err != nil {
		return nil, err
	}
	st, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	return st.Record(ctx, run.ID)
}

// Finding finds a finding by its id or the start of it. It looks in the review
// of the run that Run finds; with no run named, a whole id is found in any review.
func (s *Site) Finding(ctx context.Context, id, runName string) (review.Finding, error) {
	run, err := s.Run(ctx, runName)
	if err != nil {
		return review.Finding{}, err
	}
	st, err := s.Store(ctx)
	if err != nil {
		return review.Finding{}, err
	}
	known, _, err := st.Findings(ctx, store.FindingFilter{RunID: run.ID, Prefix: id, Merged: true})
	if err == nil && len(known) == 0 {
		known, err = st.Known(ctx, run.ReviewID, run.ID)
	}
	if err != nil {
		return review.Finding{}, err
	}
	f, err := PickFinding(known, id)
	if err != nil && runName == "" {
		if elsewhere, failure := st.Finding(ctx, id); !errors.Is(failure, store.ErrNotFound) {
			return elsewhere, failure
		}
	}
	return f, err
}

// PickFinding chooses a finding by its id or the start of it.
func PickFinding(among []review.Finding, id string) (review.Finding, error) {
	return only("finding", id, among, func(f review.Finding) string { return f.ID }, "tribunal findings lists them")
}

// Findings lists the stored findings that a filter matches.
func (s *Site) Findings(ctx context.Context, filter store.FindingFilter) ([]review.Finding, error) {
	st, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	findings, _, err := st.Findings(ctx, filter)
	return findings, err
}

func only[T any](kind, prefix string, among []T, id func(T) string, hint string) (found T, err error) {
	var ids []string
	for _, item := range among {
		if strings.EqualFold(id(item), prefix) {
			return item, nil
		}
		if len(prefix) >= shortestPrefix && strings.HasPrefix(strings.ToLower(id(item)), strings.ToLower(prefix)) {
			found, ids = item, append(ids, id(item))
		}
	}
	switch len(ids) {
	case 0:
		err = fmt.Errorf("there is no %s %q; %s", kind, prefix, hint)
	case 1:
	default:
		err = fmt.Errorf("%q starts the id of more than one %s: %s", prefix, kind, strings.Join(ids, ", "))
	}
	return found, err
}
