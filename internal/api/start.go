package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Order says which change to review. With none of it, that is the worktree against its base.
type Order struct {
	RepositoryID string   `json:"repository_id,omitempty" doc:"A registered repository's id, name or folder. Default: the server's own."`
	Base         string   `json:"base,omitempty" maxLength:"300" doc:"Default: the default branch."`
	Head         string   `json:"head,omitempty" maxLength:"300" doc:"The commit or branch to review, which pins anchors. Default: the worktree."`
	PullRequest  int      `json:"pull_request,omitempty" minimum:"1" doc:"The number of a pull request to review, in place of base and head."`
	Staged       bool     `json:"staged,omitempty" doc:"Review what is staged."`
	Paths        []string `json:"paths,omitempty" maxItems:"100" doc:"Globs that narrow the change."`
	Lenses       []string `json:"lenses,omitempty" maxItems:"100" doc:"Run only these."`
	Review       string   `json:"review,omitempty" maxLength:"200" doc:"Name or id of the review to add the run to. Default: the branch."`
	Description  string   `json:"description,omitempty" maxLength:"32000" doc:"What the change is for. Default: the commit messages."`
	Key          string   `json:"key,omitempty" maxLength:"200" doc:"Idempotency key: the same key gives the same run."`
	Supersedes   string   `json:"supersedes,omitempty" doc:"A run that this one replaces."`
}

// PanelOrder is the input of start_review.
type PanelOrder struct {
	Order
	Waiting
}

// progressWait stays under the minute after which MCP clients commonly give up.
const progressWait = 45

func startReview(ctx context.Context, c *Call, in PanelOrder) (RunStatus, error) {
	r, err := c.begin(ctx, in.Order, false)
	if err == nil && r != nil {
		err = c.Starter.Start(ctx, r)
	}
	if err != nil {
		return RunStatus{}, err
	}
	if in.Wait == 0 && c.Progress != nil {
		in.Wait = progressWait
	}
	return getRun(ctx, c, RunQuery{Waiting: in.Waiting})
}

// StartedRun is a run with the work that it holds.
type StartedRun struct {
	RunStatus
	Created     bool                `json:"created" doc:"False where the key named an existing run."`
	Assignments []review.Assignment `json:"assignments"`
}

func startRun(ctx context.Context, c *Call, in Order) (out StartedRun, err error) {
	r, err := c.begin(ctx, in, true)
	if err == nil && r != nil {
		// This runs the analyzers. Nothing is for a model to do until agents have written.
		err = errors.Join(c.Store.Exclusive(ctx, c.Place.RunID, func() error {
			if !c.Created {
				return nil
			}
			_, err := r.Pass.Drive(context.WithoutCancel(ctx))
			return err
		}), r.Close())
	}
	if err != nil {
		return out, err
	}
	out.Created = c.Created
	if out.RunStatus, err = getRun(ctx, c, RunQuery{}); err == nil {
		out.Assignments, err = c.Store.Assignments(ctx, c.Place.RunID)
	}
	return out, err
}

