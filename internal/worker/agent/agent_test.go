package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/job"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

// TestMain lets the test binary stand in for the bridge, and for a CLI's MCP client.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == BridgeCommand:
		err = Bridge(context.Background(), os.Args[2:], os.Stdin, os.Stdout)
	case len(os.Args) > 1 && os.Args[1] == "call":
		err = callTools(os.Args[2:])
	default:
		m.Run()
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// callTools starts the server of claude's preset, and calls each pair of a name and arguments.
func callTools(calls []string) error {
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	text, err := os.ReadFile("../mcp.json")
	if err = errors.Join(err, json.Unmarshal(text, &config)); err != nil {
		return err
	}
	ctx, server := context.Background(), config.MCPServers[serverName]
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.CommandTransport{Command: exec.Command(server.Command, server.Args...)}, nil)
	for ; err == nil && len(calls) > 0; calls = calls[2:] {
		var result *mcp.CallToolResult
		if result, err = session.CallTool(ctx, &mcp.CallToolParams{Name: calls[0], Arguments: json.RawMessage(calls[1])}); err == nil {
			fmt.Fprintln(os.Stderr, result.Content[0].(*mcp.TextContent).Text)
		}
	}
	return err
}

// Pieces of a stand-in's script.
const (
	submit  = ` submit_findings '{"findings": [{"title": "found"}]}'`
	invalid = ` submit_findings '{}'`
	read    = ` read '{"path": "a"}'`
	totals  = `; echo '{"type": "result", "num_turns": 2, "total_cost_usd": 0.5, "usage": {"input_tokens": 100, "output_tokens": 7}}'`
)

// install puts shell scripts on a PATH of their own. In them, `call` is callTools.
func install(t *testing.T, scripts map[string]string) (getenv func(string) string) {
	t.Helper()
	self, _ := os.Executable()
	bin := t.TempDir()
	for program, script := range scripts {
		text := fmt.Sprintf("#!/bin/sh\nPATH=/usr/bin:/bin\ncall() { %q call \"$@\"; }\n%s\n", self, script)
		if err := os.WriteFile(filepath.Join(bin, program), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"PATH": bin, "HOME": t.TempDir(), "ANTHROPIC_API_KEY": "ours", "GITHUB_TOKEN": "unrelated", "AWS_SECRET_ACCESS_KEY": "unrelated"}
	return func(name string) string { return env[name] }
}

func standIn(t *testing.T, script string, change func(*Options)) worker.Worker {
	t.Helper()
	preset, _ := Lookup("claude-cli")
	self, _ := os.Executable()
	o := Options{
		Preset: preset, Getenv: install(t, map[string]string{"claude": script}), Bridge: self,
		Policy: attempt.Policy{Retries: 1, Backoff: time.Millisecond, Mask: job.Mask},
	}
	if change != nil {
		change(&o)
	}
	w, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		script, failure, told string
		attempts              int
	}{
		"a read and an answer": {script: "call" + read + submit, told: `text of {"path":"a"}`, attempts: 1},
		"a crash after it":     {script: "call" + submit + "; exit 1", attempts: 1},
		"going on after it":    {script: "call" + submit + invalid + "; exec sleep 60", attempts: 1},
		"an answer as text":    {script: `printf '%s' '{"type": "result", "result": "{\"findings\": [{}]}"}'`, attempts: 1},
		"one repair":           {script: "call" + invalid + submit, told: "findings is missing", attempts: 1},
		"no second repair":     {script: "call" + invalid + invalid + submit, failure: "invalid after one repair", attempts: 1},
		"further source":       {script: `call submit_findings '{"summary": "more"}'` + invalid + submit, told: "further source", attempts: 1},
		"past the tools' end":  {script: "call" + read + read + read + submit, told: "limit on tool calls is reached", attempts: 1},
		"an endless loop":      {script: "call" + strings.Repeat(read, 20) + submit, failure: "kept calling tools", attempts: 1},
		"the other task":       {script: `call submit_rulings '{"rulings": []}'`, failure: "did not call submit_findings", attempts: 2},
		"silence":              {script: "true", failure: "exited with 0 and did not call submit_findings", attempts: 2},
		"prose":                {script: `echo '{"type": "result", "result": "Looks fine."}'`, failure: "did not call submit_findings: Looks fine.", attempts: 2},
		"a rate limit":         {script: "echo Rate limit reached for " + job.Secret, failure: "hit a rate limit: Rate limit reached for [masked]", attempts: 2},
		"a usage limit":        {script: `echo '{"type": "result", "is_error": true, "result": "Usage limit reached"}'`, failure: "hit a rate limit", attempts: 2},
		"no login":             {script: "echo Please log in >&2; echo bye >&2", failure: "not logged in (Please log in): run `claude auth login`", attempts: 1},
	} {
		t.Run(name, func(t *testing.T) {
			j := job.New()
			j.MaxCalls = 2
			out, err := standIn(t, c.script, nil).Work(t.Context(), &j.Job)
			if (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
				t.Fatalf("error is %v, want %q\n%s", err, c.failure, out.Trace.Stderr)
			}
			calls, _, _ := j.Counts()
			if (len(out.Answer.Findings) == 1) != (err == nil) || out.Trace.Attempts != c.attempts || !strings.Contains(out.Trace.Stderr, c.told) || calls > j.MaxCalls {
				t.Errorf("after %d reads: %+v", calls, out)
			}
		})
	}
}

