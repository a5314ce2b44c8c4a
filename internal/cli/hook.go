package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/hook"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

func init() { register(newHookCommand) }

func newHookCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hook install|uninstall",
		GroupID: groupSetUp,
		Short:   "Review commits before they are pushed",
		Long:    "Install or remove a pre-push hook that reviews the commits being pushed. A hook that\nis already there is kept, and runs first. git push --no-verify skips both.",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say tribunal hook install, or tribunal hook uninstall")
		},
	}
	change := func(use, short string, do func(context.Context, *git.Repo) (string, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			repo, err := git.Open(cmd.Context(), app.Dir, app.Environ)
			if err != nil {
				return err
			}
			done, err := do(cmd.Context(), repo)
			if err == nil {
				fmt.Fprintln(app.Stdout, done)
			}
			return err
		}}
	}
	cmd.AddCommand(
		change("install", "Install the pre-push hook", func(ctx context.Context, repo *git.Repo) (string, error) {
			return hook.Install(ctx, repo, app.options(nil).Self)
		}),
		change("uninstall", "Remove it, and put back the hook that was there", hook.Uninstall),
		newHookRunCommand(app),
	)
	return cmd
}

func newHookRunCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [REMOTE [URL]]",
		Short: "Review the refs that git names on standard input; the hook calls this",
		Args:  cobra.MaximumNArgs(2),
	}
	flags := settingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		changes, err := app.pushed(cmd.Context())
		if err != nil {
			return err
		}
		worst := 0
		for _, c := range changes {
			o := reviewOptions{flags: flags, scope: scopeOptions{change: launch.Change{Range: c.Range, Revision: c.Revision}}}
			err := o.run(cmd.Context(), app, false)
			exit, ended := errors.AsType[exitError](err)
			if !ended || exit.err != nil || exit.code == exitInterrupted {
				return err
			}
			worst = max(worst, exit.code)
		}
		if worst > 0 {
			app.notice("the push is stopped; tribunal dismiss ID clears a finding, and git push --no-verify skips the review")
		}
		return exitError{code: worst}
	}
	return cmd
}

// pushed reads what git gives a pre-push hook, or the variables into which pre-commit has turned that.
func (app *App) pushed(ctx context.Context) ([]hook.Change, error) {
	repo, err := git.Open(ctx, app.Dir, app.Environ)
	if err != nil {
		return nil, err
	}
	if ref := app.Getenv("PRE_COMMIT_LOCAL_BRANCH"); ref != "" {
		from, to := app.Getenv("PRE_COMMIT_FROM_REF"), app.Getenv("PRE_COMMIT_TO_REF")
		if to == "" {
			from, to = "0", ref
		}
		return hook.Changes(ctx, repo, strings.Join([]string{ref, to, ref, from}, " "))
	}
	if isTerminal(app.Stdin) {
		return nil, errors.New("tribunal hook run reads the refs that git pushes; tribunal hook install sets that up")
	}
	lines, err := textfile.From(interruptible(ctx, app.Stdin), "the pushed refs")
	if err != nil {
		return nil, err
	}
	return hook.Changes(ctx, repo, string(lines))
}
