// Package queue runs River jobs on PostgreSQL, and adds what River's open edition
// lacks: a lease on each running job, so that a dead worker's jobs pass on in seconds.
//
// A job may therefore run more than once, and for a moment in two places. Every
// job must be safe to repeat.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

const (
	// connections is the size of the pool. A worker holds one more, to listen on.
	connections = 3
	// attempts spread over about half an hour; see backoff.
	attempts = 15
	// patience stays under the ten seconds in which a forge wants its delivery answered.
	patience = 8 * time.Second
	// Retention is how long an ended job is kept, and so how long a repeat of it is known as one.
	Retention = 7 * 24 * time.Hour
)

// Unfinished are the states of a job that is yet to end.
func Unfinished() []rivertype.JobState {
	return []rivertype.JobState{rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable,
		rivertype.JobStateRunning, rivertype.JobStateScheduled}
}

// Queue is one process's connection to the jobs.
type Queue struct {
	pool   *pgxpool.Pool
	client *river.Client[pgx.Tx]
	log    *slog.Logger
}

// Open connects, and creates or upgrades River's tables where needed.
func Open(ctx context.Context, url string, log *slog.Logger) (_ *Queue, err error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own error may repeat the password.
		return nil, errors.New("open the queue: the database's URL is not valid")
	}
	config.MaxConns = connections
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	q := &Queue{log: log}
	if q.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("open the queue: %w", err)
	}
	if err = q.migrate(ctx); err == nil {
		q.client, err = river.NewClient(riverpgxv5.New(q.pool), &river.Config{Logger: log, MaxAttempts: attempts})
	}
	if err != nil {
		q.Close()
		return nil, fmt.Errorf("open the queue: %w", err)
	}
	return q, nil
}

// migrate takes turns with other processes. River's steps cannot share one
// transaction, so the lock is held in a transaction beside them.
func (q *Queue) migrate(ctx context.Context) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('tribunal queue migrations'))`); err != nil {
			return err
		}
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
}

// Close releases the connections.
func (q *Queue) Close() { q.pool.Close() }

// Add stores a job, and waits a little for a database that is restarting. It reports
// false where the job's options make it a repeat, as they must for that wait to be safe.
func (q *Queue) Add(ctx context.Context, job river.JobArgs) (added bool, err error) {
	result, err := q.client.Insert(ctx, job, nil)
	for deadline := time.Now().Add(patience); err != nil && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
		result, err = q.client.Insert(ctx, job, nil)
	}
	if err != nil {
		return false, fmt.Errorf("queue a %s job: %w", job.Kind(), err)
	}
	return !result.UniqueSkippedAsDuplicate, nil
}

// Cancel ends the unfinished jobs of a kind whose arguments include the given
// ones, and waits until they have stopped. It reports whether there were any.
func (q *Queue) Cancel(ctx context.Context, kind string, args map[string]string) (found bool, err error) {
	var asked []int64
	for {
		rows, _ := q.pool.Query(ctx, `SELECT id FROM river_job WHERE kind = $1 AND args @> $2 AND finalized_at IS NULL`, kind, args)
		ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil || len(ids) == 0 {
			return len(asked) > 0, err
		}
		for _, id := range ids {
			if !slices.Contains(asked, id) {
				if _, err := q.client.JobCancel(ctx, id); err != nil {
					return true, err
				}
				asked = append(asked, id)
			}
		}
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Depth is how much one queue holds.
type Depth struct {
	Queue            string
	Waiting, Running int
	// Oldest is how many seconds the job that is due longest has waited.
	Oldest float64
}

// Depths measures the named queues.
func (q *Queue) Depths(ctx context.Context, names ...string) ([]Depth, error) {
	rows, _ := q.pool.Query(ctx, `SELECT name, count(id) FILTER (WHERE state <> 'running'), count(id) FILTER (WHERE state = 'running'),
			greatest(extract(epoch FROM now() - min(scheduled_at) FILTER (WHERE state = 'available')), 0)::float8
		FROM unnest($1::text[]) name LEFT JOIN river_job ON queue = name AND state IN ('available', 'retryable', 'running', 'scheduled')
		GROUP BY name ORDER BY name`, names)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Depth])
}
