package queue

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/fake/postgres"
)

type chore struct {
	Name string `json:"name"`
}

func (chore) Kind() string { return "chore" }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return got
}

func TestRealLeases(t *testing.T) {
	const lease = 2 * time.Second
	server := postgres.Start(t)
	url, queues := server.Database(), make([]*Queue, 5)
	var opening errgroup.Group
	for i := range queues {
		opening.Go(func() (err error) {
			if queues[i], err = Open(t.Context(), url, slog.New(slog.DiscardHandler)); err == nil {
				t.Cleanup(queues[i].Close)
			}
			return err
		})
	}
	check(t, opening.Wait())

	// A dead worker holds two jobs, one at its last attempt.
	q := queues[0]
	for name, attempt := range map[string]int{"orphan": 1, "poison": attempts} {
		_, err := q.Add(t.Context(), chore{name})
		check(t, err)
		_, err = q.pool.Exec(t.Context(), `UPDATE river_job SET state = 'running', attempted_at = now(), attempt = $1 WHERE args->>'name' = $2`, attempt, name)
		check(t, err)
	}
	began, ended, lapsed := make(chan string, 10), make(chan bool, 10), make(chan error, 10)
	ctx, stop := context.WithCancel(t.Context())
	var working errgroup.Group
	defer func() { stop(); check(t, working.Wait()) }()
	for _, q := range queues[:2] {
		workers := river.NewWorkers()
		river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[chore]) error {
			began <- job.Args.Name
			<-ctx.Done()
			ended <- Disturbed(context.WithoutCancel(ctx))
			return ctx.Err()
		}))
		working.Go(func() error {
			return q.Work(ctx, Shift{Workers: workers, Slots: map[string]int{river.QueueDefault: 2}, Lease: lease,
				Failed: func(_ context.Context, _ *rivertype.JobRow, err error) { lapsed <- err }})
		})
	}
	if name := receive(t, began); name != "orphan" || !errors.Is(receive(t, lapsed), ErrLeaseLapsed) || !errors.Is(receive(t, lapsed), ErrLeaseLapsed) {
		t.Fatalf("%s was taken up", name)
	}

	// A living worker keeps its job through an outage that is longer than the lease.
	server.Stop()
	time.Sleep(lease * 3 / 2)
	server.Restart()
	time.Sleep(lease * 3 / 2)
	depths, err := q.Depths(t.Context(), river.QueueDefault)
	if check(t, err); len(began)+len(lapsed) > 0 || depths[0].Running != 1 || depths[0].Waiting != 0 {
		t.Fatalf("%d jobs began again; the queue holds %+v", len(began), depths[0])
	}
	found, err := q.Cancel(t.Context(), "chore", map[string]string{"name": "orphan"})
	if check(t, err); !found || !receive(t, ended) || len(began) > 0 {
		t.Error("the job was not cancelled, or did not learn of the restart")
	}
}
