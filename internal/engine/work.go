package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tribunal-review/tribunal/internal/answer"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/tools"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// storeError is a failure of the store during an assignment. The reviewer is not at fault, and driving again may mend it.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

// work claims an assignment, has do fill in its result, and stores that. An error
// from do fails the assignment, not the run, unless it is a storeError.
// It returns the assignment as it now stands.
func (r *round) work(ctx context.Context, a review.Assignment, do func(*store.Finished) error) (review.Assignment, error) {
	if _, again := r.tried.LoadOrStore(a.ID, true); again || a.Status == review.Complete || a.Status == review.Skipped {
		return a, nil
	}
	a, ours, err := r.claim(ctx, a)
	if err != nil || !ours {
		return a, err
	}
	r.report(a, "")
	done := store.Finished{Assignment: a}
	done.Assignment.Status, done.Assignment.Reason = review.Complete, ""
	failure := contain(func() error { return do(&done) })
	if err := failure; errors.Is(err, errDeferred) {
		done.Assignment.Status = review.Pending
		r.tried.Delete(a.ID)
		r.deferred.Store(true)
	} else if err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		done.Assignment.Status, done.Assignment.Outcome = review.Failed, ""
		done.Assignment.Reason = frame.Clip(r.req.Masker.Mask(err.Error()), 1000)
	}
	if done.Assignment.Status.Ended() {
		done.Assignment.Ended = time.Now().UTC()
	}
	if err := r.store.Finish(context.WithoutCancel(ctx), done); err != nil {
		return a, fmt.Errorf("storing the result of assignment %s: %w", a.ID, err)
	}
	r.report(done.Assignment, "")
	if errors.As(failure, new(storeError)) {
		return done.Assignment, failure
	}
	return done.Assignment, nil
}

// contain turns a panic into an error, so that one reviewer's fault costs one assignment.
func contain(do func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	return do()
}

// claim takes an assignment's lease, or waits until whoever holds it ends the work or dies.
func (r *round) claim(ctx context.Context, a review.Assignment) (_ review.Assignment, ours bool, _ error) {
	for ctx.Err() == nil {
		claimed, err := r.store.Claim(context.WithoutCancel(ctx), a.ID, r.owner, r.req.Lease)
		if !errors.Is(err, store.ErrConflict) {
			return claimed, err == nil, err
		}
		if a, err = r.store.Assignment(ctx, a.ID); err != nil || a.Status.Ended() {
			return a, false, err
		}
		_ = worker.Pause(ctx, min(time.Second, r.req.Lease/4))
	}
	return a, false, nil
}

// ask has a worker answer one job. Its usage and trace go on record whatever comes of it.
func (r *round) ask(ctx context.Context, w worker.Worker, done *store.Finished, job worker.Job, desk *tools.Desk) (review.Result, error) {
	if r.refusal != "" {
		return review.Result{}, errors.New(r.refusal)
	}
	a, reviewer := done.Assignment, w.Reviewer()
	a.Status = review.Running
	job.Assignment, job.Submit = a, answer.Tools()
	share := newShare(a, reviewer, r.fixedBytes(reviewer)+len(job.Prompt.Shared)+len(job.Prompt.Task))
	share.yields = r.lenses == spendSpare && share.lens == ""
	if err := r.purse.admit(ctx, a.Shard, share); err != nil {
		return review.Result{}, err
	}
	job.Meter = meter{r.purse, reviewer.Prices, share}
	job.Status = func(text string) { r.report(a, text) }
	job.Export, job.Head = r.snap.Export, r.snap.Head
	if r.hasTools(reviewer) {
		job.Tools = desk
	}
	answered := false
	defer func() { r.purse.leave(share, answered) }()
	out, err := w.Work(ctx, &job)
	answered = err == nil
	done.Assignment.Usage.Add(out.Usage)
	done.Assignment.Model, done.Trace = out.Model, &out.Trace
	if err != nil && r.purse.wasDeferred(share) {
		err = errDeferred
	}
	if err != nil {
		return review.Result{}, err
	}
	return review.Result{Answer: r.masked(out.Answer), Reads: desk.Reads(), Model: out.Model, Report: r.req.Masker.Mask(out.Report)}, nil
}

// masked hides any secret that a reviewer repeats.
func (p *Pass) masked(a review.Answer) review.Answer {
	a.Summary = p.req.Masker.Mask(a.Summary)
	a.Findings, a.Rulings = slices.Clone(a.Findings), slices.Clone(a.Rulings)
	for i := range a.Findings {
		a.Findings[i] = p.maskedClaim(a.Findings[i])
	}
	for i := range a.Rulings {
		p.mask(&a.Rulings[i].Reason, &a.Rulings[i].Quote)
	}
	return a
}

func (p *Pass) maskedClaim(c review.Claim) review.Claim {
	p.mask(&c.Quote, &c.Title, &c.Body, &c.Why, &c.Fix, &c.Replacement)
	c.Related = slices.Clone(c.Related)
	for i := range c.Related {
		p.mask(&c.Related[i].Quote)
	}
	if c.Cause != nil {
		c.Cause = new(*c.Cause)
		p.mask(&c.Cause.Quote)
	}
	return c
}

func (p *Pass) mask(texts ...*string) {
	for _, text := range texts {
		if *text != "" {
			*text = p.req.Masker.Mask(*text)
		}
	}
}
