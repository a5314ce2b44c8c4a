package team

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/team/queue"
)

// pullSlots is how many pull jobs a worker does at once. They wait for git and the forge, never for a model.
const pullSlots = 4

// ErrNoQueue says that there are no jobs to work.
var ErrNoQueue = errors.New("jobs are queued in PostgreSQL; set " + launch.DatabaseVariable)

// Ready fails where this process could not do every job.
func (t *Team) Ready() error {
	if !t.Queued() {
		return ErrNoQueue
	}
	for name, h := range t.forges {
		if h.appKey == nil && strings.TrimSpace(t.getenv(h.tokenVariable)) == "" {
			return fmt.Errorf("team.forges.%s: set %s to its token", name, h.tokenVariable)
		}
	}
	return nil
}

// Work does jobs, so many runs at once, until ctx ends. Runs in progress then
// have the time to drain; after that they keep what is done and pass to another worker.
func (t *Team) Work(ctx context.Context, runs int, drain time.Duration) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(t.workPull))
	river.AddWorker(workers, river.WorkFunc(t.workRun))
	t.Log.Info("worker started", "jobs", runs)
	defer context.AfterFunc(ctx, func() { t.Log.Info("worker draining", "seconds", drain.Seconds()) })()
	return t.queue.Work(ctx, queue.Shift{
		Workers: workers, Slots: map[string]int{pullQueue: pullSlots, runQueue: runs}, Lease: lease, Drain: drain, Failed: t.failed,
	})
}

// failed ends a run whose job is given up, so that its pull request reads incomplete and not pending.
func (t *Team) failed(ctx context.Context, job *rivertype.JobRow, cause error) {
	t.Log.Error("job failed", "job", job.ID, "kind", job.Kind, "attempt", job.Attempt, "error", cause)
	switch {
	case job.Attempt >= job.MaxAttempts:
		t.count(ctx, "failures", "given_up")
	case errors.Is(cause, queue.ErrLeaseLapsed):
		t.count(ctx, "failures", "lease")
		return
	default:
		t.count(ctx, "failures", "job")
		return
	}
	var run runJob
	if job.Kind != run.Kind() {
		return
	}
	err := errors.Join(json.Unmarshal(job.EncodedArgs, &run), t.interrupt(ctx, run.RunID))
	if run.Pull != nil && err == nil {
		_, err = t.queue.Add(ctx, run.publishing(job.ID))
	}
	if err != nil {
		t.Log.Error("run not ended", "run", run.RunID, "error", err)
	}
}
