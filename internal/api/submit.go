package api

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Draft is a finding as its writer sends it.
type Draft struct {
	Title       string          `json:"title" minLength:"1" maxLength:"300"`
	Severity    Severity        `json:"severity"`
	Body        string          `json:"body,omitempty" maxLength:"16000" doc:"What goes wrong."`
	Why         string          `json:"why,omitempty" maxLength:"16000" doc:"Why it matters."`
	Fix         string          `json:"fix,omitempty" maxLength:"16000"`
	Replacement string          `json:"replacement,omitempty" maxLength:"16000" doc:"Code to stand in for exactly the cited lines."`
	Path        string          `json:"path" minLength:"1" maxLength:"4096"`
	Line        int             `json:"line,omitempty" minimum:"0" maximum:"1e9"`
	EndLine     int             `json:"end_line,omitempty" minimum:"0" maximum:"1e9"`
	Side        review.Side     `json:"side,omitempty" doc:"base for a removed line."`
	Quote       string          `json:"quote,omitempty" maxLength:"8000" doc:"The cited code, exactly. It beats the line number."`
	Priority    Priority        `json:"priority,omitempty" doc:"How much a person must look: R0 most, R3 least."`
	Confidence  Confidence      `json:"confidence,omitempty"`
	Blocking    bool            `json:"blocking,omitempty" doc:"Your advice. The gate decides by severity and ruling."`
	Audience    review.Audience `json:"audience,omitempty"`
	Section     string          `json:"section,omitempty" doc:"One of the report's sections; it promotes the finding."`
	FixGroup    string          `json:"fix_group,omitempty" maxLength:"200" doc:"The same for findings that one change would fix."`
}

func (d Draft) check(run review.Run, prefix string) error {
	if strings.TrimSpace(d.Title) == "" {
		return Invalid("%stitle: it is blank", prefix)
	}
	if d.EndLine != 0 && (d.Line == 0 || d.EndLine < d.Line) {
		return Invalid("%send_line: %d does not end a range that starts at line %d", prefix, d.EndLine, d.Line)
	}
	return checkSection(run, prefix+"section", d.Section)
}

func (d Draft) candidate(a *review.Assignment, index int, reviewer string) review.Candidate {
	return review.Candidate{
		AssignmentID: a.ID, Index: index, Source: review.Source{Reviewer: reviewer, Lens: a.Lens},
		Claim: review.Claim{
			Location: review.Location{Path: d.Path, Line: d.Line, EndLine: d.EndLine, Side: d.Side, Quote: d.Quote},
			Title:    d.Title, Body: d.Body, Why: d.Why, Fix: d.Fix, Replacement: d.Replacement,
			Severity: review.Severity(d.Severity), Confidence: string(d.Confidence),
		},
		Curation: review.Curation{Priority: string(d.Priority), Blocking: d.Blocking, Audience: d.Audience, Section: d.Section, FixGroup: d.FixGroup},
	}
}

// IndexedDraft is a draft in a batch.
type IndexedDraft struct {
	Index int `json:"index" minimum:"1" maximum:"1000" doc:"Your own number for it: 1 is shown as LENS-1. Sending it again replaces that finding."`
	Draft
	MergedInto string `json:"merged_into,omitempty" doc:"The id or label of a finding that should show this one."`
}

// Batch is the input of upsert_findings and replace_findings.
type Batch struct {
	AssignmentName
	AgentName
	Findings []IndexedDraft `json:"findings" maxItems:"1000" nullable:"false"`
}

func upsertFindings(ctx context.Context, c *Call, in Batch) (Submitted, error) {
	return c.submit(ctx, in, false)
}

func replaceFindings(ctx context.Context, c *Call, in Batch) (Submitted, error) {
	return c.submit(ctx, in, true)
}

func (c *Call) submit(ctx context.Context, in Batch, replace bool) (Submitted, error) {
	out := Submitted{Findings: []ShownFinding{}}
	r, err := c.rework(ctx, func(r *launch.Review) error {
		var changed []review.Candidate
		err := c.Store.AmendCandidates(ctx, in.AssignmentID, func(a *review.Assignment, have []review.Candidate) ([]review.Candidate, error) {
			if a.Kind != review.Find {
				return nil, Invalid("assignment %s takes rulings, not findings", a.ID)
			}
			if err := cmp.Or(c.take(ctx, a, in.AgentName), in.check(r.Pass.Record(), a, replace)); err != nil {
				return nil, err
			}
			var count int
			changed, count = in.changes(a, have, replace)
			if a.Status != review.Complete {
				begin(a)
			}
			fitOutcome(a, count)
			out.Assignment = *a
			return changed, c.mayRevise(r.Pass.Record(), changed)
		})
		if err != nil {
			return err
		}
		return c.dropStaleEdits(context.WithoutCancel(ctx), r.Pass.Record().Findings, changed)
	})
	if err == nil && slices.ContainsFunc(in.Findings, func(d IndexedDraft) bool { return d.MergedInto != "" }) {
		r, err = c.Store.Amend(ctx, c.Place.RunID, in.merge)
	}
	if err != nil {
		return out, err
	}
	for _, d := range in.Findings {
		if f := raisedAs(r.Findings, in.AssignmentID, d.Index); f != nil {
			out.Findings = append(out.Findings, show(*f))
		}
	}
	return out, c.callVerifiers(ctx, r)
}

