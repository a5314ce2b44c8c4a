package model

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	fake "github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

func TestFailureNeverLooksLikeAPass(t *testing.T) {
	cases := []struct {
		name   string
		reply  fake.Reply
		cause  string
		calls  int
		billed bool
	}{
		{"400", fake.Reply{Status: 400}, "HTTP 400", 1, false},
		{"401", fake.Reply{Status: 401, Text: "bad key " + fake.Key + " hunter2"}, "HTTP 401: bad key [masked:key] [masked]", 1, false},
		{"403", fake.Reply{Status: 403}, "HTTP 403", 1, false},
		{"404", fake.Reply{Status: 404}, "model's name", 1, false},
		{"redirect", fake.Reply{Status: 307}, "HTTP 307", 1, false},
		{"429", fake.Reply{Status: 429}, "HTTP 429", 3, false},
		{"429 for an hour", fake.Reply{Status: 429, RetryAfter: "3600"}, "asks to wait 1h", 1, false},
		{"no credit", fake.Reply{Status: 429, Text: "insufficient_quota"}, "credit", 1, false},
		{"500", fake.Reply{Status: 500}, "HTTP 500", 3, false},
		{"529", fake.Reply{Status: 529}, "HTTP 529", 3, false},
		{"small context", fake.Reply{Status: 400, Text: "the request exceeds the available context size"}, "larger context", 1, false},
		{"error in the stream", fake.Reply{Fault: fake.StreamError}, "error in the stream: the fake broke off", 3, true},
		{"cut stream", fake.Reply{Fault: fake.Cut}, "cut short", 3, true},
		{"empty", fake.Reply{Fault: fake.Empty}, "empty answer", 1, true},
		{"refusal", fake.Reply{Fault: fake.Refusal}, "refused", 1, true},
		{"token limit", fake.Reply{Fault: fake.MaxTokens}, "token limit", 1, true},
	}
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				if protocol == llm.Ollama && c.reply.Fault == fake.Refusal {
					c.cause = "empty answer" // The protocol has no word for a refusal.
				}
				r := newRig(t, protocol, script(c.reply))
				out, err := r.work()
				wantError(t, err, c.cause)
				if r.calls() != c.calls || out.Usage.Calls != c.calls || out.Trace.Attempts != c.calls {
					t.Errorf("made %d calls and booked %d, want %d", r.calls(), out.Usage.Calls, c.calls)
				}
				if (out.Usage.CostUSD > 0) != c.billed || (r.meter.spent > 0) != c.billed {
					t.Errorf("booked %+v and charged %d tokens", out.Usage, r.meter.spent)
				}
				if trace := fmt.Sprint(out.Trace); strings.Contains(trace, fake.Key) {
					t.Errorf("the key is in the trace: %s", trace)
				}
			})
		}
	})
}

func TestPassingFailuresAreRetried(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		r := newRig(t, protocol, script(fake.Reply{Status: 429, RetryAfter: "0.05"}, fake.Reply{Fault: fake.Cut}, fake.Reply{Findings: []review.Claim{bug}}))
		out, err := r.work()
		if err != nil || len(out.Answer.Findings) != 1 {
			t.Fatalf("%+v, %v", out, err)
		}
		if requests := r.server.Requests(); requests[1].At.Sub(requests[0].At) < 50*time.Millisecond {
			t.Error("Retry-After was not honoured")
		}
	})
}

func TestSilenceEnds(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		for _, reply := range []fake.Reply{{Fault: fake.Hang}, {Delay: time.Hour}} {
			r := newRig(t, protocol, script(reply))
			r.idle, r.options.Retries = 50*time.Millisecond, 0
			_, err := r.work()
			wantError(t, err, "idle for 50ms")

			r = newRig(t, protocol, script(reply))
			r.options.Timeout = 50 * time.Millisecond
			out, err := r.work()
			wantError(t, err, "timed out after 50ms")
			if !out.Trace.TimedOut || r.calls() > 1 {
				t.Errorf("%+v after %d calls", out.Trace, r.calls())
			}
		}
	})
}

