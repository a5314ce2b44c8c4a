package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
)

// BenchmarkOperations times every row of the table over HTTP and, where it is a
// tool, through the official MCP client. cpu-ms counts client and server, but not git.
func BenchmarkOperations(b *testing.B) {
	for _, size := range []struct {
		name            string
		files, findings int
	}{{"small", 5, 10}, {"large", 3000, 3000}} {
		b.Run(size.name, func(b *testing.B) {
			s := newStage(b, size.files, size.findings)
			inputs, tools := s.inputs(), s.connect("?tools=orchestration", nil)
			for _, op := range s.Specs() {
				b.Run(op.Name+"/http", func(b *testing.B) { s.measure(b, s.client(op), op, inputs[op.Name]) })
				if op.Tools != NoTool && !op.Streams {
					b.Run(op.Name+"/mcp", func(b *testing.B) { s.measure(b, tools, op, inputs[op.Name]) })
				}
			}
		})
	}
}

func TestEveryOperationHasABenchmarkThatWorks(t *testing.T) {
	t.Parallel()
	s := newStage(t, 3, 4)
	inputs := s.inputs()
	for _, op := range s.Specs() {
		if inputs[op.Name] == nil {
			t.Fatalf("add %s to stage.inputs", op.Name)
		}
		ok(t, s.use(s.client(op), op, inputs[op.Name]()))
	}
}

// client is an agent for what agents are offered, as it is over MCP.
func (s *stage) client(op Spec) Client {
	if op.Tools == NoTool {
		return s.person
	}
	return s.agent
}

func (s *stage) measure(b *testing.B, c caller, op Spec, input func() fields) {
	var cpu time.Duration
	for b.Loop() {
		b.StopTimer()
		in := input()
		s.Starter.(*InProcess).wait()
		cpu -= cpuTime()
		b.StartTimer()
		ok(b, s.use(c, op, in))
		cpu += cpuTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms")
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// use calls an operation, or reads a stream up to its first sign of life.
func (s *stage) use(c caller, op Spec, in fields) (err error) {
	if enough := errors.New("enough"); !op.Streams {
		err = c.Call(s.t.Context(), op.Name, in, new(json.RawMessage))
	} else if err = s.person.Stream(s.t.Context(), op.Name, in, func(json.RawMessage) error { return enough }); errors.Is(err, enough) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", op.Name, err)
	}
	return nil
}

// stage is a pull request whose run outside agents are working. Some lenses have
// ended, so their findings wait for verifiers; the generalist is still writing.
type stage struct {
	*world
	run            StartedRun
	files, written int
	findings       []ShownFinding
	zipf           *rand.Zipf
}

func stagePath(file int) string { return fmt.Sprintf("pkg%d/file%d.go", file/30, file) }

func newStage(t testing.TB, files, findings int) *stage {
	base, head := map[string]string{}, map[string]string{}
	for file := range files {
		text := fmt.Sprintf("package pkg%d\n", file/30)
		for n := range 25 {
			text += fmt.Sprintf("\nfunc Step%d_%d(n int) int {\n\treturn n + %d\n}\n", file, n, n)
		}
		base[stagePath(file)], head[stagePath(file)] = text, strings.ReplaceAll(text, "n + ", "n * ")
	}
	repo, host := gitrepo.Change(t, base, head), fakeforge.Start(t, forge.GitHub)
	page := host.Open(repo.Dir, "main", "change")
	repo.Git("remote", "add", "origin", strings.TrimSuffix(page, "/pull/1")+".git")
	s := &stage{world: serveRepository(t, repo, append(host.Env(), withoutPanel)...), files: files,
		zipf: rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 20_000)}
	s.run = call[StartedRun](s.world, s.person, "start_run", fields{"pull_request": 1})
	for _, a := range s.run.Assignments {
		if a.Reviewer != review.Outside || a.Lens == review.Generalist || len(s.findings) == findings {
			continue
		}
		in := fields{"assignment_id": a.ID, "agent": "finder", "findings": s.drafts(min(findings/2, 1000))}
		s.findings = append(s.findings, call[Submitted](s.world, s.person, "upsert_findings", in).Findings...)
		s.do("update_assignment", fields{"assignment_id": a.ID, "agent": "finder", "status": "complete", "report": prose(s.zipf, 300)})
	}
	s.do("put_briefing", fields{"run_id": s.run.ID, "briefing": "Steps now multiply."})
	s.do("mark_findings", fields{"run_id": s.run.ID, "finding_ids": []string{s.findings[0].ID, s.findings[1].ID}, "post": "staged"})
	return s
}

