package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/model"
)

// screen is a shell in a tmux server of the test's own.
type screen struct {
	*desk
	program, socket string
}

func newScreen(t *testing.T, options model.Options) *screen {
	s := &screen{program: component.Need(t, "tmux"), desk: newDesk(t, options), socket: filepath.Join(t.TempDir(), "s")}
	s.repo.Write("a.txt", "return None  # BUG(high): the total is never saved\n")
	s.tmux("new-session", "-d", "-x", "110", "-y", "70", "sh")
	t.Cleanup(func() { s.tmux("kill-server") })
	return s
}

func (s *screen) tmux(args ...string) string {
	s.t.Helper()
	cmd := exec.Command(s.program, append([]string{"-u", "-f", os.DevNull, "-S", s.socket}, args...)...)
	cmd.Dir, cmd.Env = s.repo.Dir, s.environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// on waits for the screen to match, presses the keys, and returns what was shown.
func (s *screen) on(pattern string, keys ...string) (shown string) {
	s.t.Helper()
	want := regexp.MustCompile("(?s)" + pattern)
	for start := time.Now(); !want.MatchString(shown); time.Sleep(30 * time.Millisecond) {
		if shown = s.tmux("capture-pane", "-p", "-J"); time.Since(start) > 30*time.Second {
			s.t.Fatalf("the screen never matched %q:\n%s", pattern, shown)
		}
	}
	for _, key := range keys {
		s.tmux("send-keys", key)
	}
	return shown
}

func (s *screen) run(line string) {
	s.tmux("send-keys", `printf '\033[2J\033[H'; `+line+"; echo exit=$?", "Enter")
}

func TestRealPicker(t *testing.T) {
	s := newScreen(t, model.Options{Duration: time.Second})
	saved := filepath.Join(s.repo.Dir, config.RepositoryFile)

	s.run("tribunal init")
	s.on(`1/3 Providers`, "C-c")
	s.on(`no panel was saved\s+exit=130`)
	if _, err := os.Stat(saved); err == nil {
		t.Fatal("a cancelled picker wrote the config")
	}

	s.run("tribunal")
	s.on(`no panel yet. Choose one now\? \[y/N\]`, "y", "Enter")
	s.on(`1/3 Providers.*anthropic.*openai.*google`, "Enter")
	s.on(`2/3 Models.*anthropic/`, "Enter")
	s.on(`3/3 Thinking level of anthropic/.*default`, "End", "Enter")
	s.on(`3/3 Thinking level of openai/.*default`, "Enter")
	s.on(`3/3 Thinking level of google/.*default`, "Enter")
	s.on(`anthropic/\S+ +\d/\d.*google/\S+ +\d/\d.*openai/\S+ +\d/\d`)
	if shown := s.on(`the total is never saved.*Verdict: blocked[^\n]*\nexit=1`); strings.ContainsAny(shown, "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏") {
		t.Error("progress was left on the screen")
	}
	text, _ := os.ReadFile(saved)
	if !regexp.MustCompile(`models:\n  - anthropic/\S+:(high|xhigh|max)\n  - openai/[^:\s]+\n  - google/[^:\s]+\nmin_vendors: 3\n`).Match(text) {
		t.Errorf("saved:\n%s", text)
	}

	// The guard is checked after picking.
	s.run("tribunal --pick")
	s.on(`1/3 Providers.*anthropic`, "x", "Enter")
	s.on(`2/3 Models.*openai/`, "Enter")
	s.on(`3/3 Thinking level of openai/.*default`, "Enter")
	s.on(`3/3 Thinking level of google/.*default`, "Enter")
	s.on(`vendor guard.*exit=4`)
	if after, _ := os.ReadFile(saved); string(after) != string(text) {
		t.Errorf("a refused panel was saved:\n%s", after)
	}
}

func TestRealTerminalAsksAboutTheBudget(t *testing.T) {
	s := newScreen(t, model.Options{})
	const line, question = "tribunal --models openai/gpt-5 --budget 0.001", `over the budget of \$0.001. Go on with --budget [0-9.]+\?`
	for _, c := range []struct{ key, end string }{
		{"C-c", `interrupted\s+exit=130`},
		{"Enter", `nothing was spent.*exit=3`},
		{"y\n", `Verdict: blocked[^\n]*\nexit=1`},
	} {
		s.run(line)
		s.on(question+` \[y/N\]\s*$`, c.key)
		s.on(c.end)
	}
}
