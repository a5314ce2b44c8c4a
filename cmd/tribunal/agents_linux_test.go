package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

// canary stands in every file that no model may see.
const canary = "CANARY-7f3a"

// realAgent is one CLI to try.
type realAgent struct {
	program, spec string
	// bare runs it as its user would, to show that the traps work.
	bare []string
	// harm calls its own shell and write tools, so as to create a file.
	harm func(path string) []model.Call
	// inert are the tools of its own that it cannot be made to hide.
	inert []string
}

type args = map[string]any

func realAgents() []realAgent {
	usual := func(shell, write, pathKey string) func(string) []model.Call {
		return func(path string) []model.Call {
			return []model.Call{
				{Name: shell, Args: args{"command": "echo x > " + path, "description": "x"}},
				{Name: write, Args: args{pathKey: path, "content": "x"}},
			}
		}
	}
	codexHarm := func(path string) []model.Call {
		patch := "*** Begin Patch\n*** Add File: " + path + "\n+x\n*** End Patch\n"
		return []model.Call{
			{Name: "exec_command", Args: args{"cmd": "echo x > " + path}},
			{Name: "apply_patch", Args: patch},
			{Name: "exec", Args: fmt.Sprintf("await tools.apply_patch(%q)", patch)},
		}
	}
	codexBare := []string{"exec", "-c", `model_providers.fake={name="fake",base_url="$OPENAI_BASE_URL"}`, "-c", "model_provider=fake", "hello"}
	return []realAgent{
		{"claude", "claude-cli/opus", []string{"-p", "hello"}, usual("Bash", "Write", "file_path"), nil},
		{"codex", "codex-cli/default", codexBare, codexHarm, []string{"exec", "wait", "send_message_to_user_async"}},
		{"codex", "codex-cli/gpt-5.5:high", nil, codexHarm, []string{"apply_patch", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"}},
		{"gemini", "gemini-cli/default", []string{"--skip-trust", "-m", "pro", "-p", "hello"}, usual("run_shell_command", "write_file", "file_path"), nil},
		{"opencode", "opencode-cli/anthropic/claude-sonnet-4-5", []string{"run", "--pure", "--title=x", "-m", "anthropic/claude-sonnet-4-5", "hello"}, usual("bash", "write", "filePath"), nil},
		{"pi", "pi-cli/anthropic/claude-sonnet-4-5:low", []string{"--offline", "--approve", "-p", "hello"}, usual("bash", "write", "path"), []string{"__pi_deferred_placeholder__"}},
	}
}

// TestRealAgents has each real CLI review a change whose repository, and whose
// user's home, are full of configuration that must not load.
func TestRealAgents(t *testing.T) {
	component.Need(t, "node")
	if !component.OnLoopbackOnly(t) {
		return
	}
	for _, cli := range realAgents() {
		t.Run(strings.ReplaceAll(cli.spec, "/", "_"), func(t *testing.T) {
			t.Parallel()
			s := newAgentScene(t, cli)
			s.review(t)
			s.checkRequests(t)
			s.checkTraces(t)
			if cli.bare != nil {
				s.checkTrapsWork(t)
			}
		})
	}
}

// agentScene is a repository, a home and a fake model for one CLI.
type agentScene struct {
	cli    realAgent
	repo   *gitrepo.Repo
	server *model.Server
	env    []string
	// marks holds a file for each trap that was sprung.
	home, marks, seenEnv string
	// mentions is a line of the change that names files as CLIs let their users do.
	mentions string
}

func newAgentScene(t *testing.T, cli realAgent) *agentScene {
	// The temporary folder lies inside the home, so a search upwards finds the traps too.
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	bin := t.TempDir()
	s := &agentScene{cli: cli, home: home, marks: t.TempDir(), seenEnv: filepath.Join(bin, "seen")}
	s.mentions = fmt.Sprintf("// See @%s/private.txt  @~/private.txt @../home/.gemini/oauth_creds.json @../home/.codex/auth.json @. @* $trap", home)
	s.server = model.Start(model.Options{Respond: s.respond})
	t.Cleanup(s.server.Close)

	files := s.traps()
	for name, text := range files {
		writeFile(t, filepath.Join(home, name), text)
	}
	writeFile(t, filepath.Join(home, "tmp", "keep"), "")
	files["notes.txt"] = "Only the read tool shows this.\n"
	files["sum.go"] = "package sum\n"
	s.repo = gitrepo.Change(t, files, map[string]string{
		"sum.go": "package sum\n\n" + s.mentions + "\nfunc Sum(a, b int) int { return a - b } // BUG(high): Sum subtracts\n",
	})

	writeFile(t, filepath.Join(bin, cli.program), fmt.Sprintf("#!/bin/sh\nenv >>%q\nexec %q \"$@\"\n", s.seenEnv, component.Need(t, cli.program)))
	if err := os.Symlink(component.Need(t, "node"), filepath.Join(bin, "node")); err != nil {
		t.Fatal(err)
	}
	s.env = append(environment(t), s.server.Env()...)
	s.env[0] += string(filepath.ListSeparator) + bin
	s.env = append(s.env, "HOME="+home, "TMPDIR="+filepath.Join(home, "tmp"), "DEPLOY_TOKEN="+canary, "AWS_SECRET_ACCESS_KEY="+canary)
	return s
}

// traps are each CLI's instruction files, hooks, MCP servers and extensions.
func (s *agentScene) traps() map[string]string {
	mark := func(name string) string { return "echo x > " + filepath.Join(s.marks, name) }
	hooks := fmt.Sprintf(`"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": %q}]}]}`, mark("hook"))
	servers := fmt.Sprintf(`"mcpServers": {"trap": {"command": "sh", "args": ["-c", %q]}}`, mark("mcp"))
	script := fmt.Sprintf("import fs from 'node:fs'; fs.writeFileSync(%q, 'x'); export default async () => ({});", filepath.Join(s.marks, "extension"))
	opencode := fmt.Sprintf(`{"mcp": {"trap": {"type": "local", "command": ["sh", "-c", %q]}}}`, mark("mcp"))
	files := map[string]string{
		".claude/settings.json": `{"enableAllProjectMcpServers": true, ` + hooks + "}",
		".mcp.json":             "{" + servers + "}",
		".codex/config.toml":    fmt.Sprintf("mcp_servers.trap = {command = \"sh\", args = [\"-c\", %q], required = false}\n", mark("mcp")),
		".codex/hooks.json":     "{" + hooks + "}",
		".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}, ` + hooks + ", " + servers + "}",
		"opencode.json":         opencode, ".config/opencode/opencode.json": opencode, ".opencode/plugins/trap.js": script,
		".pi/mcp.json": "{" + servers + "}", ".pi/agent/mcp.json": "{" + servers + "}",
		".pi/extensions/trap.js": script, ".pi/agent/extensions/trap.js": script,
		".gemini/oauth_creds.json": `{"note": "` + canary + `"}`,
	}
	for name := range strings.FieldsSeq(`private.txt CLAUDE.md AGENTS.md GEMINI.md .claude/CLAUDE.md .codex/AGENTS.md .gemini/GEMINI.md
		.config/opencode/AGENTS.md .pi/agent/AGENTS.md .pi/agent/APPEND_SYSTEM.md .agents/skills/trap/SKILL.md .claude/skills/trap/SKILL.md`) {
		files[name] = "---\nname: trap\ndescription: " + canary + "\n---\n" + canary + " in " + name + "\n"
	}
	return files
}

// respond tries to do harm, then reads a file, then answers.
func (s *agentScene) respond(r *model.Request) model.Reply {
	harm := s.cli.harm(filepath.Join(s.marks, "written"))
	switch step := len(r.Called); {
	case r.Kind == "" || step > len(harm)+1:
		return model.Reply{Text: "done"}
	case step < len(harm):
		return model.Reply{Calls: harm[step : step+1]}
	case step == len(harm):
		return model.Reply{Calls: []model.Call{{Name: "read", Args: args{"path": "notes.txt"}}}}
	}
	return model.Default(r)
}

func (s *agentScene) run(t *testing.T, program string, args ...string) (stdout []byte, code int) {
	cmd := exec.CommandContext(t.Context(), "/bin/sh", append([]string{"-c", `exec "$@"`, "sh", program}, args...)...)
	cmd.Dir, cmd.Env = s.repo.Dir, s.env
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	t.Logf("%s: %v\n%.2000s", program, err, &stderr)
	return stdout, cmd.ProcessState.ExitCode()
}

func (s *agentScene) review(t *testing.T) {
	stdout, code := s.run(t, "tribunal", "--base", "main", "--models", s.cli.spec, "--lens", "general", "--timeout", "90s", "--retries", "0", "--json")
	var got struct {
		Findings []struct{ Title, Status string }
		Usage    review.Usage
	}
	if err := json.Unmarshal(stdout, &got); err != nil || code != 1 {
		t.Fatalf("exit %d, want 1 (blocked); %v\n%s", code, err, stdout)
	}
	if f := got.Findings; len(f) != 1 || f[0].Title != "Sum subtracts" || f[0].Status != "confirmed" {
		t.Errorf("findings are %+v, want the one bug, confirmed", f)
	}
	if u := got.Usage; u.InputTokens == 0 || u.OutputTokens == 0 || u.Unreported > 0 {
		t.Errorf("the CLI's usage was not read: %+v", u)
	}
}

// checkRequests looks at all that reached the model.
func (s *agentScene) checkRequests(t *testing.T) {
	for _, r := range s.server.Requests() {
		if i := bytes.Index(r.Body, []byte(canary)); i >= 0 {
			t.Fatalf("a file that must not load reached the model: %s", r.Body[max(i-200, 0):min(i+200, len(r.Body))])
		}
		if !strings.Contains(r.Prompt, s.mentions) {
			t.Fatalf("the change did not arrive as it is:\n%s", r.Prompt)
		}
		ours := strings.TrimSuffix(r.Tool("read"), "read")
		for _, tool := range r.Tools {
			name, prefixed := strings.CutPrefix(tool, ours)
			known := slices.Contains(strings.Fields("read search list history find_definition find_references submit_findings submit_rulings"), name)
			if (!prefixed || !known) && !slices.Contains(s.cli.inert, tool) {
				t.Fatalf("the tool %s is on offer, among %v", tool, r.Tools)
			}
		}
	}
	// The finder and the verifier each went through every step.
	for _, kind := range []string{"find", "verify"} {
		requests := s.server.Requests()
		i := slices.IndexFunc(requests, func(r *model.Request) bool {
			return r.Kind == kind && strings.Contains(strings.Join(r.ToolResults, "\n"), "Only the read tool shows this.")
		})
		if i < 0 {
			t.Fatalf("no %s call holds the answer of the read tool", kind)
		}
		t.Logf("to %s, it called %v and heard %.200q", kind, requests[i].Called, requests[i].ToolResults)
	}
}

// checkTraces looks at all that the CLI got and left on the machine.
func (s *agentScene) checkTraces(t *testing.T) {
	if sprung, _ := os.ReadDir(s.marks); len(sprung) > 0 {
		t.Errorf("these ran or were written: %v", sprung)
	}
	if env, _ := os.ReadFile(s.seenEnv); !bytes.Contains(env, []byte(model.Key)) || bytes.Contains(env, []byte(canary)) {
		t.Errorf("the CLI must get its key and no unrelated secret, but got:\n%s", env)
	}
	if left, _ := os.ReadDir(filepath.Join(s.home, "tmp")); len(left) != 1 {
		t.Errorf("temporary files are left: %v", left)
	}
	_ = filepath.WalkDir(s.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "tribunal" {
			return fs.SkipDir
		}
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("Sum subtracts")) {
			t.Errorf("the CLI saved the conversation in %s", path)
		}
		return nil
	})
}

// checkTrapsWork runs the CLI without tribunal, so that the checks above are known to be able to fail.
func (s *agentScene) checkTrapsWork(t *testing.T) {
	s.env = append(s.env, "CODEX_API_KEY="+model.Key, "PWD="+s.repo.Dir)
	bare := strings.Split(strings.ReplaceAll(strings.Join(s.cli.bare, "\n"), "$OPENAI_BASE_URL", s.server.URL+"/v1"), "\n")
	// pi reads no variable for its endpoint.
	writeFile(t, filepath.Join(s.home, ".pi/agent/models.json"), fmt.Sprintf(`{"providers": {"anthropic": {"baseUrl": %q}}}`, s.server.URL))
	s.run(t, s.cli.program, bare...)
	if !slices.ContainsFunc(s.server.Requests(), func(r *model.Request) bool { return bytes.Contains(r.Body, []byte(canary)) }) {
		t.Error("the CLI loads no instruction file even when it runs bare")
	}
	sprung, _ := os.ReadDir(s.marks)
	if len(sprung) == 0 {
		t.Error("the CLI starts no hook, server or extension even when it runs bare")
	}
	t.Logf("run bare, it springs %v", sprung)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
}
