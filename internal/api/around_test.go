package api

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

func TestTickets(t *testing.T) {
	w := newWorld(t)
	w.repo.Git("remote", "add", "origin", "https://user:hunter2@forge.example/acme/shop.git")
	k := w.work()
	seed := func() Ticket { return call[TicketList](w, w.agent, "seed_tickets", ReviewName{"change"}).Tickets[0] }
	ticket := seed()
	contains(t, ticket.Body, "**Impact:** 2 findings in 2 files; the highest severity is high.", "The shop pays.",
		"(https://forge.example/acme/shop/blob/"+w.variable("HEAD")+"/cart.go#L4)", "("+w.URL+"/findings/"+k.discount.ID+")")
	edit := func(change fields) fields { change["ticket_id"] = ticket.ID; return change }

	call[ShownFinding](w, w.agent, "update_finding", fields{"finding_id": k.discount.ID, "title": "Reworded"})
	contains(t, seed().Body, "Reworded")
	call[Ticket](w, w.person, "update_ticket", edit(fields{"body": "Ada's words"}))
	equal(t, "an edited body is left alone", []any{seed().ID, seed().Body}, []any{ticket.ID, "Ada's words"})
	w.refused(w.agent, "update_ticket", edit(fields{"body": "Mine"}), 409, "ada edited")

	parent := call[Ticket](w, w.agent, "add_ticket", fields{"review_id": "change", "title": "Harden the shop"})
	call[Ticket](w, w.agent, "update_ticket", edit(fields{"parent_id": parent.ID}))
	equal(t, "children", call[Ticket](w, w.agent, "get_ticket", TicketName{parent.ID}).Children, []string{ticket.ID})
	w.refused(w.agent, "update_ticket", fields{"ticket_id": parent.ID, "parent_id": ticket.ID}, 400, "inside itself")

	filing := edit(fields{"url": "https://tracker.example/S-1", "key": "S-1"})
	w.refused(w.agent, "file_ticket", filing, 409, "draft")
	w.refused(w.agent, "update_ticket", edit(fields{"state": "ready"}), 403)
	call[Ticket](w, w.person, "update_ticket", edit(fields{"state": "ready"}))
	call[Ticket](w, w.agent, "update_ticket", edit(fields{"state": "filing"}))
	w.refused(w.agent, "update_ticket", edit(fields{"state": "filing"}), 409, "is filing")
	for range 2 {
		equal(t, "state", call[Ticket](w, w.agent, "file_ticket", filing).State, filed)
	}
	page := call[FindingPage](w, w.agent, "list_findings", fields{"run_id": k.run.ID, "follow_up": []string{"ticketed"}})
	equal(t, "members", []any{page.Total, page.Findings[0].Triage.FollowUpMark.URL}, []any{2, "https://tracker.example/S-1"})
	equal(t, "seeding again", len(call[TicketList](w, w.agent, "seed_tickets", ReviewName{"change"}).Tickets), 2)
}

func TestPageOfRemote(t *testing.T) {
	for remote, want := range map[string]string{
		"git@forge.example:acme/shop.git":          "https://forge.example/acme/shop",
		"ssh://git@forge.example:2222/acme/shop":   "https://forge.example/acme/shop",
		"http://u:p@forge.example:3000/acme/shop/": "http://forge.example:3000/acme/shop",
		"/srv/git/shop.git":                        "",
		"":                                         "",
	} {
		equal(t, remote, pageOfRemote(remote), want)
	}
}

func TestProvenanceReachesNoReviewer(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	for _, title := range []string{"First", "Outage-7"} {
		call[Provenance](w, w.agent, "add_provenance", fields{"review_id": "change", "kind": "incident", "url": "https://t.example/7", "title": title})
	}
	links := call[ProvenanceList](w, w.person, "list_provenance", ReviewName{"change"}).Provenance
	equal(t, "links", []any{len(links), links[0].Title}, []any{1, "Outage-7"})
	for name, input := range map[string]any{
		"get_task": AssignmentName{k.assignment}, "get_brief": fields{"run_id": k.run.ID, "lens": "intent"}, "get_record": RunName{k.run.ID},
	} {
		equal(t, name+" shows it", strings.Contains(string(call[json.RawMessage](w, w.agent, name, input)), "Outage-7"), false)
	}
}

func TestMessages(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	send := func(m fields) Message { m["run_id"] = k.run.ID; return call[Message](w, w.person, "send_message", m) }
	for about, m := range map[string]fields{
		"field": {"finding_id": "GENERAL-1", "field": "fix", "text": "Shorter."}, "line": {"path": "cart.go", "line": 4, "text": "Why?"},
		"summary": {"request": "distill"}, "run": {"request": "group_fixes"},
	} {
		equal(t, "about", send(m).About, about)
	}
	for want, m := range map[string]fields{
		"fixed wording": {"request": "dedupe", "text": "and more"}, "is none of": {"request": "dance"}, "a finding finding_id": {"request": "verify"},
		"only 5 lines": {"path": "cart.go", "line": 6, "text": "t"}, "field:": {"field": "verdict", "text": "t"},
	} {
		m["run_id"] = k.run.ID
		w.refused(w.person, "send_message", m, 400, want)
	}

	m := send(fields{"finding_id": k.discount.ID, "request": "already handled?"})
	call[Message](w, w.agent, "claim_message", fields{"message_id": m.ID, "agent": "crasher"})
	equal(t, "pending", len(call[MessageList](w, w.agent, "list_messages", fields{"review_id": "change", "state": "pending"}).Messages), 5)
	w.refused(w.agent, "answer_message", fields{"message_id": m.ID, "answer": "a"}, 409, "crasher")
	call := &Call{Server: w.Server, Place: store.Place{ReviewID: k.run.ReviewID}}
	must(amendItem(t.Context(), call, store.KindMessage, m.ID, func(_ store.Writer, m *Message) error { m.LeaseEnd = time.Now(); return nil }))

	answering := Caller{Name: "model", Agent: true, Rights: Everything(), Message: m.ID}
	try := func(name string, input fields) bool {
		_, err := Do[any](t.Context(), w.Server, answering, name, input)
		return err == nil
	}
	equal(t, "allowed", []bool{
		try("claim_message", fields{"message_id": m.ID}),
		try("mark_finding", fields{"finding_id": k.discount.ID, "dismiss": "waived"}),
		try("mark_finding", fields{"finding_id": k.discount.ID, "post": "staged"}),
		try("mark_finding", fields{"finding_id": k.sharedMap.ID, "dismiss": "not-applicable"}),
		try("update_finding", fields{"finding_id": k.sharedMap.ID, "severity": "low"}),
		try("update_finding", fields{"finding_id": k.sharedMap.ID, "merged_into": k.discount.ID}),
		try("mark_finding", fields{"finding_id": k.discount.ID, "dismiss": "not-applicable"}),
		try("answer_message", fields{"message_id": m.ID, "answer": "Checkout bounds it."}),
		try("claim_message", fields{"message_id": m.ID}),
	}, []bool{true, false, false, false, false, false, true, true, false})
}

