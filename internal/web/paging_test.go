package web

import (
	"net/url"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/fake/component"
)

func TestAPageIsNamedOrHoldsTheWantedRow(t *testing.T) {
	for _, c := range []struct {
		query         string
		total, wanted int
		want          paging
	}{
		{"page=2", 10, 0, paging{0, 10, 10, "2", "", "", ""}},
		{"page=all", 25, 0, paging{0, 25, 25, "all", "", "", ""}},
		{"", 25, -1, paging{0, 10, 25, "1", "", "/?page=2", "/?page=all"}},
		{"row=x", 25, 10, paging{10, 20, 25, "2", "/?page=1", "/?page=3", "/?page=all"}},
		{"page=9&text=a", 25, 0, paging{20, 25, 25, "3", "/?page=2&text=a", "", "/?page=all&text=a"}},
		{"page=-1", 20, 19, paging{0, 10, 20, "1", "", "/?page=2", "/?page=all"}},
	} {
		f := &frame{path: "/", query: must(url.ParseQuery(c.query))}
		if got := f.paginate(c.total, 10, c.wanted, "row"); got != c.want {
			t.Errorf("%q: %+v, want %+v", c.query, got, c.want)
		}
	}
}

func TestRealLongListsComeInPages(t *testing.T) {
	component.Need(t, "chromium")
	w := newWorkload(t, 520, 520)
	r, b := w.latest(), w.browse()
	home := reviewPath(r.Review.ID)
	b.open(home)
	b.sees(".pages", "1–500 of 520")

	// A dismissed finding moves to the last page. The list stays, and undoing leads back to its row.
	first := evaluate[string](b, `document.querySelector("#list li").id`)
	b.press("d1")
	b.misses("#"+first, "")
	b.sees(".pages", "1–500 of 520")
	b.press("u")
	b.sees("#"+first+" a:focus", "")

	b.press(">")
	b.sees("#list summary", "20 of 260")
	b.audit("paged")
	last := evaluate[string](b, `document.querySelector("#list li:last-child").dataset.finding`)
	b.open("/findings/" + last)
	b.sees("#finding-"+last+" [aria-current]", "")
	b.open(home + "?page=all")
	b.untilTrue(`document.querySelectorAll("#list li").length === 520`)

	b.open(home + "/diff")
	b.press("/", "area9/module149", kb.Enter)
	b.sees(".pages", "301–520 of 520")
	b.sees(`.file[data-name="area9/module149.py"] .remark`, "drops")

	// Each ticket's form takes its choice of parents from one list.
	tickets := call[api.TicketList](w.world, person, "list_tickets", fields{"review_id": r.Review.ID}).Tickets
	b.open(home + "/outbox")
	evaluate[bool](b, `document.querySelector(".ticket").focus(), true`)
	b.press("e")
	b.tabTo("dialog select")
	b.press(kb.ArrowDown)
	b.send()
	b.sees("#ticket-"+tickets[1].ID+" + .inside", tickets[0].Title)
	call[any](w.world, agent, "update_ticket", fields{"ticket_id": tickets[0].ID, "title": "Reworded"})
	b.sees(".inside", "Reworded")
	evaluate[bool](b, `document.querySelector(".inside .ticket").focus(), true`)
	b.press("e")
	b.sees("dialog input", "Reworded")
	b.sees("dialog select", tickets[1].ID)
	b.press(kb.Escape)
	b.misses("dialog", "")
	b.press("r")
	b.sees(".inside .badge", "ready")
	b.tabTo("[data-dialog=file-ticket]")
	b.press(kb.Enter, "https://tracker.example/1", kb.Tab, "PAY-1", kb.Enter)
	b.sees(".inside", "PAY-1")
}
