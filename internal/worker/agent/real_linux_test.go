package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/job"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

// longAnswer has more lines than opencode passes on by default, and one that Node could split.
var longAnswer = "a\u2028b\n" + strings.Repeat("12345\n", 4000) + "the last line"

type longTools struct{ *job.Fake }

func (longTools) Call(context.Context, string, json.RawMessage) (string, bool) {
	return longAnswer, false
}

// TestRealAgentLimits takes each real CLI to the limits at which, left to itself, it would lose a part of the review or never end.
func TestRealAgentLimits(t *testing.T) {
	component.Need(t, "node")
	if !component.OnLoopbackOnly(t) {
		return
	}
	const sonnet = "anthropic/claude-sonnet-4-5"
	for program, name := range map[string]string{"claude": "opus", "codex": "", "gemini": "", "opencode": sonnet, "pi": sonnet} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			// codex cannot be kept from summarising a full context.
			checkNothingIsLost(t, program, name, program != "codex")

			cutOff := model.Reply{Fault: model.MaxTokens, Calls: []model.Call{{Name: "submit_findings", Args: `{"findings": [{"title": "a"}, `}}}
			requests, err := runReal(t, program, name, func(*model.Request) model.Reply { return cutOff })
			if err == nil || len(requests) > 2*maxStrayCalls {
				t.Errorf("an answer that is always cut off gave %v after %d calls", err, len(requests))
			}
		})
	}
}

// checkNothingIsLost has the model read four times, with a context that seems full from the second on.
func checkNothingIsLost(t *testing.T, program, name string, full bool) {
	requests, err := runReal(t, program, name, func(r *model.Request) model.Reply {
		reply := model.Reply{Calls: []model.Call{{Name: "read", Args: map[string]any{"path": fmt.Sprint(r.Number)}}}}
		if full && r.Number > 1 {
			reply.Usage = &review.Usage{InputTokens: 990_000, OutputTokens: 10}
		}
		if r.Number > 4 {
			return model.Default(r)
		}
		return reply
	})
	// claude stops by itself at a full context.
	if err != nil && !strings.Contains(err.Error(), "Prompt is too long") {
		t.Fatal(err)
	}
	for i, r := range requests {
		if whole := strings.Count(strings.Join(r.ToolResults, ""), "the last line"); !strings.Contains(r.Prompt, longChange) || whole != min(i, 4) || len(r.Tools) == 0 {
			t.Errorf("call %d is for a summary, or lacks a part of the change or of the tools' answers: %d are whole", i+1, whole)
		}
	}
	if err != nil && len(requests) != 2 {
		t.Errorf("%d calls before %v", len(requests), err)
	}
}

var longChange = strings.Repeat("a line of the change\n", 5000)

func runReal(t *testing.T, program, name string, respond func(*model.Request) model.Reply) ([]*model.Request, error) {
	server := model.Start(model.Options{Respond: respond})
	defer server.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "models.opencode.ai:443" {
			t.Errorf("%s tried to reach %s", program, r.Host)
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	bin := t.TempDir()
	for _, needed := range []string{program, "node"} {
		if err := os.Symlink(component.Need(t, needed), filepath.Join(bin, needed)); err != nil {
			t.Fatal(err)
		}
	}
	environ := append(server.Env(), "PATH="+bin, "HOME="+t.TempDir(), "HTTPS_PROXY="+proxy.URL, "NO_PROXY=127.0.0.1")
	if program == "opencode" {
		// Its own users write the base URL with the version.
		environ = append(environ, "ANTHROPIC_BASE_URL="+server.URL+"/v1/")
	}
	preset, _ := Lookup(program + "-cli")
	self, _ := os.Executable()
	w, err := New(Options{Preset: preset, Model: name, Bridge: self, Getenv: config.Getenv(environ), Policy: attempt.Policy{Mask: job.Mask}})
	if err != nil {
		t.Fatal(err)
	}
	j := job.New()
	j.Tools, j.Prompt.Shared = longTools{j}, longChange
	_, err = w.Work(t.Context(), &j.Job)
	for _, r := range server.Requests() {
		if strings.Count(r.Path, "/v1") != 1 {
			t.Errorf("%s called %s", program, r.Path)
		}
	}
	return server.Requests(), err
}