func TestWarmAtTheFirstTokenAndCancel(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		r := newRig(t, protocol, script(fake.Reply{Fault: fake.Hang}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		r.job.Warm = cancel
		if _, err := r.worker().Work(ctx, r.job); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestBudgetIsAHardCap(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		r := newRig(t, protocol, script(fake.Reply{}))
		r.meter.limit = 10
		if _, err := r.work(); !errors.Is(err, worker.ErrBudget) || r.calls() != 0 {
			t.Errorf("before sending: %v after %d calls", err, r.calls())
		}
		r = newRig(t, protocol, script(fake.Reply{Text: strings.Repeat("and on ", 10000), Fault: fake.Hang}))
		r.meter.limit = 5000
		if out, err := r.work(); !errors.Is(err, worker.ErrBudget) || r.calls() != 1 || out.Usage.OutputTokens == 0 {
			t.Errorf("while streaming: %v after %d calls, booked %+v", err, r.calls(), out.Usage)
		}
	})
}

func TestOutageFailsTheWholeQueue(t *testing.T) {
	const queued = 300
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		for status, most := range map[int]int{401: 4, 500: (outageCalls + 4) * 3} {
			r := newRig(t, protocol, script(fake.Reply{Status: status}))
			r.options.Gate = NewGate(4)
			failures := r.workMany(queued)
			if len(failures) != queued || r.calls() > most {
				t.Fatalf("%d: %d failed after %d calls", status, len(failures), r.calls())
			}
			wantError(t, failures[queued-1], fmt.Sprint("HTTP ", status))
		}
		r := newRig(t, protocol, script(fake.Reply{}))
		r.server.Close()
		r.options.Gate = NewGate(1)
		var attempts atomic.Int32
		r.job.Status = func(string) { attempts.Add(1) }
		wantError(t, r.workMany(queued)[queued-1], "cannot reach 127.0.0.1")
		if attempts.Load() > 3 {
			t.Errorf("an unreachable server was tried %d times", attempts.Load())
		}
	})
}

func TestOneBadAssignmentSparesTheRest(t *testing.T) {
	r := newRig(t, llm.Chat, script(fake.Reply{Status: 500}, fake.Reply{Status: 400}, fake.Reply{}))
	r.options.Gate, r.options.Retries = NewGate(1), 0
	if failures := r.workMany(10); len(failures) != 2 {
		t.Errorf("failures: %v", failures)
	}
}

func TestWaitingForASlotIsNoTimeout(t *testing.T) {
	r := newRig(t, llm.Chat, script(fake.Reply{}))
	r.options.Gate, r.options.Timeout = NewGate(1), time.Second
	_ = r.options.Gate.enter(t.Context(), fresh)
	time.AfterFunc(1100*time.Millisecond, r.options.Gate.leave)
	if _, err := r.work(); err != nil {
		t.Error(err)
	}
}

func TestConcurrencyYieldsToPushBack(t *testing.T) {
	var open atomic.Int32
	r := newRig(t, llm.Anthropic, fake.Options{Respond: func(*fake.Request) fake.Reply {
		defer open.Add(-1)
		if open.Add(1) > 3 {
			return fake.Reply{Status: 429}
		}
		time.Sleep(10 * time.Millisecond)
		return fake.Reply{}
	}})
	r.options.Backoff = 200 * time.Millisecond
	if failures := r.workMany(64); len(failures) > 0 || r.server.Peak() > 32 {
		t.Errorf("%d calls, %d at once, failures %v", r.calls(), r.server.Peak(), failures)
	}
}

func TestOllamaThatFilledItsContext(t *testing.T) {
	r := newRig(t, llm.Ollama, script(fake.Reply{Usage: &review.Usage{InputTokens: 4096, OutputTokens: 9}}))
	r.options.Settings.Context = 4096
	_, err := r.work()
	wantError(t, err, "filled its context")
	if body := string(r.server.Requests()[0].Body); !strings.Contains(body, `"num_ctx":4096`) || !strings.Contains(body, `"truncate":false`) {
		t.Error(body)
	}
}

func TestSlotsThatShareAContext(t *testing.T) {
	full := fake.Reply{Status: 500, Text: "Context size has been exceeded."}
	r := newRig(t, llm.Chat, script(full, full, fake.Reply{}))
	r.options.Gate, r.options.Retries = NewGate(4), 0
	if _, err := r.work(); err != nil || r.options.Gate.most != 1 {
		t.Errorf("%v with %d slots left", err, r.options.Gate.most)
	}
	r = newRig(t, llm.Chat, script(full))
	_, err := r.work()
	wantError(t, err, "larger context")
}
