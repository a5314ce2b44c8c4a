package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/herdr"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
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

type status struct {
	Schema int  `json:"schema"`
	Ready  bool `json:"ready"`
	// Problems are why it is not ready.
	Problems   []string `json:"problems"`
	Notices    []string `json:"notices"`
	Repository string   `json:"repository"`
	Config     struct {
		Valid bool         `json:"valid"`
		Files []string     `json:"files"`
		Error *configFault `json:"error,omitempty"`
	} `json:"config"`
	Panel         []memberStatus `json:"panel"`
	Judge         *memberStatus  `json:"judge,omitempty"`
	AnalyzersOnly bool           `json:"analyzers_only"`
	Discovered    bool           `json:"discovered"`
	Guard         struct {
		OK         bool     `json:"ok"`
		MinVendors int      `json:"min_vendors"`
		Vendors    []string `json:"vendors"`
		Waived     bool     `json:"waived"`
	} `json:"guard"`
	Settings map[string]any    `json:"settings"`
	Origins  map[string]string `json:"origins"`
	Runs     struct {
		State  string     `json:"state"`
		Count  int        `json:"count"`
		Latest *runStatus `json:"latest,omitempty"`
	} `json:"runs"`
	// Ignored counts the entries of the ignore file, and Suppressed the findings hidden in the latest run.
	Ignored    int `json:"ignored"`
	Suppressed int `json:"suppressed"`
	Herdr      struct {
		Inside bool `json:"inside"`
	} `json:"herdr"`
}

type configFault struct {
	Source  string `json:"source"`
	Line    int    `json:"line,omitempty"`
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
}

type memberStatus struct {
	review.Reviewer
	Ready   bool   `json:"ready"`
	Problem string `json:"problem,omitempty"`
}

type runStatus struct {
	ID       string         `json:"id"`
	ReviewID string         `json:"review_id"`
	Scope    string         `json:"scope"`
	Started  time.Time      `json:"started"`
	Verdict  review.Verdict `json:"verdict"`
	Counts   review.Counts  `json:"counts"`
}

// note records a problem, and reports whether there was none.
func (s *status) note(err error) bool {
	if err != nil {
		s.Problems = append(s.Problems, err.Error())
	}
	return err == nil
}

func (s *status) readConfig(ctx context.Context, site *launch.Site) bool {
	if site.Repo == nil {
		s.note(errors.New("not in a git repository; only --patch can be reviewed here"))
	} else {
		s.Repository = site.Repo.Root
	}
	err := site.Configure(ctx)
	s.Config.Files = []string{}
	if site.Policy != nil {
		if _, err := fs.Stat(site.Policy, config.RepositoryFile); err == nil {
			s.Config.Files = append(s.Config.Files, strings.TrimPrefix(site.PolicyRevision+":"+config.RepositoryFile, ":"))
		}
	}
	if _, err := os.Stat(config.UserFile(site.Getenv)); err == nil {
		s.Config.Files = append(s.Config.Files, config.UserFile(site.Getenv))
	}
	if err == nil {
		s.Settings, s.Origins = site.Effective(), map[string]string{}
		for key, origin := range site.Settings.Origins {
			s.Origins[key] = origin.String()
		}
		var warnings []string
		s.Ignored, warnings, err = site.Check()
		s.Notices = append(s.Notices, warnings...)
	}
	if fault, ok := errors.AsType[*config.Error](err); ok {
		s.Config.Error = &configFault{fault.Source, fault.Line, fault.Key, fault.Err.Error()}
	}
	s.Config.Valid = s.note(err)
	return s.Config.Valid
}

func (s *status) readPanel(ctx context.Context, site *launch.Site, verify bool) {
	options := site.PanelOptions()
	options.NoProbe, options.Verify = !verify, verify
	lineup, err := panel.Describe(ctx, options)
	if !s.note(err) {
		return
	}
	describe := func(m panel.Member) memberStatus {
		member := memberStatus{Reviewer: m.Reviewer, Ready: true}
		if err := cmp.Or(m.Err, m.Warning); err != nil {
			member.Ready, member.Problem = false, options.Masker.Mask(err.Error())
			s.note(fmt.Errorf("%s: %s", m.Name, member.Problem))
		}
		return member
	}
	for _, m := range lineup.Members {
		s.Panel = append(s.Panel, describe(m))
	}
	if lineup.Judge != nil {
		s.Judge = new(describe(*lineup.Judge))
	}
	if s.AnalyzersOnly, s.Discovered = lineup.AnalyzersOnly, lineup.Discovered != ""; len(s.Panel) == 0 && !s.AnalyzersOnly {
		s.note(errors.New(panel.NoRoute))
	}
	set := site.Settings
	s.Guard.OK, s.Guard.MinVendors, s.Guard.Vendors = s.note(lineup.Guard), set.MinVendors, append([]string{}, lineup.Vendors...)
	s.Guard.Waived = set.AllowCorrelated && len(lineup.Vendors) < set.MinVendors
	s.Notices = append(s.Notices, slices.DeleteFunc(lineup.Notices, func(n string) bool { return slices.Contains(s.Problems, n) })...)
}

// readRuns creates no store, and leaves PostgreSQL alone, since that is no local file.
func (s *status) readRuns(ctx context.Context, site *launch.Site) {
	if site.Getenv(launch.DatabaseVariable) != "" {
		s.Runs.State = "PostgreSQL, which status does not ask"
		return
	}
	s.Runs.State = site.Path(config.StateDir(site.Getenv))
	if _, err := os.Stat(filepath.Join(s.Runs.State, store.FileName)); err != nil {
		return
	}
	if !site.Kept() {
		s.Notices = append(s.Notices, "the state folder cannot be written, so nothing will be kept")
		return
	}
	runs, err := site.Runs(ctx)
	if s.Runs.Count = len(runs); !s.note(err) || len(runs) == 0 {
		return
	}
	if run, err := site.Run(ctx, ""); s.note(err) {
		s.Runs.Latest = &runStatus{run.ID, run.ReviewID, run.Snapshot.Label, run.Started, run.Verdict, run.Counts}
		s.Suppressed = run.Counts.Suppressed
	}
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
