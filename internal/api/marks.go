package api

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Marking is the marks of one request.
type Marking struct {
	Dismiss   review.Dismissal `json:"dismiss,omitempty" doc:"Dismiss for this reason."`
	Undismiss bool             `json:"undismiss,omitempty"`
	Post      review.PostState `json:"post,omitempty" doc:"posted only records a fact, and held undoes it."`
	PostURL   Link             `json:"post_url,omitempty" doc:"Needed with posted."`
	FollowUp  review.FollowUp  `json:"follow_up,omitempty"`
	TicketURL Link             `json:"ticket_url,omitempty" doc:"Needed with ticketed."`
	Note      string           `json:"note,omitempty" maxLength:"4000" doc:"Why. Needed to stage a reviewer-only finding."`
	MessageID string           `json:"message_id,omitempty" doc:"The message that asked for this. Only what it grants is set."`
}

func (m Marking) check() error {
	for _, rule := range []struct {
		broken bool
		why    string
	}{
		{m.Dismiss == "" && !m.Undismiss && m.Post == "" && m.FollowUp == "", "give dismiss, undismiss, post or follow_up"},
		{m.Dismiss != "" && m.Undismiss, "dismiss conflicts with undismiss"},
		{m.Dismiss != "" && m.Post == review.Staged, "dismiss conflicts with post staged: a dismissed finding cannot be staged"},
		{m.Post == review.Staged && m.FollowUp == review.Wanted, "post staged conflicts with follow_up wanted: each clears the other"},
		{m.Post == review.Posted && m.FollowUp == review.Wanted, "post posted conflicts with follow_up wanted, which it clears"},
		{(m.Post == review.Posted) != (m.PostURL != ""), "post posted and post_url go together"},
		{(m.FollowUp == review.Ticketed) != (m.TicketURL != ""), "follow_up ticketed and ticket_url go together"},
	} {
		if rule.broken {
			return Invalid("%s", rule.why)
		}
	}
	return nil
}

// marks spells the request out for one finding.
func (m Marking) marks(f review.Finding, by Caller) (marks []review.Mark) {
	add := func(asked bool, action review.Action, reason review.Dismissal, url Link) {
		if asked {
			marks = append(marks, review.Mark{FindingID: f.ID, Action: action, Reason: reason, URL: string(url), Note: m.Note, By: by.Name, Agent: by.Agent})
		}
	}
	posted := f.Triage.Post == review.Posted
	add(m.Undismiss, review.Undismiss, "", "")
	add(m.Dismiss != "", review.Dismiss, m.Dismiss, "")
	add(m.Post == review.Held && posted, review.Unpost, "", "")
	add(m.Post == review.Held && !posted, review.Hold, "", "")
	add(m.Post == review.Staged, review.Stage, "", "")
	add(m.Post == review.Posted, review.Post, "", m.PostURL)
	add(m.FollowUp == review.FollowUpNone, review.NoFollowUp, "", "")
	add(m.FollowUp == review.Wanted, review.Want, "", "")
	add(m.FollowUp == review.Ticketed, review.Ticket, "", m.TicketURL)
	return marks
}

// BulkMarking is the input of mark_findings.
type BulkMarking struct {
	RunOrReview
	FindingIDs []string `json:"finding_ids" minItems:"1" maxItems:"1000" nullable:"false" doc:"Ids, labels (SECURITY-1) or numbers (F1)."`
	Marking
}

// Marked is the answer to a bulk marking.
type Marked struct {
	Findings []ShownFinding `json:"findings" doc:"Those that were marked, as stored."`
	Declined []Declined     `json:"declined"`
	Verdict  review.Verdict `json:"verdict" doc:"Of the review's latest run, with these marks."`
}

// Declined names a finding that got none of a request's marks.
type Declined struct {
	FindingID string `json:"finding_id"`
	Reason    string `json:"reason"`
}

func markFindings(ctx context.Context, c *Call, in BulkMarking) (Marked, error) {
	out := Marked{Findings: []ShownFinding{}, Declined: []Declined{}}
	if err := in.check(); err != nil {
		return out, err
	}
	grant, err := c.grant(ctx, in.MessageID)
	if err != nil {
		return out, err
	}
	var ids []string
	var declined map[string]string
	err = c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		findings, missing, err := c.named(ctx, in.FindingIDs)
		if err != nil {
			return err
		}
		for _, name := range missing {
			out.Declined = append(out.Declined, Declined{name, fmt.Sprintf("the review has no finding %q", name)})
		}
		var marks []review.Mark
		for _, f := range findings {
			asked := in.marks(f, c.Caller)
			if grant != nil && slices.ContainsFunc(asked, func(m review.Mark) bool { return !grant.allows(m) }) {
				out.Declined = append(out.Declined, Declined{f.ID, "message " + grant.ID + " does not grant that mark on this finding"})
				continue
			}
			ids, marks = append(ids, f.ID), append(marks, asked...)
		}
		declined, err = w.Mark(marks)
		return err
	})
	if err != nil {
		return out, err
	}
	for _, id := range ids {
		if why := declined[id]; why != "" {
			out.Declined = append(out.Declined, Declined{id, why})
		}
	}
	marked, _, err := c.named(ctx, slices.DeleteFunc(ids, func(id string) bool { return declined[id] != "" }))
	if err != nil {
		return out, err
	}
	latest, err := c.Store.Runs(ctx, store.RunFilter{ReviewID: c.Place.ReviewID, Limit: 1})
	if out.Findings = showAll(marked); len(latest) > 0 {
		out.Verdict = latest[0].Verdict
	}
	return out, err
}

// named returns the review's findings that go by these names, each once and with
// its current marks, and the names that fit none. Labels and numbers are the run's.
func (c *Call) named(ctx context.Context, names []string) (findings []review.Finding, missing []string, err error) {
	var record *review.Record
	seen := map[string]bool{}
	for _, name := range names {
		history, err := c.Store.History(ctx, c.Place.ReviewID, name)
		if errors.Is(err, store.ErrNotFound) && c.Place.RunID != "" {
			if record == nil {
				if record, err = c.Store.Record(ctx, c.Place.RunID); err != nil {
					return nil, nil, err
				}
			}
			if f := lookUp(record.Findings, name); f != nil {
				name = f.ID
			}
			history, err = c.Store.History(ctx, c.Place.ReviewID, name)
		}
		switch {
		case errors.Is(err, store.ErrNotFound):
			missing = append(missing, name)
		case err != nil:
			return nil, nil, err
		case !seen[name]:
			seen[name], findings = true, append(findings, history[len(history)-1])
		}
	}
	return findings, missing, nil
}

// SingleMarking is the input of mark_finding.
type SingleMarking struct {
	FindingName
	Marking
}

func markFinding(ctx context.Context, c *Call, in SingleMarking) (ShownFinding, error) {
	out, err := markFindings(ctx, c, BulkMarking{FindingIDs: []string{in.FindingID}, Marking: in.Marking})
	if err != nil {
		return ShownFinding{}, err
	}
	if len(out.Declined) > 0 {
		return ShownFinding{}, Conflict("%s", out.Declined[0].Reason)
	}
	return out.Findings[0], nil
}
