package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/job"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

// Pieces of a command's line.
const (
	answers = `echo '{"findings": [{"title": "found"}]}' >"$TRIBUNAL_DIR/findings.json"; `
	ends    = `: >"$TRIBUNAL_DIR/done.json"; `
	inside  = `cd "$TRIBUNAL_DIR"; `
)

func newCommand(t *testing.T, line string, change func(*Options)) worker.Worker {
	t.Helper()
	o := Options{
		Name: "mine", Line: line, Environ: []string{"PATH=/usr/bin:/bin", "KEPT=" + t.TempDir(), "GIT_DIR=/repository/.git"},
		Policy: attempt.Policy{Retries: 2, Backoff: time.Millisecond, Mask: job.Mask},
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
		line, failure string
		attempts      int
		missing       []string
		change        func(*Options)
	}{
		"an answer":             {line: answers + ends, attempts: 1},
		"saved with BOM, CRLF":  {line: inside + `printf '\357\273\277{"findings":\r\n[{"title":"found"}]}\r\n' >findings.json; printf '\357\273\277{}\r\n' >done.json`, attempts: 1},
		"its own run's id":      {line: answers + inside + `echo "{\"run_id\": \"$TRIBUNAL_RUN_ID\"}" >done.json`, attempts: 1},
		"no sentinel":           {line: answers, failure: "wrote no done.json", attempts: 3, missing: []string{"done.json"}},
		"no sentinel, allowed":  {line: answers, attempts: 1, missing: []string{"done.json"}, change: func(o *Options) { o.AllowMissingSentinel = true }},
		"nothing, allowed":      {line: "echo please log in", failure: "no findings.json in $TRIBUNAL_DIR: please log in", attempts: 3, missing: []string{"findings.json", "done.json"}, change: func(o *Options) { o.AllowMissingSentinel = true }},
		"an exit code":          {line: answers + ends + "echo bad " + job.Secret + " >&2; exit 5", failure: "exited with 5: bad [masked]", attempts: 3},
		"a failure once":        {line: `mkdir "$KEPT/once" && exit 1; ` + answers + ends, attempts: 2},
		"a stale sentinel":      {line: `mkdir "$KEPT/once" && { ` + ends + `exit 1; }; ` + answers, failure: "wrote no done.json", attempts: 3, missing: []string{"done.json"}},
		"a failed sentinel":     {line: answers + inside + `echo '{"error": "no quota"}' >done.json`, failure: "no quota", attempts: 3},
		"a sentinel not ok":     {line: answers + inside + `echo '{"ok": false}' >done.json`, failure: "denies success", attempts: 3},
		"another run's runId":   {line: answers + inside + `echo '{"runId": "run-0"}' >done.json`, failure: "another run (run-0)", attempts: 2},
		"an inherited secret":   {line: answers + ends + "echo $FORGE_TOKEN; exit 1", failure: "1: [masked:key]", attempts: 3, change: func(o *Options) { o.Environ = append(o.Environ, "FORGE_TOKEN=plain-words") }},
		"a broken sentinel":     {line: answers + inside + `echo '{"run_id' >done.json`, failure: "done.json is not JSON", attempts: 2},
		"another run's answer":  {line: ends + inside + `echo '{"run_id": "run-0", "findings": []}' >findings.json`, failure: "findings.json carries the id of another run (run-0)", attempts: 2},
		"another run's end":     {line: answers + inside + `echo '{"run_id": 7}' >done.json`, failure: "done.json carries the id of another run", attempts: 2},
		"a pipe for an answer":  {line: ends + inside + "mkfifo findings.json", failure: "not a plain file", attempts: 2},
		"invalid twice":         {line: ends + inside + "echo {} >findings.json", failure: "invalid after one repair: findings is missing", attempts: 2},
		"repaired":              {line: ends + inside + `echo {} >findings.json; if grep -q 'findings is missing' prompt.md; then ` + answers + "fi", attempts: 2, change: func(o *Options) { o.Retries = 0 }},
		"given further source":  {line: ends + inside + `echo '{"summary":"more"}' >findings.json; if grep -q 'further source' prompt.md; then ` + answers + "fi", attempts: 2},
		"never enough source":   {line: ends + inside + `echo '{"summary":"more"}' >findings.json`, failure: "rounds of further source", attempts: 4},
		"a timeout, no retries": {line: "exec sleep 60", failure: "timed out after 50ms", attempts: 1, missing: []string{"findings.json", "done.json"}, change: func(o *Options) { o.Timeout = 50 * time.Millisecond }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, err := newCommand(t, c.line, c.change).Work(t.Context(), &job.New().Job)
			if (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
				t.Fatalf("error is %v, want %q", err, c.failure)
			}
			if (len(out.Answer.Findings) == 1) != (err == nil) {
				t.Errorf("answer is %+v with error %v", out.Answer, err)
			}
			trace := out.Trace
			if trace.Attempts != c.attempts || out.Usage.Calls != c.attempts || !slices.Equal(trace.Missing, c.missing) || trace.TimedOut != strings.Contains(c.failure, "timed out") {
				t.Errorf("trace is %+v, want %d attempts and %v missing", trace, c.attempts, c.missing)
			}
		})
	}
}

