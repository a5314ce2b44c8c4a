package engine_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// function is five lines, of which the third is the defect.
func function(name string) string {
	return fmt.Sprintf("def %[1]s(items):\n    check_%[1]s(items)\n    share = total(items) / len(items)\n    log_%[1]s(share)\n    return share\n", name)
}

// dividing raises each added line that divides.
func dividing(name string) *reviewer {
	r := named(name)
	r.find = func(job *worker.Job) (claims []review.Claim, _ error) {
		for line := range strings.Lines(job.Prompt.Shared) {
			if number, code, _ := strings.Cut(line, "|"); number[0] == '+' && strings.Contains(code, "/ len(") {
				c := byZero
				c.Line, _ = strconv.Atoi(number)
				c.Quote = strings.TrimSpace(code)
				claims = append(claims, c)
			}
		}
		return claims, nil
	}
	return r
}

func TestADecisionCoversOneOccurrence(t *testing.T) {
	t.Parallel()
	one, two, three := function("one"), function("two"), function("three")
	fixed := strings.Replace(one, "total(items) / len(items)", "mean(items)", 1)
	for name, c := range map[string]struct {
		// The decision is on the first occurrence in then. With merged, then is the base by now.
		then, now string
		merged    bool
		blocking  []int
	}{
		"moved down":                     {then: one, now: padding + one},
		"rewritten in place":             {then: one, now: padding + strings.Replace(one, "total(items)", "sum(items)", 1)},
		"moved far":                      {then: one + filler(2), now: filler(2) + one},
		"lines put right above it":       {then: one + two, now: strings.Replace(one, "    share", padding+"    share", 1) + two, blocking: []int{18}},
		"a second one below":             {then: one, now: one + two, blocking: []int{8}},
		"a second one on its old line":   {then: one, now: two + one, blocking: []int{3}},
		"one of two":                     {then: one + two, now: padding + one + two, blocking: []int{18}},
		"two that change places":         {then: one + two, now: two + one, blocking: []int{3}},
		"removed, and the other is left": {then: one + two, now: two, blocking: []int{3}},
		"mended, and the other is left":  {then: one + two, now: fixed + two, blocking: []int{8}},
		"mended, and a third is added":   {then: one + two, now: fixed + two + padding + strings.Replace(three, "share =", "part =", 1), blocking: []int{8, 23}},
		"a third one between":            {then: one + two, now: one + three + two, blocking: []int{8, 13}},
		"merged, and copied above":       {then: padding + one, now: two + padding + one, merged: true, blocking: []int{3}},
		"merged, and copied exactly":     {then: padding + one + padding, now: padding + one + padding + one + padding, merged: true, blocking: []int{28}},
	} {
		for _, how := range []string{"dismissed", "ignored", "ignored by a teammate"} {
			t.Run(name+", "+how, func(t *testing.T) {
				t.Parallel()
				b := newBench(t, map[string]string{"other.py": "limit = 1\n"}, map[string]string{"pay.py": c.then})
				req := engine.Request{NoEvidence: true}
				f := b.run(req, dividing("a")).Findings[0]
				if how == "dismissed" {
					b.dismiss(f.ID, review.Waived)
				} else {
					req.Ignored = b.ignore(f)
				}
				if c.merged {
					b.repo.Git("branch", "-f", "main", "HEAD")
				}
				if how == "ignored by a teammate" {
					b = &bench{t, b.repo, memoryStore(t)}
				}
				// The second round starts from what the first made of the anchors.
				for round, tail := range []string{"", "last = 1\n"} {
					b.repo.Write("pay.py", c.now+tail)
					var blocking []int
					for _, f := range b.run(req, dividing("b")).Findings {
						if f.Blocks && !f.Carried {
							blocking = append(blocking, f.Line)
						}
					}
					if !slices.Equal(blocking, c.blocking) {
						t.Fatalf("round %d: lines %v block, want %v", round, blocking, c.blocking)
					}
				}
			})
		}
	}
}

