package herdr

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const works = `[ "$2" != split ] || echo '{"result": {"pane": {"pane_id": "w1:p2"}}}'`

// review goes through one review with a stand-in for herdr, and returns its calls and the notices.
func review(t *testing.T, o Options, inside, script string) (calls, notices []string) {
	t.Helper()
	bin := t.TempDir()
	log := filepath.Join(bin, "log")
	if err := os.WriteFile(filepath.Join(bin, "herdr"), fmt.Appendf(nil, "#!/bin/sh\necho \"$*\" >>%q\n%s\n", log, script), 0o700); err != nil {
		t.Fatal(err)
	}
	o.Getenv = func(name string) string { return map[string]string{"PATH": bin, "HERDR_ENV": inside}[name] }
	o.Notice = func(format string, args ...any) { notices = append(notices, fmt.Sprintf(format, args...)) }
	s := Start(t.Context(), o)
	if pane := s.Pane(); pane != nil {
		fmt.Fprintln(pane, "the report")
	}
	s.Finish(t.Context(), "blocked", func() (string, error) { return "/out/HANDOFF.md", nil })
	s.Close()
	text, _ := os.ReadFile(log)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), notices
}

func TestCallsAndNotices(t *testing.T) {
	const notify = "notification show tribunal --body blocked --sound done"
	all := Options{Pane: true, Handoff: "fixer"}
	for name, c := range map[string]struct {
		options        Options
		inside, script string
		calls, notices []string
	}{
		"outside, nothing asked": {},
		"outside":                {options: all, notices: []string{"--pane does nothing", "--handoff does nothing"}},
		"inside, nothing asked":  {inside: "1", calls: []string{notify}},
		"all turned off":         {options: Options{Pane: true, NoPane: true, NoNotify: true}, inside: "1"},
		"inside": {options: Options{Direction: "down", Handoff: "fixer"}, inside: "1", script: works, calls: []string{
			"pane split --current --direction down --no-focus", "pane run w1:p2 sh '", notify,
			`agent prompt fixer A tribunal review has ended. Read "/out/HANDOFF.md"`,
		}},
		"herdr fails": {
			options: all, inside: "1", script: `echo '{"error": {"message": "no server"}}' >&2; exit 1`,
			calls:   []string{"pane split", notify, "agent prompt"},
			notices: []string{`herdr opened no pane: it exited with 1: "no server"`, "herdr showed no completion notice", "herdr handed nothing to fixer"},
		},
		"a notice that is not shown": {
			inside: "1", script: `echo '{"result": {"shown": false, "reason": "busy"}}'`,
			calls: []string{notify}, notices: []string{`herdr showed no completion notice: it answered "busy"`},
		},
		"notices turned off in herdr": {inside: "1", script: `echo '{"result": {"shown": false, "reason": "disabled"}}'`, calls: []string{notify}},
		"an unreadable split":         {options: Options{Pane: true, NoNotify: true}, inside: "1", calls: []string{"pane split"}, notices: []string{"herdr opened no pane"}},
		"a pane that cannot run": {
			options: Options{Pane: true, NoNotify: true}, inside: "1", script: works + `; [ "$2" != run ]`,
			calls: []string{"pane split", "pane run", "pane close w1:p2"}, notices: []string{"herdr opened no pane"},
		},
		"a flag for an agent": {options: Options{Handoff: "--wait", NoNotify: true}, inside: "1", notices: []string{"herdr handed nothing"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			calls, notices := review(t, c.options, c.inside, c.script)
			if !slices.EqualFunc(calls, c.calls, strings.HasPrefix) || !slices.EqualFunc(notices, c.notices, strings.HasPrefix) {
				t.Errorf("calls %q\nnotices %q", calls, notices)
			}
		})
	}
}

func TestThePaneShowsTheReportAndCleansUp(t *testing.T) {
	tmp := filepath.Join(t.TempDir(), "it's here")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", tmp)
	calls, _ := review(t, Options{Pane: true}, "1", works)
	pane := exec.CommandContext(t.Context(), "/bin/sh", "-c", strings.TrimPrefix(calls[1], "pane run w1:p2 "))
	pane.Env = []string{"PATH=/usr/bin:/bin"}
	shown, err := pane.CombinedOutput()
	if left, _ := os.ReadDir(tmp); err != nil || string(shown) != "the report\n" || len(left) > 0 {
		t.Errorf("it showed %q and left %v; %v", shown, left, err)
	}
}
