package web

import (
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

// furnish gives the shop two runs, and some of all that people and agents can add to them.
func (w *world) furnish(order fields) *review.Record {
	w.review(order)
	w.push()
	r := w.review(order)
	run := r.Run.ID
	call[any](w, agent, "update_run", fields{"run_id": run, "recommendation": "Request changes: refunds can exceed the charge, and a failed one is booked as paid.",
		"summary": "Adds partial refunds with retries, and a daily report. The SQL injection of the first push is fixed."})
	call[any](w, agent, "put_briefing", fields{"run_id": run, "briefing": "- `payments/refund.go` takes an amount, and retries the gateway.\n- `reports/refunds.py` is new."})
	call[any](w, person, "add_provenance", fields{"review_id": r.Review.ID, "kind": "ticket", "url": "https://tracker.example/PAY-41", "title": "Refund part of an order"})
	for words, edit := range map[string]fields{
		"Partial refunds": {"section": "blockers"}, "booked as paid": {"section": "blockers", "fix_group": "Make retries safe"},
		"idempotency": {"section": "questions", "fix_group": "Make retries safe"}, "cancellation": {"fix_group": "Make retries safe"},
		"loses a cent": {"section": api.RunSections(r.Run)[1]}, "default day": {"section": api.RunSections(r.Run)[1], "fix_group": "Mend the daily report"},
	} {
		edit["finding_id"] = titled(r, words).ID
		call[any](w, agent, "update_finding", edit)
	}
	call[any](w, agent, "synthesize_run", fields{"run_id": run})
	call[any](w, person, "mark_findings", fields{"run_id": run, "finding_ids": []string{titled(r, "Partial refunds").ID, titled(r, "loses a cent").ID}, "post": "staged"})
	call[any](w, person, "mark_finding", fields{"finding_id": titled(r, "default day").ID, "follow_up": "wanted"})
	asked := call[api.Message](w, person, "send_message", fields{"run_id": run, "finding_id": titled(r, "Partial refunds").ID, "request": "already handled?"})
	call[any](w, agent, "answer_message", fields{"message_id": asked.ID, "answer": "No. `Ledger.Save` does not check the total, and no caller does."})
	call[any](w, person, "send_message", fields{"run_id": run, "path": "web/src/orders/refund.ts", "line": 5, "text": "Can the amount be negative here?"})
	call[any](w, person, "add_note", fields{"run_id": run, "path": "payments/refund.go", "line": 29, "text": "The admin page calls this too."})
	parent := call[api.Ticket](w, person, "add_ticket", fields{"review_id": r.Review.ID, "title": "Harden refunds"})
	seeded := call[api.TicketList](w, person, "seed_tickets", fields{"review_id": r.Review.ID}).Tickets
	call[any](w, person, "update_ticket", fields{"ticket_id": seeded[1].ID, "parent_id": parent.ID, "state": "ready"})
	return r
}

func TestRealEveryPageIsAccessibleInBothThemesAndFitsAPhone(t *testing.T) {
	w, _ := newPullRequest(t, nil)
	b := w.browse()
	b.audit("empty")
	w.review(fields{"head": "change", "paths": []string{"web/**"}, "review": "refund-form"})
	home := reviewPath(w.furnish(fields{"pull_request": 1}).Review.ID)
	for _, p := range []struct{ name, path, keys, selector string }{
		{"reviews", "/", "", ".reviews"},
		{"start", "", "n", "dialog"},
		{"findings", home, "", "#pane article"},
		{"finding", "", "jk" + kb.Enter, "#pane:focus"},
		{"edit", "", "e", "dialog"},
		{"ask", "", kb.Escape + "a", "dialog .canned"},
		{"dismiss", "", kb.Escape + "d", "dialog .choices"},
		{"help", "", kb.Escape + "?", "dialog .help"},
		{"filters", home + "?group=fix&severity=high,medium", "Xf", ".filters > div"},
		{"diff", home + "/diff", "", ".remark"},
		{"split", home + "/diff?view=split&since=" + w.record(call[api.ReviewDetail](w, person, "get_review", fields{"review_id": "1"}).Latest.ID).Run.Previous, "", ".pairing"},
		{"messages", home + "/messages", "", ".message"},
		{"outbox", home + "/outbox", "", ".letter"},
		{"publish", "", "P", "dialog"},
		{"run", home + "/run", "jj" + kb.Enter, ".opened .facts"},
		{"stats", "/stats", "", ".yield"},
	} {
		if p.path != "" {
			b.open(p.path)
		}
		b.press(p.keys)
		b.sees(p.selector, "")
		b.audit(p.name)
	}

	must(chromedp.Call(b.ctx, network.ClearBrowserCookies, struct{}{}))
	b.open("/reviews/none")
	b.audit("sign-in")
	b.expectError("404")
	b.press(token, kb.Enter)
	b.sees("#problem", `"none"`)
	b.audit("problem")
}
