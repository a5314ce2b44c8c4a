package api

import (
	"fmt"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

func (w *world) end(assignmentID string) {
	call[review.Assignment](w, w.agent, "update_assignment", fields{"assignment_id": assignmentID, "status": "complete"})
}

// confirm has another agent rule every waiting finding present, at a severity if one is given.
func (w *world) confirm(runID, severity string) {
	for _, a := range call[AssignmentList](w, w.agent, "list_assignments", fields{"run_id": runID, "kind": "verify", "status": []string{"pending"}}).Assignments {
		var rulings []fields
		for _, id := range a.Findings {
			rulings = append(rulings, fields{"id": id, "ruling": "present", "reason": "It holds."})
			if severity != "" {
				rulings[len(rulings)-1]["severity"] = severity
			}
		}
		call[Submitted](w, w.agent, "submit_rulings", fields{"assignment_id": a.ID, "agent": "verifier", "rulings": rulings})
	}
}

func (w *world) verdict(runID string) review.Verdict {
	return call[RunStatus](w, w.agent, "complete_run", RunName{runID}).Verdict
}

func TestAnAgentCannotLiftAConfirmedBlock(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	k := w.work()
	id := k.discount.ID
	w.end(k.assignment)
	verify := w.variable("VERIFY")
	w.refused(w.agent, "claim_assignment", AssignmentName{verify}, 409, "another agent must verify")
	w.refused(w.agent, "update_assignment", fields{"assignment_id": verify, "agent": "verifier", "status": "complete"}, 409, "submit_rulings")
	w.confirm(k.run.ID, "")

	lower := fields{"finding_id": id, "severity": "low"}
	w.refused(w.agent, "update_finding", lower, 403, "dismiss")
	w.refused(w.agent, "delete_finding", FindingName{id}, 409, "dismiss")
	w.refused(w.agent, "replace_findings", fields{"assignment_id": k.assignment, "findings": []fields{}}, 409, id)
	w.refused(w.agent, "upsert_findings", fields{"assignment_id": k.assignment, "findings": []fields{draftOf(1, "A nit", "low", "cart.go", 4)}}, 409, id)
	call[Message](w, w.agent, "send_message", fields{"run_id": k.run.ID, "finding_id": id, "text": "Lower it."})
	w.refused(w.agent, "update_finding", lower, 403)

	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": id, "merged_into": k.sharedMap.ID})
	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": id, "title": "Still here"})
	call[Deleted](w, w.person, "delete_finding", FindingName{k.sharedMap.ID})
	equal(t, "merged into a deleted one", w.verdict(k.run.ID), review.Blocked)

	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": id, "path": "old.go", "line": 3})
	next := call[StartedRun](w, w.agent, "start_run", fields{"head": "HEAD", "lenses": []string{"general"}})
	w.end(assignmentFor(next.Assignments, "general"))
	w.confirm(next.ID, "")
	equal(t, "moved out of the change", w.verdict(next.ID), review.Blocked)

	call[Message](w, w.person, "send_message", fields{"run_id": next.ID, "finding_id": id, "text": "Lower it."})
	equal(t, "when a person asks", call[ShownFinding](w, w.agent, "update_finding", lower).Blocks, false)
}

func TestAnAgentsSeverityYieldsToTheVerifier(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	k := w.work()
	equal(t, "edited", call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": k.discount.ID, "severity": "P3"}).Severity, review.Low)
	w.end(k.assignment)
	w.confirm(k.run.ID, "critical")
	equal(t, "ruled", call[FindingDetail](w, w.agent, "get_finding", FindingName{k.discount.ID}).Severity, review.Critical)
}

func TestAnAgentCannotHideWhatAPersonMarked(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	k := w.work()
	id := k.discount.ID
	call[ShownFinding](w, w.person, "mark_finding", fields{"finding_id": id, "post": "staged"})
	w.refused(w.agent, "delete_finding", FindingName{id}, 409, "ada marked")
	w.refused(w.agent, "update_finding", fields{"finding_id": id, "merged_into": k.sharedMap.ID}, 409, "ada marked")
	w.refused(w.agent, "replace_findings", fields{"assignment_id": k.assignment, "findings": []fields{}}, 409, "ada marked")
}

func TestSkippingIsNoPass(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, lens := range []string{"general", "security"} {
		run := call[StartedRun](w, w.agent, "start_run", fields{"head": "HEAD", "lenses": []string{lens}})
		call[review.Assignment](w, w.agent, "update_assignment", fields{"assignment_id": assignmentFor(run.Assignments, lens), "status": "skipped", "reason": "no time"})
		done := call[RunStatus](w, w.agent, "complete_run", RunName{run.ID})
		equal(t, lens, []any{done.Verdict, done.Rollup.Author}, []any{review.Incomplete, "none"})
		contains(t, done.Reasons[0], "no time")
	}
}

func TestAWithdrawnFindingIsOwedNoRuling(t *testing.T) {
	t.Parallel()
	for _, w := range []*world{newWorld(t), newWorld(t, withPanel(t, model.Options{})...)} {
		k := w.work()
		// An open finder keeps the panel from verifying.
		other := assignmentFor(k.run.Assignments, "security")
		call[review.Assignment](w, w.agent, "claim_assignment", AssignmentName{other})
		w.end(k.assignment)
		call[Deleted](w, w.agent, "delete_finding", FindingName{k.discount.ID})
		call[ShownFinding](w, w.person, "mark_finding", fields{"finding_id": k.sharedMap.ID, "dismiss": "waived"})
		w.end(other)
		equal(t, "verdict", w.verdict(k.run.ID), review.Clean)
	}
}

func TestSendingAgainBeatsAnAgentsEditButNotAPersons(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	k := w.work()
	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": k.discount.ID, "title": "Edited", "severity": "low", "line": 3, "section": "blockers"})
	call[ShownFinding](w, w.person, "update_finding", fields{"finding_id": k.discount.ID, "why": "Ada's reason"})
	f := call[Submitted](w, w.agent, "upsert_findings", fields{"assignment_id": k.assignment,
		"findings": []fields{draftOf(1, "Sent again", "critical", "cart.go", 5, "why", "Another reason")}}).Findings[0]
	equal(t, "stored", []any{f.Title, f.Severity, f.Line, f.FixGroup, f.Section, f.Why}, []any{"Sent again", review.Critical, 5, "", "blockers", "Ada's reason"})
}

func TestAnEarlierRunIsStillVerifiedAfterALaterMark(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	k := w.work()
	w.end(k.assignment)
	verify := w.variable("VERIFY")
	call[StartedRun](w, w.agent, "start_run", fields{"head": "HEAD"})
	call[ShownFinding](w, w.person, "mark_finding", fields{"finding_id": k.discount.ID, "post": "staged"})
	equal(t, "claimed", call[review.Assignment](w, w.agent, "claim_assignment", fields{"assignment_id": verify, "agent": "verifier"}).Status, review.Running)
	w.refused(w.agent, "list_findings", fields{"run_id": k.run.ID, "lens": []string{"general", "genral"}}, 400, "genral")
}

func TestAPersonsFindingCountsWhileThePanelWorks(t *testing.T) {
	t.Parallel()
	called, release := make(chan struct{}, 100), make(chan struct{})
	w := newWorld(t, withPanel(t, model.Options{Respond: func(r *model.Request) model.Reply {
		called <- struct{}{}
		<-release
		return model.Default(r)
	}})...)
	run := call[RunStatus](w, w.person, "start_review", nil)
	<-called
	err := w.person.Call(t.Context(), "add_finding", fields{"run_id": run.ID, "title": "Ada saw this", "severity": "high", "path": "cart.go", "line": 4}, new(any))
	close(release)
	contains(t, fmt.Sprint(err), "is stored")
	w.Starter.(*InProcess).wait()
	equal(t, "found", call[FindingPage](w, w.person, "list_findings", fields{"run_id": run.ID, "text": "Ada", "blocks": true}).Total, 1)
}
