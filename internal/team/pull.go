package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// forgeLag is how long a forge may go on showing the old head after telling of a push.
const forgeLag = 10 * time.Second

// keyPrefix starts the key of each run that a webhook began. Others may be
// narrowed to some paths or lenses, so they do not count as the head's review.
const keyPrefix = "webhook "

// visit is one pull job's look at its pull request. Visits to one request take turns.
type visit struct {
	*Team
	job      pullJob
	log      *slog.Logger
	options  launch.Options
	site     *launch.Site
	target   *publish.Target
	reviewID string
	// pr is the request as it is now, and runs are those that webhooks began, newest first.
	pr   forge.PullRequest
	runs []review.Run
	// told is the status that this visit has set, which spares asking the forge.
	told string
}

func (t *Team) workPull(ctx context.Context, job *river.Job[pullJob]) error {
	return t.visit(store.Patient(ctx), job.Args)
}

func (t *Team) visit(ctx context.Context, job pullJob) (err error) {
	h := t.forges[job.Forge]
	if h == nil {
		return fmt.Errorf("this worker's team.forges has no %s", job.Forge)
	}
	at := t.address(h, job.Repository)
	at.Number = job.Number
	repository := launch.ForgeRepository(at)
	v := &visit{Team: t, job: job, reviewID: launch.PullRequestReview(repository.ID, at.Named("")).ID,
		log: t.Log.With("repository", repository.Name, "pull_request", at.Number)}
	if v.options, err = t.Launcher(ctx, *repository, nil); err != nil {
		return err
	}
	if v.site, err = launch.Locate(ctx, v.options); err != nil {
		return err
	}
	defer v.site.Close()
	if v.target, err = v.site.Target(ctx, at.Page()); err != nil {
		return err
	}
	err = t.Store.Hold(ctx, "pull "+v.reviewID, v.settle)
	if err != nil {
		// Only this masker has seen an App's tokens.
		return errors.New(v.site.Masker().Mask(err.Error()))
	}
	return nil
}

// settle goes by how things stand now, so the order of deliveries does not matter.
func (v *visit) settle(ctx context.Context) (err error) {
	if err := v.look(ctx); err != nil {
		return err
	}
	if v.job.GivenUp {
		return v.giveUp(ctx)
	}
	if v.job.Replied {
		if err := v.reply(ctx); err != nil {
			return err
		}
	}
	asked, err := v.asked(ctx)
	switch {
	case err != nil:
		return err
	case v.job.Ended != "" && v.current():
		if v.runs[0].ID != v.job.Ended || v.runs[0].State == review.Underway {
			return nil
		}
		return v.publish(ctx)
	case !asked && !v.job.Changed && v.job.Ended == "":
		return nil
	case !v.pr.Open:
		return v.cancel(ctx)
	case v.current() && v.runs[0].State != review.Finished:
		return v.work(ctx, v.runs[0])
	case v.current() && !asked:
		return v.publishUnlessDone(ctx)
	}
	if err := v.cancel(ctx); err != nil {
		return err
	}
	if trusted, err := v.trusted(ctx, asked); err != nil {
		return err
	} else if !trusted {
		v.log.Info("waiting for a maintainer", "head", v.pr.Head)
		return v.tell(ctx, forge.Pending, "Waiting for a maintainer to reply /tribunal review")
	}
	return v.begin(ctx)
}

func (v *visit) look(ctx context.Context) (err error) {
	if v.pr, err = v.target.PullRequest(ctx); err != nil {
		return err
	}
	const recent = 50
	if v.runs, err = v.Store.Runs(ctx, store.RunFilter{ReviewID: v.reviewID, Limit: recent}); err != nil {
		return err
	}
	v.runs = slices.DeleteFunc(v.runs, func(r review.Run) bool { return !strings.HasPrefix(r.Key, keyPrefix) })
	named := v.job.Head
	if named != "" && named != v.pr.Head && !slices.ContainsFunc(v.runs, func(r review.Run) bool { return r.Snapshot.HeadCommit == named }) {
		// Either the delivery is late or the forge's API is. One more look settles which.
		_, err = v.queue.Add(ctx, pullJob{pull: v.job.pull, Event: v.job.Event + " again", Changed: true, wait: forgeLag})
	}
	return err
}

// key names the run that this job would begin, by the target branch and the event.
func (v *visit) key() string { return keyPrefix + v.pr.BaseBranch + " " + v.job.Event }

