package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/bundle"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/herdr"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker/command"
)

func init() { register(newReviewCommand) }

type reviewOptions struct {
	scope        scopeOptions
	flags        config.Flags
	since        string
	dryRun, pick bool
	publish      bool
}

func newReviewCommand(app *App) *cobra.Command {
	o := &reviewOptions{}
	cmd := &cobra.Command{
		Use:     "review",
		GroupID: groupReview,
		Short:   "Review a change; the same as tribunal with no command",
		Long: `Review a git change with a panel of independent reviewers, check each claim
against the code, and give one verdict.

With no scope flag, the change is all that the worktree differs from its base
branch by: committed, staged, unstaged and untracked.

Exit codes: 0 clean or nothing to review, 1 blocked, 2 usage or configuration,
3 incomplete, 4 the vendor guard refused the panel, 130 interrupted.`,
		Example: `  tribunal
  tribunal --staged --fail-on medium
  tribunal --pr 12 --publish
  git diff | tribunal --patch - --json
  tribunal --models anthropic/claude-sonnet-4-5,openai/gpt-5:high`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), app, cmd.Flags().NFlag() == 0) },
	}
	o.scope.addFlags(cmd)
	flags := cmd.Flags()
	flags.Var(filled{&o.since}, "since", "Compare findings with `RUN`, a bundle's folder, or last (the default).")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Print the plan and its cost; call no model.")
	flags.BoolVar(&o.publish, "publish", false, "Post the findings, a summary and a status to the pull request.")
	flags.BoolVar(&o.pick, "pick", false, "Choose and save a panel first.")
	o.flags = settingFlags(cmd)
	jsonFlag(cmd, o.flags)
	return cmd
}

func (o *reviewOptions) run(ctx context.Context, app *App, bare bool) error {
	if err := o.choosePanel(ctx, app, bare); err != nil {
		return err
	}
	if app.Getenv("GOGC") == "" {
		// Most of a review's heap is text that is read once, so collecting sooner costs little time.
		debug.SetGCPercent(50)
	}
	live := &progress{}
	options := app.options(o.flags)
	options.Since, options.Progress = o.since, live.observe
	if isTerminal(app.Stdin) {
		options.Ask = command.Terminal(app.Stdin, app.Stderr)
	}
	r, err := o.scope.prepare(ctx, app, options)
	if err != nil {
		return err
	}
	defer r.Close()
	set := r.Site.Settings
	app.announce(r)
	if o.dryRun {
		if set.Format == "json" {
			return report.PlanJSON(app.Stdout, r.Pass.Record())
		}
		if err := report.PlanText(app.Stdout, r.Pass.Record()); err != nil || !o.publish {
			return err
		}
		return app.previewRun(ctx, r)
	}
	if o.publish {
		if err := readyToPublish(ctx, r); err != nil {
			return err
		}
	}
	if dir := r.Site.Path(set.Out); dir != "" {
		// A folder that cannot take the bundle is refused before anything is spent.
		if err := cmp.Or(os.MkdirAll(dir, 0o777), bundle.Check(dir)); err != nil {
			return set.Fault("out", err)
		}
	}
	if err := app.agreeOnCost(ctx, r); err != nil {
		return err
	}

	session := herdr.Start(ctx, herdr.Options{
		Pane: set.Pane, NoPane: set.NoPane, Direction: set.Direction, Handoff: set.Handoff, NoNotify: set.NoNotify,
		Environ: app.Environ, Getenv: app.Getenv, Notice: app.notice,
	})
	defer session.Close()
	live.start(r.Pass.Record(), app.liveTerminal(r), session.Pane())
	record, err := r.Run(ctx)
	live.stop()
	if err != nil {
		return app.brokeOff(ctx, r, err)
	}
	var unsent error
	if o.publish {
		unsent = app.publishRun(ctx, r, record)
	}
	return app.conclude(context.WithoutCancel(ctx), r, record, session, unsent)
}