// begin stores the ordered run and makes it the call's place. It returns the run
// ready to be worked, or nil where the key names one that has finished.
func (c *Call) begin(ctx context.Context, in Order, outside bool) (*launch.Review, error) {
	if in.Supersedes != "" {
		earlier, err := c.Store.Locate(ctx, store.KindRun, in.Supersedes)
		if err != nil || earlier.RepositoryID != c.Place.RepositoryID {
			return nil, Invalid("supersedes: the repository has no run %q", in.Supersedes)
		}
		in.Review = cmp.Or(in.Review, earlier.ReviewID)
	}
	if in.Key != "" && in.Head != "" && in.Review == "" {
		// Once the branch has moved on, the commit alone no longer leads to its review.
		runs, err := c.Store.Runs(ctx, store.RunFilter{RepositoryID: c.Place.RepositoryID, Key: in.Key})
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(runs, func(r review.Run) bool { return strings.HasPrefix(r.Snapshot.HeadCommit, in.Head) }); i >= 0 {
			in.Review = runs[i].ReviewID
		}
	}
	flags := config.Flags{"paths": in.Paths, "lens": in.Lenses, "base": {in.Base}, "review_id": {in.Review}}
	for key, values := range flags {
		if len(values) == 0 || values[0] == "" {
			delete(flags, key)
		}
	}
	r, err := c.prepare(ctx, flags, in.Head, func(o *launch.Options) {
		o.Change.Staged, o.Description, o.Outside, o.Key, o.Supersedes = in.Staged, in.Description, outside, in.Key, in.Supersedes
		if in.PullRequest > 0 {
			o.Pull.Name = strconv.Itoa(in.PullRequest)
		}
	})
	if err != nil {
		return nil, err
	}
	if c.Created, err = r.Start(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	record := r.Pass.Record()
	c.Place.ReviewID, c.Place.RunID = record.Review.ID, record.Run.ID
	if c.Created {
		if in.Supersedes != "" {
			// A run that another process works goes on; it is no longer the latest.
			_ = c.cancel(ctx, in.Supersedes)
		}
		return r, nil
	}
	// The stored run has its own snapshot, which may not be the one just frozen.
	if err := r.Close(); err != nil {
		return nil, err
	}
	if isOutside(record.Assignments) != outside {
		return nil, Conflict("key %q belongs to run %s, which was started the other way: choose another key", in.Key, record.Run.ID)
	}
	if record.Run.State == review.Finished {
		return nil, nil
	}
	return c.restart(ctx, nil)
}

// prepare freezes a change of the call's repository and plans its review.
func (c *Call) prepare(ctx context.Context, flags config.Flags, head string, adjust func(*launch.Options)) (*launch.Review, error) {
	o, err := c.options(ctx, c.Place.RepositoryID, nil, flags)
	if err != nil {
		return nil, err
	}
	if adjust(&o); o.Hosts != nil && o.Pull.Name == "" {
		return nil, Invalid("the server has no checkout of %s: start a run with the number of a pull request in pull_request", o.Repository.Name)
	}
	if head != "" {
		if o.Change.Range, err = rangeTo(ctx, o, head); err != nil {
			return nil, Invalid("%v", err)
		}
		delete(o.Flags, "base")
	}
	r, err := launch.Prepare(context.WithoutCancel(ctx), o)
	if err != nil {
		return nil, Invalid("%v", err)
	}
	return r, nil
}

// rangeTo names the change from the base to a commit. The tip of the current
// branch goes by the branch's name, so that the run joins that branch's review.
func rangeTo(ctx context.Context, o launch.Options, head string) (string, error) {
	site, err := launch.Open(ctx, o)
	if err != nil {
		return "", err
	}
	defer site.Close()
	if site.Repo == nil {
		return "", errors.New("head: the repository's folder is no git repository")
	}
	commit, err := site.Repo.Resolve(ctx, head)
	if err != nil {
		return "", fmt.Errorf("head: %w", err)
	}
	if branch, _ := site.Repo.Branch(ctx); branch != "" && (head == "HEAD" || strings.HasPrefix(commit, head)) {
		if tip, _ := site.Repo.Resolve(ctx, branch); tip == commit {
			head = branch
		}
	}
	base := site.Settings.Base
	if base == "" {
		base, err = site.Repo.DefaultBase(ctx)
	}
	return base + "..." + head, err
}

func isOutside(assignments []review.Assignment) bool {
	return slices.ContainsFunc(assignments, func(a review.Assignment) bool { return a.Kind == review.Find && a.Reviewer == review.Outside })
}

// restart reopens the call's run and puts it under way again.
func (c *Call) restart(ctx context.Context, flags config.Flags) (*launch.Review, error) {
	r, err := c.Reopen(ctx, c.Place.RunID, flags)
	if err != nil {
		return nil, err
	}
	if err = r.Unready; err != nil {
		err = Conflict("the run's panel cannot be reached: %v", err)
	} else {
		_, err = c.Store.Amend(ctx, c.Place.RunID, func(r *review.Record) error {
			r.Run.State, r.Run.Ended = review.Underway, time.Time{}
			return nil
		})
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Resumption is the input of resume_run.
type Resumption struct {
	RunName
	Budget float64 `json:"budget,omitempty" exclusiveMinimum:"0" doc:"US dollars to spend at most. Default: the run's own budget."`
	Waiting
}

func resumeRun(ctx context.Context, c *Call, in Resumption) (RunStatus, error) {
	flags := config.Flags{}
	if in.Budget > 0 {
		flags["budget"] = []string{strconv.FormatFloat(in.Budget, 'f', -1, 64)}
	}
	r, err := c.restart(ctx, flags)
	if err == nil {
		err = c.Starter.Start(ctx, r)
	}
	if err != nil {
		return RunStatus{}, err
	}
	return getRun(ctx, c, RunQuery{Waiting: in.Waiting})
}

func cancelRun(ctx context.Context, c *Call, in RunName) (RunStatus, error) {
	if err := c.cancel(ctx, in.RunID); err != nil {
		return RunStatus{}, err
	}
	return getRun(ctx, c, RunQuery{})
}

func (c *Call) cancel(ctx context.Context, runID string) error {
	stopped, err := c.Starter.Cancel(ctx, runID)
	if err != nil {
		return err
	}
	_, err = c.Store.Amend(ctx, runID, func(r *review.Record) error {
		if r.Run.State != review.Underway {
			return nil
		}
		for _, a := range r.Assignments {
			if !stopped && a.Reviewer != review.Outside && a.Status == review.Running && a.LeaseEnd.After(time.Now()) {
				return Conflict("another process is working run %s: interrupt it there", runID)
			}
		}
		r.Run.State, r.Run.Ended = review.Interrupted, time.Now().UTC()
		return nil
	})
	return err
}

// Completion is the input of complete_run.
type Completion struct {
	RunName
	Force bool `json:"force,omitempty" doc:"End it although assignments are open. The verdict is then incomplete."`
}

func completeRun(ctx context.Context, c *Call, in Completion) (RunStatus, error) {
	_, err := c.reworkFor(ctx, launch.Driving, func(r *launch.Review) error {
		record := r.Pass.Record()
		if !isOutside(record.Assignments) {
			return Conflict("the panel works run %s, and ends it by itself", in.RunID)
		}
		if record.Run.State == review.Finished {
			return nil
		}
		var waiting []string
		for _, a := range record.Assignments {
			if a.Reviewer == review.Outside && !a.Status.Ended() {
				waiting = append(waiting, fmt.Sprintf("%s (%s)", a.ID, cmp.Or(a.Lens, string(a.Kind))))
			}
		}
		if len(waiting) > 0 && !in.Force {
			return Conflict("these assignments are open: %s; end them, or pass force for an incomplete verdict", strings.Join(waiting, ", "))
		}
		_, err := r.Pass.Complete(context.WithoutCancel(ctx))
		return err
	})
	if err != nil {
		return RunStatus{}, err
	}
	return getRun(ctx, c, RunQuery{})
}
