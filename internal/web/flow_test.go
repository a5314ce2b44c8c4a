package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tribunal-review/tribunal/internal/api"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

// search moves to the one finding that has the words, by the search field.
func (b *browser) search(words string) {
	b.t.Helper()
	b.press("/", words, kb.Enter)
	b.sees("#matches", "1 finding")
	b.sees("#list a:focus", words)
	b.sees("#pane h2", words)
}

// stored waits until the store has the finding as described.
func (b *browser) stored(words string, holds func(review.Finding) bool) {
	b.t.Helper()
	b.until("the store to have "+words, func() bool { return holds(titled(b.w.latest(), words)) })
}

func (w *world) latest() *review.Record {
	return w.record(call[api.ReviewList](w, person, "list_reviews", fields{}).Reviews[0].Latest.ID)
}

func TestRealKeysLeadFromAFreshRunToAPublishedReview(t *testing.T) {
	const better = "Refunds are not checked against what is left"
	var w *world
	answering := make(chan struct{})
	w, hub := newPullRequest(t, func(r *model.Request) model.Reply {
		if len(r.Called) > 0 {
			return model.Reply{Text: "I reworded the title."}
		}
		select {
		case <-answering:
		case <-t.Context().Done():
			return model.Reply{Text: "The test is over."}
		}
		return model.Reply{Calls: []model.Call{{Name: "update_finding", Args: fields{"finding_id": titled(w.latest(), "Partial refunds").ID, "title": better}}}}
	})
	b := w.browse()
	expect(t, evaluate[string](b, "location.href + document.cookie"), "!code=", "!session", "!"+token)

	b.press("n", kb.Tab, kb.Tab, "1", kb.Enter)
	b.sees("#verdict", "blocked")
	b.sees("#list", "The pause between attempts")
	b.misses("#list li", "A day with no rows")

	// A dismissal, its undoing, and a bulk mark.
	b.search("SQL text")
	b.press("d2")
	b.stored("SQL text", func(f review.Finding) bool {
		return f.Status == review.Dismissed && f.Triage.Dismissed.Reason == review.NotApplicable
	})
	b.press("u")
	b.stored("SQL text", func(f review.Finding) bool { return f.Status == review.Confirmed })
	b.press("/", kb.Escape, kb.Escape)
	b.sees("#list", "The pause between attempts")
	b.sees("#list [aria-current]", "SQL text")
	b.press("X")
	b.sees("#bulk", "3 selected")
	b.press("s")
	b.sees(".tabs a[href$=outbox] .count", "3")

	b.search("default day")
	expect(t, evaluate[string](b, "location.search"), "text=default+day")
	b.press("tp2", "g", "Mend the report", kb.Enter)
	b.stored("default day", func(f review.Finding) bool {
		return f.Triage.FollowUp == review.Wanted && f.Section == api.RunSections(w.latest().Run)[1] && f.FixGroup == "Mend the report"
	})

	// A message goes from open to answered, and the edit appears.
	b.search("Partial refunds")
	b.press("a")
	b.sees("dialog", "Ask the agent")
	b.press("Make the title plainer", kb.Enter)
	b.sees("#pane .message:not([data-state=answered])", "Make the title plainer")
	close(answering)
	b.sees("#pane .message[data-state=answered]", "I reworded the title.")
	b.sees("#pane h2", better)

	// A note on the first changed line becomes a comment.
	b.press("2")
	b.sees(".hunk", "read by")
	b.press("jj", strings.Repeat(kb.ArrowDown, 6), kb.Enter)
	b.sees("dialog", "payments/refund.go:28")
	b.press("Say that cents must be positive")
	b.send()
	b.sees(".remark[id^=note]", "cents must be positive")
	b.press("j")
	b.sees(".remark:focus", "cents must be positive")
	b.press("p")
	b.sees(".remark[data-finding]:has(.staged)", "cents must be positive")

	b.press("4")
	b.sees(".send", "4 inline comments")
	b.press("g")
	b.sees(".ticket", "Mend the report")
	b.press("jjjjjjj")
	b.sees(".ticket:focus", "Mend the report")
	b.press("r")
	b.sees(".ticket .badge", "ready")
	b.press("v")
	b.sees("#letter-review", "approve")
	b.press("v")
	b.sees("#letter-review", "request changes")
	previews := evaluate[[]string](b, `[...document.querySelectorAll(".letter details pre")].map(e => e.textContent)`)
	b.press("P", kb.Enter)
	b.sees("#sent .count", "4")
	b.sees(".send", "0 inline comments")

	comments := hub.Comments()
	for _, preview := range previews {
		if !slices.ContainsFunc(comments, func(c fakeforge.Comment) bool { return strings.Contains(c.Body, strings.TrimSpace(preview)) }) {
			t.Errorf("this was previewed, and not posted:\n%s", preview)
		}
	}
	if len(comments) != len(previews) {
		t.Errorf("%d texts were previewed, and %d posted", len(previews), len(comments))
	}
	expect(t, fmt.Sprint(comments), " request_changes ", better, "cents must be positive")
}

