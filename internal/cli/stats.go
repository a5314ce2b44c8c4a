package cli

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

func init() { register(newStatsCommand) }

type statsOptions struct{ all, asJSON bool }

func newStatsCommand(app *App) *cobra.Command {
	o := &statsOptions{}
	cmd := &cobra.Command{
		Use:     "stats",
		GroupID: groupDecide,
		Short:   "Show what each reviewer and lens has found, and at what cost",
		Long: `Show what each reviewer and lens has found in this repository's stored runs.

A finding counts once, however many runs saw it. ALONE counts confirmed findings
that no other raised. COST is that of finding; the row "all" adds verifying to
its cost per confirmed finding.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "Count every repository.")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "Print one JSON document.")
	cmd.RunE = app.atSite(nil, func(ctx context.Context, site *launch.Site, _ []string) error { return o.run(ctx, app, site) })
	return cmd
}

func (o *statsOptions) run(ctx context.Context, app *App, site *launch.Site) error {
	st, err := site.Store(ctx)
	if err != nil {
		return err
	}
	var repositories []string
	if !o.all {
		repositories = []string{site.Identity().ID}
	}
	stats, err := st.Stats(ctx, repositories...)
	if err != nil {
		return fmt.Errorf("count the stored runs: %w", err)
	}
	if o.asJSON {
		return app.printJSON(struct {
			Schema int `json:"schema"`
			store.Stats
		}{report.Schema, stats})
	}
	if stats.Runs == 0 {
		app.notice("no run is stored yet: review a change first, or count every repository with --all")
		return nil
	}
	fmt.Fprintf(app.Stdout, "%s in %s.\n", review.Count(stats.Runs, "run"), review.Count(stats.Reviews, "review"))
	table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
	section := func(heading string, yields []store.Yield, verifies bool) {
		fmt.Fprintf(table, "\n%s\tRAISED\tCONFIRMED\tALONE\tFIXED\tDISMISSED\tCOST\tVERIFYING\tPER CONFIRMED\n", heading)
		for _, y := range yields {
			cost, verifying, each := report.Dollars(y.CostUSD), "-", "-"
			if verifies {
				verifying = report.Dollars(y.VerifyCostUSD)
			}
			if y.UnpricedCalls > 0 {
				cost, each = cost+" + unpriced", "price unknown"
			} else if y.CostPerConfirmed != nil {
				each = report.Dollars(*y.CostPerConfirmed)
			}
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s\n", report.Line(y.Name), y.Raised, y.Confirmed, y.Alone, y.Fixed, y.Dismissed, cost, verifying, each)
		}
	}
	section("REVIEWER", append(stats.Reviewers, stats.Total), true)
	section("LENS", stats.Lenses, false)
	return table.Flush()
}
