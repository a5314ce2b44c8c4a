package store

import (
	"context"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// resultsPerKey bounds the answers tried for one prompt. They differ in what their tools read.
const resultsPerKey = 8

// Results returns the latest few results under one key, newest first.
func (s *Store) Results(ctx context.Context, key string) ([]review.Result, error) {
	return documents[review.Result](s.look(ctx),
		`SELECT doc FROM results WHERE result_key = ? GROUP BY doc ORDER BY max(stored) DESC, max(run_id) DESC`+page(resultsPerKey, 0), key)
}

func (t *tx) putResults(results map[string]review.Result) error {
	for key, result := range results {
		err := t.put(`INSERT INTO results (result_key, run_id, stored, doc) VALUES (?, ?, ?, ?)
			ON CONFLICT (result_key, run_id) DO UPDATE SET stored = excluded.stored, doc = excluded.doc`,
			result, key, t.place.RunID, time.Now().UnixMilli())
		if err != nil {
			return err
		}
	}
	return nil
}
