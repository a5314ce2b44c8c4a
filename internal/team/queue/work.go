package queue

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
)

// Shift says what a worker takes on.
type Shift struct {
	Workers *river.Workers
	// Slots is how many jobs it works at once, by queue.
	Slots map[string]int
	// Lease is how long its jobs stay its own after it dies.
	Lease time.Duration
	// Drain is how long running jobs may go on once it is told to stop.
	Drain time.Duration
	// Failed hears of each attempt that ends in an error.
	Failed func(ctx context.Context, job *rivertype.JobRow, err error)
}

// Work works jobs until ctx ends. It then takes no more, and returns when the
// running ones have ended or, after the time to drain, have been handed back.
func (q *Queue) Work(ctx context.Context, s Shift) error {
	leases := newLeases(q, s)
	queues := map[string]river.QueueConfig{}
	for name, slots := range s.Slots {
		queues[name] = river.QueueConfig{MaxWorkers: slots}
	}
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		Workers: s.Workers, Queues: queues, Logger: q.log, MaxAttempts: attempts, RetryPolicy: backoff{},
		Middleware: []rivertype.Middleware{river.WorkerMiddlewareFunc(leases.hold)},
		// A run's own limits bound its time.
		JobTimeout:                  -1,
		SoftStopTimeout:             max(s.Drain, time.Millisecond),
		FetchCooldown:               20 * time.Millisecond,
		CompletedJobRetentionPeriod: Retention,
	})
	if err != nil {
		return err
	}
	keep, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	if err := client.Start(ctx); err != nil {
		return err
	}
	go leases.keep(keep)
	<-client.Stopped()
	return nil
}

// backoff is quick at first, since most failures are a restart of something.
type backoff struct{}

func (backoff) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(time.Second<<min(len(job.Errors), 10), 5*time.Minute))
}
