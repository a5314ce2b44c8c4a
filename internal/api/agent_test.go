package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

type bearer struct{}

func (bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+testToken)
	return http.DefaultTransport.RoundTrip(r)
}

// mcpCaller is the official MCP client.
type mcpCaller struct{ *mcp.ClientSession }

func (w *world) connect(query string, options *mcp.ClientOptions) mcpCaller {
	transport := &mcp.StreamableClientTransport{Endpoint: w.URL + "/mcp" + query, HTTPClient: &http.Client{Transport: bearer{}}}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "scripted"}, options).Connect(w.t.Context(), transport, nil))
	w.t.Cleanup(func() { _ = session.Close() })
	return mcpCaller{session}
}

func (m mcpCaller) Call(ctx context.Context, name string, input, output any) error {
	result, err := m.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: input})
	if err != nil {
		return err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return errors.New(text)
	}
	return json.Unmarshal([]byte(text), output)
}

// orchestrate is a whole review by scripted agents: one for each lens, and a verifier.
func orchestrate(w *world, c caller) {
	t := w.t
	equal(t, "config", call[Configuration](w, c, "get_config", nil).State, "absent")
	order := fields{"key": "k", "head": "change"}
	run := call[StartedRun](w, c, "start_run", order)
	again := call[StartedRun](w, c, "start_run", order)
	equal(t, "started, then resumed", []any{run.Created, again.Created, again.ID}, []any{true, false, run.ID})
	in := RunName{run.ID}
	call[Briefing](w, c, "put_briefing", Briefing{in, "Total takes a discount."})
	contains(t, call[DiffPage](w, c, "get_diff", in).Patch, "+\treturn price - price*discount/100")

	discount := draftOf(1, "Discount over 100 makes the total negative", "P1", "cart.go", 1, "quote", "return price - price*discount/100",
		"body", "Nothing bounds the discount, so the total can be negative.", "section", "blockers")
	scripts := [][]fields{
		{discount, draftOf(2, "Limit is never read", "high", "stock.go", 5, "section", "questions")},
		{discount, draftOf(2, "Concurrent writes corrupt the map", "medium", "stock.go", 3, "section", "should fix")},
	}
	worked := 0
	for _, a := range run.Assignments {
		if a.Status != review.Pending {
			continue
		}
		as := fields{"assignment_id": a.ID, "agent": a.Lens}
		call[review.Assignment](w, c, "claim_assignment", as)
		brief := call[Brief](w, c, "get_brief", fields{"run_id": run.ID, "lens": a.Lens})
		equal(t, "brief", []bool{brief.Contract != "", brief.Brief != "", a.Effort != ""}, []bool{true, true, true})
		equal(t, "briefing", call[Briefing](w, c, "get_briefing", in).Briefing, "Total takes a discount.")
		want := review.NoFindings
		if worked < len(scripts) {
			call[Submitted](w, c, "upsert_findings", fields{"assignment_id": a.ID, "agent": a.Lens, "findings": scripts[worked]})
			want = review.HasFindings
		}
		as["status"], as["report"] = "complete", fmt.Sprintf("Checked with method%d.", worked)
		equal(t, "outcome", call[review.Assignment](w, c, "update_assignment", as).Outcome, want)
		worked++
	}
	if worked < 2 {
		t.Fatalf("only %d lenses were assigned", worked)
	}
	if err := c.Call(t.Context(), "complete_run", in, new(any)); err == nil {
		t.Error("the run completed with rulings owed")
	}

	for _, a := range call[AssignmentList](w, c, "list_assignments", fields{"run_id": run.ID, "status": []string{"pending"}}).Assignments {
		contains(t, call[Task](w, c, "get_task", AssignmentName{a.ID}).Task, a.Findings...)
		var rulings []fields
		for _, id := range a.Findings {
			ruling := fields{"id": id, "ruling": "present", "reason": "It is there."}
			if strings.HasPrefix(call[FindingDetail](w, c, "get_finding", FindingName{id}).Title, "Limit") {
				ruling = fields{"id": id, "ruling": "absent", "reason": "It is a setting.", "path": "stock.go", "quote": "var limit = 10"}
			}
			rulings = append(rulings, ruling)
		}
		call[Submitted](w, c, "submit_rulings", fields{"assignment_id": a.ID, "agent": "verifier", "rulings": rulings})
	}

	call[RunStatus](w, c, "update_run", fields{"run_id": run.ID, "recommendation": "Fix F1."})
	var got []string
	for _, f := range call[Synthesis](w, c, "synthesize_run", in).Findings {
		got = append(got, fmt.Sprintf("F%d %s %s by %d", f.Number, f.Where(), f.Status, len(f.RaisedBy)))
	}
	equal(t, "synthesis", got, []string{"F1 cart.go:4 confirmed by 2", "F2 stock.go:3 confirmed by 1", "F3 stock.go:5 rejected by 1"})
	done := call[RunStatus](w, c, "complete_run", in)
	equal(t, "end", []any{done.State, done.Verdict, done.Rollup.Blocking, done.Rollup.Author, done.Prose.Recommendation},
		[]any{review.Finished, review.Blocked, 1, "approve", "Fix F1."})
	equal(t, "hits in a report", call[FindingPage](w, c, "list_findings", fields{"review_id": "change", "text": "method1"}).Total, 2)
	call[Marked](w, c, "mark_findings", fields{"run_id": run.ID, "finding_ids": []string{"F2"}, "post": "staged"})
	equal(t, "with a medium one staged", call[Rollup](w, c, "get_rollup", in).Author, "comment")
	call[Marked](w, c, "mark_findings", fields{"run_id": run.ID, "finding_ids": []string{"F1"}, "post": "staged"})
	equal(t, "with the blocker staged", call[Rollup](w, c, "get_rollup", in).Author, "request_changes")
}

