package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

func TestRulingsRestOnQuotedCode(t *testing.T) {
	for name, c := range map[string]struct {
		ruling  review.Ruling
		verdict review.Verdict
		status  string
		calls   int
	}{
		"present":                   {review.Ruling{Ruling: review.Present}, review.Blocked, "confirmed", 1},
		"present and lowered":       {review.Ruling{Ruling: review.Present, Severity: review.Low}, review.Clean, "confirmed", 1},
		"present by invented code":  {review.Ruling{Ruling: review.Present, Quote: "launch(rockets)"}, review.Blocked, "contested", 2},
		"unsure":                    {review.Ruling{Ruling: review.Unsure}, review.Blocked, "contested", 1},
		"absent by code":            {review.Ruling{Ruling: review.Absent, Path: "b/pay.py", Quote: "check(items)"}, review.Clean, "rejected", 1},
		"absent by another file":    {review.Ruling{Ruling: review.Absent, Path: "other.py", Quote: "limit = 1"}, review.Clean, "rejected", 1},
		"absent with no quote":      {review.Ruling{Ruling: review.Absent}, review.Blocked, "contested", 2},
		"absent by punctuation":     {review.Ruling{Ruling: review.Absent, Quote: "):"}, review.Blocked, "contested", 2},
		"absent by a comment":       {review.Ruling{Ruling: review.Absent, Quote: "# items is never empty"}, review.Blocked, "contested", 2},
		"absent by invented code":   {review.Ruling{Ruling: review.Absent, Quote: "if not items:"}, review.Blocked, "contested", 2},
		"pre-existing by the base":  {review.Ruling{Ruling: review.Present, PreExisting: true, Quote: "return sum(items)"}, review.Clean, "pre_existing", 1},
		"pre-existing by new lines": {review.Ruling{Ruling: review.Present, PreExisting: true, Quote: byZero.Quote}, review.Blocked, "contested", 2},
	} {
		t.Run(name, func(t *testing.T) {
			b, r := payBench(t), raising("a", byZero)
			r.verify = ruling(c.ruling)
			expect(t, b.run(engine.Request{}, r), c.verdict, "pay.py:8 "+c.status+" new")
			if got := len(r.asked(review.Verify)); got != c.calls {
				t.Errorf("%d verify calls, want %d", got, c.calls)
			}
			if again := b.run(engine.Request{}, r); again.Run.Usage.Calls != 0 || again.Run.Verdict != c.verdict {
				t.Errorf("the unchanged rerun made %d calls and ended %s", again.Run.Usage.Calls, again.Run.Verdict)
			}
		})
	}
}

func TestALeftOutFindingGetsOneRecheckAlone(t *testing.T) {
	b, r := payBench(t), raising("a", byZero, rounding)
	r.verify = func(job *worker.Job, id string) *review.Ruling {
		if len(job.Assignment.Findings) == 2 && id == job.Assignment.Findings[0] {
			return &review.Ruling{Ruling: review.Present}
		}
		return nil
	}
	expect(t, b.run(engine.Request{}, r), review.Incomplete, "pay.py:8 confirmed new", "pay.py:8 unverified new")
	if jobs := r.asked(review.Verify); len(jobs) != 2 || len(jobs[1].Assignment.Findings) != 1 {
		t.Fatalf("want a batch and one focused recheck, got %d calls", len(jobs))
	}
}

