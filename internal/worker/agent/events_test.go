package agent

import (
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

// outputs have the shapes that the real CLIs print, cut down to the fields that are read.
var outputs = []struct {
	preset, lines string
	want          transcript
}{
	{"claude-cli", `{"type":"assistant","message":{"id":"1","model":"m","usage":{"input_tokens":5,"cache_read_input_tokens":2}}}
{"type":"assistant","message":{"id":"1","model":"m","usage":{"input_tokens":5,"cache_read_input_tokens":2}}}
{"type":"assistant","error":"rate_limit","message":{"model":"<synthetic>"}}
{"type":"result","is_error":true,"result":"limit","usage":{"input_tokens":0}}`,
		transcript{model: "m", text: "limit", failure: "limit", usage: review.Usage{Calls: 1, InputTokens: 5, CacheReadTokens: 2}}},
	{"claude-cli", `{"type":"assistant","message":{"id":"1","model":"m","usage":{"input_tokens":5}}}
{"type":"result","num_turns":2,"total_cost_usd":0.5,"usage":{"input_tokens":9,"output_tokens":3,"cache_creation_input_tokens":1}}`,
		transcript{model: "m", usage: review.Usage{Calls: 2, InputTokens: 9, OutputTokens: 3, CacheWriteTokens: 1, CostUSD: 0.5}}},
	{"claude-cli", `{"type":"result","subtype":"error_max_turns","is_error":true,"errors":["Reached maximum number of turns (100)"]}`,
		transcript{failure: "Reached maximum number of turns (100)"}},
	{"opencode-cli", `{"type":"error","error":{"name":"MessageOutputLengthError","data":{}}}`, transcript{failure: "MessageOutputLengthError"}},
	{"gemini-cli", `{"type":"result","stats":{"total_tokens":50,"input_tokens":10,"cached":4,"output_tokens":3}}`,
		transcript{usage: review.Usage{Calls: 1, InputTokens: 6, CacheReadTokens: 4, OutputTokens: 40}}},
	{"codex-cli", `{"type":"error","message":"Reconnecting"}
{"type":"item.completed","item":{"type":"agent_message","text":"done"}}
{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":4,"output_tokens":3}}`,
		transcript{text: "done", usage: review.Usage{Calls: 1, InputTokens: 6, CacheReadTokens: 4, OutputTokens: 3}}},
	{"gemini-cli", `a warning
{"type":"message","role":"user","content":"the prompt"}
{"type":"message","role":"assistant","content":"do"}
{"type":"message","role":"assistant","content":"ne"}
{"type":"result","stats":{"input_tokens":10,"cached":4,"output_tokens":3,"models":{"m":{}}}}`,
		transcript{model: "m", text: "done", plain: "a warning", usage: review.Usage{Calls: 1, InputTokens: 6, CacheReadTokens: 4, OutputTokens: 3}}},
	{"opencode-cli", `{"type":"step_finish","part":{"tokens":{"input":5,"output":1,"reasoning":2,"cache":{"read":3}},"cost":0.25}}
{"type":"step_finish","part":{"tokens":{"input":5,"output":1},"cost":0.25}}
{"type":"error","error":{"name":"APIError","data":{"message":"no"}}}`,
		transcript{failure: "no", usage: review.Usage{Calls: 2, InputTokens: 10, OutputTokens: 4, CacheReadTokens: 3, CostUSD: 0.5}}},
	{"pi-cli", `{"type":"message_end","message":{"role":"assistant","errorMessage":"429","usage":{"input":0}}}
{"type":"message_end","message":{"role":"assistant","model":"m","content":[{"type":"thinking"},{"type":"text","text":"done"}],"usage":{"input":5,"output":1,"cost":{"total":0.5}}}}`,
		transcript{model: "m", text: "done", usage: review.Usage{Calls: 1, InputTokens: 5, OutputTokens: 1, CostUSD: 0.5}}},
}

func readAll(p Preset, lines string) transcript {
	var t transcript
	for line := range strings.SplitSeq(lines, "\n") {
		t.read(p.Events, line)
	}
	t.calls, t.lastCall, t.totalled = 0, "", false
	return t
}

func TestEvents(t *testing.T) {
	for _, c := range outputs {
		p, _ := Lookup(c.preset)
		if got := readAll(p, c.lines); got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", c.preset, got, c.want)
		}
	}
}

// FuzzEvents checks that no output can refund the budget.
func FuzzEvents(f *testing.F) {
	for _, c := range outputs {
		f.Add(c.lines)
	}
	f.Add(`{"type":"result","total_cost_usd":-1,"usage":{"input_tokens":-5,"output_tokens":1e99},"stats":{"input_tokens":1,"cached":9}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		for _, p := range Presets() {
			if u := readAll(p, lines).usage; min(u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens) < 0 || !(u.CostUSD >= 0) {
				t.Errorf("%s: %+v", p.Name, u)
			}
		}
	})
}