func TestScriptedAgentOverHTTP(t *testing.T) {
	w := newWorld(t)
	orchestrate(w, w.agent)
}

func TestScriptedAgentOverMCP(t *testing.T) {
	w := newWorld(t)
	orchestrate(w, w.connect("?tools=orchestration", nil))
}

func TestThePanelVerifiesOutsideFindings(t *testing.T) {
	w := newWorld(t, withPanel(t, model.Options{})...)
	run := call[StartedRun](w, w.agent, "start_run", fields{"lenses": []string{"general"}})
	id := assignmentFor(run.Assignments, "general")
	call[Submitted](w, w.agent, "upsert_findings", fields{"assignment_id": id, "findings": []fields{
		draftOf(1, "unguarded shared map.", "high", "stock.go", 3), draftOf(2, "limit is never read.", "high", "stock.go", 5, "blocking", true),
	}})
	call[review.Assignment](w, w.agent, "update_assignment", fields{"assignment_id": id, "status": "complete"})
	done := call[RunStatus](w, w.agent, "complete_run", RunName{run.ID})
	equal(t, "statuses", done.Counts.ByStatus, map[review.Status]int{review.Confirmed: 1, review.Rejected: 1})
	equal(t, "verdict", []any{done.Verdict, done.Counts.Blocking}, []any{review.Blocked, 1})
}

func TestTheSimpleWay(t *testing.T) {
	w := newWorld(t, withPanel(t, model.Options{})...)
	var notices atomic.Int32
	c := w.connect("", &mcp.ClientOptions{ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { notices.Add(1) }})
	tools := must(c.ListTools(t.Context(), nil))
	if tokens := len(must(json.Marshal(tools))) / worker.BytesPerToken; tokens >= 4000 {
		t.Errorf("the default tools cost %d tokens", tokens)
	} else {
		t.Logf("%d default tools cost about %d tokens", len(tools.Tools), tokens)
	}
	start := &mcp.CallToolParams{Name: "start_review", Meta: mcp.Meta{"progressToken": "p"}}
	var run RunStatus
	ok(t, json.Unmarshal(must(json.Marshal(must(c.CallTool(t.Context(), start)).StructuredContent)), &run))
	equal(t, "run", []any{run.State, run.Verdict, run.Progress.Done}, []any{review.Finished, review.Blocked, run.Progress.Total})
	page := call[FindingPage](w, c, "list_findings", fields{"run_id": run.ID, "blocks": true})
	contains(t, call[FindingDetail](w, c, "get_finding", FindingName{page.Findings[0].ID}).AuthorText, "unguarded shared map")
	equal(t, "progress was reported", notices.Load() > 0, true)

	general := assignmentFor(w.latest().Assignments, "general")
	w.refused(w.agent, "update_assignment", fields{"assignment_id": general, "status": "pending"}, 409, "the panel's")
	w.refused(w.agent, "delete_finding", FindingName{page.Findings[0].ID}, 409, "dismiss it")
}

func TestCancelAndResume(t *testing.T) {
	var healthy atomic.Bool
	called := make(chan struct{}, 100)
	hang := must(model.ParseRules([]byte(`[{"fault": "hang"}]`))).Respond()
	w := newWorld(t, withPanel(t, model.Options{Respond: func(r *model.Request) model.Reply {
		if called <- struct{}{}; healthy.Load() {
			return model.Default(r)
		}
		return hang(r)
	}})...)
	run := call[RunStatus](w, w.person, "start_review", nil)
	equal(t, "at the start", []any{run.State, run.Verdict}, []any{review.Underway, review.Incomplete})
	equal(t, "gaps while it runs", len(run.Coverage.Gaps), 0)
	<-called
	run = call[RunStatus](w, w.person, "cancel_run", RunName{run.ID})
	equal(t, "gaps once it has ended", len(run.Coverage.Gaps), 2)
	equal(t, "cancelled", []any{run.State, run.Verdict}, []any{review.Interrupted, review.Incomplete})
	w.refused(w.agent, "waive_run", fields{"run_id": run.ID, "note": "n"}, 403)
	healthy.Store(true)
	run = call[RunStatus](w, w.person, "resume_run", fields{"run_id": run.ID, "wait": 60})
	equal(t, "resumed", []any{run.State, run.Verdict}, []any{review.Finished, review.Blocked})
}

