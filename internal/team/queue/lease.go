package queue

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// leases keeps the jobs that this process runs, and frees those that nobody does.
// A job's attempted_at is the last sign of its worker's life, by the database's clock.
type leases struct {
	*Queue
	Shift

	mu      sync.Mutex
	running map[*rivertype.JobRow]context.CancelCauseFunc
	// steady is since when every renewal has succeeded.
	steady time.Time
}

func newLeases(q *Queue, s Shift) *leases {
	return &leases{Queue: q, Shift: s, running: map[*rivertype.JobRow]context.CancelCauseFunc{}}
}

type attemptKey struct{}

type attempt struct {
	leases *leases
	began  time.Time
}

// hold runs one attempt at a job under its lease.
func (l *leases) hold(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, attemptKey{}, attempt{l, *job.AttemptedAt}))
	defer cancel(nil)
	l.mu.Lock()
	l.running[job] = cancel
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.running, job)
	}()
	err := work(ctx)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		// Handing a job back costs it no attempt. River ends one that was cancelled.
		return river.JobSnooze(0)
	}
	l.Failed(ctx, job, err)
	// River stores the text, and only Failed knows what in it must not show.
	return errors.New("failed; the worker's log has the cause")
}

// Disturbed reports whether the database has restarted since the job of ctx began, or is away.
func Disturbed(ctx context.Context) bool {
	a, restarted := ctx.Value(attemptKey{}).(attempt), false
	err := a.leases.pool.QueryRow(ctx, `SELECT pg_postmaster_start_time() > $1`, a.began).Scan(&restarted)
	return restarted || err != nil
}

func (l *leases) keep(ctx context.Context) {
	for ctx.Err() == nil {
		if err := l.beat(ctx); err != nil && ctx.Err() == nil {
			l.steady = time.Time{}
			l.log.Warn("leases were not renewed", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(l.Lease / 5):
		}
	}
}

func (l *leases) beat(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, l.Lease)
	defer stop()
	if err := l.renew(ctx); err != nil {
		return err
	}
	if l.steady.IsZero() {
		l.steady = time.Now()
	}
	// After an outage every lease looks lapsed, so the living get time to renew theirs.
	if time.Since(l.steady) < l.Lease/2 {
		return nil
	}
	return l.free(ctx)
}

// renew also delivers the cancellations whose notice was lost with a connection.
func (l *leases) renew(ctx context.Context) error {
	l.mu.Lock()
	running := maps.Clone(l.running)
	l.mu.Unlock()
	ids := []int64{}
	for job := range running {
		ids = append(ids, job.ID)
	}
	rows, _ := l.pool.Query(ctx, `WITH renewed AS (
			UPDATE river_job SET attempted_at = now() WHERE id IN
				(SELECT id FROM river_job WHERE id = ANY ($1) AND state = 'running' FOR UPDATE SKIP LOCKED)
			RETURNING id, metadata)
		SELECT id FROM renewed WHERE metadata ? 'cancel_attempted_at'`, ids)
	cancelled, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	for job, cancel := range running {
		if slices.Contains(cancelled, job.ID) {
			cancel(river.ErrJobCancelledRemotely)
		}
	}
	return err
}

// free puts jobs whose lease has lapsed back in the queue. One that has killed a
// worker at each of its attempts is given up.
func (l *leases) free(ctx context.Context) error {
	rows, _ := l.pool.Query(ctx, `UPDATE river_job SET
			state = CASE WHEN metadata ? 'cancel_attempted_at' THEN 'cancelled' WHEN attempt >= max_attempts THEN 'discarded'
				ELSE 'available' END::river_job_state,
			finalized_at = CASE WHEN metadata ? 'cancel_attempted_at' OR attempt >= max_attempts THEN now() END
		WHERE id IN (SELECT id FROM river_job WHERE state = 'running' AND attempted_at < now() - $1::interval FOR UPDATE SKIP LOCKED)
		RETURNING id, kind, attempt, max_attempts, args`, l.Lease)
	freed, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*rivertype.JobRow, error) {
		job := &rivertype.JobRow{}
		return job, row.Scan(&job.ID, &job.Kind, &job.Attempt, &job.MaxAttempts, &job.EncodedArgs)
	})
	for _, job := range freed {
		l.Failed(ctx, job, ErrLeaseLapsed)
	}
	return err
}

// ErrLeaseLapsed is the failure of an attempt whose worker died.
var ErrLeaseLapsed = errors.New("its worker gave no sign of life")
