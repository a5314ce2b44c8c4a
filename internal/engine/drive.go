package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/review"
)

// partsAtOnce keeps a shard's calls close together, while its prefix is cached.
const partsAtOnce = 48

// allowance is what the lenses other than the generalist may spend in a round.
type allowance int

const (
	spendNothing allowance = iota
	// spendSpare is what the generalists and their verification are not likely to need.
	spendSpare
	spendAll
)

// round is one sweep over a run's parts.
type round struct {
	*Pass
	// state is the run as the round found it.
	state  *view
	lenses allowance
	// deferred is set once a lens has been left for the next round.
	deferred atomic.Bool
	// refusal, if set, is why no model may be called.
	refusal string
	// loose gives the claims of assignments that span the whole change, by part.
	loose func() (map[string][]placed, error)
	// looseAsOf is the run's latest candidate when those were read.
	looseAsOf int64
	// tried holds, as keys, the assignments that this drive has taken up.
	tried *sync.Map
}

// Drive works every assignment that this pass has a worker for, then decides. A run
// that waits for outside agents stays under way. Cancelling ctx ends the run as
// interrupted, keeps what is done, and is no error.
func (p *Pass) Drive(ctx context.Context) (*review.Record, error) {
	return p.drive(ctx, "", !p.req.Outside)
}

// Refuse is Drive without spending: it runs the analyzers, reuses stored results,
// and fails every other assignment with the reason.
func (p *Pass) Refuse(ctx context.Context, reason string) (*review.Record, error) {
	return p.drive(ctx, reason, !p.req.Outside)
}

// Complete is Drive for a run whose outside agents are done. What they left unfinished is a gap.
func (p *Pass) Complete(ctx context.Context) (*review.Record, error) {
	return p.drive(ctx, "", true)
}

func (p *Pass) drive(ctx context.Context, refusal string, last bool) (*review.Record, error) {
	p.driving.Lock()
	defer p.driving.Unlock()
	// What has been paid for is stored even after a cancel.
	keep, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go p.renew(keep)
	var files errgroup.Group
	files.Go(func() error { return p.Keep(keep) })

	// Generalists and their verification spend first. Where money is likely to last, the
	// other lenses go beside them on what is spare, while a shard's prefix is still cached.
	first := &round{Pass: p, lenses: spendSpare, refusal: refusal, tried: new(sync.Map)}
	if refusal == "" && !p.affords(2) {
		first.lenses = spendNothing
	}
	err := first.sweep(ctx)
	if err == nil && (first.lenses == spendNothing || first.deferred.Load()) {
		err = (&round{Pass: p, lenses: spendAll, refusal: refusal, tried: first.tried}).sweep(ctx)
	}
	if kept := files.Wait(); err == nil {
		err = kept
	}

	if notice := p.purse.overrun(); notice != "" {
		p.notices.Store(notice, true)
	}

	var state review.State
	switch {
	case ctx.Err() != nil:
		state, err = review.Interrupted, nil
	case err != nil:
		state = review.Interrupted
	case last:
		state = review.Finished
	}
	rec, undecided := p.decide(keep, state)
	if err != nil {
		return nil, err
	}
	if undecided == nil && !p.req.Outside && slices.ContainsFunc(rec.Assignments, func(a review.Assignment) bool { return a.Reviewer == review.Person }) {
		// A person may have written after the sweep read such claims.
		return p.Settle(keep)
	}
	return rec, undecided
}

func (r *round) sweep(ctx context.Context) error {
	rec, err := r.store.Record(ctx, r.rec.Run.ID)
	if err != nil {
		return err
	}
	r.state = newView(rec)
	if r.state.Run.State != review.Underway && !r.req.Outside {
		if _, err := r.decide(ctx, review.Underway); err != nil {
			return err
		}
	}
	if r.lenses == spendSpare {
		r.setAside()
	}
	group, ctx := errgroup.WithContext(ctx)
	r.loose = sync.OnceValues(func() (map[string][]placed, error) {
		if err := r.analyze(ctx); err != nil {
			return nil, err
		}
		var err error
		if r.looseAsOf, err = r.store.LatestCandidate(context.WithoutCancel(ctx), r.rec.Run.ID); err != nil {
			return nil, err
		}
		return r.looseClaims(context.WithoutCancel(ctx), r.state)
	})
	group.SetLimit(partsAtOnce)
	// Backward, so that the analyzers and the overview start first.
	for _, pt := range slices.Backward(r.parts) {
		group.Go(func() error {
			defer r.purse.setAside(pt.ID)
			return r.review(ctx, pt)
		})
	}
	return group.Wait()
}

