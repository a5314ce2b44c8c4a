package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
)

func init() { register(newIgnoreCommand) }

func newIgnoreCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ignore ID",
		GroupID: groupDecide,
		Short:   "Add a finding to " + config.IgnoreFile + ", for the whole team",
		Args:    cobra.ExactArgs(1),
	}
	reason := cmd.Flags().String("reason", "", "Say why, in `TEXT` that goes into the file.")
	run := cmd.Flags().String("run", "", "Take the finding from this `RUN`.")
	cmd.RunE = app.atSite(settingFlags(cmd, "review_id"), func(ctx context.Context, site *launch.Site, args []string) error {
		f, added, err := site.Ignore(ctx, args[0], *run, *reason)
		if err != nil {
			return err
		}
		format := "%s is already in %s: %s"
		if added {
			format = "%s is now in %s: %s"
			defer app.notice("it holds from the next run; commit the file, and CI honours it once it is on the base branch")
		}
		_, err = fmt.Fprintln(app.Stdout, report.Line(fmt.Sprintf(format, f.ID, config.IgnoreFile, f.Title)))
		return err
	})
	return cmd
}
