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
	state, err := p.store.Record(ctx, p.rec.Run.ID)
	if err != nil {
		return nil, err
	}
	candidates, err := p.store.Candidates(ctx, p.rec.Run.ID)
	if err != nil {
		return nil, err
	}
	byPart, unsettled := p.unsettled(state, candidates)
	for _, pt := range p.parts {
		if !unsettled[pt.ID] {
			continue
		}
		finders := findersOf(pt, state.Assignments)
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
func (p *Pass) unsettled(state *review.Record, candidates []review.Candidate) (byPart map[string][]review.Candidate, parts map[string]bool) {
	type holding struct {
		candidate *review.Candidate
		part      string
	}
	byPart, parts = map[string][]review.Candidate{}, map[string]bool{}
	held, writing := map[review.Slot]holding{}, stillWriting(state.Assignments)
	for i := range state.Findings {
		f := &state.Findings[i]
		if writing.allowsVerifying(f) || f.Owed && f.Status == review.Dismissed {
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

// assignment loads the run's present state, and one of its assignments.
func (p *Pass) assignment(ctx context.Context, id string) (*review.Record, review.Assignment, error) {
	rec, err := p.store.Record(ctx, p.rec.Run.ID)
	if err != nil {
		return nil, review.Assignment{}, err
	}
	i := slices.IndexFunc(rec.Assignments, func(a review.Assignment) bool { return a.ID == id })
	if i < 0 {
		return nil, review.Assignment{}, fmt.Errorf("assignment %s of run %s: %w", id, rec.Run.ID, store.ErrNotFound)
	}
	return rec, rec.Assignments[i], nil
}
