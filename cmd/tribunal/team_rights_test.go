package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/api"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// everyOperationRefuses takes its cases from the table of operations, and names
// real things in each, so that nothing but the caller can be at fault.
func everyOperationRefuses(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	local := o.start("serve", "--listen", "127.0.0.1:0", "--jobs", "1")
	o.deliver(local, o.pushed(o.open(fakeforge.Writer, "cart.py", unsaved)), "queued")
	o.settle(local)
	o.check(o.store.Register(t.Context(), review.Repository{ID: "other", Name: "example.com/acme/other"}))
	holder := map[api.Right]string{}
	for _, right := range []api.Right{api.Read, api.Triage, api.Admin} {
		holder[right] = o.token("ada", "--person", "--grant", "*/acme/shop="+string(right), "--grant", "*/acme/other=admin")
	}
	stranger, revoked := o.token("eve", "--person", "--grant", "*/acme/other=admin"), o.token("gone", "--grant", "*=admin")
	expect(t, o.command("token", "revoke", revoked), 0, "")
	_, rightless, err := o.store.CreateToken(t.Context(), store.Token{Name: "nobody"})
	o.check(err)
	tooFew := map[api.Right]string{api.Read: rightless, api.Triage: holder[api.Read], api.Admin: holder[api.Triage]}
	server := o.start("serve", "--listen", "0.0.0.0:0")
	ids := o.oneOfEach(api.Client{URL: server.url, Token: holder[api.Admin]})
	leaks := func(name, answer string) {
		for _, private := range []string{ids[store.KindRepository], ids[store.KindReview], ids[store.KindRun], ids[store.KindFinding], "acme/shop", "never saved"} {
			if strings.Contains(answer, private) {
				t.Errorf("%s shows %q to another repository's admin: %.300s", name, private, answer)
			}
		}
	}

	specs := api.New(api.Options{}).Specs()
	_, document := o.request("GET", server.url+"/api/openapi.json", http.Header{"Authorization": {"Bearer " + stranger}}, nil)
	if served := strings.Count(document, `"operationId"`); served != len(specs) {
		t.Errorf("the server has %d operations, and this test knows %d", served, len(specs))
	}
	for _, op := range specs {
		inputs := []object{}
		for _, kind := range op.In {
			if ids[kind] == "" {
				t.Fatalf("%s is about a %s; add one to oneOfEach", op.Name, kind)
			}
			inputs = append(inputs, object{string(kind) + "_id": ids[kind]})
		}
		if len(op.In) == 0 {
			inputs = append(inputs, object{})
		}
		for _, input := range inputs {
			if strings.Contains(op.Route, "{name}") {
				input["name"] = "overview"
			}
			want := func(who, token string, status int) {
				err := api.Client{URL: server.url, Token: token}.Call(t.Context(), op.Name, input, new(any))
				if err == nil || api.Problem(err).Status != status {
					t.Errorf("%s %v by %s: got %v, want %d", op.Name, input, who, err, status)
				}
				if op.Streams || op.Tools == api.NoTool {
					return
				}
				if got, answer := o.callTool(server, token, op.Name, input); got != status && !strings.Contains(answer, fmt.Sprintf(`"%d `, status)) {
					t.Errorf("%s over MCP by %s: got %d %.200s, want %d", op.Name, who, got, answer, status)
				}
			}
			want("nobody", "", http.StatusUnauthorized)
			want("a revoked token", revoked, http.StatusUnauthorized)
			want("too few rights", tooFew[op.Right], http.StatusForbidden)
			if len(op.In) > 0 {
				want("another repository's admin", stranger, http.StatusForbidden)
			} else if !op.Streams {
				if op.Name == "list_events" {
					input["after"] = 0
				}
				leaks(op.Name, string(callAs[json.RawMessage](o, api.Client{URL: server.url, Token: stranger}, op.Name, input)))
				_, answer := o.callTool(server, stranger, op.Name, input)
				leaks(op.Name, answer)
			}
			// With the right, a call gets as far as the check of its input, and changes nothing.
			input["no_such_field"] = "x"
			want("the right's holder", holder[op.Right], http.StatusBadRequest)
		}
	}

	// Operations that span repositories refuse a subject of another, and cannot be asked for it by number.
	as := http.Header{"Authorization": {"Bearer " + stranger}}
	for path, status := range map[string]int{
		"/api/stream/events?subject=" + ids[store.KindRun]: 403, "/api/stream/messages?subject=" + ids[store.KindReview]: 403,
		"/api/events?subject=" + ids[store.KindRun]: 403, "/api/reviews?repository_id=" + ids[store.KindRepository]: 403,
		"/api/stream/messages?subject=pr:1": 404, "/api/findings?review_id=1&text=saved": 404,
	} {
		got, answer := o.request("GET", server.url+path, as, nil)
		if leaks(path, answer); got != status {
			t.Errorf("%s: got %d, want %d", path, got, status)
		}
	}
	for _, page := range []string{"/", "/stats", "/reviews/1"} {
		_, answer := o.request("GET", server.url+page, as, nil)
		leaks(page, answer)
	}
	events := callAs[api.EventPage](o, api.Client{URL: server.url, Token: holder[api.Read]}, "list_events", object{"after": 0})
	if len(events.Events) == 0 {
		t.Error("a reader sees no events either")
	}
}

func (o *office) oneOfEach(admin api.Client) map[store.Kind]string {
	r := o.latest(1)
	ids := map[store.Kind]string{
		store.KindRepository: r.Review.RepositoryID, store.KindReview: r.Review.ID, store.KindRun: r.Run.ID,
		store.KindAssignment: r.Assignments[0].ID, store.KindFinding: r.Findings[0].ID,
	}
	add := func(kind store.Kind, operation string, input object) {
		ids[kind] = callAs[store.Item](o, admin, operation, input).ID
	}
	add(store.KindTicket, "add_ticket", object{"review_id": r.Review.ID, "title": "Save it", "finding_ids": []string{r.Findings[0].ID}})
	add(store.KindProvenance, "add_provenance", object{"review_id": r.Review.ID, "kind": "ticket", "url": "https://example.com/1"})
	add(store.KindMessage, "send_message", object{"run_id": r.Run.ID, "text": "Why?"})
	add(store.KindNote, "add_note", object{"run_id": r.Run.ID, "path": "cart.py", "line": 1, "text": "Here."})
	return ids
}

func (o *office) callTool(server *member, token, name string, input object) (int, string) {
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": name, "arguments": input}})
	return o.request("POST", server.url+"/mcp?tools=orchestration", http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}, body)
}
