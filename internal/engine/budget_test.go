package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

var specialists = []review.Lens{{ID: "security", Brief: "Find holes."}, {ID: "tests", Brief: "Find gaps."}, {ID: "speed", Brief: "Find waste."}}

// streaming raises byZero as a generalist, and streams so many tokens for each lens.
func streaming(tokens func(lens string) int) *reviewer {
	r := raising("wordy", byZero)
	raise := r.find
	r.find = func(job *worker.Job) ([]review.Claim, error) {
		job.Warm()
		for range 40 {
			if err := job.Meter.Charge(review.Usage{OutputTokens: tokens(job.Assignment.Lens) / 40}); err != nil {
				return nil, err
			}
			time.Sleep(time.Millisecond)
		}
		return raise(job)
	}
	return r
}

func TestGeneralistsAndTheirVerificationComeFirstWhereTheEstimateWasFarTooLow(t *testing.T) {
	t.Parallel()
	files := map[string]string{"pay.py": payHead}
	for _, dir := range strings.Fields("a b c d") {
		files[dir+"/words.txt"] = filler(14)
	}
	b := newBench(t, map[string]string{"pay.py": payBase}, files)
	req := engine.Request{Lenses: specialists, Budget: engine.Budget{Tokens: 290_000}, NoEvidence: true}
	rec := b.run(req, streaming(func(string) int { return 14_000 }))
	if estimate := rec.Run.Estimate.UnpricedTokens; 2*estimate > req.Budget.Tokens {
		t.Fatalf("the estimate of %d tokens foresaw that money is short", estimate)
	}
	expect(t, rec, review.Incomplete, "pay.py:8 confirmed new")
	if c := rec.Run.Coverage; c.Reviewed != c.Hunks {
		t.Errorf("%d of %d hunks read", c.Reviewed, c.Hunks)
	}
	if reasons := strings.Join(rec.Run.Reasons, "; "); !strings.Contains(reasons, "run the same command again") || strings.Contains(reasons, "not finished") {
		t.Errorf("reasons: %s", reasons)
	}
}

func TestALensThatHadToWaitIsStillWorked(t *testing.T) {
	req := engine.Request{Lenses: specialists, Budget: engine.Budget{Tokens: 22_000}, NoEvidence: true}
	r := streaming(func(lens string) int { return map[string]int{review.Generalist: 8000}[lens] })
	expect(t, payBench(t).run(req, r), review.Blocked, "pay.py:8 confirmed new")
	if jobs := r.asked(review.Find); len(jobs) != 4 {
		t.Errorf("%d finders were asked", len(jobs))
	}
}

func TestAResumedRunKeepsToWhatIsLeftOfItsBudget(t *testing.T) {
	b, r := payBench(t), named("a")
	r.find = func(*worker.Job) ([]review.Claim, error) { return nil, worker.ErrBudget }
	rec := b.run(engine.Request{}, r)
	spent := rec.Run.Usage.Tokens()
	_, err := b.store.AmendAssignment(t.Context(), rec.Assignments[0].ID, func(a *review.Assignment) error { a.Usage.Unpriced = 1; return nil })
	must(t, err)
	for budget, want := range []review.Verdict{review.Incomplete, review.Clean} {
		req := engine.Request{Snapshot: b.freeze(nil), Panel: []worker.Worker{scripted{named("a")}}, Budget: engine.Budget{Tokens: spent*(budget+1) + spent/2}}
		pass, err := engine.Resume(t.Context(), b.store, rec.Run.ID, req)
		must(t, err)
		rec, err := pass.Drive(t.Context())
		must(t, err)
		expect(t, rec, want)
	}
}

func TestSpendingThatIsReportedLateIsNamed(t *testing.T) {
	r := named("late")
	r.find = func(job *worker.Job) ([]review.Claim, error) {
		job.Meter.Correct(review.Usage{}, review.Usage{OutputTokens: 60_000})
		return []review.Claim{byZero}, nil
	}
	rec := payBench(t).run(engine.Request{Budget: engine.Budget{Tokens: 50_000}}, r)
	if expect(t, rec, review.Incomplete, "pay.py:8 unverified new"); !strings.Contains(strings.Join(rec.Run.Notices, ""), "of a budget of 50000") {
		t.Errorf("notices: %q", rec.Run.Notices)
	}
}
