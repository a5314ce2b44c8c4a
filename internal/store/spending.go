package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"
)

// perDollar keeps sums of money exact.
const perDollar = 1e9

// Spend adds to what a repository has spent on a UTC day, unless that would pass
// the limit. An infinite limit is none, and a refund is never refused.
func (s *Store) Spend(ctx context.Context, repositoryID string, day time.Time, usd, limit float64) (allowed bool, err error) {
	amount, most := int64(math.Round(usd*perDollar)), int64(math.MaxInt64)
	if usd > 0 && !math.IsInf(limit, 1) {
		most = int64(math.Round(limit*perDollar)) - amount
	}
	err = s.write(ctx, func(t *tx) error {
		date := day.UTC().Format(time.DateOnly)
		if err := t.exec(`INSERT INTO spending (repository_id, day, spent) VALUES (?, ?, 0) ON CONFLICT DO NOTHING`, repositoryID, date); err != nil {
			return err
		}
		n, err := t.affect(`UPDATE spending SET spent = spent + ? WHERE repository_id = ? AND day = ? AND spent <= ?`, amount, repositoryID, date, most)
		allowed = n > 0
		return err
	})
	return allowed && err == nil, err
}

// Spent is what a repository has spent on a UTC day, in dollars.
func (s *Store) Spent(ctx context.Context, repositoryID string, day time.Time) (float64, error) {
	spent, err := value[int64](s.look(ctx), `SELECT coalesce(max(spent), 0) FROM spending WHERE repository_id = ? AND day = ?`,
		repositoryID, day.UTC().Format(time.DateOnly))
	return float64(spent) / perDollar, err
}

// Tally adds to running totals, which all processes share.
func (s *Store) Tally(ctx context.Context, amounts map[string]float64) error {
	return s.write(ctx, func(t *tx) error {
		// One order for all writers, so that two cannot deadlock.
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			err := t.exec(`INSERT INTO tallies (name, total) VALUES (?, ?)
				ON CONFLICT (name) DO UPDATE SET total = tallies.total + excluded.total`, name, amounts[name])
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Tallies reads every running total.
func (s *Store) Tallies(ctx context.Context) (map[string]float64, error) {
	totals, name, total := map[string]float64{}, "", 0.0
	return totals, s.look(ctx).each(`SELECT name, total FROM tallies`, nil, []any{&name, &total}, func() error {
		totals[name] = total
		return nil
	})
}
