package api

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Starter works stored runs in the background.
type Starter interface {
	// Start has the run worked, unless it already is, and does not wait for it.
	// It takes r over and closes it.
	Start(ctx context.Context, r *launch.Review) error
	// Cancel stops the work on a run and waits until it has stopped. It reports
	// false where it knows of no such work.
	Cancel(ctx context.Context, runID string) (bool, error)
}

// Launcher says where a repository is on this machine and with which
// environment it is reviewed. The run is nil for one that is yet to start.
type Launcher func(context.Context, review.Repository, *review.Run) (launch.Options, error)

// InPlace launches in the folder in which a repository was registered. The
// repository with the id here is launched in base's own folder, which may be a linked worktree.
func InPlace(base launch.Options, here string) Launcher {
	return func(_ context.Context, repository review.Repository, run *review.Run) (launch.Options, error) {
		o := base
		switch {
		case run != nil:
			o.Dir = "" // the run knows its folder
		case repository.ID == here:
		case repository.Dir == "":
			return o, Conflict("repository %s has no folder on this machine", repository.Name)
		default:
			o.Dir = repository.Dir
		}
		return o, nil
	}
}

// maxRuns bounds the runs that one process works at once.
const maxRuns = 32

// InProcess is the Starter that works runs in goroutines.
type InProcess struct {
	Log *slog.Logger

	mu   sync.Mutex
	jobs map[string]job
}

type job struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Start implements Starter.
func (p *InProcess) Start(ctx context.Context, r *launch.Review) error {
	id := r.Pass.Record().Run.ID
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, working := p.jobs[id]; working {
		return r.Close()
	}
	if len(p.jobs) >= maxRuns {
		_ = r.Close()
		return Fail(http.StatusTooManyRequests, "%d runs are under way: call resume_run on %s when one has ended", maxRuns, id)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	j := job{cancel, make(chan struct{})}
	if p.jobs == nil {
		p.jobs = map[string]job{}
	}
	p.jobs[id] = j
	go func() {
		defer close(j.done)
		defer cancel()
		if _, err := r.Drive(ctx); err != nil && p.Log != nil {
			p.Log.Error("run failed", "run", id, "error", err)
		}
		p.mu.Lock()
		delete(p.jobs, id)
		p.mu.Unlock()
		_ = r.Close()
	}()
	return nil
}

// Cancel implements Starter.
func (p *InProcess) Cancel(_ context.Context, runID string) (bool, error) {
	p.mu.Lock()
	j, working := p.jobs[runID]
	p.mu.Unlock()
	if working {
		j.cancel()
		<-j.done
	}
	return working, nil
}

// Close interrupts every run, and waits until what they finished is stored.
func (p *InProcess) Close() {
	p.mu.Lock()
	jobs := p.jobs
	p.jobs = nil
	p.mu.Unlock()
	for _, j := range jobs {
		j.cancel()
	}
	for _, j := range jobs {
		<-j.done
	}
}

// options launch on a repository with the server's store. Policy comes from the
// base, so that no caller's change can loosen its own review.
func (s *Server) options(ctx context.Context, repositoryID string, run *review.Run, flags config.Flags) (launch.Options, error) {
	repository, err := s.Store.Repository(ctx, repositoryID)
	if err != nil {
		return launch.Options{}, err
	}
	o, err := s.Launcher(ctx, repository, run)
	o.Store, o.Repository, o.PolicyFromBase = s.Store, &repository, true
	if run == nil {
		for key, values := range o.Flags {
			if flags[key] == nil {
				flags[key] = values
			}
		}
	}
	o.Flags = flags
	return o, err
}

// withoutModels are the flags of a launch that only reads.
func withoutModels() config.Flags {
	return config.Flags{"models": {review.Builtin}, "min_vendors": {"1"}, "no_evidence": {"true"}}
}

// Reopen takes up a stored run, with flags that beat its own settings. It checks
// no right. Close the result after use.
func (s *Server) Reopen(ctx context.Context, runID string, flags config.Flags) (*launch.Review, error) {
	return s.reopenFor(ctx, launch.Driving, runID, flags)
}

func (s *Server) reopenFor(ctx context.Context, use launch.Use, runID string, flags config.Flags) (*launch.Review, error) {
	if runID == "" {
		return nil, notFound("the review has no run yet")
	}
	run, err := s.Store.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	place, err := s.Store.Locate(ctx, store.KindRun, runID)
	if err != nil {
		return nil, err
	}
	o, err := s.options(ctx, place.RepositoryID, &run, flags)
	if err != nil {
		return nil, err
	}
	// The review may outlive the request, in a Starter's hands.
	return launch.ReopenFor(context.WithoutCancel(ctx), o, runID, use)
}

// rework runs fn on the call's run, then takes what was written through the
// pipeline. Reworks of one run take turns, so none forms findings from stale candidates.
func (c *Call) rework(ctx context.Context, fn func(*launch.Review) error) (*review.Record, error) {
	return c.reworkFor(ctx, launch.Settling, fn)
}

func (c *Call) reworkFor(ctx context.Context, use launch.Use, fn func(*launch.Review) error) (settled *review.Record, err error) {
	err = c.Store.Exclusive(ctx, c.Place.RunID, func() error {
		r, err := c.reopenFor(ctx, use, c.Place.RunID, nil)
		if err != nil {
			return err
		}
		defer r.Close()
		if err := fn(r); err != nil {
			return err
		}
		// What is stored must be settled even if the caller has gone.
		settled, err = r.Pass.Settle(context.WithoutCancel(ctx))
		return err
	})
	return settled, err
}
