package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// PlanJSON writes what a run would do as one JSON document.
func PlanJSON(w io.Writer, rec *review.Record) error {
	run := &rec.Run
	shards := orEmpty(slices.Clone(rec.Plan.Shards))
	for i, s := range shards {
		shards[i].Paths, shards[i].Evidence = orEmpty(s.Paths), orEmpty(s.Evidence)
	}
	text, err := JSON(struct {
		Schema      int                 `json:"schema"`
		Base        string              `json:"base"`
		Head        string              `json:"head"`
		Snapshot    review.Snapshot     `json:"snapshot"`
		Panel       []review.Reviewer   `json:"panel"`
		Judge       *review.Reviewer    `json:"judge,omitempty"`
		Files       []review.File       `json:"files"`
		Excluded    []review.Exclusion  `json:"excluded"`
		Hunks       int                 `json:"hunks"`
		Shards      []review.Shard      `json:"shards"`
		Assignments []review.Assignment `json:"assignments"`
		Estimate    review.Estimate     `json:"estimate"`
		Notices     []string            `json:"notices"`
	}{
		Schema, run.Snapshot.Base, run.Snapshot.Head, run.Snapshot, orEmpty(run.Panel), run.Judge, orEmpty(rec.Plan.Files),
		exclusions(rec.Plan), len(rec.Plan.Ledger), shards, orEmpty(rec.Assignments), run.Estimate, orEmpty(run.Notices),
	})
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

func exclusions(plan *review.Plan) []review.Exclusion {
	all := []review.Exclusion{}
	for _, f := range plan.Files {
		if f.Excluded != "" {
			all = append(all, review.Exclusion{Path: f.Path, Reason: f.Excluded})
		}
	}
	return all
}

// PlanText writes what a run would do, for people.
func PlanText(w io.Writer, rec *review.Record) error {
	s := newScreen(Options{Width: 110})
	s.line("Plan (no model is called)")
	s.fields("", about(rec), ":")
	work := map[string][]review.Assignment{}
	for _, a := range rec.Assignments {
		work[a.Shard] = append(work[a.Shard], a)
	}
	for i, shard := range rec.Plan.Shards {
		s.heading(fmt.Sprintf("Shard %d of %d", i+1, len(rec.Plan.Shards)), fmt.Sprintf("%s, %s bytes of prompt", shard.ID, Number(shard.Bytes)))
		for _, path := range shard.Paths {
			s.hang("  file      ", path, normal)
		}
		for _, e := range shard.Evidence {
			s.hang("  evidence  ", Place(review.Location{Path: e.Path, Side: e.Side, Line: e.Start, EndLine: e.End})+": "+e.Why, normal)
		}
		for _, note := range shard.Notes {
			s.hang("  note      ", note, normal)
		}
		s.assignments(work[shard.ID])
	}
	if len(work[""]) > 0 {
		s.heading("Whole change", "")
		s.assignments(work[""])
	}
	s.blank()
	for _, e := range exclusions(rec.Plan) {
		s.hang("Excluded: ", e.Path+": "+e.Reason, normal)
	}
	for _, notice := range rec.Run.Notices {
		s.hang("Notice: ", notice, normal)
	}
	s.blank()
	s.line(EstimateLine(rec.Run.Estimate))
	_, err := w.Write(s.bytes())
	return err
}

func (s *screen) assignments(all []review.Assignment) {
	for _, a := range all {
		if a.Status == review.Skipped {
			s.hang("  skipped   ", a.Lens+": "+a.Reason, normal)
		} else {
			s.hang("  "+pad(string(a.Kind), 10), strings.TrimSpace(a.Lens+" by "+a.Reviewer), normal)
		}
	}
}

// EstimateLine words what a run expects to spend.
func EstimateLine(e review.Estimate) string {
	line := fmt.Sprintf("Estimate: %s, about %s tokens in and %s out, ", review.Count(e.Calls, "call"), Number(e.InputTokens), Number(e.OutputTokens))
	switch {
	case e.UnpricedTokens == 0:
		line += Dollars(e.CostUSD)
	case e.CostUSD == 0:
		line += "price unknown"
	default:
		line += fmt.Sprintf("%s and %s tokens of unknown price", Dollars(e.CostUSD), Number(e.UnpricedTokens))
	}
	if e.Reused > 0 {
		line += "; " + review.Count(e.Reused, "result") + " reused"
	}
	return line
}
