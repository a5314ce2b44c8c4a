package engine

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Settle takes what outside agents and people have written through locate, merge,
// carry and suppress, plans its verification, and decides. It calls no model, and
// forms anew only the parts in which something has changed.
func (p *Pass) Settle(ctx context.Context) (*review.Record, error) {
	rec, err := p.store.Record(ctx, p.rec.Run.ID)
	if err != nil {
		return nil, err
	}
	state := newView(rec)
	candidates, err := p.store.Candidates(ctx, p.rec.Run.ID)
	if err != nil {
		return nil, err
	}
	byPart, unsettled := p.unsettled(state, candidates)
	for _, pt := range p.parts {
		if !unsettled[pt.ID] {
			continue
		}
		finders := state.finders(pt.ID)
		if state.Run.State == review.Underway && slices.ContainsFunc(finders, func(a review.Assignment) bool { return !a.Status.Ended() }) {
			// Whoever drives the part forms its findings when its finders end.
			continue
		}
		if _, err := p.form(ctx, pt, p.placeAll(byPart[pt.ID]), state, finders, func() (bool, error) { return false, nil }); err != nil {
			return nil, err
		}
	}
	return p.decide(ctx, "")
}

// unsettled sorts the current candidates into parts. It also names the parts whose findings
// do not hold exactly those, or hold one whose verification is to be planned or called off.
func (p *Pass) unsettled(state *view, candidates []review.Candidate) (byPart map[string][]review.Candidate, parts map[string]bool) {
	type holding struct {
		candidate *review.Candidate
		part      string
	}
	byPart, parts = map[string][]review.Candidate{}, map[string]bool{}
	held := map[review.Slot]holding{}
	for i := range state.Findings {
		f := &state.Findings[i]
		if state.writing.allowsVerifying(f) || f.Owed && f.Status == review.Dismissed {
			parts[f.Shard] = true
		}
		for j := 0; j < len(f.Candidates) && !f.Carried; j++ {
			held[f.Candidates[j].Slot()] = holding{&f.Candidates[j], f.Shard}
		}
	}
	shardOf := map[string]string{}
	for _, a := range state.Assignments {
		shardOf[a.ID] = a.Shard
	}
	for _, c := range candidates {
		h, found := held[c.Slot()]
		if found && reflect.DeepEqual(*h.candidate, c) {
			delete(held, c.Slot())
		} else {
			if h.part = shardOf[c.AssignmentID]; h.part == "" {
				h.part = p.partOf(p.placeAll([]review.Candidate{c})[0])
			}
			parts[h.part] = true
		}
		byPart[h.part] = append(byPart[h.part], c)
	}
	for _, h := range held {
		parts[h.part] = true
	}
	return byPart, parts
}

// assignment reads one of the run's assignments, and the findings that wait for its rulings.
func (p *Pass) assignment(ctx context.Context, id string) (a review.Assignment, batch []review.Finding, err error) {
	if a, err = p.store.Assignment(ctx, id); err == nil && a.RunID != p.rec.Run.ID {
		err = fmt.Errorf("assignment %s of run %s: %w", id, p.rec.Run.ID, store.ErrNotFound)
	}
	if err == nil && a.Kind == review.Verify {
		batch, err = p.waitingFor(ctx, a)
	}
	return a, batch, err
}

func (p *Pass) waitingFor(ctx context.Context, a review.Assignment) ([]review.Finding, error) {
	if len(a.Findings) == 0 {
		return nil, nil
	}
	findings, _, err := p.store.Findings(ctx, store.FindingFilter{RunID: a.RunID, IDs: a.Findings, Merged: true})
	return batchOf(a, findings), err
}