func TestATimeoutNamesItsCauseAndIsNotRetried(t *testing.T) {
	w := standIn(t, "echo status 429 >&2; exec sleep 60", func(o *Options) { o.Timeout = time.Second })
	out, err := w.Work(t.Context(), &job.New().Job)
	if fmt.Sprint(err) != "timed out after 1s: claude hit a rate limit: status 429" || !out.Trace.TimedOut || out.Trace.Attempts != 1 {
		t.Errorf("got %+v, %v", out.Trace, err)
	}
}

func TestWhatTheCLIGets(t *testing.T) {
	w := standIn(t, `pwd; echo "files: [$(ls -A)] $*"; env; cat ../system.md -; call`+submit, func(o *Options) {
		o.Model, o.Reviewer.Thinking = "opus", "high"
	})
	out, err := w.Work(t.Context(), &job.New().Job)
	got := out.Trace.Stdout
	for _, want := range []string{"files: []", "--model=opus --effort=high", "ANTHROPIC_API_KEY=ours", "system textshared text", `<task kind="find"`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
	dir, _, _ := strings.Cut(got, "\n")
	if err != nil || strings.Contains(got, "unrelated") || exists(filepath.Dir(dir)) {
		t.Errorf("a secret got through, or the folder stayed (%v):\n%s", err, got)
	}
}

func TestUsageReachesTheMeter(t *testing.T) {
	w, j := standIn(t, "call"+read+submit+totals, nil), job.New()
	j.MaxUSD = 0.51
	out, err := w.Work(t.Context(), &j.Job)
	_, _, tokens := j.Counts()
	if want := (review.Usage{Calls: 2, InputTokens: 100, OutputTokens: 7, CostUSD: 0.5}); err != nil || out.Usage != want || tokens != 107 {
		t.Errorf("usage %+v, %d tokens charged; %v", out.Usage, tokens, err)
	}
	if _, err := w.Work(t.Context(), &j.Job); !errors.Is(err, worker.ErrBudget) {
		t.Errorf("past the budget in dollars: %v", err)
	}

	j = job.New()
	j.MaxTokens = 200
	out, err = standIn(t, "call"+strings.Repeat(read, 9)+submit, nil).Work(t.Context(), &j.Job)
	if calls, _, _ := j.Counts(); !errors.Is(err, worker.ErrBudget) || calls == 0 || calls == 9 || out.Usage.Unreported != 1 {
		t.Errorf("past the budget in tokens: %d reads, %+v, %v", calls, out.Usage, err)
	}
}

func TestCallsThatReachNoToolAreBounded(t *testing.T) {
	const loop = `i=0; while [ $((i += 1)) -lt 30 ]; do echo '{"type": "assistant", "message": {"id": "'$i'", "usage": {"input_tokens": %d}}}'; done; exec sleep 60`
	j := job.New()
	j.MaxTokens = 2500
	if _, err := standIn(t, fmt.Sprintf(loop, 1000), nil).Work(t.Context(), &j.Job); !errors.Is(err, worker.ErrBudget) {
		t.Errorf("past the budget: %v", err)
	}
	out, err := standIn(t, fmt.Sprintf(loop, 0), nil).Work(t.Context(), &job.New().Job)
	if !strings.Contains(fmt.Sprint(err), "reached no tool") || out.Trace.Attempts != 1 {
		t.Errorf("with no usage: %v after %d attempts", err, out.Trace.Attempts)
	}
}

func TestEffortBoundsTheReads(t *testing.T) {
	j := job.New()
	j.Assignment.Effort = "low"
	_, err := standIn(t, "call"+strings.Repeat(read, 10)+submit, nil).Work(t.Context(), &j.Job)
	if calls, _, _ := j.Counts(); err != nil || calls != 8 {
		t.Errorf("%d reads; %v", calls, err)
	}
}

// with adds variables, as NAME=value, to a stand-in's.
func with(environ ...string) func(*Options) {
	return func(o *Options) {
		getenv, more := o.Getenv, config.Getenv(environ)
		o.Getenv = func(name string) string { return cmp.Or(more(name), getenv(name)) }
	}
}

func TestSwitches(t *testing.T) {
	identities := map[string]bool{}
	for value, on := range map[string]bool{"1": true, "False": false} {
		w := standIn(t, "env; call"+submit, with("CLAUDE_CODE_USE_BEDROCK="+value, "ANTHROPIC_BEDROCK_BASE_URL=http://gateway"))
		out, err := w.Work(t.Context(), &job.New().Job)
		if got := out.Trace.Stdout; err != nil || strings.Contains(got, "http://gateway") != on || strings.Contains(got, "AWS_SECRET") != on {
			t.Errorf("with %s: %v\n%s", value, err, got)
		}
		identities[w.Identity()] = true
	}
	if len(identities) != 2 {
		t.Error("a result from one endpoint would be reused for another")
	}
}

func TestACLICannotPrintItsKeys(t *testing.T) {
	w := standIn(t, "env; call"+submit, with("CLAUDE_CODE_OAUTH_TOKEN=private-token", "ANTHROPIC_CUSTOM_HEADERS=X-Key: private-header"))
	out, err := w.Work(t.Context(), &job.New().Job)
	if got := out.Trace.Stdout; err != nil || strings.Contains(got, "private-") || !strings.Contains(got, "CLAUDE_CODE_OAUTH_TOKEN=[masked") {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestGeminiIsReadyOnlyWithALogin(t *testing.T) {
	o := Options{Getenv: install(t, map[string]string{"gemini": ""})}
	with("GOOGLE_GENAI_USE_VERTEXAI=false")(&o)
	gemini, _ := Lookup("gemini-cli")
	for _, name := range []string{"google_accounts.json", "oauth_creds.json"} {
		if gemini.Ready(t.Context(), o.Getenv) == nil {
			t.Errorf("ready before there is %s", name)
		}
		if err := os.MkdirAll(filepath.Join(o.Getenv("HOME"), ".gemini", name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := gemini.Ready(t.Context(), o.Getenv); err != nil {
		t.Error(err)
	}
}

func TestReadyAsksEachCLI(t *testing.T) {
	getenv := install(t, map[string]string{
		"claude": `[ "$*" = "auth status" ]`, "codex": "echo Not logged in; exit 1", "gemini": "exit 0",
		"opencode": "echo 0 credentials", "pi": "echo provider model context",
	})
	var names []string
	for _, p := range Presets() {
		if p.Ready(t.Context(), getenv) == nil {
			names = append(names, p.Name)
		}
	}
	if got := strings.Join(names, " "); got != "claude-cli pi-cli" {
		t.Errorf("found %q", got)
	}
}

func TestNewRefuses(t *testing.T) {
	claude, _ := Lookup("claude-cli")
	codex, _ := Lookup("codex-cli")
	getenv := install(t, map[string]string{"claude": ""})
	for want, o := range map[string]Options{
		"not on PATH":         {Preset: codex, Getenv: getenv, Bridge: "/tribunal"},
		"no thinking level":   {Preset: claude, Getenv: getenv, Bridge: "/tribunal", Reviewer: review.Reviewer{Thinking: "off"}},
		"tribunal executable": {Preset: claude, Getenv: getenv},
	} {
		if _, err := New(o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPresetsRenderWithAwkwardPaths(t *testing.T) {
	for _, p := range Presets() {
		for _, value := range []string{"", `a "b" \c`} {
			s := setup{Dir: t.TempDir(), Bridge: `/a "b"\/tribunal`, BridgeArgs: []string{"x"}, Tools: []string{"a", "b"}, Getenv: func(string) string { return value }}
			if _, err := p.prepare(s, ""); err != nil || p.Concurrency < 1 || p.Models[0] != DefaultModel {
				t.Errorf("%s: %v", p.Name, err)
			}
			for name := range p.Files {
				if text, _ := os.ReadFile(filepath.Join(s.Dir, name)); strings.HasSuffix(name, ".json") && !json.Valid(text) {
					t.Errorf("%s: %s is no JSON:\n%s", p.Name, name, text)
				}
			}
		}
	}
}
