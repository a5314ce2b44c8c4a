package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Mark appends the marks that the rules allow and decides the review's latest
// run again, in one transaction. It says, by finding id, why it declined others.
func (s *Store) Mark(ctx context.Context, reviewID string, marks []review.Mark) (declined map[string]string, err error) {
	err = s.writeTo(ctx, KindReview, reviewID, func(t *tx) (err error) {
		declined, err = t.mark(marks)
		return err
	})
	return declined, err
}

// mark takes all of a finding's marks, or none of them.
func (t *tx) mark(marks []review.Mark) (map[string]string, error) {
	reviewID := t.place.ReviewID
	latest, err := value[string](t, `SELECT latest_run FROM reviews WHERE id = ?`, reviewID)
	if err != nil {
		return nil, err
	}
	earlier, err := t.marks(reviewID)
	if err != nil {
		return nil, err
	}
	byFinding, declined := marksByFinding(earlier), map[string]string{}
	marks = append([]review.Mark(nil), marks...)
	for i := range marks {
		m := &marks[i]
		if m.RunID = latest; m.At.IsZero() {
			m.At = time.Now().UTC()
		}
		f, err := t.finding(reviewID, m.FindingID)
		if errors.Is(err, ErrNotFound) {
			declined[m.FindingID] = fmt.Sprintf("the review has no finding %q", m.FindingID)
		} else if err != nil {
			return nil, err
		} else if err := allows(f, review.Fold(byFinding[f.ID], latest), *m); err != nil {
			declined[f.ID] = err.Error()
		}
		byFinding[m.FindingID] = append(byFinding[m.FindingID], *m)
	}
	stored := 0
	for _, m := range marks {
		if declined[m.FindingID] != "" {
			continue
		}
		stored++
		t.emit(KindMark, latest, m.FindingID, false)
		if err := t.put(`INSERT INTO marks (review_id, finding_id, doc) VALUES (?, ?, ?)`, m, reviewID, m.FindingID); err != nil {
			return nil, err
		}
	}
	if stored == 0 {
		return declined, nil
	}
	return declined, t.redecide(latest)
}

// allows lets an agent record that a finding was posted or ticketed, whoever
// marked it before: those are facts, not decisions.
func allows(f review.Finding, triage review.Triage, m review.Mark) error {
	next, err := triage.Apply(m)
	if err != nil {
		return err
	}
	if earlier := overwritten(triage, next); m.Agent && earlier != nil && m.Action != review.Post && m.Action != review.Ticket {
		return fmt.Errorf("%s marked finding %s (%s), and an agent does not overwrite a person's mark: ask them", earlier.By, f.ID, earlier.Action)
	}
	if m.Action != review.Stage {
		return nil
	}
	// A finding is also dismissed by the ignore file, or with one that it repeats.
	if f.Status == review.Dismissed && f.Triage.Dismissed == nil {
		return fmt.Errorf("finding %s is suppressed, so it cannot be staged", f.ID)
	}
	if f.Audience == review.ForReviewer && strings.TrimSpace(m.Note) == "" {
		return fmt.Errorf("finding %s is meant for the reviewer only: give a reason in note to stage it", f.ID)
	}
	return nil
}

// overwritten returns a person's decision that no longer stands after a mark.
func overwritten(before, after review.Triage) *review.Mark {
	for _, m := range before.Decisions() {
		if !slices.Contains(after.Decisions(), m) {
			return m
		}
	}
	return nil
}

// Marks lists a review's marks, oldest first.
func (s *Store) Marks(ctx context.Context, reviewID string) ([]review.Mark, error) {
	return s.look(ctx).marks(reviewID)
}

func (t *tx) marks(reviewID string) ([]review.Mark, error) {
	return documents[review.Mark](t, `SELECT doc FROM marks WHERE review_id = ? ORDER BY seq`, reviewID)
}

// foldMarks is fold that reads only these findings' marks.
func (t *tx) foldMarks(reviewID string, findings []review.Finding, runID string) error {
	for some := range slices.Chunk(findings, idsAtOnce) {
		ids := make([]string, len(some))
		for i := range some {
			ids[i] = some[i].ID
		}
		c := where("review_id = ?", reviewID)
		among(&c, "finding_id IN %s", ids)
		marks, err := documents[review.Mark](t, `SELECT doc FROM marks`+c.where()+` ORDER BY seq`, c.args...)
		if err != nil {
			return err
		}
		fold(some, marks, runID)
	}
	return nil
}

func marksByFinding(marks []review.Mark) map[string][]review.Mark {
	byFinding := map[string][]review.Mark{}
	for _, m := range marks {
		byFinding[m.FindingID] = append(byFinding[m.FindingID], m)
	}
	return byFinding
}

// fold sets each finding's Triage as the given run sees the marks.
func fold(findings []review.Finding, marks []review.Mark, runID string) {
	byFinding := marksByFinding(marks)
	for i := range findings {
		findings[i].Triage = review.Fold(byFinding[findings[i].ID], runID)
	}
}
