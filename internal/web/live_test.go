package web

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

func TestRealClaimsShowBeforeTheSlowestReviewerEnds(t *testing.T) {
	folders, claims := shop()
	seen := make(chan struct{})
	w := newWorld(t, gitrepo.Change(t, folders["base"], folders["head"]), func(r *model.Request) model.Reply {
		if strings.Contains(r.Model, "gpt") {
			select {
			case <-seen:
			case <-t.Context().Done():
			}
		}
		return panel(claims)(r)
	})
	b := w.browse()
	b.press("n", kb.Enter)
	b.sees("#raised", "loses a cent")
	b.misses("#summary", "No findings")
	b.audit("raised")
	close(seen)
	b.sees("#verdict", "blocked")
	b.misses("#raised", "")
	b.sees("#list a", "loses a cent")
}

func TestRealKeysGoOnFromAFindingThatAnAgentCloses(t *testing.T) {
	w := newShop(t)
	r, b := w.review(fields{}), w.browse()
	b.open(reviewPath(r.Review.ID))
	b.press("j")
	id := evaluate[string](b, `document.activeElement.parentElement.dataset.finding`)
	next := evaluate[string](b, `document.activeElement.parentElement.nextElementSibling.id`)
	call[any](w, person, "mark_finding", fields{"finding_id": id, "dismiss": review.NotApplicable})
	b.sees("#list summary", "Dismissed")
	b.press("j")
	b.sees("#"+next+" a:focus", "")

	// Undoing a dismissal leads back to the row, and leaves the closed findings folded.
	evaluate[int](b, `[...document.querySelectorAll(".group:has(> summary[data-item])")].map(group => group.open = false).length`)
	b.press("d1")
	b.sees("#list summary", "Dismissed 2")
	b.press("u")
	b.sees("#list summary", "Dismissed 1")
	b.sees("#"+next+" a:focus", "")
	b.misses("#finding-"+id, "")
}

func TestRealEscapeKeepsADismissalsNoteForItsFinding(t *testing.T) {
	w := newShop(t)
	r, b := w.review(fields{}), w.browse()
	b.open("/findings/" + titled(r, "SQL text").ID)
	b.press("jkd", kb.Tab, "Only we call it", kb.Escape)
	b.misses("dialog", "")
	b.press("jd")
	b.sees("dialog", "Dismiss")
	b.misses("dialog input", "Only we")
	b.press(kb.Escape)
	b.misses("dialog", "")
	b.press("kd2")
	b.stored("SQL text", func(f review.Finding) bool {
		return f.Triage.Dismissed != nil && f.Triage.Dismissed.Note == "Only we call it"
	})
}

func TestRealFieldsAndLinesTakeCannedRequests(t *testing.T) {
	w := newShop(t)
	r, b := w.review(fields{}), w.browse()
	b.open(reviewPath(r.Review.ID))
	b.press(kb.Enter)
	b.tabTo(".finding-title .ask")
	b.press(kb.Enter, "x")
	b.sees("dialog input:focus", "x")
	b.misses("dialog .canned", "")
	b.press(kb.Backspace)
	b.tabTo("[value=shorten]")
	b.press(kb.Enter)
	b.sees("#pane .message", "about the title")

	b.press("2")
	b.sees(".hunk", "read by")
	b.press("jj", kb.ArrowDown, kb.Enter)
	b.tabTo("[value=explain]")
	b.press(kb.Enter)
	b.sees(".remark .message", "explain")
}

func TestRealASummaryTypedWhileALaterRunArrivesIsShown(t *testing.T) {
	w := newShop(t)
	r, b := w.review(fields{}), w.browse()
	b.open(reviewPath(r.Review.ID))
	b.press("E", "Hold it.")
	w.push()
	w.review(fields{})
	b.sees("#runs", "Run 2 of 2")
	b.send()
	b.sees("#notices", "earlier run")
	b.sees("#summary .recommendation", "Hold it.")
}
