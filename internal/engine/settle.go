package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Settle takes what outside agents and people have written through locate, merge,
// carry and suppress, plans its verification, and decides. It calls no model.
func (p *Pass) Settle(ctx context.Context) (*review.Record, error) {
	state, err := p.store.Record(ctx, p.rec.Run.ID)
	if err != nil {
		return nil, err
	}
	loose, err := p.looseClaims(ctx, state.Assignments)
	if err != nil {
		return nil, err
	}
	for _, pt := range p.parts {
		finders := findersOf(pt, state.Assignments)
		if state.Run.State == review.Underway && slices.ContainsFunc(finders, func(a review.Assignment) bool { return !a.Status.Ended() }) {
			// Whoever drives the part forms its findings when its finders end.
			continue
		}
		claims, err := p.locateAll(ctx, finders)
		if err != nil {
			return nil, err
		}
		if _, err := p.form(ctx, pt, slices.Concat(claims, loose[pt.ID]), state, finders); err != nil {
			return nil, err
		}
	}
	return p.decide(ctx, "")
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
