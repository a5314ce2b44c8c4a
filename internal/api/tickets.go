package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// The states of a ticket.
const (
	draft     = "draft"
	ready     = "ready"
	filing    = "filing"
	filed     = "filed"
	abandoned = "abandoned"
)

// nextStates lists where update_ticket can take a ticket. Only file_ticket leads to filed.
func nextStates(from string) []string {
	return map[string][]string{
		draft: {draft, ready, abandoned}, ready: {draft, ready, filing, abandoned}, filing: {ready, abandoned}, abandoned: {draft, abandoned},
	}[from]
}

// maxNesting is how many tickets deep a tree may be.
const maxNesting = 8

// Ticket is follow-up work for a tracker. Its state is draft, ready, filing, filed or abandoned.
type Ticket struct {
	store.Item
	Title      string   `json:"title"`
	Body       string   `json:"body"`
	BodyEdited bool     `json:"body_edited" doc:"Somebody wrote the body, so it is no longer composed."`
	EditedBy   string   `json:"edited_by,omitempty" doc:"The person who last wrote the body."`
	FixGroup   string   `json:"fix_group,omitempty"`
	FindingIDs []string `json:"finding_ids"`
	ParentID   string   `json:"parent_id,omitempty"`
	Children   []string `json:"children"`
	URL        Link     `json:"url,omitempty"`
	Key        string   `json:"key,omitempty" doc:"The tracker's name for it."`
}

// TicketQuery is the input of list_tickets.
type TicketQuery struct {
	ReviewName
	State []string `json:"state,omitempty" enum:"draft,ready,filing,filed,abandoned"`
}

// TicketList is tickets, oldest first.
type TicketList struct {
	Tickets []Ticket `json:"tickets"`
}

func listTickets(ctx context.Context, c *Call, in TicketQuery) (TicketList, error) {
	tickets, err := store.Items[Ticket](ctx, c.Store, store.ItemFilter{Kind: store.KindTicket, ReviewID: c.Place.ReviewID})
	for i := range tickets {
		tickets[i].Children = []string{}
		for _, other := range tickets {
			if other.ParentID == tickets[i].ID {
				tickets[i].Children = append(tickets[i].Children, other.ID)
			}
		}
	}
	return TicketList{slices.DeleteFunc(tickets, func(t Ticket) bool { return len(in.State) > 0 && !slices.Contains(in.State, t.State) })}, err
}

// TicketName names a ticket in an input.
type TicketName struct {
	TicketID string `json:"ticket_id"`
}

func getTicket(ctx context.Context, c *Call, in TicketName) (Ticket, error) {
	all, err := listTickets(ctx, c, TicketQuery{})
	if i := slices.IndexFunc(all.Tickets, func(t Ticket) bool { return t.ID == in.TicketID }); i >= 0 {
		return all.Tickets[i], err
	}
	return Ticket{}, cmp.Or(err, notFound("the review has no ticket %q", in.TicketID))
}

// Seeding is the input of seed_tickets.
type Seeding struct {
	ReviewName
	FixGroups []string `json:"fix_groups,omitempty" maxItems:"1000" doc:"Default: all."`
}

// seedTickets gives each fix group one ticket. A draft follows its group; a ticket
// in any other state is left alone.
func seedTickets(ctx context.Context, c *Call, in Seeding) (TicketList, error) {
	err := c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		findings, _, err := c.Store.Findings(ctx, store.FindingFilter{ReviewID: c.Place.ReviewID, FixGroups: in.FixGroups})
		if err != nil {
			return err
		}
		groups := map[string][]string{}
		for _, f := range findings {
			stands := f.Status.Open() || f.Status == review.PreExisting
			if f.FixGroup != "" && (f.Triage.FollowUp == review.Wanted || stands && f.Triage.FollowUp != review.Ticketed) {
				groups[f.FixGroup] = append(groups[f.FixGroup], f.ID)
			}
		}
		for _, group := range in.FixGroups {
			if !slices.ContainsFunc(findings, func(f review.Finding) bool { return f.FixGroup == group }) {
				return Invalid("fix_groups: no finding has the fix group %q", group)
			}
		}
		bodies := &composer{Call: c}
		existing, err := listTickets(ctx, c, TicketQuery{})
		for _, group := range slices.Sorted(maps.Keys(groups)) {
			t := Ticket{Item: c.item(draft), Title: group, FixGroup: group}
			if i := slices.IndexFunc(existing.Tickets, func(t Ticket) bool { return t.FixGroup == group && t.State != filed }); i >= 0 {
				t = existing.Tickets[i]
			}
			if t.FindingIDs = groups[group]; t.State == draft && err == nil {
				c.Created = c.Created || t.ID == ""
				err = cmp.Or(bodies.compose(ctx, &t), w.Put(store.KindTicket, &t))
			}
		}
		return err
	})
	if err != nil {
		return TicketList{}, err
	}
	return listTickets(ctx, c, TicketQuery{})
}

// TicketFields are what a ticket's writer may set.
type TicketFields struct {
	Title      *string   `json:"title,omitempty" minLength:"1" maxLength:"300" doc:"A new ticket needs one."`
	Body       *string   `json:"body,omitempty" maxLength:"60000" doc:"Replaces the composed body for good. An empty one has it composed again."`
	FindingIDs *[]string `json:"finding_ids,omitempty" maxItems:"1000" doc:"All its members: ids, labels or numbers."`
	ParentID   *string   `json:"parent_id,omitempty" doc:"An empty one takes the ticket out of its parent."`
}

