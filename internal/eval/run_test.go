package eval

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

const bug = "y = x / n  # BUG(high): division by zero for an empty count"

func TestEachFateIsScored(t *testing.T) {
	alarm := oneLine("alarm", "z = 2  # BUG(low): the name is short")
	alarm.Defects, alarm.Clean = nil, true
	elsewhere := oneLine("elsewhere", strings.Repeat("pass\n", 9)+bug)
	b := newBench(t, model.Default)
	r := b.run(t.Context(), []Case{
		oneLine("found", bug), oneLine("lost", strings.Replace(bug, "BUG", "FALSE", 1)),
		oneLine("near", "y = x / n  # BUG(high): the password is logged"), oneLine("missed", "y = x / n"), elsewhere, alarm,
	}, Options{Jobs: 4}, nil)
	for i, want := range []Fate{Found, Lost, Near, Missed, Missed} {
		if got := r.Trials[i].Panel.Defects; !slices.Equal(got, []Fate{want}) {
			t.Errorf("%s: %v, want %s", r.Trials[i].Case, got, want)
		}
	}
	p := r.Panel
	if got := fmt.Sprint(p.Defects, p.Found, p.Lost, p.Near, p.Others, p.FalseAlarms, p.CleanTrials); got != "5 1 1 1 2 1 1" {
		t.Errorf("defects, found, lost, near, others, false alarms, clean trials: %s", got)
	}
	var lenses []string
	for _, row := range r.Lenses {
		lenses = append(lenses, fmt.Sprint(row.Name, " ", row.Found, row.Alone))
	}
	if got := strings.Join(lenses, ", "); got != "general 1 0, intent 1 0, language/python 1 0, security 1 0" {
		t.Errorf("lenses: %s", got)
	}
	if len(r.Reviewers) != 1 || r.Reviewers[0].CostUSD <= 0 || r.Reviewers[0].CostUSD >= p.CostUSD || math.Abs(p.CostUSD-r.SpentUSD) > 1e-9 {
		t.Errorf("the panel cost %g of %g spent; reviewers: %+v", p.CostUSD, r.SpentUSD, r.Reviewers)
	}
}

func TestRepeatsAreIndependentAndPaidOnce(t *testing.T) {
	var generalists atomic.Int32
	b := newBench(t, func(r *model.Request) model.Reply {
		if r.Kind == "find" && generalists.Add(1) > 1 {
			return model.Reply{}
		}
		return model.Default(r)
	})
	cases, flags := []Case{oneLine("a", bug)}, config.Flags{"lens": {"general"}}
	first := b.run(t.Context(), cases, Options{Repeats: 3}, flags)
	if p := first.Panel; generalists.Load() != 3 || p.Found != 1 || *p.Agreement != 1.0/3 {
		t.Fatalf("%d finder calls gave %+v; want each repeat to ask anew and inherit nothing", generalists.Load(), p)
	}
	paid := b.calls()
	again := b.run(t.Context(), cases, Options{Repeats: 3}, flags)
	if b.calls() != paid || again.SpentUSD != 0 || again.Panel.CostUSD != first.Panel.CostUSD || again.Panel.Found != 1 {
		t.Errorf("a second evaluation made %d calls and gave %+v", b.calls()-paid, again.Panel)
	}
	b.run(t.Context(), cases, Options{}, config.Flags{"lens": {"general"}, "no_verify": {"true"}})
	b.run(t.Context(), cases, Options{Fresh: true}, flags)
	if b.calls() != paid+2 {
		t.Errorf("another setup and --fresh made %d calls, want one each", b.calls()-paid)
	}
}

func TestAnIncompleteTrialHasNoScoreAndResumes(t *testing.T) {
	for _, cause := range []string{"outage", "interrupt"} {
		t.Run(cause, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var mended atomic.Bool
			b := newBench(t, func(r *model.Request) model.Reply {
				if r.Kind != "verify" || mended.Load() {
					return model.Default(r)
				}
				if cause == "interrupt" {
					cancel()
				}
				return model.Reply{Status: 500}
			})
			cases := []Case{oneLine("a", bug)}
			r := b.run(ctx, cases, Options{}, nil)
			if r.Incomplete != 1 || r.Panel.Defects != 0 || r.Panel.Recall != nil {
				t.Fatalf("an incomplete review was scored: %+v", r.Panel)
			}
			mended.Store(true)
			paid, spent := b.calls(), r.Trials[0].Usage.CostUSD
			r = b.run(t.Context(), cases, Options{}, nil)
			if b.calls() != paid+1 || r.Panel.Found != 1 || math.Abs(r.Panel.CostUSD-spent-r.SpentUSD) > 1e-9 {
				t.Errorf("resuming made %d calls, want the verifier's alone, and gave %+v", b.calls()-paid, r.Panel)
			}
		})
	}
}

func TestTheReportSaysWhatNoModelRead(t *testing.T) {
	b := newBench(t, func(*model.Request) model.Reply { return model.Reply{Status: 500} })
	lock := Case{ID: "lock", Clean: true, Change: Change{Head: map[string]string{"go.sum": "x\n"}}}
	inGo := Case{ID: "go", Clean: true, Change: Change{Head: map[string]string{"a.go": "package a\n"}}}
	r := b.run(t.Context(), []Case{oneLine("python", bug), lock, inGo}, Options{}, config.Flags{"lens": {"language/go"}})
	var text strings.Builder
	if err := r.WriteText(&text); err != nil || r.Panel.CleanTrials != 0 {
		t.Fatal(err, r.Panel)
	}
	for _, want := range []string{`No chosen lens applies to 1 trial.*: python #1`, `lock #1: not reviewed.*remove the case`, `go #1: .*HTTP 500`} {
		if !regexp.MustCompile(want).MatchString(text.String()) {
			t.Errorf("no %q in:\n%s", want, &text)
		}
	}
}