func TestAJudgeGetsItsFolderAndExport(t *testing.T) {
	j := job.New()
	j.Assignment.Kind, j.Answer = review.Verify, "submit_rulings"
	line := `echo "$TRIBUNAL_TASK git=$GIT_DIR"; cat globs.txt; ` + inside + `cat schema.json prompt.md; echo ` + job.Secret + ` | tee report.md >&2; ` +
		`echo '{"rulings": [], "summary": "` + job.Secret + `"}' >rulings.json; ` + ends
	out, err := newCommand(t, line, func(o *Options) { o.Globs = []string{"src/**"} }).Work(t.Context(), &j.Job)
	got := out.Trace.Stdout
	if err != nil || !strings.HasPrefix(got, "verify git=\n[src/**]"+`{"type":"object","title":"rulings"}system text`) || !strings.HasSuffix(got, j.Prompt.Task) {
		t.Errorf("it saw %q; %v", got, err)
	}
	if out.Report != "[masked]\n" || out.Trace.Stderr != "[masked]\n" || strings.Contains(out.Trace.Raw, job.Secret) {
		t.Errorf("not masked: %+v", out)
	}
}

func TestAssignmentsShareOneExportAndLeaveNothing(t *testing.T) {
	j := job.New()
	w := newCommand(t, `pwd; : >"$KEPT/$$"; until [ "$(ls "$KEPT" | wc -l)" -eq 3 ]; do sleep 0.02; done; `+answers+ends, nil)
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			if out, err := w.Work(t.Context(), &j.Job); err != nil || !strings.Contains(out.Trace.Stdout, "tribunal-export-") {
				t.Errorf("it ran in %q; %v", out.Trace.Stdout, err)
			}
		})
	}
	wg.Wait()
	left, _ := os.ReadDir(tmp)
	if _, exports, _ := j.Counts(); exports != 1 || len(left) > 0 {
		t.Errorf("%d exports, and %v left", exports, left)
	}
}

func TestASpentBudgetStartsNothing(t *testing.T) {
	j := job.New()
	j.MaxTokens = 1
	if out, err := newCommand(t, answers+ends, nil).Work(t.Context(), &j.Job); !errors.Is(err, worker.ErrBudget) || out.Trace.ExitCode != nil {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestQuestionsStopTheClock(t *testing.T) {
	t.Parallel()
	line := `echo noise; printf 'QUESTION: which\033[2J ` + job.Secret + `?\n'; read a; echo "got $a"; ` + answers + ends
	out, err := newCommand(t, line, func(o *Options) {
		o.Interactive, o.Timeout = true, 2*time.Second
		o.Ask = func(_ context.Context, reviewer, question string) (string, error) {
			time.Sleep(2500 * time.Millisecond)
			return reviewer + "/" + question, nil
		}
	}).Work(t.Context(), &job.New().Job)
	if err != nil || !strings.Contains(out.Trace.Stdout, "got mine/which [2J [masked]?") {
		t.Errorf("got %q, %v", out.Trace.Stdout, err)
	}
}

func TestAnInteractiveCommandStillTimesOut(t *testing.T) {
	out, err := newCommand(t, "read never", func(o *Options) {
		o.Interactive, o.Timeout, o.Ask = true, 50*time.Millisecond, Terminal(strings.NewReader(""), io.Discard)
	}).Work(t.Context(), &job.New().Job)
	if err == nil || !out.Trace.TimedOut {
		t.Errorf("got %+v, %v", out.Trace, err)
	}
}

// person types the question that is on the screen.
type person struct {
	t     *testing.T
	shown chan string
}

func (p person) Write(text []byte) (int, error) {
	select {
	case p.shown <- strings.Fields(string(text))[2]:
	default:
		p.t.Error("two questions are on the screen")
	}
	return len(text), nil
}

func (p person) Read(buffer []byte) (int, error) {
	time.Sleep(10 * time.Millisecond)
	return copy(buffer, <-p.shown+"\r\n"), nil
}

func TestTerminalAsksOneQuestionAtATime(t *testing.T) {
	p := person{t, make(chan string, 1)}
	ask := Terminal(p, p)
	var wg sync.WaitGroup
	for i := range 5 {
		wg.Go(func() {
			if answer, err := ask(t.Context(), "mine", fmt.Sprint(i)); answer != fmt.Sprint(i) || err != nil {
				t.Errorf("question %d got %q, %v", i, answer, err)
			}
		})
	}
	wg.Wait()
}

func TestEditingAScriptChangesTheIdentity(t *testing.T) {
	home := t.TempDir()
	for line, want := range map[string]bool{
		"~/file --flag": true, `sh "$HOME/file"`: true, "/usr/bin/python3.12 " + home + "/file": true, "file": true,
		"echo ran >>~/file": false, "touch ~/file": false,
	} {
		identity := func(text string) string {
			if err := os.WriteFile(home+"/file", []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
			return newCommand(t, line, func(o *Options) { o.Environ = []string{"HOME=" + home, "PATH=" + home} }).Identity()
		}
		if changed := identity("one") != identity("another"); changed != want {
			t.Errorf("%s: changed is %v", line, changed)
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for _, o := range []Options{{Line: "true"}, {Name: "mine", Line: " "}, {Name: review.Builtin, Line: "true"}} {
		if _, err := New(o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}
