package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/component"
)

// TestRealMCPConformance runs the suite's scenarios for what we declare: tools
// that answer with text. The suite calls tools of its own naming, so three are
// added to the table; it cannot send a token, so none is asked for.
func TestRealMCPConformance(t *testing.T) {
	node, suite := component.Need(t, "node"), must(filepath.EvalSymlinks(component.Need(t, "mcp-conformance")))
	tool := func(name string, err error) Operation {
		return Define(Spec{Name: name, Route: "GET /api/" + name, Right: Read, Summary: "For the conformance suite."},
			func(_ context.Context, c *Call, _ struct{}) (Deleted, error) {
				for done := 0; c.Progress != nil && done < 3; done++ {
					c.Progress(done, 2, "working")
				}
				return Deleted{}, err
			})
	}
	server := httptest.NewServer(New(Options{
		Authenticator: func(*http.Request) (Caller, error) { return Caller{Rights: Everything()}, nil },
		Operations:    []Operation{tool("test_simple_text", nil), tool("test_tool_with_progress", nil), tool("test_error_handling", Invalid("no"))},
	}))
	defer server.Close()
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "tools-call-simple-text", "tools-call-error", "tools-call-with-progress", "dns-rebinding-protection",
	} {
		t.Run(scenario, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), node, suite, "server", "--url", server.URL+"/mcp?tools=orchestration", "--scenario", scenario)
			cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + t.TempDir()}
			output, err := cmd.CombinedOutput()
			if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(output) {
				t.Errorf("%v\n%.3000s", err, output)
			}
		})
	}
}
