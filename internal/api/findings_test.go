package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

func TestWarningsKeepTheFinding(t *testing.T) {
	w := newWorld(t)
	w.repo.Write("huge.txt", strings.Repeat("a line of text\n", 3<<20))
	w.repo.Commit("Add data")
	w.repo.Git("branch", "-f", "main")
	w.repo.Write("cart.go", cartBase)
	id := assignmentFor(call[StartedRun](w, w.agent, "start_run", nil).Assignments, "general")
	written := call[Submitted](w, w.agent, "upsert_findings", fields{"assignment_id": id, "findings": []fields{
		draftOf(1, "Lost", "low", "../../etc/passwd", 1), draftOf(2, "Elsewhere", "low", "old.go", 3), draftOf(3, "Big", "low", "huge.txt", 2),
	}})
	var got []string
	for _, f := range written.Findings {
		got = append(got, fmt.Sprint(f.Label, f.Warnings))
	}
	equal(t, "findings", got, []string{"GENERAL-1[path-not-found]", "GENERAL-2[not-in-diff]", "GENERAL-3[path-too-large]"})
}

func TestBadBatchesAreRefusedByNameAndWhole(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	for want, more := range map[string][]any{
		"findings[1].colour: unknown field":              {"colour", "red"},
		"findings[1].status: the server owns this field": {"status", "confirmed"},
		"findings[1].author_text: the server owns":       {"author_text", "hi"},
		`merged_into: the run has no finding "NOPE-9"`:   {"merged_into", "NOPE-9"},
		"merged into itself":                             {"merged_into", "general-4"},
		"findings[1].priority":                           {"priority", "R9"},
		"findings[1].section":                            {"section", "misc"},
		"findings[1].end_line":                           {"end_line", 1},
		"3 is given twice":                               {"index", 3},
	} {
		batch := []fields{draftOf(3, "Fine", "low", "cart.go", 3), draftOf(4, "Faulty", "low", "cart.go", 3, more...)}
		w.refused(w.agent, "upsert_findings", fields{"assignment_id": k.assignment, "findings": batch}, 400, want)
	}
	equal(t, "candidates", len(must(w.Store.CandidateLog(t.Context(), k.run.ID))), 2)
}

func TestUpsertEditMergeAndDelete(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	upsert := func(d fields) ShownFinding {
		return call[Submitted](w, w.agent, "upsert_findings", fields{"assignment_id": k.assignment, "findings": []fields{d}}).Findings[0]
	}
	edit := func(id string, change fields) ShownFinding {
		change["finding_id"] = id
		return call[ShownFinding](w, w.person, "update_finding", change)
	}
	id := k.discount.ID
	f := upsert(draftOf(1, "Total can go negative", "critical", "cart.go", 4, "replacement", "return 0"))
	equal(t, "upserted", []any{f.ID, f.Title, f.Severity}, []any{id, "Total can go negative", review.Critical})

	f = edit(id, fields{"title": "Ada's title", "severity": "P3", "line": 3, "expect": fields{"title": f.Title}})
	equal(t, "edited", []any{f.Title, f.Blocks, f.Line, f.Quote, f.Replacement}, []any{"Ada's title", false, 3, "func Total(price, discount int) int {", ""})
	w.refused(w.agent, "update_finding", fields{"finding_id": id, "title": "Mine", "expect": fields{"title": "Total can go negative"}}, 409, "title changed")
	w.refused(w.agent, "update_finding", fields{"finding_id": id, "blocks": false}, 400, "blocks: the server owns")

	repeat := upsert(draftOf(3, "Signature breaks callers", "high", "old.go", 3, "merged_into", "GENERAL-1"))
	detail := call[FindingDetail](w, w.agent, "get_finding", FindingName{id})
	equal(t, "after another write", []any{repeat.MergedInto, detail.Title, detail.Line, detail.Blocks}, []any{id, "Ada's title", 3, true})
	equal(t, "on record", []any{detail.Candidates[0].Title, detail.Changes[0].By, detail.Changes[0].Fields},
		[]any{"Total can go negative", "ada", []string{"line", "severity", "title"}})
	w.refused(w.agent, "update_finding", fields{"finding_id": id, "merged_into": repeat.ID}, 400, "merged into this finding")
	equal(t, "unmerged", edit(repeat.ID, fields{"merged_into": ""}).MergedInto, "")

	call[Deleted](w, w.agent, "delete_finding", FindingName{repeat.ID})
	w.refused(w.agent, "get_finding", FindingName{repeat.ID}, 404)
	equal(t, "every version stays", len(call[AssignmentDetail](w, w.agent, "get_assignment", AssignmentName{k.assignment}).Candidates), 5)
}

func TestSynthesisIsRepeatable(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	numbered := func(order ...string) (labels []string) {
		for _, f := range call[Synthesis](w, w.agent, "synthesize_run", Ordering{RunName{k.run.ID}, order}).Findings {
			labels = append(labels, f.Label)
		}
		return labels
	}
	equal(t, "with no sections", numbered(), []string(nil))
	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": k.discount.ID, "section": "questions"})
	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": k.sharedMap.ID, "section": "blockers"})
	for range 2 {
		equal(t, "in the given order", numbered("GENERAL-1"), []string{"GENERAL-1", "GENERAL-2"})
		equal(t, "by section", numbered(), []string{"GENERAL-2", "GENERAL-1"})
	}
	w.refused(w.agent, "synthesize_run", Ordering{RunName{k.run.ID}, []string{"GENERAL-1", "X-1"}}, 400, "X-1")
	equal(t, "after a refusal", must(w.Store.Finding(t.Context(), k.discount.ID)).Number, 2)
}