func TestOneBudgetCoversAllCases(t *testing.T) {
	var cases []Case
	for i := range 6 {
		cases = append(cases, oneLine(fmt.Sprint(i), fmt.Sprintf("y = %d", i)))
	}
	for name, flags := range map[string]config.Flags{
		"money":  {"lens": {"general"}, "budget": {"0.08"}},
		"tokens": {"lens": {"general"}, "budget_tokens": {"20000"}, "models": {"anthropic/unlisted"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, func(*model.Request) model.Reply {
				return model.Reply{Usage: &review.Usage{InputTokens: 3000, OutputTokens: 1000}}
			})
			r := b.run(t.Context(), cases, Options{Jobs: 4, Progress: func(trial Trial) {
				if trial.Incomplete == errSpent.Error() {
					t.Errorf("progress lists a trial that never began: %s", trial)
				}
			}}, flags)
			if r.Incomplete == 0 || r.Panel.Trials == 0 || name == "money" && r.SpentUSD > 0.08 || name == "tokens" && b.calls()*4000 > 20000 {
				t.Fatalf("%d calls spent %g, and left %d trials", b.calls(), r.SpentUSD, r.Incomplete)
			}
			for range 5 {
				r = b.run(t.Context(), cases, Options{Jobs: 4}, flags)
			}
			if r.Incomplete != 0 || b.calls() != len(cases) {
				t.Errorf("running again left %d trials after %d calls", r.Incomplete, b.calls())
			}
		})
	}
}

func TestTheMatchJudgeDecidesAndIsAskedOnce(t *testing.T) {
	var down atomic.Bool
	b := newBench(t, func(r *model.Request) model.Reply {
		switch {
		case !strings.Contains(r.Prompt, "Division by zero when the count is empty"):
			return model.Default(r)
		case down.Load():
			return model.Reply{Status: 500}
		}
		return model.Reply{Rulings: []review.Ruling{{ID: r.FindingIDs[0], Ruling: review.Present, Reason: "The same."}}}
	})
	cases, judged := []Case{oneLine("a", "y = x / n  # BUG(high): crashes on a new account")}, Options{MatchJudge: sonnet}
	if r := b.run(t.Context(), cases, Options{}, nil); r.Panel.Near != 1 {
		t.Fatalf("by words: %+v", r.Panel)
	}
	down.Store(true)
	if r := b.run(t.Context(), cases, judged, nil); r.Incomplete != 1 {
		t.Fatalf("a failed judge gave a score: %+v", r.Panel)
	}
	down.Store(false)
	paid := b.calls()
	for range 2 {
		if r := b.run(t.Context(), cases, judged, nil); r.Panel.Found != 1 || b.calls() != paid+1 {
			t.Errorf("%d calls gave %+v", b.calls()-paid, r.Panel)
		}
	}
}

func TestReviewersSeeNoLaterCommit(t *testing.T) {
	repo := gitrepo.New(t)
	repo.Write("a.py", "def mean(total, n):\n    return 0\n")
	repo.Commit("Start with EARLIER")
	repo.Write("a.py", "def mean(total, n):\n    return total / n\n")
	repo.Commit("Work out the mean")
	repo.Write("a.py", "def mean(total, n):\n    return total / max(n, 1)  # HINDSIGHT\n")
	repo.Write("later.py", "from a import mean\nHINDSIGHT = mean(0, 0)\n")
	repo.Write("AGENTS.md", "HINDSIGHT\n")
	repo.Write(".tribunal/lenses/zero.md", "---\nsummary: HINDSIGHT\n---\nHINDSIGHT\n")
	fix := repo.Commit("Fix HINDSIGHT division by zero")
	repo.Git("notes", "add", "-m", "HINDSIGHT", "HEAD~1")

	calls := []model.Call{
		{Name: "read", Args: map[string]any{"path": "later.py"}}, {Name: "read", Args: map[string]any{"path": "a.py"}},
		{Name: "search", Args: map[string]any{"pattern": "mean"}}, {Name: "history", Args: map[string]any{"action": "log"}},
		{Name: "history", Args: map[string]any{"action": "blame", "path": "a.py"}},
		{Name: "history", Args: map[string]any{"action": "show", "commit": fix}},
		{Name: "history", Args: map[string]any{"action": "diff", "commit": fix}},
		{Name: "history", Args: map[string]any{"action": "show", "commit": "main"}},
	}
	b := newBench(t, func(r *model.Request) model.Reply {
		if len(r.ToolResults) == 0 {
			return model.Reply{Calls: calls}
		}
		return model.Reply{}
	})
	b.dir = repo.Dir
	seen := filepath.Join(t.TempDir(), "seen")
	spy := `spy={ git log --all; git grep --no-index .; git -C "$TRIBUNAL_DIR" grep --no-index .; export -p; } >>` + seen + `; echo '{"findings":[]}' >"$TRIBUNAL_ANSWER"; : >"$TRIBUNAL_DIR/done.json"`
	flags := config.Flags{"agent_instructions": {"true"}, "command": {spy}, "models": {sonnet, "spy"}}
	if r := b.run(t.Context(), mine(t, repo).Cases, Options{}, flags); r.Panel.Defects != 1 {
		t.Fatalf("no case was scored: %+v", r.Trials)
	}
	all := must(os.ReadFile(seen))
	for _, r := range b.server.Requests() {
		all = append(all, r.Body...)
	}
	for text, want := range map[string]bool{"HINDSIGHT": false, "EARLIER": true, "a.py:    return total / n": true, "Work out the mean": true} {
		if bytes.Contains(all, []byte(text)) != want {
			t.Errorf("reviewers saw %q: %v, want %v", text, !want, want)
		}
	}
}