// setAside keeps money for each generalist that is still to read a part, and for verifying what it finds there.
func (r *round) setAside() {
	for _, s := range r.rec.Plan.Shards {
		var shares []*share
		owe := func(a review.Assignment, by review.Reviewer) {
			shares = append(shares, newShare(a, by, r.fixedBytes(by)+s.Bytes+taskBytes))
		}
		for _, a := range r.state.in[s.ID] {
			if w := r.workerFor(a); w != nil && a.Lens == review.Generalist && a.Status != review.Complete && !r.reused[a.ID] {
				owe(a, w.Reviewer())
			}
		}
		if len(shares) > 0 && r.verifies() {
			owe(review.Assignment{Kind: review.Verify}, r.workers[len(r.workers)-1].Reviewer())
		}
		r.purse.setAside(s.ID, shares...)
	}
}

// review takes one part down the pipeline, without waiting for other parts' finders.
func (r *round) review(ctx context.Context, pt *part) error {
	finders, err := r.find(ctx, pt)
	if err != nil {
		return err
	}
	loose, err := r.loose()
	if err != nil {
		return err
	}
	keep := context.WithoutCancel(ctx)
	claims, err := r.locateAll(keep, finders)
	if err != nil {
		return err
	}
	findings, err := r.form(keep, pt, slices.Concat(claims, loose[pt.ID]), r.state, finders, func() (bool, error) {
		if !r.req.Outside || pt.ID == facts {
			return false, nil
		}
		latest, err := r.store.LatestCandidate(keep, r.rec.Run.ID)
		return latest != r.looseAsOf, err
	})
	if err != nil {
		return err
	}
	if err := r.verify(ctx, pt, findings); err != nil {
		return err
	}
	return r.endAnswered(ctx, pt, findings)
}

// form makes a part's findings from its located claims, and plans their verification.
// Claims that an outside agent has since overtaken change nothing: its own write is settled.
func (p *Pass) form(ctx context.Context, pt *part, claims []placed, state *view, finders []review.Assignment,
	overtaken func() (bool, error),
) ([]review.Finding, error) {
	if len(claims) == 0 && !state.holds[pt.ID] {
		return nil, nil
	}
	if pt.ID == facts {
		// Whether an analyzer ran decides what its silence means.
		assignments, err := p.store.Assignments(ctx, state.Run.ID)
		if err != nil {
			return nil, err
		}
		state = newView(&review.Record{Run: state.Run, Assignments: assignments, Findings: state.Findings})
	}
	return p.store.AmendShard(ctx, p.rec.Run.ID, pt.ID, func(existing []review.Finding) ([]review.Finding, []review.Assignment, error) {
		if stale, err := overtaken(); stale || err != nil {
			return existing, nil, err
		}
		memory := p.memory(pt, claims, existing, state)
		groups := p.merge(claims, memory)
		findings := p.carry(pt, groups, memory, state)
		p.suppress(findings, memory)
		return findings, p.planVerify(pt, findings, state.writing, finders), nil
	})
}

// decide folds duplicates and derives the verdict. A state, if given, becomes the run's.
func (p *Pass) decide(ctx context.Context, state review.State) (*review.Record, error) {
	rec, err := p.store.Amend(ctx, p.rec.Run.ID, func(rec *review.Record) error {
		run := &rec.Run
		if state != "" {
			run.State, run.Ended = state, time.Time{}
		}
		if state != "" && state != review.Underway {
			run.Ended = time.Now().UTC()
		}
		for _, a := range rec.Assignments {
			if a.Lens == intentLens && a.Reviewer != review.Outside && a.Notes != "" {
				run.ReviewedAs = firstLine(strings.TrimPrefix(a.Notes, "Reviewed as:"))
			}
		}
		for notice := range p.notices.Range {
			if !slices.Contains(run.Notices, notice.(string)) {
				run.Notices = append(run.Notices, notice.(string))
			}
		}
		fold(rec.Findings, run.Rules)
		skipNeedless(rec)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rec, p.keepCited(ctx, rec.Findings)
}

func (p *Pass) renew(ctx context.Context) {
	tick := time.NewTicker(p.req.Lease / 3)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			// A missed renewal is made up by the next; a lost lease shows when the result is stored.
			_ = p.store.Renew(ctx, p.owner, p.req.Lease)
		}
	}
}