func TestFilters(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	must(w.Store.EnsureReview(t.Context(), review.Repository{ID: w.Repository}, review.Review{ID: k.run.ReviewID, PullRequest: &review.PullRequest{Number: 12}}))
	for query, want := range map[string]string{
		"severity=P1,low": `"total":1`, "limit=1": `"next_offset":1`, "lens=general&status=unverified&post=held&follow_up=none&anchor=active": `"total":2`,
		"promoted=true": `"total":0`, "text=corrupted+maps": `"total":1`, "assignment=" + k.assignment + "&dismissed=false&blocking=false": `"total":2`,
	} {
		status, answer := w.raw("GET", "/api/findings?review_id=12&"+query, "")
		equal(t, query, status, 200)
		contains(t, answer, want)
	}
	for _, query := range []string{"severity=huge", "status=open", "post=sent", "blocking=maybe", "limit=0", "limit=x", "offset=-1", "colour=red",
		"lens=nope", "section=nope", "assignment=nope", "anchor=lost", "follow_up=later", "limit=1&limit=2"} {
		status, answer := w.raw("GET", "/api/findings?review_id=12&"+query, "")
		equal(t, query, status, 400)
		contains(t, answer, query[:strings.Index(query, "=")])
	}
	w.refused(w.agent, "list_findings", nil, 400, "run_id or review_id")
	w.refused(w.agent, "list_findings", fields{"review_id": "13"}, 404)
}

func TestAnchorsAndSourceStayAtTheReviewedCommit(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	w.repo.Write("cart.go", "// Package shop sells.\n"+cartHead)
	w.repo.Write("stock.go", "package shop\n")
	w.repo.Commit("Push again")
	read := call[FileRange](w, w.agent, "read_file", fields{"run_id": k.run.ID, "path": "cart.go", "start": 4, "end": 99})
	equal(t, "lines", read.Lines, []string{"\treturn price - price*discount/100", "}"})
	w.refused(w.agent, "read_file", fields{"run_id": k.run.ID, "path": "../../etc/passwd"}, 404)
	got := call[Refreshed](w, w.agent, "refresh_anchors", fields{"run_id": k.run.ID, "head": "change"})
	equal(t, "refreshed", []int{got.Active, got.Moved, got.Stale, got.Findings[0].Line}, []int{0, 1, 1, 5})
	equal(t, "stale", call[FindingPage](w, w.agent, "list_findings", fields{"run_id": k.run.ID, "anchor": []string{"stale"}}).Total, 1)

	next := call[StartedRun](w, w.agent, "start_run", fields{"head": w.variable("HEAD"), "supersedes": k.run.ID})
	runs := call[ReviewDetail](w, w.agent, "get_review", ReviewName{"change"}).Runs
	equal(t, "runs", []any{runs[0].ID, runs[0].Supersedes, runs[1].State}, []any{next.ID, k.run.ID, review.Interrupted})
	equal(t, "history", len(call[FindingDetail](w, w.agent, "get_finding", FindingName{k.discount.ID}).History), 2)
	for _, head := range []string{"nowhere", "--output=/tmp/x"} {
		w.refused(w.agent, "start_run", fields{"head": head}, 400, "head")
	}
}

func TestAKeyResumesAfterTheBranchHasMoved(t *testing.T) {
	w := newWorld(t)
	order := fields{"key": "k", "head": w.variable("HEAD")}
	run := call[StartedRun](w, w.agent, "start_run", order)
	w.repo.Write("more.go", "package shop\n")
	w.repo.Commit("Push again")
	equal(t, "run", call[StartedRun](w, w.agent, "start_run", order).ID, run.ID)
	w.refused(w.agent, "start_review", order, 409, "another key")
}

func TestConfigComesFromTheBase(t *testing.T) {
	w := newWorld(t)
	onBase := func(path, text string) Configuration {
		w.repo.Git("checkout", "-q", "main")
		w.repo.Write(path, text)
		w.repo.Commit("Configure")
		w.repo.Git("checkout", "-q", "change")
		return call[Configuration](w, w.agent, "get_config", nil)
	}
	got := onBase(".tribunal/config.yaml", "sections: [must, may]\n")
	equal(t, "configured", []any{got.State, got.Sections}, []any{"configured", []string{"must", "may"}})
	contains(t, fmt.Sprint(got.Writable["findings"]["upsert_findings"]), "findings[].title", "findings[].merged_into")
	k := w.work()
	w.refused(w.agent, "update_finding", fields{"finding_id": k.discount.ID, "section": "blockers"}, 400, "must")
	w.refused(w.agent, "get_brief", fields{"lens": "nope"}, 404, "nope")
	got = onBase(".tribunal/config.yaml", "colour: red\n")
	equal(t, "broken", got.State, "unknown")
	contains(t, got.Reason, "colour")
}
