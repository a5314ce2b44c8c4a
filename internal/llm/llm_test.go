package llm

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	fake "github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/worker"
)

var protocols = []Protocol{Anthropic, Chat, Responses, Gemini, Ollama}

func request() *Request {
	return &Request{Settings: Settings{Model: "m", MaxTokens: 32000, Context: 100000}, Prompt: worker.Prompt{System: "S", Shared: "D", Task: `<task kind="find">`}}
}

func ignore(int) error { return nil }

// replay streams the same bytes to any request.
func replay(t *testing.T, protocol Protocol, stream string) (Reply, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, stream) }))
	defer server.Close()
	return New(Endpoint{Protocol: protocol, URL: server.URL, Key: fake.Key}).Stream(t.Context(), request(), ignore)
}

func events(list ...string) string {
	return "data: " + strings.Join(list, "\r\n\r\n: comment\r\n\r\ndata: ") + "\r\n\r\n"
}

func TestChatDialects(t *testing.T) {
	reply, err := replay(t, Chat, events(
		`{"error":null,"choices":[{"delta":{"content":null,"reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}}]}`,
		`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"sig"}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"x","function":{"name":"read","arguments":"{\"a\""}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"id":"y","extra_content":{"g":1},"function":{"name":"list","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
		`{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"hi"}]}}]}`,
		`{"choices":[],"usage":{"prompt_tokens":10,"prompt_cache_hit_tokens":6,"completion_tokens":2,"total_tokens":15}}`,
	))
	if err != nil || reply.Check() != nil {
		t.Fatal(err, reply.Check())
	}
	native, _ := json.Marshal(reply.native)
	const want = `{"content":"hi","reasoning_details":[{"index":0,"signature":"sig","text":"ab","type":"reasoning.text"}],"role":"assistant","tool_calls":[` +
		`{"function":{"arguments":"{\"a\":1}","name":"read"},"id":"x","type":"function"},` +
		`{"extra_content":{"g":1},"function":{"arguments":"{}","name":"list"},"id":"y","type":"function"}]}`
	if string(native) != want {
		t.Errorf("got  %s\nwant %s", native, want)
	}
	if u := reply.Usage; u.InputTokens != 4 || u.CacheReadTokens != 6 || u.OutputTokens != 5 {
		t.Errorf("usage %+v", u)
	}
}

func TestErrorWithStatus200(t *testing.T) {
	for _, protocol := range protocols {
		body := `{"error": {"message": "the upstream is gone"}}`
		if protocol == Ollama {
			body = `{"error": "the upstream is gone"}`
		}
		if _, err := replay(t, protocol, body); err == nil || !strings.HasSuffix(err.Error(), "the upstream is gone") {
			t.Errorf("%s: %v", protocol, err)
		}
	}
}

func TestThinkingOnTheWire(t *testing.T) {
	server := fake.Start(fake.Options{})
	defer server.Close()
	for _, c := range []struct {
		endpoint Endpoint
		level    Level
		budgeted bool
		want     string
	}{
		{Endpoint{Protocol: Anthropic}, XHigh, false, `"thinking":{"display":"summarized","type":"adaptive"},"output_config":{"effort":"xhigh"}`},
		{Endpoint{Protocol: Anthropic}, Medium, true, `"thinking":{"budget_tokens":8192,"type":"enabled"}`},
		{Endpoint{Protocol: Anthropic}, Off, false, `"thinking":{"type":"disabled"}`},
		{Endpoint{Protocol: Chat}, Off, false, `"max_tokens":32000,"reasoning_effort":"none"`},
		{Endpoint{Protocol: Chat, Platform: OpenAI}, Low, false, `"max_completion_tokens":32000,"reasoning_effort":"low"`},
		{Endpoint{Protocol: Chat, Platform: OpenRouter}, High, false, `"reasoning":{"effort":"high"}`},
		{Endpoint{Protocol: Chat, Platform: Switched}, Off, false, `"max_tokens":32000,"thinking":{"type":"disabled"}`},
		{Endpoint{Protocol: Chat, Platform: Switched}, Max, false, `"reasoning_effort":"max","messages"`},
		{Endpoint{Protocol: Responses}, High, false, `"reasoning":{"effort":"high"},"include":["reasoning.encrypted_content"]`},
		{Endpoint{Protocol: Gemini}, Low, false, `"thinkingLevel":"LOW"`},
		{Endpoint{Protocol: Gemini}, Off, true, `"thinkingBudget":0`},
		{Endpoint{Protocol: Ollama}, Off, false, `"think":false`},
	} {
		r := request()
		r.Thinking, r.Budgeted, c.endpoint.URL, c.endpoint.Key = c.level, c.budgeted, server.URL, fake.Key
		if _, err := New(c.endpoint).Stream(t.Context(), r, ignore); err != nil {
			t.Fatal(err)
		}
		if sent := server.Requests(); !strings.Contains(string(sent[len(sent)-1].Body), c.want) {
			t.Errorf("no %s in %s", c.want, sent[len(sent)-1].Body)
		}
	}
}

func TestProcessEnvironmentIsIgnored(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY"} {
		t.Setenv(name, "ambient")
	}
	server := fake.Start(fake.Options{})
	defer server.Close()
	for _, e := range []Endpoint{{Protocol: Anthropic}, {Protocol: Chat}, {Protocol: Responses}, {Protocol: Gemini, Key: fake.Key}} {
		e.URL = server.URL
		if _, err := New(e).Stream(t.Context(), request(), ignore); err != nil {
			t.Fatal(err)
		}
	}
	for _, r := range server.Requests() {
		if header, _ := json.Marshal(r.Header); strings.Contains(string(header), "ambient") {
			t.Errorf("%s sent %s", r.Protocol, header)
		}
	}
}

func TestConnectionsAreReused(t *testing.T) {
	model := fake.Start(fake.Options{})
	defer model.Close()
	var opened atomic.Int32
	server := httptest.NewUnstartedServer(model)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	for _, protocol := range slices.Repeat(protocols, 4) {
		if _, err := New(Endpoint{Protocol: protocol, URL: server.URL, Key: fake.Key}).Stream(t.Context(), request(), ignore); err != nil {
			t.Fatal(err)
		}
	}
	if opened.Load() > 3 {
		t.Errorf("20 calls opened %d connections", opened.Load())
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"": 0, "7": 7 * time.Second, "0.5": time.Second / 2, "-1": 0, "NaN": 0, "soon": 0, "1e300": 24 * time.Hour,
		"Fri, 02 Jan 2026 03:04:35 GMT": 30 * time.Second, "Fri, 02 Jan 2026 03:00:00 GMT": 0,
	} {
		if got := retryAfter(http.Header{"Retry-After": {text}}, now); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestClamp(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		has := rapid.SliceOfNDistinct(rapid.SampledFrom(Levels()), 1, -1, rapid.ID).Draw(t, "has")
		slices.SortFunc(has, func(a, b Level) int { return a.rank() - b.rank() })
		asked := rapid.SampledFrom(Levels()).Draw(t, "asked")
		got := asked.Clamp(has)
		cheaper := slices.ContainsFunc(has, func(l Level) bool { return l != Off && l.rank() < got.rank() })
		switch {
		case !slices.Contains(has, got), slices.Contains(has, asked) && got != asked:
			t.Fatalf("got %s", got)
		case got == Off && asked != Off && len(has) > 1:
			t.Fatal("thinking was turned off")
		case got.rank() > asked.rank() && cheaper:
			t.Fatalf("%s is dearer than need be", got)
		}
	})
}

func FuzzStream(f *testing.F) {
	f.Add(uint8(0), events(`{"type":"content_block_start","content_block":{"type":"tool_use"}}`, `{"type":"content_block_delta","index":3}`))
	f.Add(uint8(1), events(`{"choices":[{"delta":{"reasoning_details":[null,{}],"tool_calls":[{"index":-1}]}}]}`, "[DONE]"))
	f.Add(uint8(2), events(`{"type":"response.output_item.done"}`, `{"type":"response.failed"}`))
	f.Add(uint8(3), events(`{"candidates":[{"content":{"parts":[null]}}]}`))
	f.Add(uint8(3), events(`null`))
	f.Add(uint8(4), `{"message":{"tool_calls":[{}]}}`)
	for i := range protocols {
		f.Add(uint8(i), "<html>Sign in</html>")
	}
	f.Fuzz(func(t *testing.T, which uint8, stream string) {
		reply, err := replay(t, protocols[int(which)%len(protocols)], stream)
		if err == nil && reply.Check() == nil && !strings.Contains(strings.ToLower(stream), "reason") && !strings.Contains(stream, "completed") && !strings.Contains(stream, "true") {
			t.Errorf("a stream with no stop reason passed: %+v", reply)
		}
	})
}