func TestAnIgnoreEntryOnRemovedCode(t *testing.T) {
	t.Parallel()
	b, lost := newBench(t, map[string]string{"pay.py": payBase}, map[string]string{"pay.py": strings.Replace(payBase, "    check(items)\n", "", 1)}), byZero
	lost.Line, lost.Quote = 2, "check(items)"
	req := engine.Request{Review: review.Review{ID: "team"}, Ignored: b.ignore(b.run(engine.Request{}, raising("a", lost)).Findings[0])}
	expect(t, b.run(req, raising("a", lost)), review.Clean, "pay.py:2 dismissed new")
}

func TestADecisionHidesNoTerseNeighbour(t *testing.T) {
	b, first, second := payBench(t), byZero, byZero
	first.Title, first.Body, second.Title, second.Body = "Bug A", "Bug A.", "Bug B", "Bug B."
	f := b.run(engine.Request{}, raising("a", first)).Findings[0]
	team := engine.Request{Review: review.Review{ID: "team"}, Ignored: b.ignore(f)}
	expect(t, b.run(team, raising("b", second)), review.Blocked, "pay.py:8 confirmed new")
	b.dismiss(f.ID, review.Waived)
	expect(t, b.run(engine.Request{}, raising("b", second)), review.Blocked, "pay.py:8 confirmed new missed_before", "pay.py:8 dismissed still_present")
}

func TestADismissalFollowsCodeThatIsRewrittenButNotCodeThatIsRemoved(t *testing.T) {
	t.Parallel()
	const kept, decided = "a = tax / len(items)\n", "b = total / len(items)\n"
	for _, now := range []string{kept + "b = amount / len(items)\n", kept} {
		b, first := newBench(t, map[string]string{"x": "x\n"}, map[string]string{"pay.py": kept + decided}), byZero
		first.Quote = strings.TrimSpace(decided)
		b.dismiss(b.run(engine.Request{}, raising("a", first)).Findings[0].ID, review.Waived)
		b.repo.Write("pay.py", now)
		if rec := b.run(engine.Request{}, dividing("b")); rec.Run.Counts.Blocking != 1 || rec.Findings[0].Line != 1 {
			t.Errorf("%q: %d block, the first on line %d", now, rec.Run.Counts.Blocking, rec.Findings[0].Line)
		}
	}
}

func TestAFindingInAnEmptiedFileCanBeResolved(t *testing.T) {
	t.Parallel()
	for _, base := range []map[string]string{{"pay.py": payBase}, {"x": "x\n"}} {
		for _, left := range []string{"", "\n", "# moved away\n"} {
			b, r := newBench(t, base, map[string]string{"pay.py": payHead}), named("b")
			b.run(engine.Request{}, raising("a", byZero))
			b.repo.Write("pay.py", left)
			r.verify = ruling(review.Ruling{Ruling: review.Absent})
			expect(t, b.run(engine.Request{}, r), review.Clean, "pay.py:1 resolved resolved")
		}
	}
}

func TestAPatchThatShowsOnlyCommentsHasNotEmptiedItsFile(t *testing.T) {
	b, r := payBench(t), named("b")
	patch := func(text string) engine.Request {
		return engine.Request{Snapshot: b.freeze(func(o *snapshot.Options) {
			o.Dir, o.Patch = t.TempDir(), strings.NewReader("--- a/pay.py\n+++ b/pay.py\n"+text)
		})}
	}
	b.run(patch("@@ -7,0 +8 @@\n+    "+byZero.Quote+"\n"), raising("a", byZero))
	r.verify = ruling(review.Ruling{Ruling: review.Absent})
	if rec := b.run(patch("@@ -20,0 +21 @@\n+# a remark\n"), r); rec.Run.Verdict != review.Blocked {
		t.Errorf("a ruling that quotes nothing made the run %s, and the finding %s", rec.Run.Verdict, rec.Findings[0].Status)
	}
}
