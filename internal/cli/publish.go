package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

func init() { register(newPublishCommand) }

type publishOptions struct {
	publish.Options
	pr                                      string
	approve, requestChanges, dryRun, asJSON bool
}

func newPublishCommand(app *App) *cobra.Command {
	o := &publishOptions{}
	cmd := &cobra.Command{
		Use:     "publish [RUN]",
		GroupID: groupDecide,
		Short:   "Send a run's staged findings, summary and status to its pull request",
		Long: `Send the staged findings of a run, the latest by default, to its pull request. The
summary comment, the threads and the commit status are brought up to date, with
your dismissals and waivers. Publishing again repeats nothing.

Exit codes: 0 sent, whatever the verdict; 2 not sent, or not all of it.`,
		Example: "  tribunal publish --dry-run\n  tribunal publish --pr 12 --all --request-changes",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(filled{&o.pr}, "pr", "Publish the latest run of the pull request `NUMBER|URL`.")
	flags.BoolVar(&o.All, "all", false, "Also send every finding that blocks, and confirmed ones from --publish-severity up.")
	flags.StringSliceVar(&o.Findings, "finding", nil, "Also send the findings `ID,...`.")
	flags.BoolVar(&o.approve, "approve", false, "Submit the review as an approval.")
	flags.BoolVar(&o.requestChanges, "request-changes", false, "Submit the review as a request for changes.")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Show what would go; post nothing.")
	flags.BoolVar(&o.asJSON, "json", false, "Print the outbox as one JSON document.")
	cmd.MarkFlagsMutuallyExclusive("approve", "request-changes")
	app.atRecords(cmd, settingFlags(cmd, "publish_severity"), func(ctx context.Context, site *launch.Site, from records, args []string) error {
		o.By, o.Event = site.Person(ctx), o.event()
		return o.run(ctx, app, from, optional(args))
	})
	return cmd
}

func (o *publishOptions) run(ctx context.Context, app *App, from records, runName string) error {
	run, err := from.PullRun(ctx, o.pr, runName)
	if err != nil {
		return err
	}
	for i, id := range o.Findings {
		f, err := from.Finding(ctx, id, run.ID)
		if err != nil {
			return err
		}
		o.Findings[i] = f.ID
	}
	sent, err := from.Publish(ctx, run.ID, o.Options, o.dryRun)
	if err != nil {
		return err
	}
	return app.printOutbox(sent, o.dryRun, o.asJSON)
}

func (o *publishOptions) event() forge.Event {
	switch {
	case o.approve:
		return forge.Approve
	case o.requestChanges:
		return forge.RequestChanges
	}
	return forge.JustComment
}

func (app *App) printOutbox(o *publish.Outbox, dryRun, asJSON bool) error {
	app.noteOutbox(o)
	switch {
	case asJSON:
		return app.printJSON(o)
	case dryRun:
		previewOutbox(app.Stdout, o)
	default:
		fmt.Fprintln(app.Stdout, "Published to "+sentLine(o))
	}
	return nil
}

func (app *App) noteOutbox(o *publish.Outbox) {
	for _, answer := range o.Answers {
		app.notice("%s", answer)
	}
	for _, notice := range o.Notices {
		app.notice("%s", notice)
	}
}

func sentLine(o *publish.Outbox) string {
	parts := []string{review.Count(len(o.Comments), "new inline comment")}
	if len(o.Listed) > 0 {
		parts = append(parts, review.Count(len(o.Listed), "new finding")+" in the summary")
	}
	if len(o.Threads) > 0 {
		parts = append(parts, review.Count(len(o.Threads), "thread")+" closed or reopened")
	}
	if o.Status == nil {
		parts = append(parts, "no status")
	} else {
		parts = append(parts, fmt.Sprintf("status %s (%s)", o.Status.State, o.Status.Description))
	}
	return o.PullRequest + ": " + strings.Join(parts, ", ")
}

func previewOutbox(w io.Writer, o *publish.Outbox) {
	show := func(heading, body string) { fmt.Fprintf(w, "--- %s\n%s\n\n", report.Line(heading), report.Plain(body)) }
	if o.Review != "" {
		show("review: "+strings.ReplaceAll(string(o.Event), "_", " "), o.Review)
	}
	for _, c := range o.Comments {
		show("comment on "+report.Place(review.Location{Path: c.Path, Line: c.Line, EndLine: c.EndLine, Side: c.Side}), c.Body)
	}
	for _, change := range o.Threads {
		show(map[bool]string{true: "close ", false: "reopen "}[change.Close]+change.URL, change.Body)
	}
	show("summary", o.Summary)
	fmt.Fprintln(w, "Nothing was posted. This would go to "+sentLine(o))
}

// readyToPublish refuses, before anything is spent, a --publish that could not work.
func readyToPublish(ctx context.Context, r *launch.Review) error {
	pr := r.Site.PullRequest
	if pr == nil {
		return errors.New("--publish needs a pull request: add --pr, or in its CI job leave out --base and the other scope flags")
	}
	target, err := r.Site.Target(ctx, pr.URL)
	if err == nil && !r.Site.Fork {
		err = target.Ready(ctx)
	}
	return err
}

// previewRun shows, for --publish --dry-run, what the last run of this head would send.
func (app *App) previewRun(ctx context.Context, r *launch.Review) error {
	planned := r.Pass.Record()
	runs, err := r.Store.Runs(ctx, store.RunFilter{ReviewID: planned.Run.ReviewID, State: review.Finished, Limit: 1})
	if err != nil {
		return err
	}
	if len(runs) == 0 || runs[0].Snapshot.HeadCommit != planned.Run.Snapshot.HeadCommit {
		app.notice("--dry-run calls no model, so there are no findings to show; review without it and --publish, then see tribunal publish --all --dry-run")
		return nil
	}
	o, err := r.Site.Publish(ctx, runs[0].ID, publish.Options{All: true}, true)
	if err != nil {
		return err
	}
	fmt.Fprintln(app.Stdout)
	return app.printOutbox(o, true, false)
}

// publishRun is --publish. Where the job was never allowed to post, or a newer
// head has a job of its own, it says so and leaves the verdict's exit code alone.
func (app *App) publishRun(ctx context.Context, r *launch.Review, record *review.Record) error {
	if record.Run.State == review.Interrupted {
		return nil
	}
	sent, err := r.Site.Publish(ctx, record.Run.ID, publish.Options{All: true}, false)
	switch {
	case errors.Is(err, forge.ErrDenied), errors.Is(err, publish.ErrNoToken), errors.Is(err, publish.ErrMoved):
		app.notice("not published: %v", err)
	case err != nil:
		return fmt.Errorf("not all was published: %w; tribunal publish --all sends the rest", err)
	default:
		app.noteOutbox(sent)
		app.notice("published to %s", sentLine(sent))
	}
	return nil
}