func TestAnchors(t *testing.T) {
	for name, c := range map[string]struct {
		at      review.Location
		where   string
		side    review.Side
		warning string
	}{
		"wrong line":     {review.Location{Path: "src/new.txt", Line: 90, Quote: "fresh line"}, "src/new.txt:5", review.Head, ""},
		"quoted twice":   {review.Location{Path: "src/new.txt", Line: 7, Quote: "twin"}, "src/new.txt:6", review.Head, ""},
		"prefix":         {review.Location{Path: "./b/src/new.txt", Quote: "+5|fresh line"}, "src/new.txt:5", review.Head, ""},
		"name alone":     {review.Location{Path: "new.txt", Quote: "fresh line"}, "src/new.txt:5", review.Head, ""},
		"old name":       {review.Location{Path: "src/old.txt", Quote: "fresh line"}, "src/new.txt:5", review.Head, ""},
		"deleted line":   {review.Location{Path: "src/new.txt", Line: 5, Quote: "guard line"}, "src/new.txt:5", review.Base, ""},
		"deleted file":   {review.Location{Path: "gone.txt", Quote: "only check"}, "gone.txt:1", review.Base, ""},
		"unchanged file": {review.Location{Path: "same.txt", Quote: "caller"}, "same.txt:1", review.Head, review.NotInDiff},
		"invented quote": {review.Location{Path: "src/new.txt", Line: 5, Quote: "nowhere"}, "src/new.txt:5", review.Head, review.QuoteNotFound},
		"invented file":  {review.Location{Path: "../../etc/passwd", Line: 1, Quote: "root"}, "../../etc/passwd:1", "", review.PathNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const text = "twin\nsecond line of the file\nthird line of the file\nfourth line of the file\n%s line\ntwin\n"
			b := newBench(t, map[string]string{"src/old.txt": fmt.Sprintf(text, "guard"), "gone.txt": "only check\n", "same.txt": "caller\n"},
				map[string]string{"src/old.txt": "", "gone.txt": "", "src/new.txt": fmt.Sprintf(text, "fresh")})
			r := named("a")
			r.find = func(*worker.Job) ([]review.Claim, error) {
				return []review.Claim{{Location: c.at, Title: "Broken", Body: "It breaks.", Severity: review.High}}, nil
			}
			rec := b.run(engine.Request{}, r)
			expect(t, rec, review.Blocked, c.where+" confirmed new")
			if f := rec.Findings[0]; f.Side != c.side || strings.Join(f.Warnings, ",") != c.warning {
				t.Errorf("side %q, warnings %q", f.Side, f.Warnings)
			}
			// Whatever it cites, the change is still there, so it is not resolved as reverted.
			expect(t, b.run(engine.Request{}, named("silent")), review.Blocked, c.where+" confirmed still_present")
		})
	}
}

func TestThePanelIsPooledAndAnotherVendorVerifies(t *testing.T) {
	milder := byZero
	milder.Severity = review.Low
	b, one, two, three := payBench(t), raising("one", milder), raising("two", byZero), named("three")
	rec := b.run(engine.Request{}, one, two, three)
	expect(t, rec, review.Blocked, "pay.py:8 confirmed new")
	if f := rec.Findings[0]; len(f.RaisedBy) != 2 || f.Severity != review.High || f.Ruling.By != "three" {
		t.Errorf("raised by %v as %s, ruled by %s", f.RaisedBy, f.Severity, f.Ruling.By)
	}
	if find, verify := three.asked(review.Find)[0].Prompt, three.asked(review.Verify)[0].Prompt; find.System != verify.System || find.Shared != verify.Shared {
		t.Error("the finder and the verifier do not share a prefix")
	}
}

func TestAFailedReviewerLeavesTheRestJudged(t *testing.T) {
	b, down, faulty := payBench(t), named("down"), named("faulty")
	down.find = func(*worker.Job) ([]review.Claim, error) { return nil, errors.New("HTTP 529") }
	faulty.find = func(*worker.Job) ([]review.Claim, error) { panic("oops") }
	rec := b.run(engine.Request{}, down, faulty, raising("up", byZero))
	expect(t, rec, review.Incomplete, "pay.py:8 confirmed new")
	if reasons := strings.Join(rec.Run.Reasons, "\n"); !strings.Contains(reasons, "HTTP 529") || !strings.Contains(reasons, "oops") {
		t.Error(reasons)
	}
	down.find, faulty.find = nil, nil
	if rec = b.run(engine.Request{}, down, faulty, raising("up", byZero)); rec.Run.Verdict != review.Blocked || len(down.asked(review.Find)) != 2 {
		t.Errorf("a failed result was reused, or the verdict is %s", rec.Run.Verdict)
	}
}

func TestSameAsNeedsAValidPartition(t *testing.T) {
	for name, c := range map[string]struct {
		target  func(ids []string) string
		rules   review.Rules
		shown   int
		skipped bool
	}{
		"valid":    {func(ids []string) string { return ids[0] }, review.Rules{}, 1, false},
		"unknown":  {func([]string) string { return "nobody" }, review.Rules{}, 2, true},
		"no dedup": {func(ids []string) string { return ids[0] }, review.Rules{NoDedup: true}, 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			b, r := payBench(t), raising("a", byZero, rounding)
			r.verify = func(job *worker.Job, _ string) *review.Ruling {
				return &review.Ruling{Ruling: review.Present, SameAs: c.target(job.Assignment.Findings)}
			}
			rec := b.run(engine.Request{Rules: c.rules}, r)
			if skipped := strings.Contains(strings.Join(rec.Run.Notices, ""), "skipped"); len(rec.Shown()) != c.shown || skipped != c.skipped {
				t.Errorf("%d shown, notices %q", len(rec.Shown()), rec.Run.Notices)
			}
			if rec = b.run(engine.Request{Rules: c.rules}, r); len(rec.Shown()) != c.shown || rec.Run.Usage.Calls != 0 {
				t.Errorf("rerun: %d shown after %d calls", len(rec.Shown()), rec.Run.Usage.Calls)
			}
		})
	}
}

