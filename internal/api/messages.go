package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// The states of a message. Pending is only a filter, for the first two.
const (
	open     = "open"
	claimed  = "claimed"
	answered = "answered"
	pending  = "pending"
)

// What a message can be about.
const (
	aboutField   = "field"
	aboutFinding = "finding"
	aboutRun     = "run"
	aboutSummary = "summary"
	aboutLine    = "line"
)

// Topic is what a message says, and about what.
type Topic struct {
	About     string      `json:"about,omitempty" enum:"field,finding,run,summary,line" doc:"Default: what the other fields name."`
	FindingID string      `json:"finding_id,omitempty" doc:"For a finding, or a field of one."`
	Field     string      `json:"field,omitempty" doc:"A field of the finding, or without one of the run's prose."`
	Path      string      `json:"path,omitempty" maxLength:"4096" doc:"With line, for a line of the diff."`
	Line      int         `json:"line,omitempty" minimum:"1"`
	Side      review.Side `json:"side,omitempty"`
	Request   string      `json:"request,omitempty" doc:"The name of a canned request, from get_config, in place of text."`
	Text      string      `json:"text,omitempty" maxLength:"8000"`
}

// Message is a person's request to an agent. Its state is open, claimed or answered.
type Message struct {
	store.Item
	Topic
	Grants     []review.Dismissal `json:"grants,omitempty" doc:"The reasons for which the agent may dismiss while answering."`
	Owner      string             `json:"owner,omitempty" doc:"The agent that claimed or answered it."`
	LeaseEnd   time.Time          `json:"lease_end,omitzero"`
	Answer     string             `json:"answer,omitempty"`
	AnsweredAt time.Time          `json:"answered_at,omitzero"`
	Usage      *review.Usage      `json:"usage,omitempty" doc:"What answering it cost."`
}

// Free reports whether an agent can claim the message now.
func (m *Message) Free() bool {
	return m.State == open || m.State == claimed && m.LeaseEnd.Before(time.Now())
}

// NewMessage is the input of send_message.
type NewMessage struct {
	RunOrReview
	Topic
}

func sendMessage(ctx context.Context, c *Call, in NewMessage) (Message, error) {
	m := Message{Item: c.item(open), Topic: in.Topic}
	if in.RunID == "" {
		m.RunID = ""
	}
	if c.Caller.Message != "" {
		return m, forbidden("answer the message; do not send another")
	}
	if err := m.word(); err != nil {
		return m, err
	}
	if err := c.checkTopic(ctx, &m.Topic); err != nil {
		return m, err
	}
	c.Created = true
	err := c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error { return w.Put(store.KindMessage, &m) })
	return m, err
}

// word gives a canned request its text and grants.
func (m *Message) word() error {
	if (m.Request == "") == (strings.TrimSpace(m.Text) == "") {
		return Invalid("give either text or request; a canned request has fixed wording")
	}
	if m.Request == "" {
		return nil
	}
	plain := strings.NewReplacer("_", " ", "-", " ", "?", "").Replace
	var names []string
	for _, canned := range CannedRequests() {
		if names = append(names, canned.Name); !strings.EqualFold(plain(canned.Name), plain(m.Request)) {
			continue
		}
		if m.About = cmp.Or(m.About, canned.About); m.About != canned.About {
			return Invalid("request: %q is about a %s, not a %s", canned.Name, canned.About, m.About)
		}
		m.Request, m.Text, m.Grants = canned.Name, canned.Text, canned.Grants
		return nil
	}
	return Invalid("request: %q is none of %q", m.Request, names)
}

func (c *Call) checkTopic(ctx context.Context, t *Topic) error {
	named := aboutRun
	switch {
	case t.Field != "":
		named = aboutField
	case t.FindingID != "":
		named = aboutFinding
	case t.Path != "" && t.Line > 0:
		named = aboutLine
	case t.About == aboutSummary:
		named = aboutSummary
	}
	if t.About = cmp.Or(t.About, named); t.About != named || (named != aboutLine && (t.Path != "" || t.Line > 0)) {
		return Invalid("about: a field needs field, a finding finding_id, a line path and line; the run and the summary take none of them")
	}
	editor := c.byName["update_run"]
	if t.FindingID != "" {
		findings, _, err := c.named(ctx, []string{t.FindingID})
		if err != nil || len(findings) == 0 {
			return cmp.Or(err, Invalid("finding_id: the review has no finding %q", t.FindingID))
		}
		t.FindingID, editor = findings[0].ID, c.byName["update_finding"]
	}
	if fields := c.writable(editor); t.Field != "" && !slices.Contains(fields, t.Field) {
		return Invalid("field: %q is none of %v", t.Field, fields)
	}
	if named == aboutLine {
		return c.checkLine(ctx, review.Location{Path: t.Path, Line: t.Line, Side: t.Side})
	}
	return nil
}

