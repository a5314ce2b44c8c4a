package api

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Change records who wrote, edited or deleted a finding. Its state says which.
type Change struct {
	store.Item
	FindingID string   `json:"finding_id"`
	Fields    []string `json:"fields,omitempty"`
}

// The states of a change.
const (
	written = "written"
	edited  = "edited"
	deleted = "deleted"
)

// Wording is the fields of a finding that an edit writes over. An empty text clears one.
type Wording struct {
	Title       *string          `json:"title,omitempty" minLength:"1" maxLength:"300"`
	Severity    *Severity        `json:"severity,omitempty"`
	Body        *string          `json:"body,omitempty" maxLength:"16000" doc:"What goes wrong."`
	Why         *string          `json:"why,omitempty" maxLength:"16000"`
	Fix         *string          `json:"fix,omitempty" maxLength:"16000"`
	Replacement *string          `json:"replacement,omitempty" maxLength:"16000"`
	Priority    *Priority        `json:"priority,omitempty"`
	Confidence  *Confidence      `json:"confidence,omitempty"`
	Blocking    *bool            `json:"blocking,omitempty"`
	Audience    *review.Audience `json:"audience,omitempty"`
	Section     *string          `json:"section,omitempty" doc:"Promotes the finding; an empty one demotes it."`
	FixGroup    *string          `json:"fix_group,omitempty" maxLength:"200"`
	MergedInto  *string          `json:"merged_into,omitempty" doc:"The id or label of the finding that shows this one; an empty one unmerges."`
}

// Move is the fields of an edit that re-anchor a finding.
type Move struct {
	Path    *string      `json:"path,omitempty" minLength:"1" maxLength:"4096"`
	Line    *int         `json:"line,omitempty" minimum:"0" maximum:"1e9"`
	EndLine *int         `json:"end_line,omitempty" minimum:"0" maximum:"1e9"`
	Side    *review.Side `json:"side,omitempty"`
	Quote   *string      `json:"quote,omitempty" maxLength:"8000"`
}

// FindingEdit is the input of update_finding.
type FindingEdit struct {
	FindingName
	Wording
	Move
	Expectation
}

func updateFinding(ctx context.Context, c *Call, in FindingEdit) (out ShownFinding, err error) {
	given, err := fieldsOf[any](struct {
		Wording
		Move
	}{in.Wording, in.Move})
	if err != nil || len(given) == 0 {
		return out, cmp.Or(err, Invalid("give at least one field to change"))
	}
	if (in.Severity != nil || in.MergedInto != nil) && c.Caller.Message != "" && !c.askedAbout(ctx, in.FindingID) {
		return out, forbidden("severity and merged_into can move the verdict, and the message is not about this finding")
	}
	var pass *engine.Pass
	if in.Move != (Move{}) {
		r, err := c.reopenFor(ctx, launch.Settling, c.Place.RunID, withoutModels())
		if err != nil {
			return out, err
		}
		defer r.Close()
		pass = r.Pass
	}
	err = c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		r, err := w.Amend(c.Place.RunID, func(r *review.Record) error { return in.apply(ctx, c, r, pass) })
		if err != nil {
			return err
		}
		out = show(*lookUp(r.Findings, in.FindingID))
		return w.Put(store.KindEdit, &Change{Item: c.item(edited), FindingID: in.FindingID, Fields: slices.Sorted(maps.Keys(given))})
	})
	return out, err
}

// askedAbout reports whether the message being answered is about the finding.
func (c *Call) askedAbout(ctx context.Context, findingID string) bool {
	m, err := c.grant(ctx, "")
	return err == nil && m.FindingID == findingID
}

func (in FindingEdit) apply(ctx context.Context, c *Call, r *review.Record, pass *engine.Pass) error {
	f := lookUp(r.Findings, in.FindingID)
	if f == nil {
		return notFound("finding %s has been deleted", in.FindingID)
	}
	if err := in.check(f); err != nil {
		return err
	}
	if in.Title != nil && strings.TrimSpace(*in.Title) == "" {
		return Invalid("title: it is blank")
	}
	if in.Section != nil {
		if err := checkSection(r.Run, "section", *in.Section); err != nil {
			return err
		}
		if *in.Section == "" {
			f.Number = 0
		}
	}
	if in.MergedInto != nil && *in.MergedInto != "" {
		target := lookUp(r.Findings, *in.MergedInto)
		if target == f {
			return Invalid("merged_into: %s would be merged into itself", f.ID)
		}
		if err := cmp.Or(checkMerge(r.Findings, f, target, "", *in.MergedInto), c.mayHide(f)); err != nil {
			return err
		}
		in.MergedInto, f.Number = &target.ID, 0
	}
	if pass != nil {
		to, err := in.from(f.Location)
		if err != nil {
			return err
		}
		if pass.Move(f, to); in.Replacement == nil && f.Replacement != "" {
			// It stood in for the old lines.
			in.Replacement = new("")
		}
	}
	fields, err := fieldsOf[any](in.Wording)
	switch {
	case err != nil || in.Severity == nil:
	case c.Caller.Agent && c.Caller.Message == "" && unheard(f):
		fields[review.ClaimedEdit] = fields["severity"]
		delete(fields, "severity")
	default:
		err = c.mayLower(ctx, f, review.Severity(*in.Severity), r.Run.Rules.FailOn)
	}
	for name, value := range fields {
		err = cmp.Or(err, overwrite(f, name, value))
	}
	return err
}

