package cli

import (
	"context"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

func init() { register(newFindingsCommand) }

type findingsOptions struct {
	run, search                               string
	statuses, severities, since, lenses, path []string
	blocking, asJSON                          bool
}

func newFindingsCommand(app *App) *cobra.Command {
	o := &findingsOptions{}
	cmd := &cobra.Command{
		Use:     "findings",
		GroupID: groupDecide,
		Short:   "List and filter the findings of the latest run",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.run, "run", "", "List the findings of this `RUN`.")
	flags.StringSliceVar(&o.statuses, "status", nil, "Keep each `STATUS` given: open, or one of "+listed(review.Statuses())+".")
	flags.StringSliceVar(&o.severities, "severity", nil, "Keep each `LEVEL` given.")
	flags.StringSliceVar(&o.since, "since", nil, "Keep each `STATE` given: new, still_present or resolved.")
	flags.StringSliceVar(&o.lenses, "lens", nil, "Keep those raised under each lens or family `ID` given.")
	flags.StringArrayVar(&o.path, "path", nil, "Keep those in a file, a folder or a `GLOB`.")
	flags.StringVar(&o.search, "search", "", "Keep those that hold every word of `TEXT`.")
	flags.BoolVar(&o.blocking, "blocking", false, "Keep those that block.")
	flags.BoolVar(&o.asJSON, "json", false, "Print one JSON document.")
	completeWith(cmd, "status", append(review.Statuses(), statusOpen))
	completeWith(cmd, "severity", review.Severities())
	app.atRecords(cmd, settingFlags(cmd, "review_id"), func(ctx context.Context, _ *launch.Site, from records, _ []string) error {
		run, findings, err := o.list(ctx, from)
		if err != nil {
			return err
		}
		return o.print(app, run, findings)
	})
	return cmd
}

// statusOpen stands for the statuses that can block.
const statusOpen review.Status = "open"

func (o *findingsOptions) filter() (filter store.FindingFilter, err error) {
	filter = store.FindingFilter{Text: o.search}
	if filter.Statuses, err = choose("--status", o.statuses, append(review.Statuses(), statusOpen)); err != nil {
		return filter, err
	}
	if slices.Contains(filter.Statuses, statusOpen) {
		filter.Statuses = slices.DeleteFunc(review.Statuses(), func(s review.Status) bool { return !s.Open() && !slices.Contains(filter.Statuses, s) })
	}
	if filter.Since, err = choose("--since", o.since, []review.Since{review.New, review.StillPresent, review.NowResolved}); err != nil {
		return filter, err
	}
	for _, text := range o.severities {
		severity, err := review.ParseSeverity(text)
		if err != nil {
			return filter, fmt.Errorf("--severity: %w", err)
		}
		filter.Severities = append(filter.Severities, severity)
	}
	for _, glob := range o.path {
		if err := textfile.CheckGlob(glob); err != nil {
			return filter, fmt.Errorf("--path: %w", err)
		}
	}
	if o.blocking {
		filter.Blocks = &o.blocking
	}
	return filter, nil
}

func (o *findingsOptions) list(ctx context.Context, from records) (run review.Run, findings []review.Finding, err error) {
	filter, err := o.filter()
	if err != nil {
		return run, nil, err
	}
	if run, err = from.Run(ctx, o.run); err != nil {
		return run, nil, err
	}
	filter.RunID = run.ID
	findings, err = from.Findings(ctx, filter)
	return run, slices.DeleteFunc(findings, func(f review.Finding) bool { return !o.keeps(f) }), err
}

// keeps applies --path and --lens, which read their values as a review's flags do.
func (o *findingsOptions) keeps(f review.Finding) bool {
	holds := func(glob string) bool { return textfile.MatchGlob(glob, f.Path) }
	raised := func(name string) bool {
		return slices.ContainsFunc(f.RaisedBy, func(s review.Source) bool { return lens.Named(s.Lens, name) })
	}
	return (len(o.path) == 0 || slices.ContainsFunc(o.path, holds)) && (len(o.lenses) == 0 || slices.ContainsFunc(o.lenses, raised))
}

func (o *findingsOptions) print(app *App, run review.Run, findings []review.Finding) error {
	if o.asJSON {
		return app.printJSON(struct {
			Schema   int              `json:"schema"`
			ReviewID string           `json:"review_id"`
			RunID    string           `json:"run_id"`
			Findings []review.Finding `json:"findings"`
		}{report.Schema, run.ReviewID, run.ID, append([]review.Finding{}, findings...)})
	}
	if len(findings) == 0 {
		app.notice("no finding of run %s matches", run.ID)
		return nil
	}
	table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSEVERITY\tSTATUS\tSINCE\tWHERE\tTITLE")
	for _, f := range findings {
		status := string(f.Status)
		if f.Blocks {
			status += ", blocks"
		} else if mark := f.Triage.Dismissed; mark != nil {
			status += " as " + string(mark.Reason)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", report.Line(f.ID), f.Severity, status, f.Since, report.Line(f.Where()), report.Line(f.Title))
	}
	return table.Flush()
}
