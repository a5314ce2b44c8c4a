package store

import (
	"context"

	"github.com/tribunal-review/tribunal/internal/review"
)

// stored holds a record's documents as they were read, so that only what
// changed is written.
type stored struct {
	review, run string
	assignments map[string]version[review.Assignment]
	findings    map[string]version[review.Finding]
	marks       []review.Mark
}

// Record reads everything about a run, decided with the review's current marks.
func (s *Store) Record(ctx context.Context, runID string) (r *review.Record, err error) {
	err = s.read(ctx, func(t *tx) (err error) {
		if r, _, err = t.load(runID); err == nil {
			r.Decide()
		}
		return err
	})
	return r, err
}

// Amend lets fn change a run's record, decides it again and stores what changed,
// all in one transaction. fn may read the store, but not write to it.
func (s *Store) Amend(ctx context.Context, runID string, fn func(*review.Record) error) (r *review.Record, err error) {
	err = s.writeTo(ctx, KindRun, runID, func(t *tx) (err error) {
		r, err = t.amend(runID, fn)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (t *tx) amend(runID string, fn func(*review.Record) error) (*review.Record, error) {
	r, before, err := t.load(runID)
	if err != nil {
		return nil, err
	}
	r.Decide()
	if err := fn(r); err != nil {
		return nil, err
	}
	return r, t.save(r, before)
}

// redecide brings a run's rows up to date with its review's marks.
func (t *tx) redecide(runID string) error {
	_, err := t.amend(runID, func(*review.Record) error { return nil })
	return err
}

func (t *tx) load(runID string) (r *review.Record, before stored, err error) {
	err = t.each(`SELECT v.doc, r.doc FROM runs r JOIN reviews v ON v.id = r.review_id WHERE r.id = ?`,
		[]any{runID}, []any{&before.review, &before.run}, func() error { return nil })
	if err != nil {
		return nil, before, err
	}
	if before.run == "" {
		return nil, before, named(ErrNotFound, KindRun, runID)
	}
	r = &review.Record{}
	if r.Review, err = first(decode[review.Review]([]string{before.review})); err != nil {
		return nil, before, err
	}
	if r.Run, err = first(decode[review.Run]([]string{before.run})); err != nil {
		return nil, before, err
	}
	if r.Plan, err = t.plan(runID); err != nil {
		return nil, before, err
	}
	assignments, asRead, err := t.assignments(runID)
	if err != nil {
		return nil, before, err
	}
	findings, versions, err := t.shelves.findings.read(t, "findings", where("run_id = ?", runID), "")
	if err != nil {
		return nil, before, err
	}
	r.Assignments, before.assignments = assignments, byID(asRead, func(a *review.Assignment) string { return a.ID })
	r.Findings, before.findings = findings, byID(versions, func(f *review.Finding) string { return f.ID })
	if before.marks, err = t.marks(r.Review.ID); err != nil {
		return nil, before, err
	}
	fold(r.Findings, before.marks, runID)
	return r, before, nil
}

// byID indexes versions by the ids of their documents.
func byID[T any](versions []version[T], id func(*T) string) map[string]version[T] {
	index := make(map[string]version[T], len(versions))
	for _, v := range versions {
		index[id(v.doc)] = v
	}
	return index
}

func (t *tx) save(r *review.Record, before stored) error {
	run := &r.Run
	for i := range r.Assignments {
		adopt(&r.Assignments[i], run.ID)
	}
	fold(r.Findings, before.marks, run.ID)
	r.Decide()
	if err := t.saveAssignments(r, before.assignments); err != nil {
		return err
	}
	if err := t.saveFindings(run.ID, r.Findings, before.findings); err != nil {
		return err
	}
	doc, err := encode(r.Review)
	if err != nil {
		return err
	}
	if doc != before.review {
		t.emit(KindReview, run.ID, r.Review.ID, false)
		if err := t.putReview(r.Review); err != nil {
			return err
		}
	}
	kept := *run
	if run.State == review.Underway {
		// Until it ends, a run's gaps are all its work, hunk by hunk. Deciding derives them again.
		kept.Gaps, kept.Coverage.Gaps = nil, []review.Gap{}
	}
	if doc, err = encode(kept); err != nil {
		return err
	}
	if doc != before.run {
		t.emit(KindRun, run.ID, run.ID, false)
	}
	return t.exec(`UPDATE runs SET state = ?, marks = ?, doc = ? WHERE id = ?`, string(run.State), len(before.marks), doc, run.ID)
}

// AmendShard is Amend for one shard's findings alone, at a cost that does not
// grow with the others. It also adds the assignments that fn returns, unless
// their ids exist. It derives statuses, but no verdict.
func (s *Store) AmendShard(ctx context.Context, runID, shard string, fn Amendment) ([]review.Finding, error) {
	return s.amendSome(ctx, runID, where("run_id = ? AND shard = ?", runID, shard), fn)
}

// AmendBatch is AmendShard for the findings that a verify assignment rules on.
func (s *Store) AmendBatch(ctx context.Context, a review.Assignment, fn Amendment) ([]review.Finding, error) {
	return s.amendSome(ctx, a.RunID, inRun(a.RunID, a.Findings), fn)
}

// Amendment returns what is to take the place of some findings, and the assignments to add.
type Amendment func([]review.Finding) ([]review.Finding, []review.Assignment, error)

func (s *Store) amendSome(ctx context.Context, runID string, c clauses, fn Amendment) (findings []review.Finding, err error) {
	err = s.writeTo(ctx, KindRun, runID, func(t *tx) error {
		// These versions are about to be replaced, so they stay off the shelf.
		texts, err := values[string](t, `SELECT doc FROM findings`+c.where(), c.args...)
		if err != nil {
			return err
		}
		old, err := decode[review.Finding](texts)
		if err != nil {
			return err
		}
		before := map[string]version[review.Finding]{}
		for i := range old {
			before[old[i].ID] = version[review.Finding]{digest: digestOf(texts[i])}
		}
		if err := t.derive(runID, old); err != nil {
			return err
		}
		var added []review.Assignment
		if findings, added, err = fn(old); err != nil {
			return err
		}
		if err := t.derive(runID, findings); err != nil {
			return err
		}
		for i := range added {
			adopt(&added[i], runID)
			if err := t.addAssignment(added[i]); err != nil {
				return err
			}
		}
		return t.saveFindings(runID, findings, before)
	})
	if err != nil {
		return nil, err
	}
	return findings, nil
}

// derive is review.Derive with a run's rules and the locked review's marks.
func (t *tx) derive(runID string, findings []review.Finding) error {
	if len(findings) == 0 {
		return nil
	}
	rules, err := first(documents[review.Rules](t, `SELECT rules FROM runs WHERE id = ?`, runID))
	if err != nil {
		return err
	}
	if err := t.foldMarks(t.place.ReviewID, findings, runID); err != nil {
		return err
	}
	review.Derive(findings, rules)
	return nil
}

// Known returns the latest version of each finding of a review, in runs up to
// and including one, or in all. Marks count as they would in a new run.
func (s *Store) Known(ctx context.Context, reviewID, upToRunID string) (findings []review.Finding, err error) {
	err = s.read(ctx, func(t *tx) (err error) {
		const afterEveryID = "~"
		if upToRunID == "" {
			upToRunID = afterEveryID
		}
		findings, _, err = t.shelves.findings.read(t, "findings f", where(`review_id = ? AND run_id =
			(SELECT max(run_id) FROM findings g WHERE g.id = f.id AND g.review_id = f.review_id AND g.run_id <= ?)`, reviewID, upToRunID), "")
		if err != nil || len(findings) == 0 {
			return err
		}
		marks, err := t.marks(reviewID)
		if err != nil {
			return err
		}
		run, err := first(documents[review.Run](t, `SELECT doc FROM runs WHERE review_id = ? ORDER BY id DESC LIMIT 1`, reviewID))
		fold(findings, marks, "")
		review.Derive(findings, review.Rules{FailOn: run.Rules.FailOn})
		return err
	})
	return findings, err
}