func (in TicketFields) apply(ctx context.Context, c *Call, t *Ticket) error {
	set(&t.Title, in.Title)
	if strings.TrimSpace(t.Title) == "" {
		return Invalid("title: a ticket needs one")
	}
	if in.Body != nil {
		if c.Caller.Agent && t.EditedBy != "" {
			return Conflict("%s edited the body of ticket %s, so it is left alone", t.EditedBy, t.ID)
		}
		if t.Body, t.BodyEdited, t.EditedBy = *in.Body, *in.Body != "", ""; t.BodyEdited && !c.Caller.Agent {
			t.EditedBy = c.Caller.Name
		}
	}
	if in.FindingIDs != nil {
		findings, missing, err := c.named(ctx, *in.FindingIDs)
		if err != nil || len(missing) > 0 {
			return cmp.Or(err, Invalid("finding_ids: the review has no finding %q", missing))
		}
		t.FindingIDs = []string{}
		for _, f := range findings {
			t.FindingIDs = append(t.FindingIDs, f.ID)
		}
	}
	set(&t.ParentID, in.ParentID)
	for id, depth := t.ParentID, 1; in.ParentID != nil && id != ""; depth++ {
		if id == t.ID || depth == maxNesting {
			return Invalid("parent_id: a ticket cannot be inside itself, or more than %d deep", maxNesting)
		}
		parent, err := getTicket(ctx, c, TicketName{id})
		if err != nil {
			return Invalid("parent_id: %v", err)
		}
		id = parent.ParentID
	}
	return (&composer{Call: c}).compose(ctx, t)
}

// NewTicket is the input of add_ticket.
type NewTicket struct {
	ReviewName
	TicketFields
}

func addTicket(ctx context.Context, c *Call, in NewTicket) (Ticket, error) {
	t := Ticket{Item: c.item(draft), FindingIDs: []string{}, Children: []string{}}
	c.Created = true
	err := c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		if err := in.apply(ctx, c, &t); err != nil {
			return err
		}
		return w.Put(store.KindTicket, &t)
	})
	return t, err
}

// TicketEdit is the input of update_ticket.
type TicketEdit struct {
	TicketName
	TicketFields
	State string `json:"state,omitempty" enum:"draft,ready,filing,abandoned" doc:"Only a person makes a draft ready. Setting filing claims a ready ticket; ready gives it back."`
	Expectation
}

func updateTicket(ctx context.Context, c *Call, in TicketEdit) (Ticket, error) {
	return c.amendTicket(ctx, in.TicketID, func(_ store.Writer, t *Ticket) error {
		edits := in.TicketFields != (TicketFields{})
		switch {
		case in.State != "" && !slices.Contains(nextStates(t.State), in.State):
			return Conflict("ticket %s is %s, and can become only %v", t.ID, t.State, nextStates(t.State))
		case in.State == ready && t.State == draft && c.Caller.Agent:
			return forbidden("only a person makes a ticket ready")
		case edits && t.State != draft && (t.State != ready || c.Caller.Agent):
			return Conflict("ticket %s is %s, so its content is settled", t.ID, t.State)
		}
		if err := in.check(t); err != nil {
			return err
		}
		if t.State = cmp.Or(in.State, t.State); !edits {
			return nil
		}
		return in.apply(ctx, c, t)
	})
}

// Filing is the input of file_ticket.
type Filing struct {
	TicketName
	URL Link   `json:"url"`
	Key string `json:"key" minLength:"1" maxLength:"200" doc:"The tracker's name for it."`
}

func fileTicket(ctx context.Context, c *Call, in Filing) (Ticket, error) {
	return c.amendTicket(ctx, in.TicketID, func(w store.Writer, t *Ticket) error {
		if t.State == filed && t.URL == in.URL && t.Key == in.Key {
			return nil
		}
		if t.State != ready && t.State != filing {
			return Conflict("ticket %s is %s: only one that a person made ready can be filed", t.ID, t.State)
		}
		t.State, t.URL, t.Key = filed, in.URL, in.Key
		var marks []review.Mark
		for _, id := range t.FindingIDs {
			marks = append(marks, Marking{FollowUp: review.Ticketed, TicketURL: in.URL, Note: in.Key}.marks(review.Finding{ID: id}, c.Caller)...)
		}
		// The only mark that can be declined is one on a finding that has since been deleted.
		_, err := w.Mark(marks)
		return err
	})
}

func (c *Call) amendTicket(ctx context.Context, id string, fn func(store.Writer, *Ticket) error) (Ticket, error) {
	// Labels and numbers name findings of the latest run, not of the one that the ticket began in.
	place, err := c.Store.Locate(ctx, store.KindReview, c.Place.ReviewID)
	if c.Place = place; err != nil {
		return Ticket{}, err
	}
	if _, err := amendItem(ctx, c, store.KindTicket, id, fn); err != nil {
		return Ticket{}, err
	}
	return getTicket(ctx, c, TicketName{id})
}
