package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Candidates returns the current version of each candidate of a run, or of some
// of its assignments, by assignment and index. Withdrawn ones are left out.
func (s *Store) Candidates(ctx context.Context, runID string, assignmentIDs ...string) ([]review.Candidate, error) {
	all, err := s.CandidateLog(ctx, runID, assignmentIDs...)
	return current(all), err
}

// CandidateLog returns every version of those candidates, as they arrived.
func (s *Store) CandidateLog(ctx context.Context, runID string, assignmentIDs ...string) (log []review.Candidate, err error) {
	err = s.read(ctx, func(t *tx) (err error) {
		log, err = t.candidateLog(runID, assignmentIDs)
		return err
	})
	return log, err
}

func (t *tx) candidateLog(runID string, assignmentIDs []string) ([]review.Candidate, error) {
	of := inRun(runID, assignmentIDs)
	log, _, err := t.shelves.candidates.read(t, "candidates", where("assignment_id IN (SELECT id FROM assignments"+of.where()+")", of.args...), " ORDER BY seq")
	return log, err
}

func current(log []review.Candidate) []review.Candidate {
	order := func(a, b review.Candidate) int {
		return cmp.Or(cmp.Compare(a.AssignmentID, b.AssignmentID), cmp.Compare(a.Index, b.Index))
	}
	slices.Reverse(log)
	slices.SortStableFunc(log, order)
	log = slices.CompactFunc(log, func(a, b review.Candidate) bool { return order(a, b) == 0 })
	return slices.DeleteFunc(log, func(c review.Candidate) bool { return c.Withdrawn })
}

// AmendCandidates shows fn an assignment and its current candidates, and stores
// the assignment and the candidates that fn returns, in one transaction.
func (s *Store) AmendCandidates(ctx context.Context, assignmentID string,
	fn func(*review.Assignment, []review.Candidate) ([]review.Candidate, error),
) error {
	return s.writeTo(ctx, KindAssignment, assignmentID, func(t *tx) error {
		log, err := t.candidateLog(t.place.RunID, []string{assignmentID})
		if err != nil {
			return err
		}
		_, err = t.amendAssignment(assignmentID, func(a *review.Assignment) error {
			added, err := fn(a, current(log))
			if err != nil {
				return err
			}
			return t.addCandidates(assignmentID, added)
		})
		return err
	})
}

func (t *tx) addCandidates(assignmentID string, candidates []review.Candidate) error {
	for _, c := range candidates {
		c.AssignmentID = assignmentID
		doc, err := encode(c)
		if err != nil {
			return err
		}
		err = t.exec(`INSERT INTO candidates (run_id, assignment_id, digest, doc) VALUES ((SELECT run_id FROM assignments WHERE id = ?), ?, ?, ?)`,
			assignmentID, assignmentID, digestOf(doc), doc)
		if err != nil {
			return err
		}
	}
	return nil
}

// LatestCandidate is a number that grows whenever a run gets a candidate, or a new version of one.
func (s *Store) LatestCandidate(ctx context.Context, runID string) (int64, error) {
	return value[int64](s.look(ctx), `SELECT coalesce(max(seq), 0) FROM candidates WHERE run_id = ?`, runID)
}
