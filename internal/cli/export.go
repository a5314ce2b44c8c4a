package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/bundle"
	"github.com/tribunal-review/tribunal/internal/launch"
)

func init() { register(newExportCommand) }

func newExportCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export [RUN]",
		GroupID: groupReview,
		Short:   "Write a stored run's bundle, and print its folder",
		Long:    "Write a stored run's bundle, the latest by default, and print its folder.\nWithout --out, that is under the state folder, and lasts as long as the run.",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.RunE = app.atSite(settingFlags(cmd, "out", "open", "review_id"), func(ctx context.Context, site *launch.Site, args []string) error {
		run, err := site.Run(ctx, optional(args))
		if err != nil {
			return err
		}
		st, err := site.Store(ctx)
		if err != nil {
			return err
		}
		dir, err := app.bundler(ctx, site, st, run.ID, site.Settings.Out)()
		if err != nil {
			return err
		}
		if site.Settings.Open {
			app.browse(filepath.Join(dir, bundle.IndexFile))
		}
		_, err = fmt.Fprintln(app.Stdout, dir)
		return err
	})
	return cmd
}
