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

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/team/queue"
)

// pullSlots is how many pull jobs a worker does at once. They wait for git and the forge, never for a model.
const pullSlots = 4

// ErrNoQueue says that there are no jobs to work.
var ErrNoQueue = errors.New("jobs are queued in PostgreSQL; set " + launch.DatabaseVariable)

// Ready fails where this process could not do every job.
func (t *Team) Ready(ctx context.Context) error {
	if !t.Queued() {
		return ErrNoQueue
	}
	for name, h := range t.forges {
		if h.appKey == nil && strings.TrimSpace(t.getenv(h.tokenVariable)) == "" {
			return fmt.Errorf("team.forges.%s: set %s to its token", name, h.tokenVariable)
		}
	}
	if err := t.checkPanel(ctx); err != nil {
		return fmt.Errorf("this worker could review nothing: %s", t.Masker.Mask(err.Error()))
	}
	return nil
}

// checkPanel builds the panel of a repository that names none of its own.
func (t *Team) checkPanel(ctx context.Context) error {
	site, err := launch.Locate(ctx, t.Base)
	if err != nil {
		return err
	}
	defer site.Close()
	if site.Settings, err = config.Load(config.Sources{Flags: t.Base.Flags, Getenv: t.getenv}); err != nil {
		return err
	}
	p, err := panel.Build(ctx, site.PanelOptions())
	if err == nil && len(p.Workers) == 0 && !p.AnalyzersOnly {
		return errors.New(panel.NoRoute)
	}
	return err
}

// Work does jobs, so many runs at once, until ctx ends. Runs in progress then
// have the time to drain; after that they keep what is done and pass to another worker.
func (t *Team) Work(ctx context.Context, runs int, drain time.Duration) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(t.workPull))
	river.AddWorker(workers, river.WorkFunc(t.workRun))
	t.Log.Info("worker started", "jobs", runs)
	defer context.AfterFunc(ctx, func() { t.Log.Info("worker draining", "seconds", drain.Seconds()) })()
	go t.tidy(ctx)
	return t.queue.Work(ctx, queue.Shift{
		Workers: workers, Slots: map[string]int{pullQueue: pullSlots, runQueue: runs}, Lease: lease, Drain: drain, Failed: t.failed,
	})
}

// failed logs and counts a failed attempt.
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
	if err := t.bury(ctx, job); err != nil {
		t.Log.Error("a pull request may stay pending", "job", job.ID, "error", err)
	}
}

// bury sees to it that the pull request of a job that is given up does not stay pending.
func (t *Team) bury(ctx context.Context, job *rivertype.JobRow) error {
	var run runJob
	if job.Kind == run.Kind() {
		err := errors.Join(json.Unmarshal(job.EncodedArgs, &run), t.interrupt(ctx, run.RunID))
		if run.Pull != nil && err == nil {
			_, err = t.queue.Add(ctx, run.publishing(job.ID))
		}
		return err
	}
	var lost pullJob
	err := json.Unmarshal(job.EncodedArgs, &lost)
	if err == nil && (lost.Changed || lost.Asker != nil || lost.Ended != "") {
		_, err = t.queue.Add(ctx, pullJob{pull: lost.pull, Event: lost.Event, GivenUp: true})
	}
	return err
}

// tidy prunes this machine's mirrors once a day until ctx ends. The first time
// comes sooner, since workers may be replaced daily.
func (t *Team) tidy(ctx context.Context) {
	for pause := time.Hour; ; pause = 24 * time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if _, err := launch.PruneFetched(ctx, t.Base.Dir, t.Base.Environ, time.Now()); err != nil && ctx.Err() == nil {
			t.Log.Warn("mirrors were not pruned", "error", err)
		}
	}
}
