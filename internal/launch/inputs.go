package launch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/tribunal-review/tribunal/internal/analyzer"
	"github.com/tribunal-review/tribunal/internal/bundle"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/prompt"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Lenses loads the bundled lenses, the repository's and those that settings name.
func (s *Site) Lenses() (lenses []review.Lens, warnings []string, err error) {
	set := s.Settings
	// Paths that the repository names are read through its policy's tree, which
	// may be a commit, and which no link leaves.
	sources := lens.Sources{
		Repository:            s.Policy,
		PathsInRepository:     set.FromRepository("lenses"),
		PracticesInRepository: set.FromRepository("practices"),
	}
	locate := func(key, path string) (string, error) {
		if !set.FromRepository(key) {
			return s.Path(path), nil
		}
		if _, err := fs.Stat(s.Policy, path); err != nil {
			return "", set.Fault(key, err)
		}
		return path, nil
	}
	for _, path := range set.Lenses {
		if path, err = locate("lenses", path); err != nil {
			return nil, nil, err
		}
		sources.Paths = append(sources.Paths, path)
	}
	if sources.Practices, err = locate("practices", set.Practices); err != nil {
		return nil, nil, err
	}
	lenses, warnings, err = lens.Load(sources)
	return lens.Masked(lenses, s.Masker().Mask), warnings, err
}

// Profiles parses the user's prompt profiles.
func (s *Site) Profiles() (map[string]*prompt.Profile, error) {
	profiles := map[string]*prompt.Profile{}
	for name, given := range s.Settings.Profiles {
		profile, err := prompt.NewProfile(given.Templates())
		if err != nil {
			return nil, s.Settings.Fault("profiles", fmt.Errorf("%s: %w", name, err))
		}
		profiles[name] = profile
	}
	return profiles, nil
}

// Check reads the lenses, profiles and ignore file as a review would, and counts the last one's entries.
func (s *Site) Check() (ignored int, warnings []string, err error) {
	lenses, warnings, err := s.Lenses()
	if err != nil {
		return 0, nil, err
	}
	if _, err := lens.Choose(lenses, s.Settings.Lens); err != nil {
		return 0, nil, s.Settings.Fault("lens", err)
	}
	if _, err := s.Profiles(); err != nil {
		return 0, nil, err
	}
	entries, err := config.Ignored(s.Policy)
	return len(entries), slices.Concat(s.Settings.Notices, warnings), err
}

// request fills in what follows from the settings and the policy alone.
func (s *Site) request() (r engine.Request, err error) {
	set := s.Settings
	r = engine.Request{
		Repository: s.Identity(), Masker: s.Masker(), Analyzers: analyzer.Builtin(s.Getenv), Title: set.Title,
		Rules: review.Rules{
			FailOn: set.FailOn, NoVerify: set.NoVerify, NoSuppress: set.NoSuppress, NoDedup: set.NoDedup,
			ChosenLenses: len(set.Lens) > 0, Similarity: set.Similarity,
		},
		AgentInstructions: set.AgentInstructions, NoEvidence: set.NoEvidence, NoTools: set.NoTools,
		NoWarmFirst: set.NoWarmFirst, NoCache: set.NoCache, Budget: budget(set.Budget, set.TokenBudget()),
		Description: s.Description, Checks: s.Checks, Earlier: s.Earlier, Notices: slices.Concat(s.Notices, set.Notices),
		Outside: s.Outside, Key: s.Key, Supersedes: s.Supersedes, Spend: s.Spend, Lease: s.Lease, Progress: s.Progress,
	}
	if r.Profiles, err = s.Profiles(); err != nil {
		return r, err
	}
	r.Ignored, err = config.Ignored(s.Policy)
	return r, err
}

// readInputs adds the lenses and the files that the settings name.
func (s *Site) readInputs(r *engine.Request) error {
	var warnings []string
	var err error
	if r.Lenses, warnings, err = s.Lenses(); err != nil {
		return err
	}
	r.Notices = append(r.Notices, warnings...)
	if len(s.Settings.Lens) > 0 {
		if r.Chosen, err = lens.Choose(r.Lenses, s.Settings.Lens); err != nil {
			return s.Settings.Fault("lens", err)
		}
	}
	description, err := s.readSetting("description_file", s.Settings.DescriptionFile)
	if err != nil {
		return err
	}
	checks, err := s.readSetting("checks_file", s.Settings.ChecksFile)
	if err != nil {
		return err
	}
	r.Description, r.Checks = cmp.Or(description, r.Description), cmp.Or(checks, r.Checks)
	root := cmp.Or(s.Path(s.Change.ContextRoot), s.Dir)
	if s.Repo != nil && s.Change.ContextRoot == "" {
		root = s.Repo.Root
	}
	for _, path := range s.Settings.SARIFIn {
		results, err := analyzer.SARIF(s.Path(path), root)
		if err != nil {
			return s.Settings.Fault("sarif_in", err)
		}
		r.Analyzers = append(r.Analyzers, results)
	}
	return nil
}

func (s *Site) readSetting(key, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := textfile.Read(s.Path(path))
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		err = fmt.Errorf("%s is blank; fill it or leave it out", path)
	}
	if err != nil {
		return "", s.Settings.Fault(key, err)
	}
	// CI logs are saved with their colours.
	return ansi.Strip(strings.ToValidUTF8(string(text), "\uFFFD")), nil
}

// compareWith resolves Since: the review's last run, another run, or a bundle's folder.
func (s *Site) compareWith(ctx context.Context, r *engine.Request) error {
	if s.Since == "" || s.Since == "last" {
		return nil
	}
	if info, err := os.Stat(s.Path(s.Since)); err == nil && info.IsDir() {
		earlier, err := bundle.Findings(s.Path(s.Since))
		r.Earlier = slices.Concat(r.Earlier, earlier)
		return err
	}
	run, err := s.Run(ctx, s.Since)
	if err != nil {
		return fmt.Errorf("--since takes last, a run or a bundle's folder: %w", err)
	}
	r.Since = run.ID
	return nil
}