func TestAMessageThatOutlivesItsRunCanBeAnswered(t *testing.T) {
	w := newWorld(t)
	first := w.work().run.ID
	m := call[Message](w, w.person, "send_message", fields{"run_id": first, "text": "Why?"})
	call[RunStatus](w, w.agent, "complete_run", fields{"run_id": first, "force": true})
	w.repo.Write("more.go", "package shop\n")
	w.repo.Commit("More")
	latest := w.work().run.ID
	equal(t, "runs pruned", must(w.Store.Prune(t.Context(), 1)).Runs, 1)
	call[Message](w, w.agent, "answer_message", fields{"message_id": m.ID, "answer": "Because.", "usage": fields{"calls": 1}})
	equal(t, "calls of the latest run", must(w.Store.Run(t.Context(), latest)).Answers.Calls, 1)
}

func TestNotes(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	m := call[Message](w, w.person, "send_message", fields{"run_id": k.run.ID, "path": "cart.go", "line": 3, "text": "Who calls this?"})
	note := call[Note](w, w.agent, "add_note", fields{"run_id": k.run.ID, "path": "cart.go", "line": 3, "text": "Callers need updating\nTwo do.", "message_id": m.ID})
	equal(t, "the message", call[Message](w, w.person, "get_message", MessageName{m.ID}).State, answered)
	equal(t, "staged before", call[Rollup](w, w.person, "get_rollup", RunName{k.run.ID}).Staged, 0)
	w.refused(w.agent, "promote_note", NoteName{note.ID}, 403)
	w.refused(w.agent, "add_finding", fields{"run_id": k.run.ID, "title": "t", "severity": "high", "path": "cart.go"}, 403)
	for range 2 {
		note = call[Note](w, w.person, "promote_note", NoteName{note.ID})
	}
	f := call[FindingDetail](w, w.person, "get_finding", FindingName{note.FindingID})
	equal(t, "promoted", []any{f.Title, f.Body, f.Line, f.Status, f.Triage.Post, len(w.latest().Findings)},
		[]any{"Callers need updating", "Two do.", 3, review.Confirmed, review.Staged, 3})
	w.refused(w.agent, "delete_finding", FindingName{f.ID}, 409)
}

// stream passes on a stream's items until the test ends. It returns once connected.
func stream[T any](w *world, name string, input any) <-chan T {
	items, connected := make(chan T, 100), make(chan struct{}, 100)
	ctx, stop := context.WithTimeout(w.t.Context(), time.Minute)
	go func() {
		defer stop()
		defer close(items)
		defer close(connected)
		_ = w.agent.Stream(ctx, name, input, func(raw json.RawMessage) (err error) {
			if connected <- struct{}{}; raw != nil {
				var item T
				err = json.Unmarshal(raw, &item)
				items <- item
			}
			return err
		})
	}()
	<-connected
	return items
}

func TestStreams(t *testing.T) {
	w := newWorld(t)
	first, second, other := w.work().run, call[StartedRun](w, w.agent, "start_run", fields{"review": "second"}), call[StartedRun](w, w.agent, "start_run", fields{"review": "other"})
	send := func(run StartedRun, text string) {
		call[Message](w, w.person, "send_message", fields{"run_id": run.ID, "text": text})
	}
	cursor := call[EventPage](w, w.agent, "list_events", nil).Cursor
	send(first, "before")
	equal(t, "listening before", must(w.Store.Listening(t.Context(), first.ReviewID)), false)
	messages := stream[Message](w, "stream_messages", Subjects{Subject: []string{"run:" + first.ID, "review:second"}})
	equal(t, "listening", must(w.Store.Listening(t.Context(), first.ReviewID)), true)
	send(other, "not ours")
	send(second, "after")
	equal(t, "messages", []string{(<-messages).Text, (<-messages).Text}, []string{"before", "after"})

	events := stream[store.Event](w, "stream_events", fields{"subject": []string{first.ID}, "after": cursor})
	call[Marked](w, w.person, "mark_findings", fields{"run_id": first.ID, "finding_ids": []string{"GENERAL-1"}, "follow_up": "wanted"})
	equal(t, "events", []store.Kind{(<-events).Kind, (<-events).Kind}, []store.Kind{store.KindMessage, store.KindMark})
	w.refused(w.agent, "stream_messages", Subjects{Subject: []string{"pr:99"}}, 404)
}
