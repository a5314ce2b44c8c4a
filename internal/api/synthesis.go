package api

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/review"
)

// RunSections are the report sections that a run began with.
func RunSections(run review.Run) []string {
	var saved struct{ Settings struct{ Sections []string } }
	if json.Unmarshal(run.Settings, &saved) != nil || len(saved.Settings.Sections) == 0 {
		return config.Defaults().Sections
	}
	return saved.Settings.Sections
}

func checkSection(run review.Run, field, section string) error {
	if sections := RunSections(run); section != "" && !slices.Contains(sections, section) {
		return Invalid("%s: %q is none of the report's sections %q", field, section, sections)
	}
	return nil
}

// Ordering is the input of synthesize_run.
type Ordering struct {
	RunName
	Order []string `json:"order,omitempty" maxItems:"5000" doc:"Ids or labels to number first, in this order."`
}

// Synthesis is the findings that have a section, by number.
type Synthesis struct {
	Findings []ShownFinding `json:"findings"`
	Rollup   Rollup         `json:"rollup"`
}

func synthesizeRun(ctx context.Context, c *Call, in Ordering) (Synthesis, error) {
	r, err := c.Store.Amend(ctx, c.Place.RunID, func(r *review.Record) error { return number(r, in.Order) })
	if err != nil {
		return Synthesis{}, err
	}
	numbered := slices.DeleteFunc(slices.Clone(r.Findings), func(f review.Finding) bool { return f.Number == 0 })
	slices.SortFunc(numbered, func(a, b review.Finding) int { return cmp.Compare(a.Number, b.Number) })
	return Synthesis{showAll(numbered), RollUp(r)}, nil
}

// number gives F1..Fn to the findings that have a section: first those named, then
// by section, severity, lens order and index.
func number(r *review.Record, order []string) error {
	var promoted, first []*review.Finding
	for i := range r.Findings {
		f := &r.Findings[i]
		// Old numbers are no names here: the same order must give the same result again.
		if f.Number = 0; f.Section != "" && f.MergedInto == "" {
			promoted = append(promoted, f)
		}
	}
	for _, name := range order {
		f := lookUp(r.Findings, name)
		if !slices.Contains(promoted, f) || slices.Contains(first, f) {
			return Invalid("order: %q must be the id or label of a finding that has a section and is not merged, once", name)
		}
		first = append(first, f)
	}
	sections, lenses := RunSections(r.Run), []string{}
	for _, l := range r.Plan.Lenses {
		lenses = append(lenses, l.ID)
	}
	lead := func(f *review.Finding) review.Candidate {
		if len(f.Candidates) == 0 {
			return review.Candidate{}
		}
		return f.Candidates[0]
	}
	slices.SortFunc(promoted, func(a, b *review.Finding) int {
		return cmp.Or(
			cmp.Compare(position(first, a), position(first, b)),
			cmp.Compare(position(sections, a.Section), position(sections, b.Section)),
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(position(lenses, lead(a).Lens), position(lenses, lead(b).Lens)),
			cmp.Compare(lead(a).Index, lead(b).Index),
			cmp.Compare(a.ID, b.ID),
		)
	})
	for i, f := range promoted {
		f.Number = i + 1
	}
	return nil
}

// position puts what a list lacks after all that it has.
func position[T comparable](list []T, item T) int {
	if i := slices.Index(list, item); i >= 0 {
		return i
	}
	return len(list)
}

// Rollup sets the gate's verdict beside what the author would be told.
type Rollup struct {
	Verdict  review.Verdict `json:"verdict" doc:"The gate's."`
	Blocking int            `json:"blocking" doc:"Findings that block the gate."`
	Advised  int            `json:"advised_blocking" doc:"Open findings that a reviewer advises to block on."`
	Staged   int            `json:"staged"`
	Posted   int            `json:"posted"`
	Author   string         `json:"author_verdict" enum:"none,approve,comment,request_changes" doc:"What the findings that are staged or posted would tell the author. With nothing to tell, it is approve only if the whole change was reviewed."`
}

// RollUp adds up a record as get_rollup does.
func RollUp(r *review.Record) Rollup {
	up := Rollup{Verdict: r.Run.Verdict, Blocking: r.Run.Counts.Blocking, Author: "approve"}
	for _, f := range r.Shown() {
		if f.Blocking && f.Status.Open() {
			up.Advised++
		}
		switch f.Triage.Post {
		case review.Staged:
			up.Staged++
		case review.Posted:
			up.Posted++
		default:
			continue
		}
		switch {
		case f.Status.Open() && (f.Blocks || f.Blocking):
			up.Author = "request_changes"
		case up.Author == "approve" && (f.Status.Open() || f.Triage.Post == review.Staged):
			up.Author = "comment"
		}
	}
	if up.Author == "approve" && (up.Verdict == review.Incomplete || up.Verdict == review.OutOfScope) {
		up.Author = "none"
	}
	return up
}

func getRollup(ctx context.Context, c *Call, _ RunName) (Rollup, error) {
	run, err := getRun(ctx, c, RunQuery{})
	return run.Rollup, err
}
