package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Assignment reads one assignment.
func (s *Store) Assignment(ctx context.Context, id string) (review.Assignment, error) {
	return s.look(ctx).assignment(id)
}

func (t *tx) assignment(id string) (review.Assignment, error) {
	return document[review.Assignment](t, KindAssignment, `SELECT doc FROM assignments WHERE id = ?`, id)
}

// Assignments lists a run's assignments in the order in which they were planned.
func (s *Store) Assignments(ctx context.Context, runID string) (all []review.Assignment, err error) {
	err = s.read(ctx, func(t *tx) (err error) {
		all, _, err = t.assignments(runID)
		return err
	})
	return all, err
}

func (t *tx) assignments(runID string) ([]review.Assignment, []version[review.Assignment], error) {
	return t.shelves.assignments.read(t, "assignments", where("run_id = ?", runID), " ORDER BY position")
}

// AmendAssignment lets fn change one assignment, in one transaction.
func (s *Store) AmendAssignment(ctx context.Context, id string, fn func(*review.Assignment) error) (a review.Assignment, err error) {
	err = s.writeTo(ctx, KindAssignment, id, func(t *tx) (err error) {
		a, err = t.amendAssignment(id, fn)
		return err
	})
	return a, err
}

func (t *tx) amendAssignment(id string, fn func(*review.Assignment) error) (review.Assignment, error) {
	a, err := t.assignment(id)
	if err != nil {
		return a, err
	}
	report := a.Report
	if err := fn(&a); err != nil {
		return a, err
	}
	a.RunID = t.place.RunID
	t.emit(KindAssignment, a.RunID, id, false)
	return a, t.updateAssignment(a, a.Report != report)
}

// Claim leases an assignment to an owner. It fails with ErrConflict where the
// assignment is complete, or another owner's lease still holds.
func (s *Store) Claim(ctx context.Context, assignmentID, owner string, lease time.Duration) (review.Assignment, error) {
	return s.AmendAssignment(ctx, assignmentID, func(a *review.Assignment) error {
		now := time.Now().UTC()
		if a.Status == review.Complete {
			return fmt.Errorf("%w: assignment %s is already complete", ErrConflict, a.ID)
		}
		if a.Status == review.Running && a.Owner != owner && a.LeaseEnd.After(now) {
			return fmt.Errorf("%w: %s holds assignment %s until %s", ErrConflict, a.Owner, a.ID, a.LeaseEnd.Format(time.RFC3339))
		}
		if a.Status != review.Running || a.Owner != owner {
			a.Started = now
		}
		a.Status, a.Owner, a.LeaseEnd, a.Reason, a.Ended = review.Running, owner, now.Add(lease), "", time.Time{}
		return nil
	})
}

// Renew extends every lease that an owner holds. It makes no events.
func (s *Store) Renew(ctx context.Context, owner string, lease time.Duration) error {
	const held = ` FROM assignments WHERE holder <> '' AND holder = ?`
	runs, err := values[string](s.look(ctx), `SELECT DISTINCT run_id`+held, owner)
	for _, runID := range runs {
		err = errors.Join(err, s.writeTo(ctx, KindRun, runID, func(t *tx) error {
			assignments, err := documents[review.Assignment](t, `SELECT doc`+held+` AND run_id = ?`, owner, runID)
			if err != nil {
				return err
			}
			for _, a := range assignments {
				a.LeaseEnd = time.Now().UTC().Add(lease)
				if err := t.updateAssignment(a, false); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return err
}

// Finished is all that working an assignment left behind.
type Finished struct {
	Assignment review.Assignment
	Candidates []review.Candidate
	Trace      *review.Trace
	// Results are stored by key. Give reused ones too: a result is pruned with
	// the last run that stored it.
	Results map[string]review.Result
}

// Finish stores an assignment's outcome in one transaction. It fails with
// ErrConflict where another owner has claimed the assignment since.
func (s *Store) Finish(ctx context.Context, f Finished) error {
	id := f.Assignment.ID
	return s.writeTo(ctx, KindAssignment, id, func(t *tx) error {
		_, err := t.amendAssignment(id, func(a *review.Assignment) error {
			if taken := a.Status == review.Running || a.Status == review.Complete; taken && a.Owner != f.Assignment.Owner {
				return fmt.Errorf("%w: assignment %s has passed to %s", ErrConflict, id, a.Owner)
			}
			if *a = f.Assignment; a.Status != review.Running {
				a.LeaseEnd = time.Time{}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := t.addCandidates(id, f.Candidates); err != nil {
			return err
		}
		if f.Trace != nil {
			if err := t.put(`INSERT INTO traces (assignment_id, doc) VALUES (?, ?)
				ON CONFLICT (assignment_id) DO UPDATE SET doc = excluded.doc`, f.Trace, id); err != nil {
				return err
			}
		}
		return t.putResults(f.Results)
	})
}

// Trace reads what happened while an assignment was last worked.
func (s *Store) Trace(ctx context.Context, assignmentID string) (*review.Trace, error) {
	return document[*review.Trace](s.look(ctx), "trace of assignment", `SELECT doc FROM traces WHERE assignment_id = ?`, assignmentID)
}

// adopt fills in what a new assignment lacks.
func adopt(a *review.Assignment, runID string) {
	if a.ID == "" {
		a.ID = NewID()
	}
	a.RunID, a.Status = runID, cmp.Or(a.Status, review.Pending)
}

func holder(a review.Assignment) string {
	if a.Status == review.Running {
		return a.Owner
	}
	return ""
}

// addAssignment does nothing where the id exists.
func (t *tx) addAssignment(a review.Assignment) error {
	doc, err := encode(a)
	if err != nil {
		return err
	}
	added, err := t.affect(`INSERT INTO assignments (id, run_id, position, holder, digest, doc)
		VALUES (?, ?, (SELECT coalesce(max(position), 0) + 1 FROM assignments WHERE run_id = ?), ?, ?, ?) ON CONFLICT DO NOTHING`,
		a.ID, a.RunID, a.RunID, holder(a), digestOf(doc), doc)
	if err != nil || added == 0 {
		return err
	}
	t.emit(KindAssignment, a.RunID, a.ID, false)
	return t.index(a.RunID, a.ID, a.Report)
}

func (t *tx) updateAssignment(a review.Assignment, newReport bool) error {
	doc, err := encode(a)
	if err != nil {
		return err
	}
	if err := t.exec(`UPDATE assignments SET holder = ?, digest = ?, doc = ? WHERE id = ?`, holder(a), digestOf(doc), doc, a.ID); err != nil || !newReport {
		return err
	}
	if err := t.unindex(a.RunID, a.ID); err != nil {
		return err
	}
	return t.index(a.RunID, a.ID, a.Report)
}

func (t *tx) saveAssignments(r *review.Record, before map[string]version[review.Assignment]) error {
	kept := make(map[string]bool, len(r.Assignments))
	for _, a := range r.Assignments {
		old, known := before[a.ID]
		kept[a.ID] = true
		if !known {
			if err := t.addAssignment(a); err != nil {
				return err
			}
			continue
		}
		doc, err := old.changed(&a)
		if doc != "" {
			t.emit(KindAssignment, a.RunID, a.ID, false)
			err = t.updateAssignment(a, true)
		}
		if err != nil {
			return err
		}
	}
	for id := range before {
		if kept[id] {
			continue
		}
		t.emit(KindAssignment, r.Run.ID, id, true)
		if err := errors.Join(t.exec(`DELETE FROM assignments WHERE id = ?`, id), t.unindex(r.Run.ID, id)); err != nil {
			return err
		}
	}
	return nil
}