// choosePanel runs the picker for --pick, and offers it on a first bare run.
func (o *reviewOptions) choosePanel(ctx context.Context, app *App, bare bool) error {
	if !o.pick && (!bare || !app.interactive()) {
		return nil
	}
	site, err := app.site(ctx, o.flags)
	if err != nil {
		return err
	}
	defer site.Close()
	if !o.pick {
		return app.offerPicker(ctx, site)
	}
	if o.flags["models"] != nil {
		return errors.New("--pick saves a panel and --models never does; choose one")
	}
	err = app.pickPanel(ctx, site)
	o.flags["models"] = site.Settings.Models
	return err
}

// announce says where the code will go, before any of it is sent.
func (app *App) announce(r *launch.Review) {
	if r.Panel.Discovered != "" {
		app.notice("no panel is set, so using %s; tribunal init chooses one", r.Panel.Discovered)
	}
	for _, notice := range r.Notices() {
		app.notice("%s", notice)
	}
}

// agreeOnCost prints the estimate. Where it is over the budget a person may raise that; otherwise the run refuses to spend.
func (app *App) agreeOnCost(ctx context.Context, r *launch.Review) error {
	if estimate := r.Pass.Record().Run.Estimate; estimate.Calls+estimate.Reused > 0 {
		app.notice("%s", report.EstimateLine(estimate))
	}
	if !r.Pass.OverBudget() || !app.interactive() {
		return nil
	}
	excess, remedy := r.Excess()
	yes, err := app.confirm(ctx, fmt.Sprintf("%s. Go on with %s?", excess, remedy))
	if err != nil || !yes {
		return err
	}
	return r.Raise(ctx)
}

// conclude hands the record to all who wait for it, and ends with the verdict.
func (app *App) conclude(ctx context.Context, r *launch.Review, record *review.Record, session *herdr.Session, unsent error) error {
	kept := r.Site.Kept()
	failure := errors.Join(unsent, app.writeReport(r.Site.Settings, record, kept))
	if err := app.appendStepSummary(record); err != nil {
		app.notice("the step summary was not written: %v", err)
	}
	writeBundle := app.bundler(ctx, r.Site, r.Store, record.Run.ID, r.Site.Settings.Out)
	if set := r.Site.Settings; set.Out != "" || set.Open {
		dir, err := writeBundle()
		if failure = errors.Join(failure, err); err == nil && set.Open {
			app.browse(filepath.Join(dir, bundle.IndexFile))
		}
	}
	if pane := session.Pane(); pane != nil {
		_ = report.Write(pane, "terminal", record, report.Options{Color: true, Kept: kept})
	}
	verdict := report.VerdictLine(record)
	session.Finish(ctx, verdict, func() (string, error) {
		dir, err := writeBundle()
		return filepath.Join(dir, bundle.HandoffFile), err
	})

	code := record.Run.Verdict.ExitCode()
	if failure != nil {
		app.notice("%v", failure)
		code = exitIncomplete
	}
	if record.Run.State == review.Interrupted {
		if code = exitInterrupted; kept {
			app.notice("finished work is kept; the same command goes on from it")
		}
	}
	fmt.Fprintln(app.Stderr, verdict)
	return exitError{code: code}
}

// brokeOff reports a run that a fault of our own, such as a full disk, ended. It is incomplete like any other.
func (app *App) brokeOff(ctx context.Context, r *launch.Review, cause error) error {
	record, code := r.Pass.Record(), exitIncomplete
	if ctx.Err() != nil {
		cause, code = errors.New("interrupted"), exitInterrupted
	}
	record.Run.Verdict, record.Run.Reasons = review.Incomplete, []string{"the run broke off: " + r.Site.Masker().Mask(cause.Error())}
	if err := app.writeReport(r.Site.Settings, record, false); err != nil {
		app.notice("%v", err)
	}
	fmt.Fprintln(app.Stderr, report.VerdictLine(record))
	return exitError{code: code}
}

// confirm asks a question whose default answer is no.
func (app *App) confirm(ctx context.Context, question string) (bool, error) {
	fmt.Fprintf(app.Stderr, "tribunal: %s [y/N] ", question)
	answered := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Fscanln(app.Stdin, &answer) // an empty line or the end of input is no
		answered <- answer
	}()
	select {
	case answer := <-answered:
		return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)), nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}
