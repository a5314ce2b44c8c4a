package engine

import (
	"context"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// key is made of all that a worker is shown before its first tool call. Where
// its reads cannot be seen, it may have read anything in either tree.
func (p *Pass) key(w worker.Worker, pt *part, task ...string) string {
	who := [2]string{w.Reviewer().Name, w.Identity()}
	preamble, known := p.preambles.Load(who)
	if !known {
		r := w.Reviewer()
		parts := []string{w.Identity(), p.profile(r).System(p.hasTools(r))}
		for _, t := range p.offered(r) {
			parts = append(parts, t.Name, t.Description, string(t.Schema))
		}
		if r.Opaque {
			parts = append(parts, p.snap.Base, p.snap.Head)
		}
		preamble = review.Hash(parts...)
		p.preambles.Store(who, preamble)
	}
	return review.Hash(append([]string{preamble.(string), pt.sharedHash}, task...)...)
}

// stored returns a result under the key whose tool calls would all get the same answers now.
func (p *Pass) stored(ctx context.Context, key string) (*review.Result, error) {
	if p.req.NoCache {
		return nil, nil
	}
	if hit, ok := p.reusable.Load(key); ok {
		return hit.(*review.Result), nil
	}
	results, err := p.store.Results(ctx, key)
	if err != nil {
		return nil, storeError{err}
	}
	var hit *review.Result
	for i := range results {
		if p.box.Holds(ctx, results[i].Reads) {
			hit = &results[i]
			break
		}
	}
	p.reusable.Store(key, hit)
	return hit, nil
}
