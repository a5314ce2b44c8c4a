package api

import (
	"context"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
)

// callVerifiers sets the panel to work once every outside finder has ended.
func (c *Call) callVerifiers(ctx context.Context, r *review.Record) error {
	waiting := false
	for _, a := range r.Assignments {
		if a.Kind == review.Find && a.Reviewer == review.Outside && !a.Status.Ended() {
			return nil
		}
		waiting = waiting || a.Kind == review.Verify && a.Reviewer != review.Outside && a.Status == review.Pending
	}
	if !waiting {
		return nil
	}
	reopened, err := c.Reopen(ctx, r.Run.ID, nil)
	if err != nil {
		return err
	}
	return c.Starter.Start(ctx, reopened)
}

// RulingBatch is the input of submit_rulings.
type RulingBatch struct {
	AssignmentName
	AgentName
	Rulings []NewRuling `json:"rulings" minItems:"1" maxItems:"100" nullable:"false" doc:"One for each finding of the assignment."`
}

// NewRuling is an outside verifier's answer on one finding.
type NewRuling struct {
	ID          string          `json:"id" doc:"The finding's."`
	Ruling      review.Presence `json:"ruling" doc:"Is the defect in the head now? absent counts only with a quote of the code that refutes it."`
	Reason      string          `json:"reason" minLength:"1" maxLength:"8000"`
	Path        string          `json:"path,omitempty" maxLength:"4096" doc:"The file that the quote is from."`
	Line        int             `json:"line,omitempty" minimum:"1"`
	Side        review.Side     `json:"side,omitempty"`
	Quote       string          `json:"quote,omitempty" maxLength:"8000" doc:"The code that decides it, exactly."`
	Severity    Severity        `json:"severity,omitempty" doc:"The final severity, if it differs."`
	PreExisting bool            `json:"pre_existing,omitempty" doc:"Needs a quote from the base."`
	SameAs      string          `json:"same_as,omitempty" doc:"The id of a finding that is the same defect."`
}

// Submitted answers a write of findings or rulings.
type Submitted struct {
	Assignment review.Assignment `json:"assignment"`
	Findings   []ShownFinding    `json:"findings" doc:"As stored, one for each that was sent. Candidates that merged give the same finding."`
}

func submitRulings(ctx context.Context, c *Call, in RulingBatch) (out Submitted, err error) {
	var rulings []review.Ruling
	for _, r := range in.Rulings {
		rulings = append(rulings, review.Ruling{ID: r.ID, Ruling: r.Ruling, Reason: r.Reason, Path: r.Path, Line: r.Line, Side: r.Side,
			Quote: r.Quote, Severity: review.Severity(r.Severity), PreExisting: r.PreExisting, SameAs: r.SameAs})
	}
	settled, err := c.rework(ctx, func(r *launch.Review) error {
		a, err := c.Store.Assignment(ctx, in.AssignmentID)
		if err != nil {
			return err
		}
		if a.Status == review.Complete && a.Kind == review.Verify {
			return Conflict("assignment %s already has its rulings", a.ID)
		}
		if err := c.take(ctx, &a, in.AgentName); err != nil {
			return err
		}
		if err := r.Pass.Submit(ctx, a.ID, rulings, outsider(a.Owner)); err != nil {
			return Invalid("%v", err)
		}
		out.Assignment, err = c.Store.AmendAssignment(ctx, a.ID, func(stored *review.Assignment) error {
			stored.Owner = a.Owner
			return AssignmentEdit{Status: review.Complete}.apply(stored, 0)
		})
		return err
	})
	if err != nil {
		return out, err
	}
	for _, r := range rulings {
		if f := lookUp(settled.Findings, r.ID); f != nil {
			out.Findings = append(out.Findings, show(*f))
		}
	}
	return out, nil
}
