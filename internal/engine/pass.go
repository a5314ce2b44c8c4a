package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/tools"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Pass is one run in this process's hands.
type Pass struct {
	req   Request
	store *store.Store
	snap  *snapshot.Snapshot
	graph *graph.Graph
	box   *tools.Box
	// rec is the run as it was planned or loaded. The store has its present state.
	rec *review.Record
	// opening indexes rec.
	opening *view
	// owner names this pass in leases.
	owner string
	// workers are the panel, then the judge.
	workers []worker.Worker

	parts   []*part
	byID    map[string]*part
	byPath  map[string][]*part
	past    *past
	ignored func() ignoreFile

	gathering sync.Mutex
	driving   sync.Mutex
	purse     *purse
	// reusable remembers, by key, the look-ups of stored results.
	reusable sync.Map
	// reused names the assignments for which planning found a stored result.
	reused map[string]bool
	// preambles remembers, by a worker's name and identity, the hash of what starts each of its prompts.
	preambles sync.Map
	texts     texts
	trail     *trail
	// notices collects, as keys, what the report must say about this pass.
	notices sync.Map
}

func newPass(st *store.Store, req Request) *Pass {
	if req.Masker == nil {
		req.Masker = secret.New()
	}
	req.Lease = cmp.Or(req.Lease, 30*time.Second)
	p := &Pass{req: req, store: st, snap: req.Snapshot, graph: graph.New(req.Snapshot), owner: "tribunal-" + rand.Text()}
	// The masker may have learnt the panel's keys since the lenses were read.
	p.req.Lenses = lens.Masked(req.Lenses, req.Masker.Mask)
	p.ignored = sync.OnceValue(p.readIgnored)
	p.trail = newTrail(st, p.snap)
	p.box = tools.New(p.snap, p.graph)
	p.workers = slices.Clone(req.Panel)
	if req.Judge != nil {
		p.workers = append(p.workers, req.Judge)
	}
	p.purse = newPurse(req.Budget, req.Spend)
	return p
}

// Plan gathers evidence and plans a run's assignments. It calls no model and stores nothing.
func Plan(ctx context.Context, st *store.Store, req Request) (*Pass, error) {
	p := newPass(st, req)
	var err error
	if p.req.Chosen, err = lens.Choose(req.Lenses, req.Chosen); err != nil {
		return nil, err
	}
	size, err := p.shardBytes()
	if err != nil {
		return nil, err
	}
	p.split(size)
	p.rec = &review.Record{Review: req.Review, Run: p.newRun(ctx)}
	p.rec.Plan = &review.Plan{ShardBytes: size, PatchBlob: review.Hash(string(p.snap.Patch()))}
	if err := p.gather(ctx, p.parts...); err != nil {
		return nil, err
	}
	p.plan()
	if err := p.recall(ctx, true); err != nil {
		return nil, err
	}
	p.rec.Findings = p.bringForward(ctx)
	if err := p.estimate(ctx); err != nil {
		return nil, err
	}
	p.rec.Decide()
	p.opening = newView(p.rec)
	return p, nil
}

// Resume takes up a stored run. The request gives its snapshot and workers again.
func Resume(ctx context.Context, st *store.Store, runID string, req Request) (*Pass, error) {
	p := newPass(st, req)
	return p, p.attach(ctx, runID)
}

func (p *Pass) attach(ctx context.Context, runID string) (err error) {
	if p.rec, err = p.store.Record(ctx, runID); err != nil {
		return err
	}
	p.req.Outside = p.req.Outside || slices.ContainsFunc(p.rec.Assignments, func(a review.Assignment) bool {
		return a.Kind == review.Find && a.Reviewer == review.Outside
	})
	// The budget is the run's, whoever drives it.
	p.purse.count(p.rec.Run.Answers)
	for _, a := range p.rec.Assignments {
		p.purse.count(a.Usage)
	}
	p.opening = newView(p.rec)
	p.split(p.rec.Plan.ShardBytes)
	return p.recall(ctx, false)
}

// Record is the run as planned, or as it stood when it was resumed.
func (p *Pass) Record() *review.Record { return p.rec }

// Start stores the run. Where the review already has a run with the request's
// key, the pass becomes that run, and created is false.
func (p *Pass) Start(ctx context.Context) (created bool, err error) {
	if p.rec.Review, err = p.store.EnsureReview(ctx, p.req.Repository, p.req.Review); err != nil {
		return false, err
	}
	id, created, err := p.store.CreateRun(ctx, p.rec)
	if err != nil {
		return false, err
	}
	if !created {
		return false, p.attach(ctx, id)
	}
	// Storing has applied the latest marks, and sorted the findings again.
	p.opening = newView(p.rec)
	if err := p.keepPackets(ctx); err != nil {
		return true, err
	}
	return true, p.store.PutBlobs(ctx, id, map[string][]byte{p.rec.Plan.PatchBlob: p.snap.Patch()})
}

func (p *Pass) newRun(ctx context.Context) review.Run {
	req, now := &p.req, time.Now().UTC()
	run := review.Run{
		ID:         store.NewID(),
		ReviewID:   req.Review.ID,
		Key:        req.Key,
		Supersedes: req.Supersedes,
		State:      review.Underway,
		Started:    now,
		Title:      req.Masker.Mask(req.Title),
		Snapshot:   p.snap.Snapshot,
		Panel:      []review.Reviewer{},
		Rules:      req.Rules,
		Settings:   req.Settings,
		Notices:    slices.Clone(req.Notices),
	}
	run.Rules.FailOn = cmp.Or(run.Rules.FailOn, review.High)
	run.Rules.AnalyzersOnly = run.Rules.AnalyzersOnly && !req.Outside
	run.Rules.ChosenLenses = len(req.Chosen) > 0 && !slices.Contains(req.Chosen, review.Generalist) && (len(req.Panel) > 0 || req.Outside)
	for _, w := range req.Panel {
		run.Panel = append(run.Panel, w.Reviewer())
	}
	if req.Judge != nil {
		run.Judge = new(req.Judge.Reviewer())
	}
	run.ReviewedAs = firstLine(p.description(ctx))
	return run
}

// description is the author's prose, masked.
func (p *Pass) description(ctx context.Context) string {
	if p.req.Description != "" {
		return p.req.Masker.Mask(p.req.Description)
	}
	return p.snap.Messages(ctx)
}

// workerFor returns the worker that an assignment names, or nil where this pass has none.
func (p *Pass) workerFor(a review.Assignment) worker.Worker {
	if a.Kind == review.Verify && p.req.Judge != nil && p.req.Judge.Reviewer().Name == a.Reviewer {
		return p.req.Judge
	}
	for _, w := range p.workers {
		if w.Reviewer().Name == a.Reviewer {
			return w
		}
	}
	return nil
}

func (p *Pass) report(a review.Assignment, status string) {
	if p.req.Progress != nil {
		p.req.Progress(Event{Assignment: a, Status: status})
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return frame.Clip(strings.TrimSpace(strings.TrimLeft(line, "# ")), 300)
}
