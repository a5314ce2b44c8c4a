package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
)

func init() { register(newCacheCommand) }

func newCacheCommand(app *App) *cobra.Command {
	var pr string
	cmd := &cobra.Command{
		Use:     "cache save|restore FILE",
		GroupID: groupSetUp,
		Short:   "Seal the store into a file that CI can cache, or restore it",
		Long: `Keep stored results between the jobs of one pull request. The file is encrypted and
authenticated with TRIBUNAL_SIGNING_KEY, so no other job can read it or plant a
result. A file that is missing or fails that check is passed over, with exit 0.`,
		Args:      cobra.ExactArgs(2),
		ValidArgs: []string{"save", "restore"},
	}
	cmd.Flags().Var(filled{&pr}, "pr", "The pull request's `NUMBER|URL`. Default: the CI job's.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		site, err := launch.Locate(cmd.Context(), app.options(nil))
		if err != nil {
			return err
		}
		defer site.Close()
		do := map[string]func(context.Context, string, string) error{"save": site.SaveCache, "restore": site.RestoreCache}[args[0]]
		if do == nil {
			return fmt.Errorf("tribunal cache can save or restore, not %q", args[0])
		}
		if err = do(cmd.Context(), pr, args[1]); errors.Is(err, launch.ErrNoCache) {
			app.notice("%v", err)
			return nil
		}
		return err
	}
	return cmd
}