func manyShards(t *testing.T) *bench {
	t.Parallel()
	return newBench(t, map[string]string{"pay.py": payBase}, map[string]string{"pay.py": payHead, "a/list.txt": filler(14), "z/list.txt": filler(14)})
}

func TestAShardIsVerifiedWhileOthersAreStillRead(t *testing.T) {
	b, r, verified := manyShards(t), raising("a", byZero), make(chan struct{})
	find := r.find
	r.find = func(job *worker.Job) ([]review.Claim, error) {
		if !strings.Contains(job.Prompt.Shared, byZero.Quote) {
			<-verified
		}
		return find(job)
	}
	r.verify = func(*worker.Job, string) *review.Ruling {
		close(verified)
		return &review.Ruling{Ruling: review.Present}
	}
	rec := b.run(engine.Request{}, r)
	if expect(t, rec, review.Blocked, "pay.py:8 confirmed new"); len(rec.Plan.Shards) < 2 {
		t.Fatal("want several shards")
	}
}

func TestOneDefectRaisedFromEveryShardIsShownOnce(t *testing.T) {
	b, r := manyShards(t), named("a")
	r.find = func(*worker.Job) ([]review.Claim, error) { return []review.Claim{byZero}, nil }
	req := engine.Request{Lenses: []review.Lens{{ID: "intent", Needs: []string{"intent"}}}}
	first := b.run(req, r)
	expect(t, first, review.Blocked, "pay.py:8 confirmed new")
	again := b.run(req, r)
	if expect(t, again, review.Blocked, "pay.py:8 confirmed still_present"); again.Run.Usage.Calls != 0 || again.Shown()[0].ID != first.Shown()[0].ID {
		t.Errorf("the rerun made %d calls, or changed the id", again.Run.Usage.Calls)
	}
	b.dismiss(first.Shown()[0].ID, review.Waived)
	expect(t, b.run(req, r), review.Clean, "pay.py:8 dismissed still_present")
}

func TestOtherLensesWaitForTheFirstToken(t *testing.T) {
	b, r, warmed, followed := payBench(t), named("a"), make(chan struct{}), make(chan struct{})
	r.find = func(job *worker.Job) ([]review.Claim, error) {
		if job.Assignment.Lens == review.Generalist {
			close(warmed)
			job.Warm()
			<-followed
			return nil, nil
		}
		defer close(followed)
		select {
		case <-warmed:
			return nil, nil
		default:
			return nil, errors.New("started before the prefix was cached")
		}
	}
	expect(t, b.run(engine.Request{Lenses: []review.Lens{{ID: "security"}}}, r), review.Clean)
}

func TestGeneralistsAndTheirVerificationSpendFirst(t *testing.T) {
	b, r := manyShards(t), raising("a", byZero)
	lenses := []review.Lens{{ID: "security"}, {ID: "tests"}}
	alone := b.run(engine.Request{Review: review.Review{ID: "measure"}}, raising("other", byZero))
	budget := engine.Budget{Tokens: alone.Run.Usage.Tokens() + 100}

	rec := b.run(engine.Request{Lenses: lenses, Budget: budget}, r)
	expect(t, rec, review.Incomplete, "pay.py:8 confirmed new")
	if c := rec.Run.Coverage; c.Reviewed != c.Hunks || rec.Run.Usage.Tokens() > budget.Tokens || !strings.Contains(rec.Run.Reasons[0], "budget") {
		t.Errorf("coverage %+v, %d tokens, reasons %q", c, rec.Run.Usage.Tokens(), rec.Run.Reasons)
	}
	r.asked(review.Find)
	expect(t, b.run(engine.Request{Lenses: lenses}, r), review.Blocked, "pay.py:8 confirmed still_present")
	if slices.ContainsFunc(r.asked(review.Find), func(j *worker.Job) bool { return j.Assignment.Lens == review.Generalist }) {
		t.Error("a generalist was paid for twice")
	}
}

func TestAnInterruptedRunIsDrivenAgain(t *testing.T) {
	b, r := payBench(t), raising("a", byZero)
	ctx, cancel := context.WithCancel(t.Context())
	pass := b.start(engine.Request{Progress: func(e engine.Event) {
		if e.Assignment.Status == review.Complete {
			cancel()
		}
	}}, r)
	rec, err := pass.Drive(ctx)
	must(t, err)
	expect(t, rec, review.Incomplete, "pay.py:8 unverified new")

	pass, err = engine.Resume(t.Context(), b.store, rec.Run.ID, engine.Request{Snapshot: b.freeze(nil), Panel: []worker.Worker{scripted{r}}, Masker: masker()})
	must(t, err)
	rec, err = pass.Drive(t.Context())
	must(t, err)
	if expect(t, rec, review.Blocked, "pay.py:8 confirmed new"); rec.Run.Usage.Calls != 2 {
		t.Errorf("%d calls in all, want one to find and one to verify", rec.Run.Usage.Calls)
	}
}

