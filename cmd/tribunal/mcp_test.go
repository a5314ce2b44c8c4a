package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
)

func TestMCPOnStandardStreams(t *testing.T) {
	repo := gitrepo.Change(t, map[string]string{"a.go": "package a\n"}, map[string]string{"a.go": "package a\n\nfunc {\n"})
	server := exec.Command("tribunal", "mcp", "--models", "builtin")
	server.Dir, server.Env = repo.Dir, append(environment(t), "HOME="+t.TempDir())
	session, err := mcp.NewClient(&mcp.Implementation{Name: "editor"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		tool      string
		arguments map[string]any
		want      string
	}{
		{"start_review", map[string]any{"wait": 60}, `"state":"finished"`},
		{"list_findings", map[string]any{"review_id": "change"}, `"path":"a.go"`},
		{"mark_findings", map[string]any{"review_id": "change", "finding_ids": []string{"x"}}, "400 Bad Request"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: step.tool, Arguments: step.arguments})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, step.want) {
			t.Errorf("%s answered %s, without %s", step.tool, text, step.want)
		}
	}
	if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "start_run"}); err == nil {
		t.Error("an orchestration tool is in the default set")
	}
	if err := session.Close(); err != nil {
		t.Errorf("closing standard input did not end the server cleanly: %v", err)
	}
}
