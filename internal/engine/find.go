package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/analyzer"
	"github.com/tribunal-review/tribunal/internal/answer"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/tools"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// find works a part's find assignments, and returns them as they then stand.
func (r *round) find(ctx context.Context, pt *part) ([]review.Assignment, error) {
	finders := r.state.finders(pt.ID)
	gates := map[string]*gate{}
	var group errgroup.Group
	for i, a := range finders {
		w := r.workerFor(a)
		if w == nil || (r.lenses == spendNothing && a.Lens != review.Generalist) {
			continue
		}
		if gates[a.Reviewer] == nil {
			gates[a.Reviewer] = &gate{}
		}
		turn := gates[a.Reviewer].join()
		group.Go(func() (err error) {
			defer turn.pass()
			finders[i], err = r.work(ctx, a, func(done *store.Finished) error { return r.findOne(ctx, w, pt, turn, done) })
			return err
		})
	}
	err := group.Wait()
	return finders, err
}

func (r *round) findOne(ctx context.Context, w worker.Worker, pt *part, turn *turn, done *store.Finished) error {
	if err := r.gather(ctx, r.parts...); err != nil {
		return err
	}
	l, _ := r.lens(done.Assignment.Lens)
	task := r.findTask(ctx, w.Reviewer(), l)
	key := r.key(w, pt, task, done.Assignment.Effort)
	result, err := r.stored(ctx, key)
	if err != nil {
		return err
	}
	if result != nil {
		done.Assignment.Usage.Reused, done.Assignment.Model = 1, result.Model
	} else {
		if !r.req.NoWarmFirst {
			turn.wait(ctx)
		}
		desk := r.box.Open(0)
		job := worker.Job{Prompt: r.prompt(w.Reviewer(), pt, task), Answer: answer.SubmitFindings, Warm: turn.warm, Accept: r.acceptFindings(ctx, w, pt, desk)}
		fresh, err := r.ask(ctx, w, done, job, desk)
		if err != nil {
			return err
		}
		result = &fresh
	}
	done.Results = map[string]review.Result{key: *result}
	done.Assignment.Notes, done.Assignment.Report = result.Answer.Summary, result.Report
	submit(done, result.Answer, false)
	return nil
}

// acceptFindings reads a finder's answer. The first time, a finder that has seen
// nothing around some of its hunks is given that source and goes on.
func (r *round) acceptFindings(ctx context.Context, w worker.Worker, pt *part, desk *tools.Desk) func([]byte) (review.Answer, error) {
	// A small context had no room for that source before, and has none now.
	room, _ := r.room()
	shown := pt.packet == nil || w.Reviewer().Opaque || evidenceCap(room) > 0
	return func(raw []byte) (review.Answer, error) {
		a, err := answer.Findings(raw)
		if err != nil || shown {
			return a, err
		}
		shown = true
		var source []string
		for _, span := range slices.DeleteFunc(slices.Clone(pt.packet.Unshown), func(s review.Span) bool { return desk.Touched(s.Path) }) {
			source = append(source, desk.Show(ctx, span))
		}
		if len(source) == 0 {
			return a, nil
		}
		return a, &worker.More{Text: "Not accepted yet: you have not seen the source around some of these hunks. " +
			"Read it below, then submit your whole answer again, changed or not.\n\n" + strings.Join(source, "\n")}
	}
}

// submit turns an answer into an assignment's candidates and outcome.
func submit(done *store.Finished, a review.Answer, fact bool) {
	as := &done.Assignment
	for i, claim := range a.Findings {
		done.Candidates = append(done.Candidates, review.Candidate{
			AssignmentID: as.ID, Index: i + 1, Source: review.Source{Reviewer: as.Reviewer, Lens: as.Lens}, Fact: fact, Claim: claim,
		})
	}
	switch {
	case len(a.Findings) > 0:
		as.Outcome = review.HasFindings
	case a.NotApplicable:
		as.Outcome, as.Reason = review.Inapplicable, firstLine(a.Summary)
	default:
		as.Outcome = review.NoFindings
	}
}

// analyze works the analyzers' assignments.
func (r *round) analyze(ctx context.Context) error {
	var group errgroup.Group
	for _, a := range r.state.in[""] {
		i := slices.IndexFunc(r.req.Analyzers, func(an analyzer.Analyzer) bool { return an.Name == a.Lens })
		if a.Reviewer != review.Builtin || i < 0 {
			continue
		}
		group.Go(func() error {
			_, err := r.work(ctx, a, func(done *store.Finished) error { return r.analyzeOne(ctx, r.req.Analyzers[i], done) })
			return err
		})
	}
	return group.Wait()
}

func (r *round) analyzeOne(ctx context.Context, an analyzer.Analyzer, done *store.Finished) error {
	claims, err := an.Run(ctx, r.snap, r.graph)
	if skip, ok := errors.AsType[analyzer.Skip](err); ok {
		done.Assignment.Status, done.Assignment.Reason = review.Skipped, skip.Reason
		return nil
	}
	idle := errors.Is(err, analyzer.ErrNotApplicable)
	// An analyzer that fails on one file still reports what it found in the others.
	submit(done, r.masked(review.Answer{Findings: claims, NotApplicable: idle}), an.Facts)
	if idle {
		return nil
	}
	return err
}

// gate lets one call write a prefix to the provider's cache before the others
// that share it start. A call that ends without doing so hands the lead to the next.
type gate struct {
	last   *turn
	warmed chan struct{}
	warm   func()
}

// turn is one call's place at a gate.
type turn struct {
	*gate
	before *turn
	passed chan struct{}
}

func (g *gate) join() *turn {
	if g.last == nil {
		g.warmed = make(chan struct{})
		g.warm = sync.OnceFunc(func() { close(g.warmed) })
	}
	g.last = &turn{gate: g, before: g.last, passed: make(chan struct{})}
	return g.last
}

// wait returns once the prefix is cached, or every call ahead has ended.
func (t *turn) wait(ctx context.Context) {
	for ahead := t.before; ahead != nil; ahead = ahead.before {
		select {
		case <-ahead.passed:
		case <-t.warmed:
		case <-ctx.Done():
		}
	}
}

func (t *turn) pass() { close(t.passed) }
