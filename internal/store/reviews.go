package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Register adds a repository, or updates the fields that are given.
func (s *Store) Register(ctx context.Context, repository review.Repository) error {
	return s.write(ctx, func(t *tx) error { return t.register(repository) })
}

func (t *tx) register(r review.Repository) error {
	if r.ID == "" {
		return errors.New("a repository needs an id")
	}
	known, err := t.repository(r.ID)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	r.Name, r.Dir, r.URL = cmp.Or(r.Name, known.Name), cmp.Or(r.Dir, known.Dir), cmp.Or(r.URL, known.URL)
	if r == known {
		return nil
	}
	return t.put(`INSERT INTO repositories (id, name, doc) VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET name = excluded.name, doc = excluded.doc`, r, r.ID, r.Name)
}

// Repository reads one repository.
func (s *Store) Repository(ctx context.Context, id string) (review.Repository, error) {
	return s.look(ctx).repository(id)
}

func (t *tx) repository(id string) (review.Repository, error) {
	return document[review.Repository](t, KindRepository, `SELECT doc FROM repositories WHERE id = ?`, id)
}

// Repositories lists the registered repositories by name.
func (s *Store) Repositories(ctx context.Context) ([]review.Repository, error) {
	return documents[review.Repository](s.look(ctx), `SELECT doc FROM repositories ORDER BY name, id`)
}

// EnsureReview stores a repository and a review of it. A known review keeps its
// waivers, and its pull request unless another is given.
func (s *Store) EnsureReview(ctx context.Context, repository review.Repository, v review.Review) (review.Review, error) {
	if v.ID == "" {
		return v, errors.New("a review needs an id")
	}
	v.RepositoryID = repository.ID
	err := s.write(ctx, func(t *tx) error {
		if err := t.register(repository); err != nil {
			return err
		}
		err := t.put(`INSERT INTO reviews (id, repository_id, name, pull_request, doc) VALUES (?, ?, '', 0, ?)
			ON CONFLICT DO NOTHING`, v, v.ID, v.RepositoryID)
		if err != nil {
			return err
		}
		if t.place, err = t.locate(KindReview, v.ID, t.dialect.rowLock); err != nil {
			return err
		}
		if t.place.RepositoryID != repository.ID {
			return fmt.Errorf("%w: review %q belongs to another repository; choose another id", ErrConflict, v.ID)
		}
		known, err := t.review(v.ID)
		if err != nil {
			return err
		}
		v.Name, v.PullRequest, v.Waivers = cmp.Or(v.Name, known.Name), cmp.Or(v.PullRequest, known.PullRequest), known.Waivers
		return t.putReview(v)
	})
	return v, err
}

func (t *tx) putReview(v review.Review) error {
	doc, err := encode(v)
	if err != nil {
		return err
	}
	number := 0
	if v.PullRequest != nil {
		number = v.PullRequest.Number
	}
	return t.exec(`UPDATE reviews SET name = ?, pull_request = ?, doc = ? WHERE id = ?`, v.Name, number, doc, v.ID)
}

// Review reads one review.
func (s *Store) Review(ctx context.Context, id string) (review.Review, error) {
	return s.look(ctx).review(id)
}

func (t *tx) review(id string) (review.Review, error) {
	return document[review.Review](t, KindReview, `SELECT doc FROM reviews WHERE id = ?`, id)
}

// ReviewFilter chooses reviews. Zero fields match all.
type ReviewFilter struct {
	RepositoryIDs []string
	Name          string
	PullRequest   int
	Limit, Offset int
}

// Reviews lists reviews, the one with the newest run first.
func (s *Store) Reviews(ctx context.Context, filter ReviewFilter) ([]review.Review, error) {
	var c clauses
	among(&c, "repository_id IN %s", filter.RepositoryIDs)
	c.equal("name", filter.Name)
	if filter.PullRequest != 0 {
		c.add("pull_request = ?", filter.PullRequest)
	}
	return documents[review.Review](s.look(ctx),
		`SELECT doc FROM reviews`+c.where()+` ORDER BY latest_run DESC, id`+page(filter.Limit, filter.Offset), c.args...)
}

// Waive records a waiver on a run's review, and decides the run again. A waiver
// with no head is for the run's.
func (s *Store) Waive(ctx context.Context, runID string, w review.Waiver) (*review.Record, error) {
	return s.Amend(ctx, runID, func(r *review.Record) error {
		w.Head = cmp.Or(w.Head, r.Run.Snapshot.Head)
		if w.At.IsZero() {
			w.At = time.Now().UTC()
		}
		r.Review.Waivers = append(r.Review.Waivers, w)
		return nil
	})
}
