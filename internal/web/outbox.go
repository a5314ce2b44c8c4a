package web

import (
	"cmp"
	"slices"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

type outboxView struct {
	*frame
	Event   forge.Event
	All     bool
	Tickets []api.Ticket
	// Waiting are the staged findings, and Sent the posted ones.
	Waiting, Sent []findingRow
	// Advice is the kind of review that those findings add up to.
	Advice string
}

func (v *visit) outbox(f *frame) *outboxView {
	return &outboxView{frame: f, Event: cmp.Or(forge.Event(v.query.Get("event")), forge.JustComment), All: v.query.Get("all") == "true"}
}

func outboxPage(v *visit) view {
	p := v.outbox(v.frame("outbox"))
	p.Tickets = do[api.TicketList](v, "list_tickets", fields{"review_id": p.Review.ID}).Tickets
	if v.err != nil {
		return view{}
	}
	p.Advice, p.Waiting, p.Sent = api.RollUp(p.Record).Author, p.marked(review.Staged), p.marked(review.Posted)
	return view{template: "outbox", data: p}
}

// marked lists the findings that are held, staged or posted.
func (f *frame) marked(state review.PostState) (rows []findingRow) {
	for i := range f.Record.Findings {
		if finding := &f.Record.Findings[i]; finding.MergedInto == "" && finding.Triage.Post == state {
			rows = append(rows, findingRow{Finding: finding})
		}
	}
	return rows
}

// Staged counts the findings that wait in the outbox.
func (f *frame) Staged() int { return len(f.marked(review.Staged)) }

// AuthorText is exactly what the author would get.
func (r findingRow) AuthorText() string { return report.AuthorText(*r.Finding) }

// kind is one kind of review to choose. Next is set on that after the chosen one.
type kind struct {
	Event        forge.Event
	Label        string
	Chosen, Next bool
}

// Kinds lists the kinds of review.
func (p *outboxView) Kinds() []kind {
	kinds := []kind{{Event: forge.JustComment}, {Event: forge.Approve}, {Event: forge.RequestChanges}}
	chosen := slices.IndexFunc(kinds, func(k kind) bool { return k.Event == p.Event })
	for i := range kinds {
		k := &kinds[i]
		k.Label, k.Chosen, k.Next = report.Capital(words(k.Event)), i == chosen, i == (chosen+1)%len(kinds)
	}
	return kinds
}

// Version changes with what the preview rests on. Asking the forge takes time and
// counts against its limits, so other events leave the preview alone.
func (p *outboxView) Version() (string, error) {
	rests := []any{p.Run}
	for i := range p.Record.Findings {
		f := &p.Record.Findings[i]
		rests = append(rests, f.ID, f.Status, f.MergedInto, f.Ruling, &f.Claim, &f.Curation, &f.Triage)
	}
	text, err := toJSON(rests)
	return review.Hash(text)[:12], err
}

type previewView struct {
	*outboxView
	Outbox publish.Outbox
	// Refusal says why nothing can be published now.
	Refusal string
}

func previewPart(v *visit) view {
	p := previewView{outboxView: v.outbox(v.part("outbox"))}
	if v.err != nil {
		return view{}
	}
	var err error
	if p.Outbox, err = try[publish.Outbox](v, "get_outbox", fields{"run_id": p.Run.ID, "event": p.Event, "all": p.All}); err != nil {
		p.Refusal = err.Error()
	}
	return view{template: "preview", data: p}
}
