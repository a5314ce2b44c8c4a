package store

import (
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

func testStats(t *testing.T, o Options) {
	s := open(t, o)
	raised := func(id string, ruling review.Presence, reviewers ...string) review.Finding {
		f := finding(id, review.High, id)
		f.Ruling, f.Stood = &review.Ruling{ID: id, Ruling: ruling}, id == "fixed"
		for _, name := range reviewers {
			f.RaisedBy = append(f.RaisedBy, review.Source{Reviewer: name, Lens: "general"})
		}
		return f
	}
	addRun(t, s, "one", raised("both", review.Present, "m", "n"), raised("fixed", review.Present, "m"), raised("false", review.Absent, "n"))
	last := addRun(t, s, "one", raised("both", review.Present, "m"), raised("fixed", review.Absent, "m"))
	must(s.Mark(t.Context(), "one", []review.Mark{{FindingID: "both", Action: review.Dismiss, Reason: review.Waived, By: "someone"}}))
	must(s.AmendAssignment(t.Context(), last.Assignments[0].ID, func(a *review.Assignment) error { a.Usage.CostUSD = 3; return nil }))
	must(s.Amend(t.Context(), last.Run.ID, func(r *review.Record) error {
		r.Assignments = append(r.Assignments, review.Assignment{Kind: review.Find, Lens: "never-ran", Status: review.Skipped})
		return nil
	}))

	stats := must(s.Stats(t.Context(), "repo"))
	equal(t, "runs and reviews", []int{stats.Runs, stats.Reviews}, []int{2, 1})
	equal(t, "reviewers", stats.Reviewers, []Yield{
		{Name: "m", Raised: 2, Confirmed: 2, Alone: 1, Fixed: 1, Dismissed: 1, CostUSD: 3, CostPerConfirmed: new(1.5)},
		{Name: "n", Raised: 2, Confirmed: 1, Dismissed: 1, CostPerConfirmed: new(0.0)},
	})
	equal(t, "lenses", stats.Lenses, []Yield{{Name: "general", Raised: 3, Confirmed: 2, Alone: 2, Fixed: 1, Dismissed: 1, CostUSD: 3, CostPerConfirmed: new(1.5)}})
	equal(t, "another repository", must(s.Stats(t.Context(), "other")).Total, Yield{Name: "all"})
}
