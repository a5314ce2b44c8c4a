package store

import (
	"context"
	"fmt"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Pruned counts what Prune removed.
type Pruned struct {
	Runs     int `json:"runs"`
	Findings int `json:"findings"`
	Results  int `json:"results"`
	Blobs    int `json:"blobs"`
}

const (
	// A run that has been going for longer than this is taken to have died.
	longestRun = 24 * time.Hour
	// eventLife is how long a listener may stay away and still resume.
	eventLife = 7 * 24 * time.Hour
)

// Prune keeps the latest runs of each review, at least one, and runs in progress.
// The others go, with the results and blobs that only they used. Every mark
// stays, and so does the last version of each finding that is open or marked.
func (s *Store) Prune(ctx context.Context, keep int) (Pruned, error) {
	var pruned Pruned
	keep = max(keep, 1)
	reviews, err := values[string](s.look(ctx), `SELECT review_id FROM runs GROUP BY review_id HAVING count(*) > ?`, keep)
	if err != nil {
		return pruned, err
	}
	for _, id := range reviews {
		if err := s.writeTo(ctx, KindReview, id, func(t *tx) error { return t.pruneReview(keep, &pruned) }); err != nil {
			return pruned, fmt.Errorf("prune review %s: %w", id, err)
		}
	}
	err = s.write(ctx, func(t *tx) (err error) {
		if pruned.Results, err = t.affect(`DELETE FROM results WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = results.run_id)`); err != nil {
			return err
		}
		if pruned.Blobs, err = t.affect(`DELETE FROM blobs WHERE id IN
			(SELECT id FROM blobs EXCEPT SELECT blob_id FROM run_blobs EXCEPT SELECT blob_id FROM findings)`); err != nil {
			return err
		}
		return t.exec(`DELETE FROM events WHERE stored < ?`, time.Now().Add(-eventLife).UnixMilli())
	})
	if err == nil && pruned != (Pruned{}) {
		_, err = s.writers.ExecContext(ctx, s.dialect.tidy)
	}
	return pruned, err
}

func (t *tx) pruneReview(keep int, pruned *Pruned) error {
	reviewID := t.place.ReviewID
	old, err := values[string](t, `SELECT id FROM (SELECT id, state, started FROM runs WHERE review_id = ? ORDER BY id DESC`+page(0, keep)+
		`) r WHERE state <> ? OR started < ?`, reviewID, string(review.Underway), time.Now().Add(-longestRun).UnixMilli())
	if err != nil {
		return err
	}
	for _, runID := range old {
		t.emit(KindRun, runID, runID, true)
		for _, rows := range []string{"runs WHERE id", "sources WHERE run_id", "run_blobs WHERE run_id"} {
			if err := t.exec(`DELETE FROM `+rows+` = ?`, runID); err != nil {
				return err
			}
		}
	}
	// Versions are judged all at once, so an older open one never stands in for a later one.
	findings, err := t.affect(`DELETE FROM findings WHERE review_id = ? AND (run_id, id) IN (SELECT run_id, id FROM findings f
		WHERE review_id = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE id = f.run_id) AND (
			EXISTS (SELECT 1 FROM findings g WHERE g.id = f.id AND g.review_id = f.review_id AND g.run_id > f.run_id)
			OR (status NOT IN (?, ?, ?) AND NOT EXISTS (SELECT 1 FROM marks m WHERE m.review_id = f.review_id AND m.finding_id = f.id))))`,
		reviewID, reviewID, string(review.Confirmed), string(review.Contested), string(review.Unverified))
	pruned.Runs, pruned.Findings = pruned.Runs+len(old), pruned.Findings+findings
	return err
}

// Heads returns the head of every stored run's snapshot.
func (s *Store) Heads(ctx context.Context) (map[string]bool, error) {
	list, err := values[string](s.look(ctx), `SELECT DISTINCT head FROM runs`)
	heads := make(map[string]bool, len(list))
	for _, head := range list {
		heads[head] = true
	}
	return heads, err
}