// from is where the move leads. The old quote and range would pull the finding back.
func (m Move) from(old review.Location) (review.Location, error) {
	to := review.Location{Path: old.Path, Line: old.Line, Side: old.Side}
	set(&to.Path, m.Path)
	set(&to.Line, m.Line)
	set(&to.EndLine, m.EndLine)
	set(&to.Side, m.Side)
	set(&to.Quote, m.Quote)
	if to.EndLine != 0 && to.EndLine < to.Line {
		return to, Invalid("end_line: %d does not end a range that starts at line %d", to.EndLine, to.Line)
	}
	return to, nil
}

// overwrite sets a field of a finding, in this run and later ones.
func overwrite(f *review.Finding, field string, value any) (err error) {
	if f.Edits == nil {
		f.Edits = map[string]json.RawMessage{}
	}
	f.Edits[field], err = json.Marshal(value)
	return err
}

// checkMerge says why f, which may be yet to come, cannot be merged into the target.
func checkMerge(findings []review.Finding, f, target *review.Finding, prefix, name string) error {
	if target == nil {
		return Invalid("%smerged_into: the run has no finding %q", prefix, name)
	}
	if target.Status == review.Dismissed && (f == nil || f.Status != review.Dismissed) {
		return Conflict("%smerged_into: %s is dismissed, so merging would dismiss this one with no mark; dismiss it as a duplicate", prefix, name)
	}
	for at := lookUp(findings, target.MergedInto); at != nil; at = lookUp(findings, at.MergedInto) {
		if at == f {
			return Invalid("%smerged_into: %s is merged into this finding", prefix, name)
		}
	}
	return nil
}

// deleteFinding takes back what an agent or a person wrote in this run. Anything
// else can be closed only by a ruling or a mark.
func deleteFinding(ctx context.Context, c *Call, in FindingName) (Deleted, error) {
	_, err := c.rework(ctx, func(r *launch.Review) error {
		f := lookUp(r.Pass.Record().Findings, in.FindingID)
		if f == nil {
			return notFound("finding %s has been deleted", in.FindingID)
		}
		foreign := func(candidate review.Candidate) bool {
			own := candidate.Reviewer == review.Person && !c.Caller.Agent
			return !own && !strings.HasPrefix(candidate.Reviewer, outsider(""))
		}
		if f.First != nil || f.Carried || c.Caller.Message != "" || slices.ContainsFunc(f.Candidates, foreign) {
			return Conflict("finding %s is not yours to take back: an earlier run or another kind of reviewer raised it; dismiss it", f.ID)
		}
		if err := c.mayWithdraw(f); err != nil {
			return err
		}
		for _, candidate := range f.Candidates {
			candidate.Withdrawn = true
			err := c.Store.AmendCandidates(ctx, candidate.AssignmentID, func(a *review.Assignment, have []review.Candidate) ([]review.Candidate, error) {
				fitOutcome(a, len(have)-1)
				return []review.Candidate{candidate}, nil
			})
			if err != nil {
				return err
			}
		}
		return c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
			return w.Put(store.KindEdit, &Change{Item: c.item(deleted), FindingID: f.ID})
		})
	})
	return Deleted{in.FindingID}, err
}

// NewHead is the input of refresh_anchors.
type NewHead struct {
	RunName
	Head string `json:"head,omitempty" maxLength:"300" doc:"A commit or branch. Default: the worktree."`
}

// Refreshed counts a run's findings by the state of their anchors.
type Refreshed struct {
	Active   int            `json:"active"`
	Moved    int            `json:"moved"`
	Stale    int            `json:"stale"`
	Findings []ShownFinding `json:"findings" doc:"Those that moved or went stale."`
}

func refreshAnchors(ctx context.Context, c *Call, in NewHead) (Refreshed, error) {
	out := Refreshed{Findings: []ShownFinding{}}
	run, err := c.Store.Run(ctx, c.Place.RunID)
	if err != nil {
		return out, err
	}
	flags := withoutModels()
	if base := run.Snapshot.BaseCommit; base != "" {
		flags["base"] = []string{base}
	}
	newer, err := c.prepare(ctx, flags, in.Head, func(*launch.Options) {})
	if err != nil {
		return out, err
	}
	defer newer.Close()
	r, err := c.Store.Amend(ctx, c.Place.RunID, func(r *review.Record) error {
		engine.Refresh(ctx, c.Store, r.Findings, newer.Snapshot)
		return nil
	})
	if err != nil {
		return out, err
	}
	for _, f := range r.Shown() {
		switch f.Anchor {
		case review.Moved:
			out.Moved++
		case review.Stale:
			out.Stale++
		default:
			out.Active++
			continue
		}
		out.Findings = append(out.Findings, show(f))
	}
	return out, nil
}
