package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
)

func init() { register(newShowCommand) }

func newShowCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [RUN]",
		GroupID: groupReview,
		Short:   "Print a stored run again; the latest by default",
		Long:    "Print a stored run again, with the marks and waivers set since. It exits 0 whatever the verdict.",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := settingFlags(cmd, "format", "review_id")
	jsonFlag(cmd, flags)
	app.atRecords(cmd, flags, func(ctx context.Context, site *launch.Site, from records, args []string) error {
		record, err := from.Record(ctx, optional(args))
		if err != nil {
			return err
		}
		return app.writeReport(site.Settings, record, true)
	})
	return cmd
}
