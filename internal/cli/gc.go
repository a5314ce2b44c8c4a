package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { register(newGCCommand) }

func newGCCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gc",
		GroupID: groupSetUp,
		Short:   "Remove old runs, and the results and snapshots that only they used",
		Long:    "Remove old runs, and the results and snapshots that only they used. A review's\nlatest run, every mark, and every finding that is open or marked stay.\nMirrors lose the commits that no review has asked for in a week.",
		Args:    cobra.NoArgs,
	}
	keep := cmd.Flags().Int("keep", 0, "Keep the latest `N` runs of each review. Default: the setting retain.")
	asJSON := cmd.Flags().Bool("json", false, "Print one JSON document.")
	cmd.RunE = app.atSite(nil, func(ctx context.Context, site *launch.Site, _ []string) error {
		if !cmd.Flags().Changed("keep") {
			*keep = site.Settings.Retain
		}
		if *keep < 0 {
			return fmt.Errorf("--keep: %d is below zero", *keep)
		}
		pruned, err := site.Prune(ctx, *keep)
		if err != nil {
			return err
		}
		if *asJSON {
			return app.printJSON(pruned)
		}
		_, err = fmt.Fprintf(app.Stdout, "Removed %s, %s, %s, %s and %s.\n", review.Count(pruned.Runs, "run"),
			review.Count(pruned.Results, "stored result"), review.Count(pruned.Blobs, "stored file"), review.Count(pruned.Snapshots, "snapshot"),
			review.Count(pruned.Fetched, "idle mirror"))
		return err
	})
	return cmd
}