// check refuses the whole batch before any of it is stored.
func (in Batch) check(r *review.Record, a *review.Assignment, replace bool) error {
	into := map[string]string{}
	for i, d := range in.Findings {
		name := label(a.Lens, d.Index)
		if _, twice := into[name]; twice {
			return Invalid("findings[%d].index: %d is given twice", i, d.Index)
		}
		into[name] = strings.ToUpper(d.MergedInto)
	}
	for i, d := range in.Findings {
		prefix := fmt.Sprintf("findings[%d].", i)
		if err := d.check(r.Run, prefix); err != nil {
			return err
		}
		own, at := label(a.Lens, d.Index), strings.ToUpper(d.MergedInto)
		for range in.Findings {
			if at == own {
				return Invalid("%smerged_into: %s would be merged into itself", prefix, own)
			}
			at = into[at]
		}
		if _, inBatch := into[into[own]]; inBatch || d.MergedInto == "" {
			continue
		}
		target := lookUp(r.Findings, d.MergedInto)
		if target != nil && replace && !slices.ContainsFunc(target.Candidates, func(c review.Candidate) bool {
			_, stays := into[label(c.Lens, c.Index)]
			return stays || c.AssignmentID != a.ID
		}) {
			target = nil
		}
		if err := checkMerge(r.Findings, raisedAs(r.Findings, a.ID, d.Index), target, prefix, d.MergedInto); err != nil {
			return err
		}
	}
	return nil
}

// changes returns the candidates to put on record, and how many then stand.
func (in Batch) changes(a *review.Assignment, have []review.Candidate, replace bool) (changed []review.Candidate, count int) {
	old := map[int]review.Candidate{}
	for _, c := range have {
		old[c.Index] = c
	}
	for _, d := range in.Findings {
		if c := d.candidate(a, d.Index, outsider(a.Owner)); !reflect.DeepEqual(c, old[d.Index]) {
			changed = append(changed, c)
		}
		delete(old, d.Index)
	}
	if !replace {
		return changed, len(in.Findings) + len(old)
	}
	for _, c := range have {
		if _, left := old[c.Index]; left {
			c.Withdrawn = true
			changed = append(changed, c)
		}
	}
	return changed, len(in.Findings)
}

func (in Batch) merge(r *review.Record) error {
	for _, d := range in.Findings {
		f, target := raisedAs(r.Findings, in.AssignmentID, d.Index), lookUp(r.Findings, d.MergedInto)
		// The pipeline may have made the two one finding already.
		if f != nil && target != nil && f != target {
			if err := overwrite(f, "merged_into", target.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func label(lens string, index int) string { return fmt.Sprintf("%s-%d", strings.ToUpper(lens), index) }

// raisedAs finds the finding that a candidate is part of.
func raisedAs(findings []review.Finding, assignmentID string, index int) *review.Finding {
	for i := range findings {
		if slices.ContainsFunc(findings[i].Candidates, func(c review.Candidate) bool { return c.AssignmentID == assignmentID && c.Index == index }) {
			return &findings[i]
		}
	}
	return nil
}

// OwnFinding is the input of add_finding.
type OwnFinding struct {
	RunName
	Draft
}

func addFinding(ctx context.Context, c *Call, in OwnFinding) (ShownFinding, error) {
	if c.Caller.Agent {
		return ShownFinding{}, forbidden("only a person's finding goes unverified; an agent writes to an assignment, with upsert_findings")
	}
	id, index := c.Place.RunID+"-"+review.Person, 0
	r, err := c.rework(ctx, func(*launch.Review) error {
		_, err := c.Store.Amend(ctx, c.Place.RunID, func(r *review.Record) error {
			if !slices.ContainsFunc(r.Assignments, func(a review.Assignment) bool { return a.ID == id }) {
				r.Assignments = append(r.Assignments, review.Assignment{
					ID: id, Kind: review.Find, Lens: review.Person, Reviewer: review.Person, Status: review.Complete, Outcome: review.HasFindings})
			}
			return in.check(r.Run, "")
		})
		if err != nil {
			return err
		}
		earlier, err := c.Store.CandidateLog(ctx, c.Place.RunID, id)
		if index = len(earlier) + 1; err != nil {
			return err
		}
		return c.Store.AmendCandidates(ctx, id, func(a *review.Assignment, _ []review.Candidate) ([]review.Candidate, error) {
			return []review.Candidate{in.candidate(a, index, review.Person)}, nil
		})
	})
	if err != nil {
		return ShownFinding{}, err
	}
	f := raisedAs(r.Findings, id, index)
	if f == nil {
		return ShownFinding{}, Conflict("the finding is stored, and will show once the reviewers of %s have ended", in.Path)
	}
	c.Created = true
	return show(*f), c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		return w.Put(store.KindEdit, &Change{Item: c.item(written), FindingID: f.ID})
	})
}