func TestRealTypingOutlivesUpdatesAndConflictsAreShown(t *testing.T) {
	w := newShop(t)
	r, b := w.review(fields{}), w.browse()
	id := titled(r, "SQL text").ID
	b.open("/findings/" + id)
	b.press("e", kb.End, ", mine")
	call[any](w, agent, "update_finding", fields{"finding_id": id, "title": "Theirs", "fix": "Their fix."})
	b.sees("#pane", "Their fix.")
	b.sees("dialog input:focus", "SQL text, mine")

	// Closing keeps the draft.
	b.press(kb.Escape)
	b.misses("dialog", "")
	b.press("e")
	b.sees("dialog input:focus", "SQL text, mine")

	b.expectError("409")
	b.press(kb.Enter)
	b.sees("dialog .refusal pre", "Theirs")
	b.stored("Theirs", func(review.Finding) bool { return true })
	b.audit("conflict")
	b.press(kb.Enter)
	b.sees("#pane h2", "SQL text, mine")
	b.stored("mine", func(f review.Finding) bool { return f.Fix == "Their fix." })

	// So does the search field, and a selection.
	b.press("x/", "the")
	call[any](w, agent, "update_run", fields{"run_id": r.Run.ID, "recommendation": "Hold it."})
	b.sees("#summary", "Hold it.")
	b.sees("#search:focus", "the")
	b.sees("#bulk", "1 selected")
}

func TestRealARunIsWatchedCancelledAndResumed(t *testing.T) {
	folders, claims := shop()
	resumed := make(chan struct{})
	w := newWorld(t, gitrepo.Change(t, folders["base"], folders["head"]), func(r *model.Request) model.Reply {
		select {
		case <-resumed:
		default:
			if r.Kind == string(review.Verify) {
				return model.Reply{Fault: model.Hang}
			}
		}
		return panel(claims)(r)
	})
	b := w.browse()
	b.press("n", kb.Enter)
	b.sees("#verdict", "running")
	b.sees("#list li", "unverified")
	b.audit("running")
	b.tabTo("[data-call*=cancel]")
	b.press(kb.Enter)
	b.sees("#notices", "incomplete")
	b.audit("incomplete")
	close(resumed)
	b.tabTo("[data-call*=resume]")
	b.press(kb.Enter)
	b.sees("#verdict", "blocked")
	b.misses("#list li", "unverified")
}

