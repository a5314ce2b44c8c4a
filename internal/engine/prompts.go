package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/prompt"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Prompts returns a lens's prompt for each part that it applies to, as the first
// reviewer would get it. The lens "verify" gives the verifier's, with no findings.
func (p *Pass) Prompts(lensID string) ([]worker.Prompt, error) {
	var r review.Reviewer
	if len(p.workers) > 0 {
		r = p.workers[0].Reviewer()
	}
	parts, task := p.shards(), p.profile(r).Verify(prompt.VerifyTask{Dedup: !p.rec.Run.Rules.NoDedup})
	if lensID != string(review.Verify) {
		ids, err := lens.Choose(p.rec.Plan.Lenses, []string{lensID})
		if err != nil {
			return nil, err
		}
		if len(ids) > 1 {
			return nil, fmt.Errorf("%s is a family: name one of %s", lensID, strings.Join(ids, ", "))
		}
		l, _ := p.lens(ids[0])
		parts, task = p.partsFor(l), p.findTask(context.Background(), r, l)
	}
	prompts := make([]worker.Prompt, len(parts))
	for i, pt := range parts {
		prompts[i] = p.prompt(r, pt, task)
	}
	return prompts, nil
}

// Prompt returns the prompt of one assignment. One that spans the whole change
// gets the only shard, or else the overview.
func (p *Pass) Prompt(ctx context.Context, assignmentID string) (worker.Prompt, error) {
	a, batch, err := p.assignment(ctx, assignmentID)
	if err != nil {
		return worker.Prompt{}, err
	}
	var r review.Reviewer
	if w := p.workerFor(a); w != nil {
		r = w.Reviewer()
	}
	pt := p.byID[a.Shard]
	switch {
	case pt == nil && len(p.shards()) == 1:
		pt = p.parts[0]
	case pt == nil:
		pt = p.byID[overview]
	}
	if err := p.gather(ctx, pt); err != nil {
		return worker.Prompt{}, err
	}
	if a.Kind == review.Verify {
		return p.prompt(r, pt, p.profile(r).Verify(p.verifyTask(a, batch))), nil
	}
	l, ok := p.lens(a.Lens)
	if !ok {
		return worker.Prompt{}, fmt.Errorf("assignment %s has no prompt: it is not a lens's", a.ID)
	}
	return p.prompt(r, pt, p.findTask(ctx, r, l)), nil
}

func (p *Pass) prompt(r review.Reviewer, pt *part, task string) worker.Prompt {
	return worker.Prompt{System: p.profile(r).System(p.hasTools(r)), Shared: pt.shared, Task: task}
}

func (p *Pass) findTask(ctx context.Context, r review.Reviewer, l review.Lens) string {
	task := prompt.FindTask{Lens: l}
	if slices.Contains(l.Needs, "intent") {
		task.Description = p.description(ctx)
	}
	if slices.Contains(l.Needs, "checks") {
		task.Checks = p.req.Masker.Mask(p.req.Checks)
	}
	return p.profile(r).Find(task)
}
