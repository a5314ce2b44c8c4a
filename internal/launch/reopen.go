package launch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/analyzer"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// saved is what Run.Settings holds: all that the run took from flags and
// policy, so that reopening it reads neither. Every text in it is masked.
type saved struct {
	Settings map[string]any `json:"settings"`
	// Overrides name the flag or variable behind each setting that came from one.
	Overrides   map[string]string `json:"overrides"`
	Policy      string            `json:"policy"`
	Dir         string            `json:"dir"`
	Alternates  []string          `json:"alternates,omitempty"`
	Mirror      string            `json:"mirror,omitempty"`
	Description string            `json:"description,omitempty"`
	Checks      string            `json:"checks,omitempty"`
	Ignored     []review.Ignored  `json:"ignored,omitempty"`
}

// Effective returns the settings in effect by key, with free text masked. It
// leaves out empty ones, and the user's declarations of providers, models, commands and profiles.
func (s *Site) Effective() map[string]any {
	values := map[string]any{}
	for _, key := range config.Keys() {
		mask := func(text string) string { return text }
		if _, set := s.Settings.Origins[key.Name]; set && slices.Contains([]string{"command", "judge_command", "title"}, key.Name) {
			mask = s.Masker().Mask
		}
		switch value := key.Value(s.Settings).(type) {
		case bool, int, float64, review.Severity:
			values[key.Name] = value
		case string:
			if value != "" {
				values[key.Name] = mask(value)
			}
		case []string:
			var masked []string
			for _, item := range value {
				masked = append(masked, mask(item))
			}
			if len(masked) > 0 {
				values[key.Name] = masked
			}
		}
	}
	return values
}

func (s *Site) save(r engine.Request) (json.RawMessage, error) {
	record := saved{
		Settings: s.Effective(), Overrides: map[string]string{}, Policy: cmp.Or(s.PolicyRevision, "worktree"),
		Dir: s.Dir, Alternates: s.Change.Alternates, Mirror: s.Change.Mirror, Ignored: r.Ignored,
		Description: r.Masker.Mask(r.Description), Checks: r.Masker.Mask(r.Checks),
	}
	if s.Policy == nil {
		record.Policy = "none"
	}
	for key, origin := range s.Settings.Origins {
		if origin.Layer >= config.Environment {
			record.Overrides[key] = origin.Source
		}
	}
	return json.Marshal(record)
}

// flags restates the saved settings, with the panel that the run resolved them to.
func (v saved) flags(run review.Run) config.Flags {
	flags := config.Flags{}
	for _, key := range config.Keys() {
		value, ok := v.Settings[key.Name]
		if !ok || key.FileOnly {
			continue
		}
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			flags[key.Name] = append(flags[key.Name], fmt.Sprint(item))
		}
	}
	flags["models"], flags["min_vendors"] = []string{review.Builtin}, []string{"1"}
	for _, member := range run.Panel {
		flags["models"] = append(flags["models"], member.Name)
	}
	delete(flags, "judge")
	if run.Judge == nil || run.Judge.Name != config.JudgeCommandName {
		delete(flags, "judge_command")
	}
	if run.Judge != nil && flags["judge_command"] == nil {
		flags["judge"] = []string{run.Judge.Name}
	}
	return flags
}

// Reopen takes up a stored run with the settings that it began with; o.Flags
// beat those. An empty o.Dir is the folder in which the run began. Where that
// is gone, the stored patch and files stand in for the repository.
func Reopen(ctx context.Context, o Options, runID string) (*Review, error) {
	return ReopenFor(ctx, o, runID, Driving)
}

// Use is what a run is reopened for. Each costs less than the one before.
type Use int

// The uses of a reopened run.
const (
	// Driving allows everything.
	Driving Use = iota
	// Settling allows all but driving, since the analyzers would see no secrets.
	Settling
	// Reading gives the Snapshot, and no Pass.
	Reading
)

// ReopenFor is Reopen with no more work than the use needs.
func ReopenFor(ctx context.Context, o Options, runID string, use Use) (*Review, error) {
	r := &Review{Site: newSite(o)}
	if err := r.reopen(ctx, runID, use); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Review) reopen(ctx context.Context, runID string, use Use) (err error) {
	s := r.Site
	if r.Store, err = s.Store(ctx); err != nil {
		return err
	}
	run, err := r.Store.Run(ctx, runID)
	if err != nil {
		return err
	}
	var was saved
	if len(run.Settings) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(run.Settings))
		decoder.UseNumber()
		if err := decoder.Decode(&was); err != nil {
			return fmt.Errorf("read the settings of run %s: %w", runID, err)
		}
	}
	flags := was.flags(run)
	maps.Copy(flags, s.Flags)
	s.Dir = cmp.Or(s.Dir, was.Dir)
	if s.Settings, err = config.Load(config.Sources{Flags: flags, Getenv: s.Getenv}); err != nil {
		return err
	}
	if r.request, err = s.request(); err != nil {
		return err
	}
	if r.Panel, r.Unready = panel.Build(ctx, s.PanelOptions()); r.Unready != nil {
		r.Panel = &panel.Panel{}
	}
	plan, err := r.Store.Plan(ctx, runID)
	if err != nil {
		return err
	}
	if err := s.refetch(ctx, run.Snapshot); err != nil {
		return err
	}
	if s.Change.Alternates == nil {
		s.Change.Alternates = was.Alternates
	}
	if r.Snapshot, err = snapshot.Open(ctx, snapshot.Stored{
		Snapshot: run.Snapshot, Plan: plan, Dir: cmp.Or(s.Change.Mirror, was.Mirror, s.Dir), StateDir: s.StateDir(), Env: s.Environ, Alternates: s.Change.Alternates,
		Masker: s.Masker(), Blob: func(id string) ([]byte, error) { return r.Store.Blob(ctx, id) }, Quick: use != Driving,
	}); err != nil || use == Reading {
		return err
	}
	r.assemble()
	q := &r.request
	if q.Review, err = r.Store.Review(ctx, run.ReviewID); err != nil {
		return err
	}
	if q.Repository, err = r.Store.Repository(ctx, q.Review.RepositoryID); err != nil {
		return err
	}
	q.Rules, q.Lenses, q.Settings, q.Notices = run.Rules, plan.Lenses, run.Settings, nil
	q.Description, q.Checks, q.Ignored = was.Description, was.Checks, was.Ignored
	for _, path := range s.Settings.SARIFIn {
		// Where the file is gone, its assignment has either ended or keeps the run incomplete.
		if results, err := analyzer.SARIF(s.Path(path), q.Repository.Dir); err == nil {
			q.Analyzers = append(q.Analyzers, results)
		}
	}
	r.Pass, err = engine.Resume(ctx, r.Store, runID, *q)
	return err
}
