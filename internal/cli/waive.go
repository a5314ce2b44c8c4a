package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { register(newWaiveCommand) }

func newWaiveCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "waive [RUN] --note TEXT",
		GroupID: groupDecide,
		Short:   "Accept an incomplete run's gaps, for that head only",
		Long:    "Accept the gaps of an incomplete run, the latest by default. The waiver holds for\nthose gaps on that head only, and every report says so. Findings still block.",
		Args:    cobra.MaximumNArgs(1),
	}
	note := cmd.Flags().String("note", "", "Say why, in `TEXT` that goes on the record.")
	cmd.RunE = app.atSite(settingFlags(cmd, "review_id"), func(ctx context.Context, site *launch.Site, args []string) error {
		record, err := site.Waive(ctx, optional(args), *note)
		if err != nil {
			return err
		}
		fmt.Fprintf(app.Stdout, "Waived %s of run %s, for its head only:\n", review.Count(len(record.Run.Gaps), "gap"), record.Run.ID)
		for _, gap := range record.Run.Gaps {
			fmt.Fprintln(app.Stdout, "  "+report.Line(gap))
		}
		fmt.Fprintln(app.Stderr, report.VerdictLine(record))
		return nil
	})
	return cmd
}