func TestRealTheDiffUnfoldsAndTakesFindingsAndMessages(t *testing.T) {
	w := newShop(t)
	r, b := w.review(fields{}), w.browse()
	b.open(reviewPath(r.Review.ID) + "/diff?view=split")
	b.misses(".ln", "type Charge struct")
	b.press("j", kb.Enter)
	b.sees(".ln", "type Charge struct")
	b.press(kb.ArrowDown, kb.Enter, "It is the only package with no tests.")
	b.tabTo("[data-dialog=own]")
	b.press(kb.Enter, "Add tests", kb.Enter)
	b.sees(".pairing + .remark", "the only package with no tests")
	b.sees(".ln", "type Charge struct")
	b.stored("Add tests", func(f review.Finding) bool { return f.Where() == "payments/refund.go:2" })

	b.press("]")
	b.sees(".file > summary:focus", "reports/refunds.py")
	b.press(kb.ArrowDown, kb.Enter, "Who reads this?", kb.Tab, kb.Tab, kb.Enter)
	b.sees(".message[data-state=open]", "No agent is listening")
	asked := call[api.MessageList](w, agent, "list_messages", fields{"run_id": r.Run.ID}).Messages[0]
	call[any](w, agent, "answer_message", fields{"message_id": asked.ID, "answer": "Finance does."})
	b.sees(".message[data-state=answered]", "Finance does.")
	b.press("jjs")
	b.stored("default day", func(f review.Finding) bool { return f.Triage.Post == review.Staged })

	// A canned request, from the findings.
	b.press("1")
	b.sees("#summary", "")
	b.press("A")
	b.tabTo("[value=dedupe]")
	b.press(kb.Enter)
	b.sees("#summary .message", "dedupe")

	// A mark that cannot be stored is taken off again, and the page says why.
	ok(t, w.Store.Close())
	b.expectError("Failed to load resource")
	b.press("t")
	b.sees("#toast .failed", "1 finding not marked")
	b.misses("#list .wanted", "")
	b.sees("#offline", "may be out of date")
}

const (
	script      = `"'><img src=x onerror=alert(1)><script>alert(1)</script>[a](javascript:alert(1))![b](https://evil.example/b)`
	scriptedDir = `"'><img src=x onerror=alert(1)>,#?&`
)

// hostile is a review in which script is wherever a change, a model or an agent can put it.
func hostile(t *testing.T) (*world, *review.Record) {
	path := scriptedDir + "/a.js"
	claim := review.Claim{Location: review.Location{Path: path, Quote: "alert(2)"}, Severity: review.High, Title: script, Body: script, Why: script, Fix: script, Replacement: script}
	w := newWorld(t, gitrepo.Change(t, map[string]string{"b": "b\n"}, map[string]string{path: "alert(2) // " + script + "\n"}),
		panel([]scripted{{Claim: claim, Ruling: review.Present, Reason: script}}))
	r := w.review(fields{"review": script})
	run, id := r.Run.ID, titled(r, "onerror").ID
	call[any](w, agent, "update_run", fields{"run_id": run, "recommendation": script, "summary": script, "reviewer_notes": script})
	call[any](w, agent, "put_briefing", fields{"run_id": run, "briefing": script})
	call[any](w, agent, "update_finding", fields{"finding_id": id, "fix_group": script})
	call[any](w, agent, "add_note", fields{"run_id": run, "path": path, "line": 1, "text": script})
	call[any](w, agent, "add_provenance", fields{"review_id": r.Review.ID, "kind": "other", "url": "https://tracker.example/", "title": script})
	call[any](w, person, "mark_finding", fields{"finding_id": id, "post": "staged", "note": script})
	call[any](w, person, "seed_tickets", fields{"review_id": r.Review.ID})
	m := call[api.Message](w, person, "send_message", fields{"run_id": run, "finding_id": id, "text": script})
	call[any](w, agent, "answer_message", fields{"message_id": m.ID, "answer": script, "agent": scriptedDir})
	return w, r
}

func TestRealScriptInTitlesPathsAndBodiesStaysText(t *testing.T) {
	w, r := hostile(t)
	b, home := w.browse(), reviewPath(r.Review.ID)
	for _, p := range []struct{ path, keys, selector string }{
		{"/", "", ".reviews a"},
		{home + "?group=fix", "a", "dialog [data-subject]"},
		{home, "je", "dialog input"},
		{home + "/diff", "j" + kb.ArrowDown + kb.Enter, "dialog h2"},
		{home + "/messages", "", ".answer .prose"},
		{home + "/outbox", "", ".ticket h3"},
		{home + "/run", "", "#briefing"},
	} {
		b.open(p.path)
		b.press(p.keys)
		b.sees(p.selector, "<img src=x onerror=alert(1)>")
		const live = `body script, img:not(.brand img), [onerror], [href^="javascript"]`
		if found := evaluate[string](b, "document.querySelector(`"+live+"`)?.outerHTML ?? ''"); found != "" {
			t.Errorf("%s holds %s", p.path, found)
		}
	}
}
