package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/eval"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

func init() { registerEval(newEvalMineCommand) }

type evalMineOptions struct{ eval.MineOptions }

func newEvalMineCommand(app *App) *cobra.Command {
	o := &evalMineOptions{}
	cmd := &cobra.Command{
		Use:   "mine [REPOSITORY]",
		Short: "Print cases from a repository's fixes and reverts; call no model",
		Long: `Print cases from a repository's history, as JSON Lines, for tribunal eval run.

Each fix's lines are traced to the commit that brought them, and each revert to
the commit that it names. Where that is unambiguous, the commit becomes a case,
with the defect's place and the fix's message. Read the cases before you rely on
them: a commit that calls itself a fix is not always one.`,
		Example: "  tribunal eval mine > cases.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), app, cmp.Or(optional(args), app.Dir))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Revision, "revision", "HEAD", "Read the history of `REV`.")
	flags.IntVar(&o.Depth, "depth", 5000, "Read the latest `N` commits.")
	flags.IntVar(&o.Limit, "limit", 50, "Stop at `N` cases.")
	flags.IntVar(&o.MaxLines, "max-lines", 1500, "Leave out commits that change more than `N` lines.")
	return cmd
}

func (o *evalMineOptions) run(ctx context.Context, app *App, dir string) error {
	if min(o.Depth, o.Limit, o.MaxLines) < 1 {
		return errors.New("--depth, --limit and --max-lines must be at least 1")
	}
	repo, err := git.Open(ctx, dir, app.Environ)
	if err != nil {
		return err
	}
	mined, err := eval.Mine(ctx, repo, secret.New(), o.MineOptions)
	if err != nil {
		return fmt.Errorf("mine %s: %w", repo.Root, err)
	}
	app.notice("%s from %s in %s", review.Count(len(mined.Cases), "case"), review.Count(mined.Traced, "fixing or reverting commit"), review.Count(mined.Commits, "commit"))
	if len(mined.Cases) == o.Limit {
		app.notice("stopped at --limit %d; older commits may give more", o.Limit)
	}
	for _, why := range slices.Sorted(maps.Keys(mined.Dropped)) {
		app.notice("%5d left out: %s", mined.Dropped[why], why)
	}
	switch {
	case mined.Unread != nil && len(mined.Cases) == 0:
		return fmt.Errorf("mine %s: %w; in a partial clone, run `git fetch --refetch --no-filter`", repo.Root, mined.Unread)
	case mined.Unread != nil:
		app.notice("the first failure to read: %v", mined.Unread)
	}
	if repo.Shallow {
		app.notice("this clone is shallow; git fetch --unshallow gives more cases")
	}
	return app.printCases(mined.Cases)
}

func (app *App) printCases(cases []eval.Case) error {
	lines := json.NewEncoder(app.Stdout)
	lines.SetEscapeHTML(false)
	for _, c := range cases {
		if err := lines.Encode(c); err != nil {
			return err
		}
	}
	return nil
}
