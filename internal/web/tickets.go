package web

import (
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
func (p *outboxView) Wanted() (wanted []*review.Finding) {
	drafted := map[string]bool{}
	for _, t := range p.Tickets {
		for _, id := range t.FindingIDs {
			drafted[id] = drafted[id] || t.State != "abandoned"
		}
	}
	for i := range p.Record.Findings {
		if f := &p.Record.Findings[i]; f.MergedInto == "" && f.Triage.FollowUp == review.Wanted && !drafted[f.ID] {
			wanted = append(wanted, f)
		}
	}
	return wanted
}
