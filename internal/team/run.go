package team

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/team/queue"
)

// Start implements api.Starter. It stores the changed files first, since the worker may be on another machine.
func (t *Team) Start(ctx context.Context, r *launch.Review) error {
	defer r.Close()
	// The run is stored, so it must be queued even if the caller has gone.
	ctx = store.Patient(context.WithoutCancel(ctx))
	if err := r.Pass.Keep(ctx); err != nil {
		return err
	}
	run := r.Pass.Record().Run
	from, err := t.pullOf(ctx, run.ID)
	if err != nil {
		return err
	}
	job := runJob{RunID: run.ID, Budget: r.Site.Settings.Budget, Pull: from, Before: run.Usage}
	// A job is still listed for a moment after its run has ended, and must not swallow a resumption.
	for deadline := time.Now().Add(time.Second); ; time.Sleep(100 * time.Millisecond) {
		if added, err := t.queue.Add(ctx, job); added || err != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Cancel implements api.Starter. A webhook's run is then published as it stands, which is incomplete.
func (t *Team) Cancel(ctx context.Context, runID string) (bool, error) {
	stopped, err := t.stop(ctx, runID)
	if !stopped || err != nil {
		return stopped, err
	}
	ctx = context.WithoutCancel(ctx)
	from, err := t.pullOf(ctx, runID)
	if from == nil {
		return true, err
	}
	if err = t.interrupt(ctx, runID); err == nil {
		_, err = t.queue.Add(ctx, pullJob{pull: *from, Event: "cancel " + store.NewID(), Ended: runID})
	}
	return true, err
}

// pullOf names the pull request whose webhook began a run, if one did.
func (t *Team) pullOf(ctx context.Context, runID string) (*pull, error) {
	run, err := t.Store.Run(ctx, runID)
	if err != nil || !strings.HasPrefix(run.Key, keyPrefix) {
		return nil, err
	}
	v, err := t.Store.Review(ctx, run.ReviewID)
	if err != nil || v.PullRequest == nil {
		return nil, err
	}
	for name, h := range t.forges {
		if path, ok := strings.CutPrefix(v.PullRequest.Repository, h.URL+"/"); ok {
			return &pull{name, path, v.PullRequest.Number}, nil
		}
	}
	return nil, nil
}

// stop ends a run's job, and reports whether it had one.
func (t *Team) stop(ctx context.Context, runID string) (bool, error) {
	return t.queue.Cancel(ctx, runJob{}.Kind(), map[string]string{"run_id": runID})
}

// interrupt ends a run that no job works any more.
func (t *Team) interrupt(ctx context.Context, runID string) error {
	_, err := t.Store.Amend(ctx, runID, func(r *review.Record) error {
		if r.Run.State == review.Underway {
			r.Run.State, r.Run.Ended = review.Interrupted, time.Now().UTC()
		}
		return nil
	})
	return err
}

func (t *Team) workRun(ctx context.Context, job *river.Job[runJob]) error {
	ctx = store.Patient(ctx)
	keep := context.WithoutCancel(ctx)
	rec, err := t.drive(ctx, job.Args)
	cancelled := errors.Is(context.Cause(ctx), river.ErrJobCancelledRemotely)
	switch {
	case errors.Is(err, panel.ErrUnready) && !cancelled:
		return t.abandon(keep, job, err)
	case err != nil || cancelled:
	case rec.Run.State == review.Interrupted:
		err = errors.New("the run was interrupted")
	case rec.Run.Verdict == review.Incomplete && queue.Disturbed(keep):
		err = errors.New("the database restarted during the run, which may be why it is incomplete")
	}
	if err != nil {
		if !cancelled {
			// Another attempt will go on with it, so nobody is to take it for ended.
			_, _ = t.Store.Amend(keep, job.Args.RunID, func(r *review.Record) error {
				r.Run.State, r.Run.Ended = review.Underway, time.Time{}
				return nil
			})
		}
		return err
	}
	if rec.Run.State == review.Finished {
		if err := t.ended(ctx, job.ID, job.Args); err != nil {
			return err
		}
	}
	took := time.Since(job.CreatedAt)
	t.tallyRun(keep, rec, job.Args.Before, took)
	t.Log.Info("run ended", "run", rec.Run.ID, "state", rec.Run.State, "verdict", rec.Run.Verdict, "seconds", took.Seconds(),
		"calls", rec.Run.Usage.Calls, "tokens", rec.Run.Usage.Tokens(), "cost_usd", rec.Run.Usage.CostUSD)
	return nil
}

// abandon ends a run that no further attempt could work, and gives the cause where people will read it.
func (t *Team) abandon(ctx context.Context, job *river.Job[runJob], cause error) error {
	t.Log.Error("run given up", "run", job.Args.RunID, "error", cause)
	t.count(ctx, "failures", "given_up")
	_, err := t.Store.Amend(ctx, job.Args.RunID, func(r *review.Record) error {
		for i := range r.Assignments {
			if a := &r.Assignments[i]; !a.Status.Ended() && a.Reviewer != review.Outside {
				a.Status, a.Reason, a.LeaseEnd = review.Failed, t.Masker.Mask(cause.Error()), time.Time{}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.bury(ctx, job.JobRow)
}

func (t *Team) drive(ctx context.Context, job runJob) (*review.Record, error) {
	rec, err := t.Store.Record(ctx, job.RunID)
	if err != nil || rec.Run.State == review.Finished && rec.Run.Verdict != review.Incomplete {
		return rec, err
	}
	repository, err := t.Store.Repository(ctx, rec.Review.RepositoryID)
	if err != nil {
		return nil, err
	}
	o, err := t.Launcher(ctx, repository, &rec.Run)
	if err != nil {
		return nil, err
	}
	if job.Pull != nil && o.Hosts == nil {
		return nil, fmt.Errorf("this worker's team.forges has no forge for %s", repository.Name)
	}
	// The run's own settings hold, not this worker's flags.
	o.Flags = config.Flags{}
	if job.Budget > 0 {
		o.Flags["budget"] = []string{strconv.FormatFloat(job.Budget, 'f', -1, 64)}
	}
	if pr := rec.Review.PullRequest; pr != nil && o.Hosts != nil {
		o.Pull = launch.Pull{Name: pr.URL, Head: rec.Run.Snapshot.HeadCommit}
	}
	r, err := launch.Reopen(ctx, o, job.RunID)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if r.Unready != nil {
		return nil, fmt.Errorf("this worker cannot reach the run's panel: %w", r.Unready)
	}
	t.Log.Info("run taken", "run", job.RunID, "repository", repository.Name, "review", rec.Review.ID)
	return r.Drive(ctx)
}

// ended publishes a pull request's run: at once, so that a draining worker leaves
// nothing half done, or else in a job of its own, whose attempts call no model.
func (t *Team) ended(ctx context.Context, jobID int64, job runJob) error {
	if job.Pull == nil {
		return nil
	}
	publishing := job.publishing(jobID)
	err := t.visit(ctx, publishing)
	if err != nil {
		t.Log.Warn("publishing is put off", "run", job.RunID, "error", err)
		_, err = t.queue.Add(context.WithoutCancel(ctx), publishing)
	}
	return err
}
