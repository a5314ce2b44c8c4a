package model

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/answer"
	fake "github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

var protocols = []llm.Protocol{llm.Anthropic, llm.Chat, llm.Responses, llm.Gemini, llm.Ollama}

var bug = review.Claim{Location: review.Location{Path: "a.go", Line: 1, Quote: "x := 1"}, Title: "Wrong", Body: "It is wrong.", Severity: review.High}

// rig is a worker on a fake server, with one job.
type rig struct {
	server  *fake.Server
	options Options
	idle    time.Duration
	job     *worker.Job
	meter   *meter
	tools   *tools
	warmed  atomic.Int32

	protocol llm.Protocol
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol llm.Protocol)) {
	t.Helper()
	for _, protocol := range protocols {
		t.Run(string(protocol), func(t *testing.T) { test(t, protocol) })
	}
}

// script gives the replies in order, and then the last one for ever.
func script(replies ...fake.Reply) fake.Options {
	return fake.Options{Respond: func(r *fake.Request) fake.Reply { return replies[min(r.Number, len(replies))-1] }}
}

func newRig(t testing.TB, protocol llm.Protocol, server fake.Options) *rig {
	r := &rig{server: fake.Start(server), protocol: protocol, meter: &meter{limit: 1 << 40}, tools: &tools{limit: 3}}
	t.Cleanup(r.server.Close)
	r.options = Options{
		Reviewer: review.Reviewer{Name: "m", Prices: &review.Prices{Input: 2, Output: 10, CacheRead: 0.2, CacheWrite: 2.5}},
		Settings: llm.Settings{Model: "m", MaxTokens: 8000, Context: 200000},
		Gate:     NewGate(32), Retries: 2, Backoff: time.Millisecond,
		Mask: strings.NewReplacer("hunter2", "[masked]").Replace,
	}
	r.job = &worker.Job{
		Prompt: worker.Prompt{System: "SYSTEM", Shared: "SHARED", Task: `<task kind="find" lens="general"></task>`},
		Tools:  r.tools, Submit: answer.Tools(), Answer: answer.SubmitFindings, Accept: answer.Findings,
		Meter: r.meter, Warm: func() { r.warmed.Add(1) }, Status: func(string) {},
	}
	return r
}

func (r *rig) worker() *Worker {
	url := r.server.URL
	if r.protocol == llm.Chat || r.protocol == llm.Responses {
		url += "/v1"
	}
	r.options.Client = llm.New(llm.Endpoint{Protocol: r.protocol, URL: url, Key: fake.Key, Idle: r.idle})
	return New(r.options)
}

func (r *rig) work() (worker.Output, error) { return r.worker().Work(context.Background(), r.job) }

// workMany works the job n times at once, and returns the errors.
func (r *rig) workMany(n int) (failures []error) {
	var (
		group sync.WaitGroup
		mu    sync.Mutex
	)
	w := r.worker()
	for range n {
		group.Go(func() {
			if _, err := w.Work(context.Background(), r.job); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, err)
			}
		})
	}
	group.Wait()
	return failures
}

func (r *rig) calls() int { return len(r.server.Requests()) }

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

type meter struct {
	mu           sync.Mutex
	spent, limit int
}

func (m *meter) Charge(u review.Usage) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spent+u.Tokens() > m.limit {
		return worker.ErrBudget
	}
	m.spent += u.Tokens()
	return nil
}

func (m *meter) Correct(charged, reported review.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent += reported.Tokens() - charged.Tokens()
}

type tools struct {
	calls, limit int
	padding      string
}

func (*tools) List() []worker.Tool {
	return []worker.Tool{{Name: "read", Description: "Reads.", Schema: json.RawMessage(`{"type":"object"}`)}}
}

func (d *tools) Call(_ context.Context, name string, args json.RawMessage) (string, bool) {
	d.calls++
	return "result of " + name + string(args) + d.padding, false
}

func (d *tools) Spent() bool { return d.calls >= d.limit }

func read(path string) fake.Reply {
	return fake.Reply{Calls: []fake.Call{{Name: "read", Args: map[string]string{"path": path}}}}
}

func submit(args string) fake.Reply {
	return fake.Reply{Calls: []fake.Call{{Name: answer.SubmitFindings, Args: args}}}
}
