package store

import (
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

// must panics on an error, which fails the test with the caller's line.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, o Options) *Store {
	s := must(Open(t.Context(), o))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func finding(id string, severity review.Severity, title string) review.Finding {
	claim := review.Claim{Location: review.Location{Path: "a.go", Line: 3}, Title: title, Severity: severity}
	return review.Finding{ID: id, Claim: claim, Shard: "s1", Anchor: review.Active}
}

// addRun stores a finished run of the named review, with one complete assignment.
func addRun(t testing.TB, s *Store, reviewID string, findings ...review.Finding) *review.Record {
	t.Helper()
	r := &review.Record{
		Review:      must(s.EnsureReview(t.Context(), review.Repository{ID: "repo", Name: "shop"}, review.Review{ID: reviewID, Name: reviewID})),
		Run:         review.Run{State: review.Finished, Rules: review.Rules{FailOn: review.High}, Snapshot: review.Snapshot{Head: "head"}},
		Plan:        &review.Plan{Files: []review.File{{Path: "a.go"}}},
		Assignments: []review.Assignment{{Kind: review.Find, Lens: "general", Reviewer: "m", Status: review.Complete}},
		Findings:    findings,
	}
	_, _, err := s.CreateRun(t.Context(), r)
	check(t, err)
	return r
}

// addPending adds an assignment that waits for a worker.
func addPending(t testing.TB, s *Store, runID string) review.Assignment {
	r := must(s.Amend(t.Context(), runID, func(r *review.Record) error {
		r.Assignments = append(r.Assignments, review.Assignment{Kind: review.Find, Lens: "security", Reviewer: "m"})
		return nil
	}))
	return r.Assignments[len(r.Assignments)-1]
}

func ids(findings []review.Finding) (list []string) {
	for _, f := range findings {
		list = append(list, f.ID)
	}
	return list
}
