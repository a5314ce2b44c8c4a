package engine

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/review"
)

// answerTokens is the output that the estimate allows for one call.
const answerTokens = 500

// estimate prices one call for each assignment that has no stored result, and
// one to verify each shard that a generalist reads anew or that is owed a ruling.
func (p *Pass) estimate(ctx context.Context) error {
	assignments := p.rec.Assignments
	tasks := make([]string, len(assignments))
	reused := make([]bool, len(assignments))
	p.reused = map[string]bool{}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, a := range assignments {
		if w := p.workerFor(a); w != nil && a.Status == review.Pending {
			group.Go(func() error {
				l, _ := p.lens(a.Lens)
				tasks[i] = p.findTask(ctx, w.Reviewer(), l)
				hit, err := p.stored(ctx, p.key(w, p.byID[a.Shard], tasks[i], a.Effort))
				reused[i] = hit != nil
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}

	e := &p.rec.Run.Estimate
	cached, verified := map[[2]string]bool{}, map[string]bool{}
	call := func(r review.Reviewer, pt *part, taskSize int) {
		u := review.Usage{InputTokens: tokens(taskSize), OutputTokens: answerTokens}
		if prefix, key := tokens(p.fixedBytes(r)+len(pt.shared)), [2]string{r.Name, pt.ID}; cached[key] {
			u.CacheReadTokens = prefix
		} else {
			u.CacheWriteTokens, cached[key] = prefix, true
		}
		e.Calls++
		e.InputTokens += u.Tokens() - u.OutputTokens
		e.OutputTokens += u.OutputTokens
		if r.Prices != nil {
			e.CostUSD += r.Prices.Cost(u)
		} else {
			e.UnpricedTokens += u.Tokens()
		}
	}
	for i, a := range assignments {
		switch {
		case reused[i]:
			e.Reused++
			p.reused[a.ID] = true
		case tasks[i] != "":
			r := p.workerFor(a).Reviewer()
			call(r, p.byID[a.Shard], len(tasks[i]))
			if a.Lens == review.Generalist && p.verifies() && !verified[a.Shard] {
				verified[a.Shard] = true
				call(p.workers[len(p.workers)-1].Reviewer(), p.byID[a.Shard], taskBytes/2)
			}
		}
	}
	for i := range p.rec.Findings {
		f := &p.rec.Findings[i]
		if !f.Owed || verified[f.Shard] {
			continue
		}
		w := p.workerFor(review.Assignment{Kind: review.Verify, Reviewer: p.verifierFor(f, nil)})
		if w == nil {
			continue
		}
		hit, err := p.stored(ctx, p.rulingKey(w, p.byID[f.Shard], f))
		if err != nil {
			return err
		}
		if hit == nil {
			verified[f.Shard] = true
			call(w.Reviewer(), p.byID[f.Shard], taskBytes/2)
		}
	}
	return nil
}

// tokens is the likely count for that many bytes of source.
func tokens(bytes int) int { return bytes * 2 / 7 }

// OverBudget reports whether the estimate exceeds the budget.
func (p *Pass) OverBudget() bool { return !p.affords(1) }

// affords reports whether the budget holds the estimate so many times over.
func (p *Pass) affords(times float64) bool {
	e := p.rec.Run.Estimate
	return p.req.Budget.holds(e.CostUSD*times, int(float64(e.UnpricedTokens)*times))
}
