package web

import "github.com/tribunal-review/tribunal/internal/api"

type outboxView struct {
	*frame
	Tickets []api.Ticket
}

func outboxPage(v *visit) view {
	p := &outboxView{frame: v.frame("outbox")}
	p.Tickets = do[api.TicketList](v, "list_tickets", fields{"review_id": p.Review.ID}).Tickets
	return view{template: "outbox", data: p}
}
