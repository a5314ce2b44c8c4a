package model

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/answer"
	fake "github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

func TestToolsThenAnswer(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		first := read("a.go")
		first.Calls, first.Thinking, first.Text = append(first.Calls, read("b.go").Calls...), "pondering", "Is hunter2 a key?"
		r := newRig(t, protocol, script(first, fake.Reply{Findings: []review.Claim{bug}}))
		r.options.Settings.Thinking = llm.High
		out, err := r.work()
		if err != nil || len(out.Answer.Findings) != 1 || out.Model != "m" || out.Usage.Calls != 2 || r.warmed.Load() != 1 {
			t.Fatalf("got %+v, %v, warmed %d times", out, err, r.warmed.Load())
		}
		second := r.server.Requests()[1]
		if want := []string{"read", answer.SubmitFindings, answer.SubmitRulings}; !slices.Equal(second.Tools, want) || !second.Stream {
			t.Errorf("tools %v, streaming %t", second.Tools, second.Stream)
		}
		if want := []string{`result of read{"path":"a.go"}`, `result of read{"path":"b.go"}`}; !slices.Equal(second.ToolResults, want) {
			t.Errorf("tool results %q", second.ToolResults)
		}
		if !strings.HasSuffix(strings.TrimSpace(second.Prompt), "</task>") {
			t.Errorf("the prompt does not end with its task: %q", second.Prompt)
		}
		thought := fake.Signature
		if protocol == llm.Chat || protocol == llm.Ollama {
			thought = "pondering"
		}
		if !bytes.Contains(second.Body, []byte(thought)) {
			t.Errorf("thinking was not sent back: %s", second.Body)
		}
		if out.Report != "Is [masked] a key?" {
			t.Errorf("report %q", out.Report)
		}
	})
}

func TestUsageIsBookedAsReported(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		usage := review.Usage{InputTokens: 1000, CacheReadTokens: 5000, CacheWriteTokens: 2000, OutputTokens: 300}
		switch protocol {
		case llm.Ollama:
			usage.CacheReadTokens, usage.CacheWriteTokens = 0, 0
		case llm.Gemini:
			usage.CacheWriteTokens = 0
		}
		r := newRig(t, protocol, script(fake.Reply{Usage: &usage}))
		out, err := r.work()
		want := usage
		want.Calls, want.CostUSD = 1, r.options.Reviewer.Prices.Cost(usage)
		if err != nil || out.Usage != want || r.meter.spent != usage.Tokens() {
			t.Errorf("got %+v with %d charged, %v; want %+v", out.Usage, r.meter.spent, err, want)
		}

		r = newRig(t, protocol, script(fake.Reply{NoUsage: true}))
		out, err = r.work()
		if err != nil || out.Usage != (review.Usage{Calls: 1, Unreported: 1}) || r.meter.spent == 0 {
			t.Errorf("without counts: got %+v with %d charged, %v", out.Usage, r.meter.spent, err)
		}
	})
}

func TestOneRepair(t *testing.T) {
	const invalid = `{"findings": [{"path": "a.go", "title": "T", "body": "B", "severity": "dire"}]}`
	_, exact := answer.Findings([]byte(invalid))
	twice := submit(`{"findings": []}`)
	twice.Calls = append(twice.Calls, submit(invalid).Calls...)
	cases := map[string]struct {
		reply fake.Reply
		told  string
	}{
		"invalid field": {submit(invalid), exact.Error()},
		"broken JSON":   {submit(`{"findings": [`), "invalid"},
		"prose":         {fake.Reply{Text: "Looks good to me."}, "invalid"},
		"wrong tool":    {fake.Reply{Calls: []fake.Call{{Name: answer.SubmitRulings}}}, "does not answer this task"},
		"two answers":   {twice, "2 times"},
	}
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		for name, c := range cases {
			r := newRig(t, protocol, script(c.reply, fake.Reply{}))
			out, err := r.work()
			if err != nil || len(out.Trace.Invalid) != 1 || !strings.Contains(r.server.Requests()[1].ToolResults[0], c.told) {
				t.Errorf("%s, then mended: %v, %+v", name, err, out.Trace)
			}
			r = newRig(t, protocol, script(c.reply))
			out, err = r.work()
			wantError(t, err, "still invalid after one repair")
			if r.calls() != 2 || out.Usage.Calls != 2 || out.Usage.CostUSD == 0 {
				t.Errorf("%s, twice: %d calls, usage %+v", name, r.calls(), out.Usage)
			}
		}
	})
}

func TestAnswerInPlainText(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		r := newRig(t, protocol, script(fake.Reply{Text: "Nothing.\n```json\n{\"findings\": []}\n```"}))
		if _, err := r.work(); err != nil || r.calls() != 1 {
			t.Errorf("%v after %d calls", err, r.calls())
		}
	})
}

func TestMoreIsNoRepair(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		r := newRig(t, protocol, script(fake.Reply{}, submit(`{}`), fake.Reply{}))
		r.job.Accept = func(raw []byte) (review.Answer, error) {
			if r.calls() == 1 {
				return review.Answer{}, &worker.More{Text: "the rest"}
			}
			return answer.Findings(raw)
		}
		if _, err := r.work(); err != nil || r.server.Requests()[2].ToolResults[0] != "the rest" {
			t.Error(err)
		}
	})
}