// MessageQuery is the input of list_messages.
type MessageQuery struct {
	RunOrReview
	State string `json:"state,omitempty" enum:"pending,open,claimed,answered" doc:"pending is open or claimed."`
	Waiting
}

// MessageList is messages, oldest first.
type MessageList struct {
	Messages  []Message `json:"messages"`
	Listening bool      `json:"listening" doc:"Some agent is waiting for this review's messages."`
}

func listMessages(ctx context.Context, c *Call, in MessageQuery) (out MessageList, err error) {
	subjects := []store.Place{c.Place}
	if in.RunID == "" {
		subjects[0].RunID = ""
	}
	if in.Wait > 0 && c.Caller.Agent {
		// The agent counts as listening between one poll and the next, too.
		if err := c.listen(ctx, c.Caller.Name, subjects, in.duration()+heartbeat); err != nil {
			return out, err
		}
	}
	err = c.await(ctx, subjects, in.duration(), func() (_ bool, err error) {
		out.Messages, err = c.messages(ctx, subjects, in.State)
		return slices.ContainsFunc(out.Messages, func(m Message) bool { return in.State != pending || m.Free() }), err
	})
	if err == nil {
		out.Listening, err = c.Store.Listening(ctx, c.Place.ReviewID)
	}
	return out, err
}

func (c *Call) messages(ctx context.Context, subjects []store.Place, state string) ([]Message, error) {
	filter := store.ItemFilter{Kind: store.KindMessage}
	if state == pending {
		filter.States = []string{open, claimed}
	} else if state != "" {
		filter.States = []string{state}
	}
	all := []Message{}
	for _, subject := range subjects {
		filter.ReviewID = subject.ReviewID
		some, err := store.Items[Message](ctx, c.Store, filter)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(some, func(m Message) bool { return !covers(subjects, m.ReviewID, m.RunID) })...)
	}
	slices.SortFunc(all, func(a, b Message) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b Message) bool { return a.ID == b.ID }), nil
}

// MessageName names a message in an input.
type MessageName struct {
	MessageID string `json:"message_id"`
}

func getMessage(ctx context.Context, c *Call, in MessageName) (Message, error) {
	return store.ReadItem[Message](ctx, c.Store, store.KindMessage, c.Place.ReviewID, in.MessageID)
}

// MessageClaim is the input of claim_message.
type MessageClaim struct {
	MessageName
	Lease
}

func claimMessage(ctx context.Context, c *Call, in MessageClaim) (Message, error) {
	return amendItem(ctx, c, store.KindMessage, in.MessageID, func(_ store.Writer, m *Message) error {
		if m.State == answered {
			return Conflict("message %s is already answered", m.ID)
		}
		if !m.Free() && !in.renews(c, m.Owner) {
			return held("message", m.Owner, m.LeaseEnd)
		}
		m.State, m.Owner, m.LeaseEnd = claimed, in.name(c), in.end()
		return nil
	})
}

// MessageAnswer is the input of answer_message.
type MessageAnswer struct {
	MessageName
	AgentName
	Answer string      `json:"answer" minLength:"1" maxLength:"16000"`
	Usage  *TokenUsage `json:"usage,omitempty" doc:"What answering it cost. It is added to the run's usage."`
}

func answerMessage(ctx context.Context, c *Call, in MessageAnswer) (Message, error) {
	return amendItem(ctx, c, store.KindMessage, in.MessageID, func(w store.Writer, m *Message) error {
		if err := m.answer(in.name(c), in.Answer); err != nil || in.Usage == nil {
			return err
		}
		m.Usage = new(review.Usage(*in.Usage))
		return c.addCost(ctx, w, m)
	})
}

// addCost adds what an answer cost to its message's run. Where it names none, or that one has been pruned, the latest pays.
func (c *Call) addCost(ctx context.Context, w store.Writer, m *Message) error {
	latest, err := c.Store.Locate(ctx, store.KindReview, m.ReviewID)
	if err != nil {
		return err
	}
	for _, runID := range []string{m.RunID, latest.RunID} {
		_, err := w.Amend(runID, func(r *review.Record) error {
			r.Run.Answers.Add(*m.Usage)
			return nil
		})
		if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (m *Message) answer(by, text string) error {
	if m.State == answered {
		return Conflict("message %s is already answered", m.ID)
	}
	if !m.Free() && m.Owner != by {
		return held("message", m.Owner, m.LeaseEnd)
	}
	m.State, m.Owner, m.LeaseEnd, m.Answer, m.AnsweredAt = answered, by, time.Time{}, text, time.Now().UTC()
	return nil
}
