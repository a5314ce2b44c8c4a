package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/answer"
	"github.com/tribunal-review/tribunal/internal/prompt"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/worker"
)

const (
	// batchSize is the most findings in one verify assignment.
	batchSize = 8
	// nearLines is how close a dismissed finding must be for the verifier to be shown it.
	nearLines = 40
)

// verifies reports whether findings in this run are owed a ruling.
func (p *Pass) verifies() bool {
	return !p.rec.Run.Rules.NoVerify && (len(p.workers) > 0 || p.req.Outside)
}

// verify works the verify assignments that the findings wait for, and the rechecks that those bring.
func (r *round) verify(ctx context.Context, pt *part, findings []review.Finding) error {
	var group errgroup.Group
	asked := map[string]bool{}
	for _, f := range findings {
		if !f.Owed || f.Verifying == "" || asked[f.Verifying] {
			continue
		}
		asked[f.Verifying] = true
		group.Go(func() error {
			a, err := r.store.Assignment(context.WithoutCancel(ctx), f.Verifying)
			if err != nil || r.workerFor(a) == nil {
				return err
			}
			var rechecks []review.Finding
			_, err = r.work(ctx, a, func(done *store.Finished) error {
				rulings, err := r.verifyBatch(ctx, pt, batchOf(a, findings), done)
				var unsaved error
				if rechecks, unsaved = r.record(context.WithoutCancel(ctx), a, rulings, err == nil); unsaved != nil {
					return storeError{unsaved}
				}
				return err
			})
			if err != nil {
				return err
			}
			return r.verify(ctx, pt, rechecks)
		})
	}
	return group.Wait()
}