// current reports whether the latest run is of this head, against this branch.
func (v *visit) current() bool {
	return len(v.runs) > 0 && v.runs[0].Snapshot.HeadCommit == v.pr.Head && strings.HasPrefix(v.runs[0].Key, keyPrefix+v.pr.BaseBranch+" ")
}

// asked reports whether a maintainer asks for a run. Their word is good for one.
func (v *visit) asked(ctx context.Context) (bool, error) {
	asker := v.job.Asker
	if asker == nil || asker.Bot {
		return false, nil
	}
	if slices.ContainsFunc(v.runs, func(r review.Run) bool { return r.Key == v.key() }) {
		// An earlier attempt began that run, and may have died before queueing it.
		v.job.Changed = true
		return false, nil
	}
	return v.target.Client.CanWrite(ctx, *asker)
}

// trusted reports whether money may be spent on the head. A bot has no role of
// its own, but only one that the repository installed can push a branch to it.
func (v *visit) trusted(ctx context.Context, asked bool) (bool, error) {
	if asked || v.pr.Author.Bot && !v.pr.Fork {
		return true, nil
	}
	return v.target.Client.CanWrite(ctx, v.pr.Author)
}

// cancel stops the latest run, and returns once what it finished is stored for the next to reuse.
func (v *visit) cancel(ctx context.Context) error {
	if len(v.runs) == 0 {
		return nil
	}
	run := v.runs[0]
	if run.State != review.Finished {
		if _, err := v.stop(ctx, run.ID); err != nil {
			return err
		}
		if err := v.interrupt(ctx, run.ID); err != nil {
			return err
		}
	}
	if head := run.Snapshot.HeadCommit; head != v.pr.Head || !v.pr.Open {
		v.leave(ctx, head)
	}
	return nil
}

func (v *visit) begin(ctx context.Context) error {
	// A verdict against another base must not stand while fetching fails.
	if err := v.tell(ctx, forge.Pending, reviewing); err != nil {
		return err
	}
	o := v.options
	o.Pull, o.Key = launch.Pull{Name: v.target.Page(), Head: v.pr.Head}, v.key()
	if slices.ContainsFunc(v.runs, func(r review.Run) bool { return r.Key == o.Key }) {
		// The head has moved since an earlier attempt at this job.
		o.Key += " " + store.NewID()
	}
	if len(v.runs) > 0 {
		o.Supersedes = v.runs[0].ID
	}
	r, err := launch.Prepare(ctx, o)
	if _, misconfigured := errors.AsType[*config.Error](err); misconfigured || errors.Is(err, panel.ErrGuard) || errors.Is(err, panel.ErrUnready) {
		// Trying again would not help, and whoever can mend it is reading the pull request.
		v.count(ctx, "failures", "given_up")
		cause := v.site.Masker().Mask(err.Error())
		v.log.Warn("not reviewed: the settings are at fault", "head", v.pr.Head, "error", cause)
		return v.tell(ctx, forge.Errored, notReviewed+cause)
	}
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err := r.Start(ctx); err != nil {
		return err
	}
	if err := r.Pass.Keep(ctx); err != nil {
		return err
	}
	return v.work(ctx, r.Pass.Record().Run)
}

// work has a run worked, unless it already is.
func (v *visit) work(ctx context.Context, run review.Run) error {
	added, err := v.queue.Add(ctx, runJob{RunID: run.ID, Pull: &v.job.pull, Before: run.Usage})
	if !added {
		return err
	}
	v.log.Info("run queued", "run", run.ID, "head", v.pr.Head)
	return v.tell(ctx, forge.Pending, reviewing)
}

func (v *visit) reply(ctx context.Context) error {
	sent, err := v.site.Reply(ctx, v.target.Page(), false)
	if errors.Is(err, publish.ErrNoRecord) {
		// The first publishing will read the command.
		return nil
	}
	if err != nil || !v.current() {
		return err
	}
	// Marks that were set on the server since the last publishing count too.
	run, err := v.Store.Run(ctx, v.runs[0].ID)
	if err != nil || run.State != review.Finished || run.Verdict == sent.Verdict {
		return err
	}
	return v.publish(ctx)
}

func (v *visit) publish(ctx context.Context) error {
	run := v.runs[0]
	sent, err := v.site.Publish(ctx, run.ID, publish.Options{All: true}, false)
	if err == nil {
		v.log.Info("published", "run", run.ID, "verdict", sent.Verdict, "comments", len(sent.Comments))
	}
	return err
}
