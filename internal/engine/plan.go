package engine

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/review"
)

// intentLens compares the change as a whole with what its author says of it.
const intentLens = "intent"

// plan records the files, shards and ledger, and assigns every analyzer and lens.
func (p *Pass) plan() {
	plan := p.rec.Plan
	plan.Files, plan.Shards, plan.Ledger, plan.Lenses = p.snap.Ledger(), []review.Shard{}, []review.Hunk{}, p.req.Lenses
	for _, pt := range p.shards() {
		s := review.Shard{ID: pt.ID, Paths: pt.Paths(), Evidence: []review.Span{}, Bytes: len(pt.shared)}
		if pt.packet != nil {
			s.Evidence, s.Notes = append(s.Evidence, pt.packet.Spans()...), pt.packet.Notes
		}
		plan.Shards = append(plan.Shards, s)
		plan.Ledger = append(plan.Ledger, pt.hunks...)
	}

	p.rec.Assignments = []review.Assignment{}
	for _, l := range p.req.Lenses {
		p.assignLens(l)
	}
	for _, a := range p.req.Analyzers {
		p.assign(review.Assignment{Lens: a.Name, Reviewer: review.Builtin, Status: review.Pending})
	}
}

func (p *Pass) assign(a review.Assignment) {
	a.Kind, a.RunID = review.Find, p.rec.Run.ID
	a.ID = fmt.Sprintf("%s-%d", a.RunID, len(p.rec.Assignments)+1)
	p.rec.Assignments = append(p.rec.Assignments, a)
}

func (p *Pass) assignLens(l review.Lens) {
	a := review.Assignment{Lens: l.ID, Effort: l.Effort, Status: review.Pending}
	if p.req.Outside {
		a.Reviewer = review.Outside
	}
	parts := p.partsFor(l)
	if a.Reason = p.whySkipped(l, parts); a.Reason != "" {
		a.Status = review.Skipped
	}
	if a.Status == review.Skipped || p.req.Outside {
		p.assign(a)
		return
	}
	panel := p.rec.Run.Panel
	if l.ID != review.Generalist {
		// By hash, so that adding a lens moves no other lens to another reviewer.
		h := fnv.New32a()
		_, _ = h.Write([]byte(l.ID))
		panel = panel[h.Sum32()%uint32(len(panel)):][:1]
	}
	for _, pt := range parts {
		for _, r := range panel {
			a.Shard, a.Reviewer = pt.ID, r.Name
			p.assign(a)
		}
	}
}

// partsFor lists the parts that a lens applies to. Intent cannot be judged shard
// by shard, and a reworded message must not send every shard again, so it gets the overview.
func (p *Pass) partsFor(l review.Lens) []*part {
	var parts []*part
	for _, pt := range p.shards() {
		if lens.Matches(l, pt.Paths()) {
			parts = append(parts, pt)
		}
	}
	if l.ID == intentLens && len(parts) > 1 {
		return []*part{p.byID[overview]}
	}
	return parts
}

func (p *Pass) whySkipped(l review.Lens, parts []*part) string {
	switch {
	case len(p.req.Chosen) > 0 && !slices.Contains(p.req.Chosen, l.ID):
		return "not among the chosen lenses"
	case l.Dormant && len(p.req.Chosen) == 0:
		return "dormant"
	case len(p.shards()) == 0:
		return "no changed line to review"
	case len(parts) == 0:
		return "no changed path matches"
	case p.req.Outside:
		return ""
	case p.rec.Run.Rules.AnalyzersOnly:
		return "only the analyzers were chosen"
	case len(p.req.Panel) == 0:
		return "no model is set up"
	}
	return ""
}

func (p *Pass) lens(id string) (review.Lens, bool) {
	for _, l := range p.rec.Plan.Lenses {
		if l.ID == id {
			return l, true
		}
	}
	return review.Lens{}, false
}
