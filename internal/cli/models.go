package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/report"
)

func init() { register(newModelsCommand) }

type modelsOptions struct{ json bool }

func newModelsCommand(app *App) *cobra.Command {
	var o modelsOptions
	cmd := &cobra.Command{
		Use: "models", Short: "List the models that are ready to review", GroupID: groupSetUp, Args: cobra.NoArgs,
		Long: "List the models that your keys, agent CLIs and local servers make ready. No model is called.",
	}
	cmd.Flags().BoolVar(&o.json, "json", false, "Print one JSON document.")
	cmd.RunE = app.atSite(nil, func(ctx context.Context, site *launch.Site, _ []string) error { return runModels(ctx, app, site, o) })
	return cmd
}

func runModels(ctx context.Context, app *App, site *launch.Site, o modelsOptions) error {
	models, problems := panel.Models(ctx, site.PanelOptions())
	document := struct {
		Schema   int           `json:"schema"`
		Models   []panel.Model `json:"models"`
		Problems []string      `json:"problems"`
	}{1, append([]panel.Model{}, models...), []string{}}
	for _, problem := range problems {
		document.Problems = append(document.Problems, problem.Error())
		app.notice("%s", report.Line(problem.Error()))
	}
	if len(models) == 0 {
		app.notice("%s", panel.NoRoute)
	}
	if o.json {
		return app.printJSON(document)
	}
	table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
	for i, m := range models {
		if i == 0 {
			fmt.Fprintln(table, "PROVIDER/MODEL\tVENDOR\tCONTEXT\t$/M IN\t$/M OUT\tTHINKING")
		}
		size, in, out := "?", "?", "?"
		if m.Context > 0 {
			size = report.Number(m.Context)
		}
		if m.Prices != nil {
			in, out = fmt.Sprintf("%.4g", m.Prices.Input), fmt.Sprintf("%.4g", m.Prices.Output)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", report.Line(m.Spec), report.Line(m.Vendor), size, in, out, cmp.Or(strings.Join(m.Thinking, ","), "-"))
	}
	return table.Flush()
}
