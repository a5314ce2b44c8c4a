package store

import (
	"context"
)

// Kind names a kind of thing in the store.
type Kind string

// The kinds of thing.
const (
	KindRepository Kind = "repository"
	KindReview     Kind = "review"
	KindRun        Kind = "run"
	KindAssignment Kind = "assignment"
	KindFinding    Kind = "finding"
	KindMark       Kind = "mark"
	KindMessage    Kind = "message"
	KindNote       Kind = "note"
	KindTicket     Kind = "ticket"
	KindProvenance Kind = "provenance"
	KindEdit       Kind = "edit"
)

// Place says where a thing belongs.
type Place struct {
	RepositoryID string `json:"repository_id"`
	ReviewID     string `json:"review_id,omitempty"`
	// RunID is a review's latest run, and the latest run that has a finding.
	RunID string `json:"run_id,omitempty"`
}

// Locate finds the repository, review and run that a thing belongs to.
func (s *Store) Locate(ctx context.Context, kind Kind, id string) (Place, error) {
	if kind == KindRepository {
		repository, err := s.Repository(ctx, id)
		return Place{RepositoryID: repository.ID}, err
	}
	return s.look(ctx).locate(kind, id, "")
}

// locate takes the review's row lock, if it is given one.
func (t *tx) locate(kind Kind, id, lock string) (Place, error) {
	query, args := "", []any{id}
	switch kind {
	case KindReview:
		query = `SELECT repository_id, id, latest_run FROM reviews v WHERE id = ?`
	case KindRun:
		query = `SELECT v.repository_id, v.id, r.id FROM runs r JOIN reviews v ON v.id = r.review_id WHERE r.id = ?`
	case KindAssignment:
		query = `SELECT v.repository_id, v.id, r.id FROM assignments a JOIN runs r ON r.id = a.run_id
			JOIN reviews v ON v.id = r.review_id WHERE a.id = ?`
	case KindFinding:
		query = `SELECT v.repository_id, v.id, f.run_id FROM findings f JOIN reviews v ON v.id = f.review_id
			WHERE f.id = ? ORDER BY f.run_id DESC LIMIT 1`
	default:
		query = `SELECT v.repository_id, v.id, i.run_id FROM items i JOIN reviews v ON v.id = i.review_id WHERE i.id = ? AND i.kind = ?`
		args = append(args, string(kind))
	}
	if lock != "" {
		query += lock + " OF v"
	}
	var p Place
	err := t.each(query, args, []any{&p.RepositoryID, &p.ReviewID, &p.RunID}, func() error { return nil })
	if err == nil && p.ReviewID == "" {
		err = named(ErrNotFound, kind, id)
	}
	return p, err
}
