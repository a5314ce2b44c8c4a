package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// status is the document of status --json.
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
