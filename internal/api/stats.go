package api

import (
	"context"

	"github.com/tribunal-review/tribunal/internal/store"
)

// StatsQuery is the input of get_stats.
type StatsQuery struct {
	RepositoryID string `json:"repository_id,omitempty" doc:"Default: all that the caller may read."`
}

func getStats(ctx context.Context, c *Call, in StatsQuery) (store.Stats, error) {
	ids, err := c.within(ctx, in.RepositoryID)
	if err != nil {
		return store.Stats{}, err
	}
	return c.Store.Stats(ctx, ids...)
}
