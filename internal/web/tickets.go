package web

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

// ticketNode is a ticket with those inside it.
type ticketNode struct {
	api.Ticket
	Page   *outboxView
	Parent *api.Ticket
	Inside []ticketNode
}

// Nested lists the tickets inside one; nil gives the outermost.
func (p *outboxView) Nested(parent *api.Ticket) (nodes []ticketNode) {
	for i := range p.Tickets {
		if t := &p.Tickets[i]; parent == nil && t.ParentID == "" || parent != nil && t.ParentID == parent.ID {
			nodes = append(nodes, ticketNode{*t, p, parent, p.Nested(t)})
		}
	}
	return nodes
}

// Wanted lists the findings for which a ticket is wanted and none is drafted.
func (p *outboxView) Wanted() []review.Finding {
	return slices.DeleteFunc(p.Record.Shown(), func(f review.Finding) bool {
		return f.Triage.FollowUp != review.Wanted || slices.ContainsFunc(p.Tickets, func(t api.Ticket) bool {
			return t.State != "abandoned" && slices.Contains(t.FindingIDs, f.ID)
		})
	})
}
