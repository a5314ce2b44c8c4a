package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// AssignmentQuery is the input of list_assignments.
type AssignmentQuery struct {
	RunName
	Status []review.Progress `json:"status,omitempty"`
	Kind   string            `json:"kind,omitempty" enum:"find,verify"`
}

// AssignmentList is assignments in the order in which they were planned.
type AssignmentList struct {
	Assignments []review.Assignment `json:"assignments"`
}

func listAssignments(ctx context.Context, c *Call, in AssignmentQuery) (AssignmentList, error) {
	all, err := c.Store.Assignments(ctx, c.Place.RunID)
	return AssignmentList{slices.DeleteFunc(all, func(a review.Assignment) bool {
		return len(in.Status) > 0 && !slices.Contains(in.Status, a.Status) || in.Kind != "" && in.Kind != string(a.Kind)
	})}, err
}

// AssignmentName names an assignment in an input.
type AssignmentName struct {
	AssignmentID string `json:"assignment_id"`
}

// AssignmentDetail is an assignment with all that was submitted for it.
type AssignmentDetail struct {
	review.Assignment
	Candidates []review.Candidate `json:"candidates" doc:"Every version, as it arrived."`
	Trace      *review.Trace      `json:"trace,omitempty"`
}

func getAssignment(ctx context.Context, c *Call, in AssignmentName) (out AssignmentDetail, err error) {
	if out.Assignment, err = c.Store.Assignment(ctx, in.AssignmentID); err != nil {
		return out, err
	}
	if out.Trace, err = c.Store.Trace(ctx, in.AssignmentID); err != nil && !errors.Is(err, store.ErrNotFound) {
		return out, err
	}
	out.Candidates, err = c.Store.CandidateLog(ctx, c.Place.RunID, in.AssignmentID)
	return out, err
}

// Task is what tribunal's own reviewers would be given for an assignment.
type Task struct {
	Instructions string `json:"instructions"`
	Change       string `json:"change" doc:"The diff and its evidence; an overview where the change is large."`
	Task         string `json:"task"`
}

func getTask(ctx context.Context, c *Call, in AssignmentName) (Task, error) {
	r, err := c.reopenFor(ctx, launch.Settling, c.Place.RunID, config.Flags{"models": {review.Builtin}})
	if err != nil {
		return Task{}, err
	}
	defer r.Close()
	prompt, err := r.Pass.Prompt(ctx, in.AssignmentID)
	if err != nil {
		return Task{}, Invalid("%v", err)
	}
	return Task{prompt.System, prompt.Shared, prompt.Task}, nil
}

// AssignmentClaim is the input of claim_assignment.
type AssignmentClaim struct {
	AssignmentName
	Lease
}

func claimAssignment(ctx context.Context, c *Call, in AssignmentClaim) (review.Assignment, error) {
	return c.Store.AmendAssignment(ctx, in.AssignmentID, func(a *review.Assignment) error {
		if a.Status == review.Complete {
			return Conflict("assignment %s is already complete", a.ID)
		}
		if leased(a) && !in.renews(c, a.Owner) {
			return held("assignment", a.Owner, a.LeaseEnd)
		}
		err := c.take(ctx, a, in.AgentName)
		begin(a)
		a.LeaseEnd = in.end()
		return err
	})
}

func leased(a *review.Assignment) bool {
	return a.Status == review.Running && a.LeaseEnd.After(time.Now())
}