func TestFiftyAgentsNeverShare(t *testing.T) {
	w := newWorld(t)
	run := call[StartedRun](w, w.agent, "start_run", nil)
	claims := map[string][]fields{}
	for _, a := range run.Assignments {
		if a.Reviewer == review.Outside {
			claims["claim_assignment"] = append(claims["claim_assignment"], fields{"assignment_id": a.ID})
		}
	}
	for range 10 {
		m := call[Message](w, w.person, "send_message", fields{"run_id": run.ID, "request": "dedupe"})
		claims["claim_message"] = append(claims["claim_message"], fields{"message_id": m.ID})
	}
	for name, inputs := range claims {
		winners := make([]atomic.Int32, len(inputs))
		var group sync.WaitGroup
		for n := range 50 {
			group.Go(func() {
				agent := w.agent
				// Half of them go by one name.
				agent.Agent = fmt.Sprint("agent-", min(n, 25))
				for step := range inputs {
					i := (n + step) % len(inputs)
					if err := agent.Call(t.Context(), name, inputs[i], new(any)); err == nil {
						winners[i].Add(1)
					} else if Problem(err).Status != http.StatusConflict {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
		for i := range winners {
			equal(t, fmt.Sprint("winners of ", inputs[i]), winners[i].Load(), int32(1))
		}
	}
}

func TestAgentsWritingAtOnceLoseNothing(t *testing.T) {
	w := newWorld(t)
	run := call[StartedRun](w, w.agent, "start_run", nil)
	assignments := slices.DeleteFunc(run.Assignments, func(a review.Assignment) bool { return a.Reviewer != review.Outside })[:4]
	var group sync.WaitGroup
	for i, a := range assignments {
		group.Go(func() {
			batch := fields{"assignment_id": a.ID, "findings": []fields{draftOf(1, "Defect", "low", fmt.Sprintf("file%d.go", i), 1)}}
			if err := w.agent.Call(t.Context(), "upsert_findings", batch, new(any)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, "findings", len(w.latest().Findings), len(assignments))
}

func TestAssignments(t *testing.T) {
	w := newWorld(t)
	k := w.work()
	as := func(agent string, more fields) fields {
		more["assignment_id"], more["agent"] = k.assignment, agent
		return more
	}
	w.refused(w.agent, "update_assignment", as("other", fields{"status": "complete"}), 409, `"bot" holds`)
	w.refused(w.agent, "update_assignment", as("bot", fields{"status": "failed"}), 400, "reason")
	w.refused(w.agent, "update_assignment", as("bot", fields{"status": "complete", "outcome": "clean"}), 400, "2 findings")
	w.refused(w.agent, "complete_run", RunName{k.run.ID}, 409, k.assignment)

	call[review.Assignment](w, w.agent, "claim_assignment", as("bot", fields{"renew": true, "lease_seconds": 1}))
	must(w.Store.AmendAssignment(t.Context(), k.assignment, func(a *review.Assignment) error { a.LeaseEnd = a.LeaseEnd.Add(-time.Second); return nil }))
	equal(t, "after the lease", call[review.Assignment](w, w.agent, "claim_assignment", as("heir", fields{})).Owner, "heir")
	w.refused(w.agent, "replace_findings", as("bot", fields{"findings": []fields{}}), 409, "heir")
	call[Submitted](w, w.agent, "replace_findings", as("heir", fields{"findings": []fields{draftOf(1, "Discount is unbounded", "low", "cart.go", 4)}}))
	call[review.Assignment](w, w.agent, "update_assignment", as("heir", fields{"status": "complete"}))
	verify := w.variable("VERIFY")
	w.refused(w.agent, "claim_assignment", fields{"assignment_id": verify, "agent": "heir"}, 409, "another agent must verify")
	w.refused(w.agent, "submit_rulings", fields{"assignment_id": verify, "rulings": []fields{{"id": "x", "ruling": "present", "reason": "r"}}}, 400, `"x"`)

	skipped := k.run.Assignments[slices.IndexFunc(k.run.Assignments, func(a review.Assignment) bool { return a.Status == review.Skipped })]
	equal(t, "a skipped one is worked", call[review.Assignment](w, w.agent, "claim_assignment", AssignmentName{skipped.ID}).Status, review.Running)
	equal(t, "forced", call[RunStatus](w, w.agent, "complete_run", fields{"run_id": k.run.ID, "force": true}).Verdict, review.Incomplete)
	w.refused(w.agent, "claim_assignment", AssignmentName{verify}, 409, "resume_run")
	equal(t, "waived", call[RunStatus](w, w.person, "waive_run", fields{"run_id": k.run.ID, "note": "No time."}).Verdict, review.Clean)
}
