package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/herdr"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { register(newStatusCommand) }

type statusOptions struct {
	flags          config.Flags
	asJSON, verify bool
}

func newStatusCommand(app *App) *cobra.Command {
	o := &statusOptions{}
	cmd := &cobra.Command{
		Use:     "status",
		GroupID: groupSetUp,
		Short:   "Say whether a review can run here",
		Long:    "Say whether a review can run here, from local files only.\nIt exits 0 when ready and 2 when not, never anything else.",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), app) },
	}
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "Print one JSON document.")
	cmd.Flags().BoolVar(&o.verify, "verify", false, "Also ask local servers and agent CLIs whether they are ready; calls no model.")
	o.flags = settingFlags(cmd, "models", "judge", "thinking", "min_vendors", "allow_correlated", "command", "judge_command", "review_id")
	return cmd
}

func (o *statusOptions) run(ctx context.Context, app *App) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	s := &status{Schema: report.Schema, Problems: []string{}, Notices: []string{}, Panel: []memberStatus{}}
	s.Herdr.Inside = herdr.Inside(app.Getenv)
	if site, err := launch.Locate(ctx, app.options(o.flags)); s.note(err) {
		defer site.Close()
		if s.readConfig(ctx, site) {
			s.readPanel(ctx, site, o.verify)
		}
		s.readRuns(ctx, site)
	}
	if s.Ready = len(s.Problems) == 0; o.asJSON {
		err = app.printJSON(s)
	} else {
		err = s.print(app)
	}
	if err == nil && !s.Ready {
		return exitError{code: exitUsage}
	}
	return err
}

func (s *status) print(app *App) error {
	table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
	row := func(label, format string, args ...any) {
		fmt.Fprintf(table, "%s\t%s\n", label, report.Line(fmt.Sprintf(format, args...)))
	}
	words := func(yes bool, ifYes, ifNo string) string { return map[bool]string{true: ifYes, false: ifNo}[yes] }
	member := func(label string, m memberStatus) {
		row(label, "%s: %s, vendor %s, thinking %s, %s", m.Name, words(m.Ready, "ready", "not ready"), m.Vendor, cmp.Or(m.Thinking, "default"), cmp.Or(m.Route, "no route"))
	}
	row("repository", "%s", cmp.Or(s.Repository, "none"))
	row("config", "%s (%s)", words(s.Config.Valid, "valid", "not valid"), cmp.Or(strings.Join(s.Config.Files, ", "), "no file"))
	if len(s.Panel) == 0 {
		row("panel", "%s", words(s.AnalyzersOnly, "analyzers only", "none"))
	}
	for _, m := range s.Panel {
		member(words(s.Discovered, "panel (found)", "panel"), m)
	}
	if s.Judge != nil {
		member("judge", *s.Judge)
	}
	if len(s.Panel) > 0 {
		row("guard", "%s: %s, at least %d wanted", words(s.Guard.Waived, "waived", words(s.Guard.OK, "passed", "refused")), review.Count(len(s.Guard.Vendors), "vendor"), s.Guard.MinVendors)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Settings)) {
		if origin := s.Origins[key]; origin != "" || key == "fail_on" || key == "budget" {
			row("setting", "%s: %v (%s)", key, s.Settings[key], cmp.Or(origin, "default"))
		}
	}
	row("runs", "%d in %s", s.Runs.Count, cmp.Or(s.Runs.State, "no state folder"))
	if run := s.Runs.Latest; run != nil {
		row("latest", "%s: %s, %d open, %d suppressed; %s", run.ID, run.Verdict, run.Counts.Open, run.Counts.Suppressed, run.Scope)
	}
	row("ignored", "%s", review.Count(s.Ignored, "finding"))
	row("herdr", "%s", words(s.Herdr.Inside, "inside a pane", "not inside a pane"))
	for _, notice := range s.Notices {
		row("notice", "%s", notice)
	}
	for _, problem := range s.Problems {
		row("problem", "%s", problem)
	}
	row("status", "%s", words(s.Ready, "ready", "not ready"))
	return table.Flush()
}
