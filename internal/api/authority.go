package api

import (
	"context"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// An agent's findings are its own to change until a verifier or a person has had a
// say. From then on only a ruling or a mark lifts a block, so the record shows why.

const askToDismiss = "dismiss it, with a reason, when a person asks"

// mayHide refuses to let an agent take out of sight a finding that a person has marked.
func (c *Call) mayHide(f *review.Finding) error {
	if decisions := f.Triage.Decisions(); c.Caller.Agent && len(decisions) > 0 {
		return Conflict("%s marked finding %s (%s), and an agent does not overwrite a person's mark: ask them", decisions[0].By, f.ID, decisions[0].Action)
	}
	return nil
}

// mayWithdraw checks that the caller may take back all that raised a finding.
func (c *Call) mayWithdraw(f *review.Finding) error {
	if c.Caller.Agent && f.Ruling != nil && f.Blocks {
		return Conflict("finding %s is %s and blocks, so an agent can no longer take it back: %s", f.ID, f.Status, askToDismiss)
	}
	return c.mayHide(f)
}

// mayRevise checks new versions of candidates against the findings that they are part of.
func (c *Call) mayRevise(r *review.Record, changed []review.Candidate) error {
	revised := map[review.Slot]review.Candidate{}
	for _, candidate := range changed {
		revised[candidate.Slot()] = candidate
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		var before, after review.Severity
		for _, old := range f.Candidates {
			now, found := revised[old.Slot()]
			if !found {
				now = old
			}
			if before = higher(before, old.Severity); !now.Withdrawn {
				after = higher(after, now.Severity)
			}
		}
		// What an earlier run raised stays, whatever becomes of this run's candidates.
		lifts := f.Ruling != nil && f.Blocks && before.Reaches(r.Run.Rules.FailOn) && !after.Reaches(r.Run.Rules.FailOn)
		if f.First == nil && before != after && (after == "" || lifts) {
			if err := c.mayWithdraw(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func higher(a, b review.Severity) review.Severity {
	if a == "" || b.Rank() > a.Rank() {
		return b
	}
	return a
}

// mayLower refuses an agent's edit of a severity that would lift a block, unless a person asked about the finding.
func (c *Call) mayLower(ctx context.Context, f *review.Finding, to, failOn review.Severity) error {
	if !c.Caller.Agent || !f.Blocks || to.Reaches(failOn) {
		return nil
	}
	messages, err := c.messages(ctx, []store.Place{{ReviewID: c.Place.ReviewID}}, pending)
	if err != nil || slices.ContainsFunc(messages, func(m Message) bool { return !m.Agent && m.FindingID == f.ID }) {
		return err
	}
	return forbidden("severity: %s would stop finding %s from blocking, which is for its verifier or a person to decide: %s", to, f.ID, askToDismiss)
}

// unheard reports whether a finding is still only what outside agents claim in this run.
func unheard(f *review.Finding) bool {
	return f.Ruling == nil && f.First == nil && f.Edits["severity"] == nil &&
		!slices.ContainsFunc(f.Candidates, func(c review.Candidate) bool { return !strings.HasPrefix(c.Reviewer, outsider("")) })
}
