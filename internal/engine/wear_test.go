package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/worker"
)

func TestLaterRoundsDoNotWearAConfirmedFindingAway(t *testing.T) {
	t.Parallel()
	absent := func(path, quote string) review.Ruling {
		return review.Ruling{Ruling: review.Absent, Path: path, Quote: quote}
	}
	for name, c := range map[string]struct {
		pay    string
		ruling review.Ruling
		want   review.Status
	}{
		"an edit on the next line":    {payHead + "LIMIT = 3\n", absent("pay.py", byZero.Quote), review.Confirmed},
		"a comment on the line":       {strings.TrimSpace(payHead) + "  # safe\n", absent("pay.py", byZero.Quote), review.Confirmed},
		"a comment taken away":        {strings.Replace(payHead, "    # items is never empty\n", "", 1), absent("pay.py", byZero.Quote), review.Confirmed},
		"a file deleted earlier":      {payHead, absent("gone.py", "gone = 1"), review.Confirmed},
		"second thoughts on its age":  {payHead, review.Ruling{Ruling: review.Present, PreExisting: true, Quote: "check(items)"}, review.Confirmed},
		"code removed beside a quote": {strings.Replace(payHead, "    check(items)\n", "", 1), absent("pay.py", "return sum(items)"), review.Resolved},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, map[string]string{"pay.py": payBase, "gone.py": "gone = 1\n"}, map[string]string{"pay.py": payHead, "gone.py": ""})
			b.run(engine.Request{}, raising("a", byZero))
			b.repo.Write("pay.py", c.pay)
			b.repo.Write("other.py", "limit = 2\n")
			doubter := named("doubter")
			doubter.verify = ruling(c.ruling)
			if f := b.run(engine.Request{}, doubter).Findings[0]; f.Status != c.want {
				t.Errorf("%s, want %s: %+v", f.Status, c.want, f.Ruling)
			}
			if rec := b.run(engine.Request{}, doubter); rec.Run.Usage.Calls > 0 {
				t.Errorf("the unchanged rerun made %d calls", rec.Run.Usage.Calls)
			}
		})
	}
}

func TestAVerifierThatQuotesOldCodeIsAskedForTheMend(t *testing.T) {
	b, r := payBench(t), named("b")
	b.run(engine.Request{}, raising("a", byZero))
	b.repo.Write("pay.py", strings.Replace(payHead, "# items is never empty", "items = items or [0]", 1))
	r.verify = func(job *worker.Job, _ string) *review.Ruling {
		if job.Assignment.Recheck != "" {
			return &review.Ruling{Ruling: review.Absent, Quote: "items = items or [0]"}
		}
		return &review.Ruling{Ruling: review.Absent, Quote: byZero.Quote}
	}
	expect(t, b.run(engine.Request{}, r), review.Clean, "pay.py:8 resolved resolved")
}

func TestAFindingFromALostSnapshotIsNotResolvedByItsOwnCode(t *testing.T) {
	b, doubter := payBench(t), named("doubter")
	earlier := b.run(engine.Request{}, raising("a", byZero)).Findings
	earlier[0].ConfirmedIn = &review.Sighting{RunID: "pruned", Head: strings.Repeat("1", 40)}
	doubter.verify = ruling(review.Ruling{Ruling: review.Absent, Quote: "def mean(items):"})
	b.repo.Write("pay.py", padding+payHead)
	req := engine.Request{Review: review.Review{ID: "elsewhere"}, Earlier: earlier}
	expect(t, b.run(req, doubter), review.Blocked, "pay.py:18 confirmed still_present")
}

func TestAMilderRepeatLowersNothing(t *testing.T) {
	b, mild := payBench(t), byZero
	b.run(engine.Request{}, raising("a", byZero))
	mild.Severity = review.Low
	r := raising("b", mild)
	expect(t, b.run(engine.Request{Rules: review.Rules{NoVerify: true}}, r), review.Blocked, "pay.py:8 confirmed still_present")
	r.verify = ruling(review.Ruling{Ruling: review.Present, Severity: review.Low})
	expect(t, b.run(engine.Request{}, r), review.Clean, "pay.py:8 confirmed still_present")
}

func TestADecisionCoversSourcesThatCiteOtherLines(t *testing.T) {
	b, above := payBench(t), byZero
	above.Line, above.Quote, above.Body = 6, "def mean(items):", "For an empty list len(items) is zero, so mean raises ZeroDivisionError."
	panel := []*reviewer{raising("a", byZero), raising("b", above)}
	rec := b.run(engine.Request{}, panel...)
	expect(t, rec, review.Blocked, "pay.py:8 confirmed new")
	b.dismiss(rec.Findings[0].ID, review.Waived)
	expect(t, b.run(engine.Request{}, panel...), review.Clean, "pay.py:8 dismissed still_present")

	team := engine.Request{Review: review.Review{ID: "team"}, Ignored: b.ignore(rec.Findings[0])}
	expect(t, b.run(team, panel...), review.Clean, "pay.py:8 dismissed new")
}

