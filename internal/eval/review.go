package eval

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// review takes a change through the pipeline, on a store that only this trial uses.
// Each attempt at it is a new review there: it reuses the answers that earlier
// attempts paid for, and inherits none of their findings.
func (e *evaluation) review(ctx context.Context, c Change, dir string) (*outcome, error) {
	o := launch.Options{
		Dir: e.repositoryOf(c), Environ: elsewhere(e.site.Environ), Self: e.site.Self, Flags: maps.Clone(e.setup.flags),
		Change: launch.Change{Revision: c.Commit}, PolicyFromBase: true,
		Spend: e.purse.charge,
	}
	o.Flags["review_id"] = []string{store.NewID()}
	if err := e.purse.offer(o.Flags); err != nil || ctx.Err() != nil {
		return cutShort(ctx, err), nil
	}
	keep := context.WithoutCancel(ctx)
	var err error
	if o.Store, err = store.Open(keep, store.Options{Dir: dir}); err != nil {
		return nil, err
	}
	defer o.Store.Close()
	if c.Commit == "" {
		if o.Dir, err = os.MkdirTemp("", "tribunal-case-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(o.Dir)
		if err := c.WriteRepository(ctx, o.Dir, o.Environ); err != nil {
			return cutShort(ctx, err), nil
		}
		o.Change.Revision = "main"
	}

	result, err := e.attempt(ctx, o)
	if err != nil {
		result = cutShort(ctx, errors.New(e.site.Masker().Mask(err.Error())))
	}
	return result, result.addSpending(keep, o.Store)
}

func (e *evaluation) attempt(ctx context.Context, o launch.Options) (*outcome, error) {
	r, err := launch.Prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if r.Pass.OverBudget() {
		return nil, errOverBudget
	}
	defer e.purse.admit(r.Pass.Record().Run.Estimate.CostUSD * float64(e.jobs()))()
	record, err := r.Run(ctx)
	if err != nil {
		return nil, err
	}
	for _, a := range record.Assignments {
		if a.Usage.Unpriced > 0 {
			e.purse.settle(0, a.Usage.Tokens())
		}
	}
	result := &outcome{Verdict: record.Run.Verdict, Findings: claimsOf(record, r.Snapshot)}
	switch run := record.Run; run.Verdict {
	case review.Clean, review.Blocked:
		result.Unread = !run.Rules.AnalyzersOnly && !slices.ContainsFunc(record.Assignments, func(a review.Assignment) bool {
			return a.Reviewer != review.Builtin && a.Status == review.Complete
		})
	case review.OutOfScope:
		result.Incomplete = strings.Join(run.Reasons, "; ") + "; remove the case, which no run will score"
	default:
		result.Incomplete = strings.Join(run.Reasons, "; ")
	}
	return result, nil
}

func cutShort(ctx context.Context, err error) *outcome {
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return &outcome{Verdict: review.Incomplete, Incomplete: err.Error()}
}
