package store

import (
	"cmp"
	"context"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// CreateRun decides and stores a whole record, and fills in the ids that it lacks.
// Where the review has a run with the same key, that run's id is returned instead.
func (s *Store) CreateRun(ctx context.Context, r *review.Record) (runID string, created bool, err error) {
	run := &r.Run
	run.ReviewID = cmp.Or(run.ReviewID, r.Review.ID)
	err = s.writeTo(ctx, KindReview, run.ReviewID, func(t *tx) (err error) {
		if run.Key != "" {
			same, err := values[string](t, `SELECT id FROM runs WHERE review_id = ? AND start_key = ?`, run.ReviewID, run.Key)
			if err != nil || len(same) > 0 {
				runID, _ = first(same, err)
				return err
			}
		}
		run.ID, run.State, r.Plan = cmp.Or(run.ID, NewID()), cmp.Or(run.State, review.Underway), cmp.Or(r.Plan, &review.Plan{})
		if run.Started.IsZero() {
			run.Started = time.Now().UTC()
		}
		runID, created = run.ID, true
		if r.Review, err = t.review(run.ReviewID); err != nil {
			return err
		}
		if err := t.put(`INSERT INTO runs (id, review_id, start_key, state, started, head, doc, rules) VALUES (?, ?, ?, '', ?, ?, '', ?)`,
			run.Rules, run.ID, run.ReviewID, run.Key, run.Started.UnixMilli(), run.Snapshot.Head); err != nil {
			return err
		}
		if err := t.put(`INSERT INTO plans (run_id, doc) VALUES (?, ?)`, r.Plan, run.ID); err != nil {
			return err
		}
		if err := t.exec(`UPDATE reviews SET latest_run = ? WHERE id = ? AND latest_run < ?`, run.ID, run.ReviewID, run.ID); err != nil {
			return err
		}
		marks, err := t.marks(run.ReviewID)
		if err != nil {
			return err
		}
		before := stored{marks: marks}
		if before.review, err = encode(r.Review); err != nil {
			return err
		}
		return t.save(r, before)
	})
	if err != nil {
		return "", false, err
	}
	if created {
		s.remember(runID, r.Plan)
	}
	return runID, created, nil
}

// Run reads a run as it was last decided. One that is under way lists no gaps; its Record does.
func (s *Store) Run(ctx context.Context, id string) (review.Run, error) {
	return s.look(ctx).run(id)
}

func (t *tx) run(id string) (review.Run, error) {
	return document[review.Run](t, KindRun, `SELECT doc FROM runs WHERE id = ?`, id)
}

// RunFilter chooses runs. Zero fields match all.
type RunFilter struct {
	RepositoryID, ReviewID string
	Key                    string
	State                  review.State
	Limit, Offset          int
}

// Runs lists runs as they were last decided, newest first.
func (s *Store) Runs(ctx context.Context, filter RunFilter) ([]review.Run, error) {
	var c clauses
	c.equal("review_id", filter.ReviewID)
	c.equal("start_key", filter.Key)
	c.equal("state", string(filter.State))
	if filter.RepositoryID != "" {
		c.add("review_id IN (SELECT id FROM reviews WHERE repository_id = ?)", filter.RepositoryID)
	}
	return documents[review.Run](s.look(ctx), `SELECT doc FROM runs`+c.where()+` ORDER BY id DESC`+page(filter.Limit, filter.Offset), c.args...)
}

// Plan reads a run's plan. It is shared between callers, who must not change it.
func (s *Store) Plan(ctx context.Context, runID string) (*review.Plan, error) {
	return s.look(ctx).plan(runID)
}

func (t *tx) plan(runID string) (*review.Plan, error) {
	t.mu.Lock()
	plan := t.plans[runID]
	t.mu.Unlock()
	if plan != nil {
		return plan, nil
	}
	plan, err := document[*review.Plan](t, KindRun, `SELECT doc FROM plans WHERE run_id = ?`, runID)
	if err == nil {
		t.remember(runID, plan)
	}
	return plan, err
}

const cachedPlans = 32

func (s *Store) remember(runID string, plan *review.Plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.plans) >= cachedPlans {
		clear(s.plans)
	}
	s.plans[runID] = plan
}