func TestAnIgnoreEntryFollowsARename(t *testing.T) {
	t.Parallel()
	b, moved := newBench(t, map[string]string{"pay.py": payHead}, map[string]string{"pay.py": "", "money.py": payHead + "    pass\n"}), byZero
	moved.Path = "money.py"
	req := engine.Request{Ignored: []review.Ignored{{ID: "abc", Path: byZero.Path, Quote: byZero.Quote, Title: byZero.Title, Body: byZero.Body}}}
	expect(t, b.run(req, raising("a", moved)), review.Clean, "money.py:8 dismissed new")
}

func TestAnotherReviewOfTheSameChangePaysNothing(t *testing.T) {
	b, r := payBench(t), raising("a", byZero)
	b.run(engine.Request{}, r)
	rec := b.run(engine.Request{Review: review.Review{ID: "renamed"}}, r)
	if expect(t, rec, review.Blocked, "pay.py:8 confirmed new"); rec.Run.Usage.Calls > 0 {
		t.Errorf("%d calls", rec.Run.Usage.Calls)
	}
}

func TestReachingTheCapKeepsWhatWasPaidFor(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for _, dir := range strings.Fields("a b c d e f") {
		files[dir+"/words.txt"] = filler(14)
	}
	b, wordy := newBench(t, map[string]string{"x": "x\n"}, files), named("wordy")
	wordy.find = func(job *worker.Job) ([]review.Claim, error) {
		for range 20 {
			if err := job.Meter.Charge(review.Usage{OutputTokens: 400}); err != nil {
				return nil, err
			}
			time.Sleep(time.Millisecond)
		}
		return nil, nil
	}
	req := engine.Request{Budget: engine.Budget{Tokens: 45_000}}
	if rec := b.run(req, wordy); rec.Run.Verdict != review.Incomplete || rec.Run.Coverage.Reviewed < 3 {
		t.Fatalf("%s, with %d hunks read", rec.Run.Verdict, rec.Run.Coverage.Reviewed)
	}
	expect(t, b.run(req, wordy), review.Clean)
}

func TestANarrowRunInBetweenCostsTheNextFullOneNothing(t *testing.T) {
	b, r := payBench(t), named("a")
	r.find = func(*worker.Job) ([]review.Claim, error) { return []review.Claim{byZero}, nil }
	full := engine.Request{Lenses: []review.Lens{{ID: "intent", Brief: "Compare."}}}
	b.run(full, r)
	b.run(engine.Request{Snapshot: b.freeze(func(o *snapshot.Options) { o.Paths = []string{"other.py"} })}, r)
	if rec := b.run(full, r); len(rec.Findings) != 1 || rec.Run.Usage.Calls > 0 {
		t.Errorf("%d findings, %d calls", len(rec.Findings), rec.Run.Usage.Calls)
	}
}

func TestARewriteThatWasConfirmedAgainIsNoMend(t *testing.T) {
	b, doubter := payBench(t), named("doubter")
	b.run(engine.Request{}, raising("a", byZero))
	b.repo.Write("pay.py", strings.Replace(payHead, byZero.Quote, "return sum(items) // count(items)", 1))
	if f := b.run(engine.Request{}, named("b")).Findings[0]; f.Anchor != review.Stale {
		t.Fatalf("the anchor is %s", f.Anchor)
	}
	b.repo.Write("other.py", "limit = 2\n")
	doubter.verify = ruling(review.Ruling{Ruling: review.Absent, Quote: "check(items)"})
	expect(t, b.run(engine.Request{}, doubter), review.Blocked, "pay.py:8 confirmed still_present")
}

func TestAMendedFindingDoesNotTakeItsNeighboursClaim(t *testing.T) {
	t.Parallel()
	first, second := byZero, byZero
	first.Quote, second.Quote = "a = total / len(items)", "b = tax / len(items)"
	second.Title, second.Body = "ZeroDivisionError on an empty list", "With an empty list, len(items) is zero and the division fails."
	b := newBench(t, map[string]string{"pay.py": payBase}, map[string]string{"pay.py": payBase + first.Quote + "\n" + second.Quote + "\n"})
	b.run(engine.Request{}, raising("a", first, second))

	b.repo.Write("pay.py", payBase+"a = 0\n"+second.Quote+"\n")
	second.Title, second.Body = first.Title, first.Body
	r := raising("b", second)
	r.verify = func(job *worker.Job, id string) *review.Ruling {
		_, claim, _ := strings.Cut(job.Prompt.Task, id)
		if claim, _, _ = strings.Cut(claim, "</finding>"); !strings.Contains(claim, second.Quote) {
			return &review.Ruling{Ruling: review.Absent, Quote: "a = 0"}
		}
		return &review.Ruling{Ruling: review.Present}
	}
	expect(t, b.run(engine.Request{}, r), review.Blocked, "pay.py:5 confirmed still_present", "pay.py:4 resolved resolved")
}

func TestALensWithMoreEffortIsWorkedAgain(t *testing.T) {
	b, r := payBench(t), named("a")
	for i, c := range []struct {
		effort string
		calls  int
	}{{"low", 2}, {"low", 0}, {"high", 1}} {
		run := b.run(engine.Request{Lenses: []review.Lens{{ID: "security", Brief: "Find holes.", Effort: c.effort}}}, r).Run
		if run.Usage.Calls != c.calls || run.Estimate.Reused != 2-c.calls {
			t.Errorf("run %d made %d calls, and expected to reuse %d results", i, run.Usage.Calls, run.Estimate.Reused)
		}
	}
}
