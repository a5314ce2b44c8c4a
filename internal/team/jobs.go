package team

import (
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/team/queue"
)

// Pull jobs have a queue of their own, so that a push can cancel a run while every slot for runs is taken.
const (
	pullQueue = "pulls"
	runQueue  = "runs"
)

// pull names a pull request on one of the team's forges.
type pull struct {
	Forge      string `json:"forge"`
	Repository string `json:"repository"`
	Number     int    `json:"number"`
}

// pullJob is a reason to look at a pull request. One with the same arguments is a repeat.
type pullJob struct {
	pull
	Event string `json:"event"`
	// Changed is set where the request was opened, pushed to or closed, and Head is then the one that the forge told of.
	Changed bool   `json:"changed,omitempty"`
	Head    string `json:"head,omitempty"`
	// Asker wrote /tribunal review, and Replied is set for any other command.
	Asker   *forge.User `json:"asker,omitempty"`
	Replied bool        `json:"replied,omitempty"`
	// Ended is a run that is ready to be published.
	Ended string `json:"ended,omitempty"`
	// GivenUp is set where the event's own job has failed at every attempt.
	GivenUp bool `json:"given_up,omitempty"`

	wait time.Duration
}

func (pullJob) Kind() string { return "pull" }

func (j pullJob) InsertOpts() river.InsertOpts {
	opts := river.InsertOpts{Queue: pullQueue, UniqueOpts: river.UniqueOpts{ByArgs: true}}
	if j.wait > 0 {
		opts.ScheduledAt = time.Now().Add(j.wait)
	}
	return opts
}

// runJob works a stored run. A run has one unfinished job at most.
type runJob struct {
	RunID string `json:"run_id" river:"unique"`
	// Budget, if set, replaces the run's own.
	Budget float64 `json:"budget,omitempty"`
	// Pull is where the run is to be published, if anywhere.
	Pull *pull `json:"pull,omitempty"`
	// Before is what the run had used when it was queued.
	Before review.Usage `json:"before"`
}

func (runJob) Kind() string { return "run" }

func (runJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: runQueue, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: queue.Unfinished()}}
}

// publishing is the job that follows this one, whose id is given, on a pull request.
func (j runJob) publishing(id int64) pullJob {
	return pullJob{pull: *j.Pull, Event: fmt.Sprint("job ", id), Ended: j.RunID}
}