// take makes an agent the assignment's owner, if it may write to it.
func (c *Call) take(ctx context.Context, a *review.Assignment, agent AgentName) error {
	run, err := c.Store.Run(ctx, a.RunID)
	name := agent.name(c)
	switch {
	case err != nil:
		return err
	case a.Reviewer != review.Outside:
		return Conflict("assignment %s is the panel's; start_run makes assignments for outside agents", a.ID)
	case run.State != review.Underway:
		return Conflict("run %s is %s: resume_run opens it again", run.ID, run.State)
	case leased(a) && a.Owner != name:
		return held("assignment", a.Owner, a.LeaseEnd)
	case a.Status == review.Complete && a.Owner != name:
		return Conflict("%q completed assignment %s; if that is you, pass that name as agent", a.Owner, a.ID)
	}
	a.Owner = name
	// Callers that give no agent's name in any way cannot be told apart.
	if a.Kind != review.Verify || agent.Agent == "" && !c.Caller.Agent {
		return nil
	}
	for _, id := range a.Findings {
		history, err := c.Store.History(ctx, c.Place.ReviewID, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		for _, f := range history {
			if f.RunID == a.RunID && !f.Carried && slices.ContainsFunc(f.Candidates, func(c review.Candidate) bool { return c.Reviewer == outsider(name) }) {
				return Conflict("%q raised finding %s, so another agent must verify it, and pass its own name as agent", name, f.ID)
			}
		}
	}
	return nil
}

// outsider is an agent's name as a reviewer. It cannot pass for a person, an analyzer or a model.
func outsider(name string) string { return review.Outside + ":" + name }

// begin puts an assignment to work, under the default lease if it has none.
func begin(a *review.Assignment) {
	if !leased(a) {
		a.Started, a.LeaseEnd = time.Now().UTC(), Lease{}.end()
	}
	a.Status, a.Outcome, a.Reason, a.Ended = review.Running, "", "", time.Time{}
}

// AssignmentEdit is the input of update_assignment.
type AssignmentEdit struct {
	AssignmentName
	AgentName
	Status  review.Progress `json:"status,omitempty" doc:"failed and skipped need a reason; pending gives the assignment back."`
	Outcome review.Outcome  `json:"outcome,omitempty" doc:"Of a complete one. Default: findings or clean, by what was submitted."`
	Reason  string          `json:"reason,omitempty" maxLength:"1000" doc:"Why it failed or was skipped."`
	Notes   *string         `json:"notes,omitempty" maxLength:"8000" doc:"What you looked at, and what you left out."`
	Report  *string         `json:"report,omitempty" maxLength:"200000" doc:"Your one report, in Markdown. It is searchable."`
	Model   *string         `json:"model,omitempty" maxLength:"200" doc:"The model that did the work."`
	Usage   *TokenUsage     `json:"usage,omitempty" doc:"All that you spent on it so far. It is part of the run's usage."`
}

// TokenUsage is what an outside agent says that it spent.
type TokenUsage struct {
	Calls            int     `json:"calls,omitempty" minimum:"0" maximum:"1e12"`
	Reused           int     `json:"-"`
	InputTokens      int     `json:"input_tokens,omitempty" minimum:"0" maximum:"1e12" doc:"Without cached ones."`
	CacheReadTokens  int     `json:"cache_read_tokens,omitempty" minimum:"0" maximum:"1e12"`
	CacheWriteTokens int     `json:"cache_write_tokens,omitempty" minimum:"0" maximum:"1e12"`
	OutputTokens     int     `json:"output_tokens,omitempty" minimum:"0" maximum:"1e12"`
	CostUSD          float64 `json:"cost_usd,omitempty" minimum:"0" maximum:"1e6"`
	Unreported       int     `json:"unreported,omitempty" minimum:"0" maximum:"1e12" doc:"Calls that came with no token counts."`
	Unpriced         int     `json:"unpriced,omitempty" minimum:"0" maximum:"1e12" doc:"Calls whose price is unknown."`
}

func updateAssignment(ctx context.Context, c *Call, in AssignmentEdit) (stored review.Assignment, err error) {
	if (in.Status == review.Failed || in.Status == review.Skipped) && strings.TrimSpace(in.Reason) == "" {
		return stored, Invalid("reason: a %s assignment needs one", in.Status)
	}
	settled, err := c.rework(ctx, func(r *launch.Review) error {
		if in.Status == review.Complete && slices.ContainsFunc(r.Pass.Record().Findings, func(f review.Finding) bool { return f.Owed && f.Verifying == in.AssignmentID }) {
			return Conflict("assignment %s still owes rulings: submit_rulings completes it", in.AssignmentID)
		}
		return c.Store.AmendCandidates(ctx, in.AssignmentID, func(a *review.Assignment, have []review.Candidate) ([]review.Candidate, error) {
			err := cmp.Or(c.take(ctx, a, in.AgentName), in.apply(a, len(have)))
			stored = *a
			return nil, err
		})
	})
	if err != nil {
		return stored, err
	}
	return stored, c.callVerifiers(ctx, settled)
}

func (in AssignmentEdit) apply(a *review.Assignment, findings int) error {
	set(&a.Notes, in.Notes)
	set(&a.Report, in.Report)
	set(&a.Model, in.Model)
	if u := in.Usage; u != nil {
		a.Usage = review.Usage(*u)
	}
	switch in.Status {
	case "":
	case review.Running:
		begin(a)
	case review.Pending:
		a.Status, a.Outcome, a.Reason, a.Owner, a.LeaseEnd, a.Ended = in.Status, "", "", "", time.Time{}, time.Time{}
	default:
		a.Status, a.Outcome, a.Reason, a.LeaseEnd, a.Ended = in.Status, "", "", time.Time{}, time.Now().UTC()
	}
	a.Reason = cmp.Or(in.Reason, a.Reason)
	switch {
	case in.Outcome != "" && (a.Status != review.Complete || a.Kind != review.Find):
		return Invalid("outcome: only a complete find assignment has one")
	case in.Outcome != "" && (in.Outcome == review.HasFindings) != (findings > 0):
		return Invalid("outcome: %s does not fit the %s submitted", in.Outcome, review.Count(findings, "finding"))
	}
	a.Outcome = cmp.Or(in.Outcome, a.Outcome)
	fitOutcome(a, findings)
	return nil
}

// fitOutcome keeps a complete assignment's outcome true to its findings.
func fitOutcome(a *review.Assignment, findings int) {
	switch {
	case a.Status != review.Complete || a.Kind != review.Find:
	case findings > 0:
		a.Outcome = review.HasFindings
	case a.Outcome != review.Inapplicable:
		a.Outcome = review.NoFindings
	}
}