func TestEndlessLoopsEnd(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		r := newRig(t, protocol, script(read("a.go")))
		_, err := r.work()
		wantError(t, err, "tool-call limit")
		requests := r.server.Requests()
		if r.tools.calls != 3 || len(requests) != 5 {
			t.Fatalf("%d tool calls in %d requests", r.tools.calls, len(requests))
		}
		if told := requests[3].ToolResults[2]; !strings.Contains(told, "Call submit_findings now") || len(requests[3].Tools) != 3 {
			t.Errorf("at the limit it was told %q and offered %v", told, requests[3].Tools)
		}
		if !slices.Equal(requests[4].Tools, []string{answer.SubmitFindings}) {
			t.Errorf("past the limit it was offered %v", requests[4].Tools)
		}

		r = newRig(t, protocol, script(read("a.go")))
		r.tools.limit = math.MaxInt
		_, err = r.work()
		wantError(t, err, "tool-call limit")

		r = newRig(t, protocol, script(fake.Reply{}))
		r.job.Accept = func([]byte) (review.Answer, error) { return review.Answer{}, &worker.More{Text: "more"} }
		_, err = r.work()
		wantError(t, err, "no answer")
	})
}

func TestToolResultsStayInsideTheContext(t *testing.T) {
	r := newRig(t, llm.Chat, script(read("a.go"), fake.Reply{}))
	r.options.Settings.Context, r.tools.padding = 8000, strings.Repeat("x", 30000)
	if _, err := r.work(); err != nil || !strings.Contains(r.server.Requests()[1].ToolResults[0], "does not fit") {
		t.Error(err)
	}
}

func TestServerWithoutTools(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol llm.Protocol) {
		r := newRig(t, protocol, fake.Options{Respond: func(r *fake.Request) fake.Reply {
			if len(r.Tools) > 0 {
				return fake.Reply{Status: 400, Text: "m does not support tools"}
			}
			return fake.Reply{Text: `{"findings": []}`}
		}})
		r.options.Retries = 0
		w := r.worker()
		for range 2 {
			if _, err := w.Work(context.Background(), r.job); err != nil {
				t.Fatal(err)
			}
		}
		requests := r.server.Requests()
		if len(requests) != 3 || bytes.Count(requests[2].Body, []byte(`"not_applicable":`)) != 1 {
			t.Errorf("%d calls, the last %s", len(requests), requests[len(requests)-1].Body)
		}
	})
}

func TestLensesShareTheirPrefix(t *testing.T) {
	for _, protocol := range []llm.Protocol{llm.Anthropic, llm.Chat, llm.Responses, llm.Ollama} {
		r := newRig(t, protocol, script(fake.Reply{}))
		_, _ = r.work()
		r.job.Prompt.Task, r.job.Answer = `<task kind="verify"></task>`, answer.SubmitRulings
		_, _ = r.work()
		find, _, _ := bytes.Cut(r.server.Requests()[0].Body, []byte("<task"))
		if !bytes.HasPrefix(r.server.Requests()[1].Body, find) || !bytes.Contains(find, []byte("SHARED")) || !bytes.Contains(find, []byte("submit_rulings")) {
			t.Errorf("%s: requests differ before their tasks", protocol)
		}
	}
}

func TestCacheMarksRoll(t *testing.T) {
	r := newRig(t, llm.Anthropic, script(read("a"), read("b"), read("c"), fake.Reply{}))
	if _, err := r.work(); err != nil {
		t.Fatal(err)
	}
	for i, want := range []int{2, 3, 4, 4} {
		if got := bytes.Count(r.server.Requests()[i].Body, []byte("cache_control")); got != want {
			t.Errorf("call %d has %d marks, want %d", i+1, got, want)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	for _, protocol := range protocols {
		b.Run(string(protocol), func(b *testing.B) {
			r := newRig(b, protocol, script(fake.Reply{}))
			r.job.Prompt.Shared = strings.Repeat("+12|\tif a < b { return \"x\" }\n", 2000)
			w := r.worker()
			b.ReportAllocs()
			for b.Loop() {
				if _, err := w.Work(b.Context(), r.job); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestSignedThinkingKeepsItsTools(t *testing.T) {
	loop := read("a.go")
	loop.Thinking = "pondering"
	r := newRig(t, llm.Anthropic, script(loop))
	r.options.Settings.Thinking = llm.High
	_, err := r.work()
	wantError(t, err, "tool-call limit")
	requests := r.server.Requests()
	if first, last := requests[0].Tools, requests[len(requests)-1].Tools; !slices.Equal(first, last) {
		t.Errorf("the tools changed from %v to %v", first, last)
	}
}

func TestEffortBoundsTheToolCalls(t *testing.T) {
	for effort, want := range map[string]int{"low": 8, "medium": 16, "high": 24, "": 24} {
		r := newRig(t, llm.Chat, fake.Options{Respond: func(request *fake.Request) fake.Reply {
			if strings.Contains(strings.Join(request.ToolResults, ""), "tool-call limit") {
				return fake.Reply{}
			}
			return fake.Reply{Calls: []fake.Call{{Name: "read"}}}
		}})
		r.tools.limit, r.job.Assignment.Effort = 24, effort
		if _, err := r.work(); err != nil || r.tools.calls != want {
			t.Errorf("%q: %d calls; %v", effort, r.tools.calls, err)
		}
	}
}