func TestAWorkerThatDiedAfterItsRulingsLeavesNoGap(t *testing.T) {
	b, r := payBench(t), raising("a", byZero)
	rec := b.run(engine.Request{}, r)
	rec, err := b.store.Amend(t.Context(), rec.Run.ID, func(rec *review.Record) error {
		rec.Run.State, rec.Assignments[len(rec.Assignments)-1].Status = review.Underway, review.Running
		return nil
	})
	must(t, err)
	pass, err := engine.Resume(t.Context(), b.store, rec.Run.ID, engine.Request{Snapshot: b.freeze(nil), Panel: []worker.Worker{scripted{r}}, Masker: masker()})
	must(t, err)
	rec, err = pass.Drive(t.Context())
	must(t, err)
	if expect(t, rec, review.Blocked, "pay.py:8 confirmed new"); len(r.jobs) != 2 {
		t.Errorf("%d calls in all, want one to find and one to verify", len(r.jobs))
	}
}

func TestASmallContextGetsSmallerShardsOrAnError(t *testing.T) {
	b, r := manyShards(t), named("small")
	r.PromptBytes = 16 << 10
	rec := b.run(engine.Request{}, r)
	expect(t, rec, review.Clean)
	for _, job := range r.asked(review.Find) {
		if n := len(job.Prompt.String()); n > r.PromptBytes {
			t.Errorf("a prompt of %d bytes", n)
		}
	}
	r.PromptBytes = 2000
	_, err := engine.Plan(t.Context(), b.store, engine.Request{Snapshot: b.freeze(nil), Panel: []worker.Worker{scripted{r}}, Masker: masker()})
	if err == nil || !strings.Contains(err.Error(), "context of small is too small") {
		t.Error(err)
	}
}

func TestNoModelIsNoPassUnlessChosen(t *testing.T) {
	b := payBench(t)
	expect(t, b.run(engine.Request{}), review.Incomplete)
	expect(t, b.run(engine.Request{Chosen: []string{"security"}, Lenses: []review.Lens{{ID: "security"}}}), review.Incomplete)
	expect(t, b.run(engine.Request{Rules: review.Rules{AnalyzersOnly: true}}), review.Clean)
}

func TestAPracticeBlocksOnlyByQuotingItsRule(t *testing.T) {
	const rule = "dividing by a length that may be zero"
	for body, verdict := range map[string]review.Verdict{"This is " + rule + ".": review.Blocked, "I dislike it.": review.Clean} {
		t.Run(body, func(t *testing.T) {
			b, r, claim := payBench(t), named("a"), byZero
			claim.Body = body
			r.find = func(*worker.Job) ([]review.Claim, error) { return []review.Claim{claim}, nil }
			r.verify = ruling(review.Ruling{Ruling: review.Present, Severity: review.Critical})
			req := engine.Request{Chosen: []string{"team"}, Lenses: []review.Lens{{ID: "team", Practice: true, Rules: []string{rule}}}}
			expect(t, b.run(req, r), verdict, "pay.py:8 confirmed new")
		})
	}
}

func TestAFindingInUnchangedCodeCitesTheLikeliestChangedLine(t *testing.T) {
	b, r := payBench(t), named("a")
	r.find = func(*worker.Job) ([]review.Claim, error) {
		at := review.Location{Path: "other.py", Quote: "limit = 1"}
		return []review.Claim{{Location: at, Title: "Too low", Body: "len(items) in total now passes the limit.", Severity: review.High}}, nil
	}
	if cause := b.run(engine.Request{}, r).Findings[0].Cause; cause == nil || cause.Where() != "pay.py:8" {
		t.Errorf("caused by %+v", cause)
	}
}

func TestTheEstimateCountsRulingsThatAreStillOwed(t *testing.T) {
	b, r := payBench(t), raising("a", byZero)
	b.run(engine.Request{Rules: review.Rules{NoVerify: true}}, r)
	for _, want := range []int{1, 0} {
		if run := b.run(engine.Request{}, r).Run; run.Estimate.Calls != want || run.Usage.Calls != want {
			t.Errorf("estimated %d calls and made %d, want %d", run.Estimate.Calls, run.Usage.Calls, want)
		}
	}
}