// drafts makes findings that no earlier one repeats, spread over the files.
func (s *stage) drafts(count int) (drafts []fields) {
	for i := range count {
		s.written++
		drafts = append(drafts, draftOf(i+1, prose(s.zipf, 8), "high", stagePath(s.written*7%s.files), 8+s.written%2*4,
			"body", prose(s.zipf, 50), "fix", prose(s.zipf, 15), "section", "should fix", "fix_group", fmt.Sprint("group ", s.written%20)))
	}
	return drafts
}

// do prepares for a timed call, and returns the id in the answer.
func (s *stage) do(name string, in fields) string {
	var out struct{ ID string }
	if err := s.person.Call(s.t.Context(), name, in, &out); err != nil {
		panic(fmt.Errorf("%s: %w", name, err))
	}
	s.Starter.(*InProcess).wait()
	return out.ID
}

// inputs gives, by operation, what prepares one more call of it and returns the input.
func (s *stage) inputs() map[string]func() fields {
	run, reviewID, general := s.run.ID, s.run.ReviewID, assignmentFor(s.run.Assignments, review.Generalist)
	finding, path, serial := s.findings[2].ID, stagePath(1), 0
	fresh := func() string { serial++; return fmt.Sprint("n", serial) }
	with := func(pairs ...any) fields {
		in := fields{}
		for pair := range slices.Chunk(pairs, 2) {
			if next, computed := pair[1].(func() string); computed {
				pair = []any{pair[0], next()}
			}
			in[pair[0].(string)] = pair[1]
		}
		return in
	}
	// Values of type func() string are computed for each call.
	each := func(pairs ...any) func() fields { return func() fields { return with(pairs...) } }
	made := func(name string, pairs ...any) func() string {
		return func() string { return s.do(name, with(pairs...)) }
	}
	after := func(name string, in fields, then func() fields) func() fields {
		return func() fields { s.do(name, in); return then() }
	}
	batch := func(count int) func() fields {
		return func() fields { return with("assignment_id", general, "agent", "finder", "findings", s.drafts(count)) }
	}
	raise := func() string {
		return call[Submitted](s.world, s.person, "upsert_findings", batch(1)()).Findings[0].ID
	}
	ofRun, ofReview := each("run_id", run), each("review_id", reviewID)
	reopened := after("resume_run", with("run_id", run), ofRun)
	ticket := made("add_ticket", "review_id", reviewID, "title", fresh, "finding_ids", []string{finding})
	message := made("send_message", "run_id", run, "text", "Why?")
	note := func() string {
		return call[Note](s.world, s.agent, "add_note", with("run_id", run, "path", path, "line", 8, "text", fresh)).ID
	}
	link := func() string { return "https://tracker.example/" + fresh() }
	// The run is under way again for the operations that follow those which end it.
	working := func(then func() fields) func() fields {
		return func() fields {
			if must(s.Store.Run(s.t.Context(), run)).State != review.Underway {
				reopened()
			}
			return then()
		}
	}
	return map[string]func() fields{
		"get_config": each(), "list_skills": each(), "list_repositories": each(), "get_stats": each(), "list_reviews": each(),
		"get_brief": each("run_id", run, "lens", review.Generalist), "read_skill": each("name", "api"), "get_review": ofReview,
		"start_review": each("head", "change", "review", fresh, "wait", 600), "start_run": each("head", "change", "review", fresh),
		"get_run": ofRun, "get_record": ofRun, "update_run": each("run_id", run, "summary", fresh),
		"put_briefing": each("run_id", run, "briefing", "Steps now multiply."), "get_briefing": ofRun, "synthesize_run": ofRun,
		"complete_run": working(each("run_id", run, "force", true)), "cancel_run": working(ofRun),
		"resume_run": after("cancel_run", with("run_id", run), ofRun),
		"waive_run": func() fields {
			id := s.do("start_run", with("head", "change", "review", fresh))
			return with("run_id", s.do("cancel_run", with("run_id", id)), "note", "Accepted.")
		},
		"get_rollup": ofRun, "get_diff": ofRun, "list_hunks": ofRun, "read_file": each("run_id", run, "path", path),
		"get_outbox":     after("complete_run", with("run_id", run, "force", true), ofRun),
		"publish_outbox": after("complete_run", with("run_id", run, "force", true), ofRun),

		"list_assignments": ofRun, "get_assignment": each("assignment_id", s.findings[0].Candidates[0].AssignmentID),
		"get_task":          each("assignment_id", general),
		"claim_assignment":  working(each("assignment_id", general, "agent", "finder", "renew", true)),
		"update_assignment": working(each("assignment_id", general, "agent", "finder", "notes", fresh)),
		"submit_rulings":    working(s.rulings),

		"list_findings": each("run_id", run, "text", "w3x"), "get_finding": each("finding_id", finding),
		"upsert_findings": working(batch(5)), "replace_findings": working(batch(5)),
		"add_finding":    each("run_id", run, "title", fresh, "severity", "low", "path", path, "line", 8),
		"update_finding": each("finding_id", finding, "title", fresh), "delete_finding": working(each("finding_id", raise)),
		"refresh_anchors": each("run_id", run, "head", "change"), "mark_finding": each("finding_id", finding, "follow_up", "wanted"),
		"mark_findings": func() fields {
			var ids []string
			for _, f := range s.findings[:min(len(s.findings), 100)] {
				ids = append(ids, f.ID)
			}
			return with("run_id", run, "finding_ids", ids, "follow_up", "none")
		},

		"list_tickets": ofReview, "get_ticket": each("ticket_id", ticket), "seed_tickets": ofReview,
		"add_ticket":    each("review_id", reviewID, "title", fresh, "finding_ids", []string{finding}),
		"update_ticket": each("ticket_id", ticket, "title", fresh),
		"file_ticket":   each("ticket_id", made("update_ticket", "ticket_id", ticket, "state", "ready"), "url", link, "key", fresh),

		"list_provenance": ofReview, "add_provenance": each("review_id", reviewID, "kind", "ticket", "url", link),
		"delete_provenance": each("provenance_id", made("add_provenance", "review_id", reviewID, "kind", "ticket", "url", link)),

		"send_message": each("run_id", run, "text", "Why?"), "list_messages": ofRun, "stream_messages": each("subject", []string{run}),
		"get_message": each("message_id", message), "claim_message": each("message_id", message),
		"answer_message": each("message_id", message, "answer", "Because."),

		"list_notes": ofRun, "add_note": each("run_id", run, "path", path, "line", 8, "text", fresh),
		"update_note": each("note_id", note, "text", fresh), "delete_note": each("note_id", note), "promote_note": each("note_id", note),

		"list_events": each("subject", []string{run}, "after", 0), "stream_events": each("subject", []string{run}),
	}
}

// rulings answers a verify assignment, which a new finding brings where none is open.
func (s *stage) rulings() fields {
	for {
		for _, a := range must(s.Store.Assignments(s.t.Context(), s.run.ID)) {
			if a.Kind != review.Verify || a.Status != review.Pending {
				continue
			}
			var rulings []fields
			for _, id := range a.Findings {
				rulings = append(rulings, fields{"id": id, "ruling": "present", "reason": "It holds."})
			}
			return fields{"assignment_id": a.ID, "agent": "verifier", "rulings": rulings}
		}
		s.do("upsert_findings", fields{"assignment_id": s.findings[0].Candidates[0].AssignmentID, "agent": "finder", "findings": s.drafts(1)})
	}
}

// wait returns once no run is being worked in the background.
func (p *InProcess) wait() {
	p.mu.Lock()
	jobs := slices.Collect(maps.Values(p.jobs))
	p.mu.Unlock()
	for _, j := range jobs {
		<-j.done
	}
}