// endAnswered completes the verify assignments that no finding waits for. A worker
// leaves one so where it dies between storing the rulings and storing its own end.
func (r *round) endAnswered(ctx context.Context, pt *part, findings []review.Finding) error {
	for _, a := range r.state.in[pt.ID] {
		if a.Kind == review.Verify && r.workerFor(a) != nil && len(batchOf(a, findings)) == 0 {
			if _, err := r.work(ctx, a, func(*store.Finished) error { return nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

// batchOf picks the findings that still wait for an assignment's rulings.
func batchOf(a review.Assignment, findings []review.Finding) []review.Finding {
	var batch []review.Finding
	for i := range findings {
		if f := &findings[i]; f.Verifying == a.ID && f.Owed {
			batch = append(batch, *f)
		}
	}
	slices.SortFunc(batch, byPlace)
	return batch
}

// verifyBatch gets rulings from stored results where they hold, and from the
// verifier for the rest. Those from the store are returned even where it fails.
func (r *round) verifyBatch(ctx context.Context, pt *part, batch []review.Finding, done *store.Finished) ([]review.Ruling, error) {
	if err := r.gather(ctx, r.parts...); err != nil {
		return nil, err
	}
	a, w := done.Assignment, r.workerFor(done.Assignment)
	var rulings []review.Ruling
	var unruled []review.Finding
	var ids []string
	keys := map[string]string{}
	done.Results = map[string]review.Result{}
	for _, f := range batch {
		keys[f.ID] = r.rulingKey(w, pt, &f)
		key, hit, err := r.storedRuling(ctx, keys[f.ID], &f)
		if err != nil {
			return rulings, err
		}
		if hit == nil {
			unruled, ids = append(unruled, f), append(ids, f.ID)
			continue
		}
		ruling := hit.Answer.Rulings[0]
		ruling.ID, done.Assignment.Model, done.Results[key] = f.ID, hit.Model, *hit
		rulings = append(rulings, ruling)
	}
	if len(unruled) == 0 {
		done.Assignment.Usage.Reused = 1
		return rulings, nil
	}

	task := r.verifyTask(a, unruled)
	job := worker.Job{
		Prompt: r.prompt(w.Reviewer(), pt, r.profile(w.Reviewer()).Verify(task)), Answer: answer.SubmitRulings, Warm: func() {},
		Accept: func(raw []byte) (review.Answer, error) { return answer.Rulings(raw, ids) },
	}
	result, err := r.ask(ctx, w, done, job, r.box.Open(0))
	if err != nil {
		return rulings, err
	}
	done.Assignment.Notes, done.Assignment.Report = result.Answer.Summary, result.Report
	fresh := r.vet(context.WithoutCancel(ctx), a, task, unruled, result.Answer.Rulings)
	paired := slices.ContainsFunc(fresh, func(ruling review.Ruling) bool { return ruling.SameAs != "" })
	for _, ruling := range fresh {
		f := &unruled[slices.Index(ids, ruling.ID)]
		if !r.final(context.WithoutCancel(ctx), f, ruling) {
			continue
		}
		kept := review.Result{Answer: review.Answer{Rulings: []review.Ruling{ruling}}, Reads: result.Reads, Model: result.Model}
		done.Results[review.Hash(keys[f.ID], f.ID)] = kept
		if !paired && f.ConfirmedIn == nil {
			done.Results[keys[f.ID]] = kept
		}
	}
	return append(rulings, fresh...), nil
}

// storedRuling finds a ruling that still holds, and the key that it is under. One that rests on
// its review, by naming another finding or an earlier run, is only under the finding's id.
func (p *Pass) storedRuling(ctx context.Context, key string, f *review.Finding) (string, *review.Result, error) {
	for _, key := range []string{review.Hash(key, f.ID), key} {
		hit, err := p.stored(ctx, key)
		if err != nil || (hit != nil && len(hit.Answer.Rulings) == 1 && p.final(ctx, f, hit.Answer.Rulings[0])) {
			return key, hit, err
		}
	}
	return "", nil, nil
}

// rulingKey keys a ruling on its own finding, not on its batch: batches change
// whenever a neighbour is fixed or dismissed, and the ruling does not. Ids are left
// out, because a new branch name or detached commit starts a review that gives other ones.
func (p *Pass) rulingKey(w worker.Worker, pt *part, f *review.Finding) string {
	c := p.claimed(f)
	c.ID = ""
	task := []string{p.profile(w.Reviewer()).Verify(prompt.VerifyTask{Findings: []prompt.Claimed{c}}), strconv.FormatBool(p.rec.Run.Rules.NoDedup)}
	for _, at := range cited(f.Claim) {
		if !slices.Contains(p.byPath[at.Path], pt) {
			task = append(task, p.snap.BlobID(review.Head, at.Path))
		}
	}
	return p.key(w, pt, task...)
}

func (p *Pass) verifyTask(a review.Assignment, batch []review.Finding) prompt.VerifyTask {
	task := prompt.VerifyTask{Dedup: !p.rec.Run.Rules.NoDedup, Recheck: a.Recheck}
	for i := range batch {
		c := p.claimed(&batch[i])
		c.Changed = batch[i].ConfirmedIn != nil && batch[i].ConfirmedIn.Head != p.snap.Head
		task.Findings = append(task.Findings, c)
	}
	var neighbours []*review.Finding
	for i, f := range batch {
		if i == 0 || f.Path != batch[i-1].Path {
			neighbours = append(neighbours, p.opening.byPath[f.Path]...)
		}
	}
	for _, d := range neighbours {
		near := func(f review.Finding) bool {
			return f.ID != d.ID && f.Path == d.Path && max(f.Line-d.Line, d.Line-f.Line) <= nearLines
		}
		if d.Triage.Dismissed != nil && !p.rec.Run.Rules.NoSuppress && len(task.Dismissed) < batchSize && slices.ContainsFunc(batch, near) {
			task.Dismissed = append(task.Dismissed, prompt.Claimed{ID: d.ID, Location: d.Location, Claims: []review.Claim{d.Claim}})
		}
	}
	return task
}

// claimed is a finding as its verifier sees it, with its code where the part's diff does not show that.
func (p *Pass) claimed(f *review.Finding) prompt.Claimed {
	c := prompt.Claimed{ID: f.ID, Location: f.Location, Claims: claimsOf(f)}
	if _, distance := p.byID[f.Shard].nearest(f.Location); distance > 0 && f.Side != review.Base {
		c.Excerpt = f.Excerpt
	}
	return c
}

// Submit records an outside verifier's rulings, held to the same rules as any.
// The caller ends the assignment.
func (p *Pass) Submit(ctx context.Context, assignmentID string, rulings []review.Ruling, by string) error {
	a, batch, err := p.assignment(ctx, assignmentID)
	if err != nil {
		return err
	}
	if a.Kind != review.Verify {
		return fmt.Errorf("assignment %s takes findings, not rulings", a.ID)
	}
	seen := map[string]bool{}
	for _, r := range rulings {
		if !slices.Contains(a.Findings, r.ID) || seen[r.ID] {
			return fmt.Errorf("ruling on %q: give one ruling for each of %v, and no other", r.ID, a.Findings)
		}
		if seen[r.ID] = true; r.Ruling != review.Present && r.Ruling != review.Absent && r.Ruling != review.Unsure {
			return fmt.Errorf("ruling on %s is %q: use present, absent or unsure", r.ID, r.Ruling)
		}
	}
	rulings = p.vet(ctx, a, p.verifyTask(a, batch), batch, p.masked(review.Answer{Rulings: rulings}).Rulings)
	for i := range rulings {
		rulings[i].By = by
	}
	if _, err := p.record(ctx, a, rulings, true); err != nil {
		return err
	}
	_, err = p.decide(ctx, "")
	return err
}
