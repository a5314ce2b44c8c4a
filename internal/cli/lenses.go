package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { register(newLensesCommand) }

type lensesOptions struct{ json bool }

func newLensesCommand(app *App) *cobra.Command {
	var options lensesOptions
	cmd := &cobra.Command{
		Use:     "lenses",
		Short:   "List what reviewers can be told to look for",
		Long:    "List the bundled lenses, the repository's, and those from --lenses and --practices. It reads no diff and calls no model.",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
	}
	cmd.RunE = app.atSite(settingFlags(cmd, "lenses", "practices"), func(_ context.Context, site *launch.Site, _ []string) error {
		return runLenses(app, site, options)
	})
	cmd.Flags().BoolVar(&options.json, "json", false, "Print one JSON document, with each lens's text.")
	return cmd
}

func runLenses(app *App, site *launch.Site, options lensesOptions) error {
	lenses, warnings, err := site.Lenses()
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		app.notice("%s", warning)
	}
	if !options.json {
		return writeLenses(app.Stdout, lenses)
	}
	return app.printJSON(struct {
		Schema   int           `json:"schema"`
		Lenses   []review.Lens `json:"lenses"`
		Families []lens.Family `json:"families"`
		Warnings []string      `json:"warnings"`
	}{1, lenses, lens.Families(lenses), append([]string{}, warnings...)})
}

func writeLenses(w io.Writer, lenses []review.Lens) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LENS\tSOURCE\tEFFORT\tRUNS ON\tLOOKS FOR")
	for _, l := range lenses {
		summary := l.Summary
		if len(l.Needs) > 0 {
			summary += " (needs " + strings.Join(l.Needs, ", ") + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", l.ID, report.Line(l.Source), l.Effort, report.Line(runsOn(l)), report.Line(summary))
	}
	return table.Flush()
}

// runsOn fits a lens's routing in a column; --json has all of it.
func runsOn(l review.Lens) string {
	const width = 28
	switch globs := []rune(strings.Join(l.Paths, " ")); {
	case l.Dormant:
		return "dormant"
	case len(globs) == 0:
		return "every file"
	case len(globs) > width:
		return string(globs[:width-1]) + "…"
	default:
		return string(globs)
	}
}
