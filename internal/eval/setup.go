package eval

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/review"
)

// Settings lists the keys that an evaluation takes as flags.
func Settings() []string {
	return slices.Concat(switches(), []string{
		"models", "judge", "thinking", "command", "judge_command", "allow_missing_sentinel", "profile", "judge_profile", "min_vendors", "allow_correlated",
		"lens", "lenses", "practices", "fail_on", "budget", "budget_tokens", "timeout", "idle_timeout", "max_tokens", "retries", "concurrency",
	})
}

func switches() []string {
	return []string{"agent_instructions", "no_evidence", "no_tools", "no_verify", "no_dedup", "no_warm_first"}
}

// Setup says, for people, what was evaluated.
type Setup struct {
	Panel []string `json:"panel"`
	Judge string   `json:"judge,omitempty"`
	// Switches are the settings that are on, such as no_evidence.
	Switches []string `json:"switches,omitempty"`
	// Choices are further settings that shape the answers, such as "profile=terse".
	Choices    []string `json:"choices,omitempty"`
	Lenses     []string `json:"lenses,omitempty"`
	MatchJudge string   `json:"match_judge,omitempty"`
}

// setup is what every trial of an evaluation shares.
type setup struct {
	Setup
	reviewers []review.Reviewer
	// flags hold each case to today's choices, whatever its own base's config says.
	flags config.Flags
	// digest changes with anything that could change an answer, and not with limits of money or time.
	digest string
}

func newSetup(ctx context.Context, site *launch.Site) (*setup, error) {
	set := site.Settings
	for _, key := range []string{"description_file", "checks_file", "sarif_in"} {
		if _, given := set.Origins[key]; given {
			return nil, set.Fault(key, errors.New("it describes one change, and would reach the reviewers of every case; unset it to evaluate"))
		}
	}
	p, err := panel.Build(ctx, site.PanelOptions())
	if err != nil {
		return nil, err
	}
	if len(p.Workers) == 0 && !p.AnalyzersOnly {
		return nil, errors.New(panel.NoRoute)
	}
	if set.JudgeProfile != "" && p.Judge == nil && !set.NoVerify && !p.AnalyzersOnly {
		return nil, set.Fault("judge_profile", errors.New("there is no judge, so it would not be evaluated; name one with --judge, or use --profile"))
	}
	s := &setup{Setup: Setup{Panel: []string{}, Lenses: set.Lens}}
	var identities []string
	for _, w := range p.Workers {
		s.Panel, s.reviewers, identities = append(s.Panel, w.Reviewer().Name), append(s.reviewers, w.Reviewer()), append(identities, w.Identity())
	}
	if w := p.Judge; w != nil {
		s.Judge, s.reviewers, identities = w.Reviewer().Name, append(s.reviewers, w.Reviewer()), append(identities, w.Identity())
	}
	if p.AnalyzersOnly {
		s.Panel = []string{review.Builtin}
	}
	s.pin(site, p.Discovered != "")

	lenses, _, err := site.Lenses()
	if err != nil {
		return nil, err
	}
	// The repository's lenses are read from each case's base, so today's make no difference.
	lenses = slices.DeleteFunc(lenses, func(l review.Lens) bool { return l.Source == "repository" })
	program, err := programDigest()
	s.digest = digest(program, s.Setup, s.reviewers, identities, lenses, set.Profiles, set.FailOn, set.Paths, set.Generated, set.Include, set.Similarity)
	// After the digest, which has the texts themselves and need not change where a folder moves.
	s.Choices = choicesOf(set)
	return s, err
}

func choicesOf(set *config.Settings) (choices []string) {
	for key, value := range map[string]string{
		"profile": set.Profile, "judge_profile": set.JudgeProfile, "lenses": strings.Join(set.Lenses, ","), "practices": set.Practices,
		"thinking": set.Thinking,
	} {
		// The repository's lenses and practices are read from each case's base.
		if value != "" && (key == "thinking" || !set.FromRepository(key)) {
			choices = append(choices, key+"="+value)
		}
	}
	slices.Sort(choices)
	return choices
}

// pin carries over the choice of panel and stages, and no text: lenses, practices
// and ignored findings of today's repository may have been learnt from the very fixes.
func (s *setup) pin(site *launch.Site, discovered bool) {
	set := site.Settings
	s.flags = maps.Clone(site.Flags)
	if s.flags == nil {
		s.flags = config.Flags{}
	}
	for _, name := range switches() {
		on := fmt.Sprint(config.KeyNamed(name).Value(set))
		if s.flags[name] = []string{on}; on == "true" {
			s.Switches = append(s.Switches, name)
		}
	}
	s.flags["no_suppress"], s.flags["no_cache"], s.flags["fail_on"] = []string{"true"}, []string{"false"}, []string{string(set.FailOn)}
	for key, values := range map[string][]string{"models": set.Models, "judge": {set.Judge}, "thinking": {set.Thinking}, "lens": set.Lens} {
		if _, given := set.Origins[key]; given && (key != "judge" || set.Judge != config.JudgeCommandName) {
			s.flags[key] = values
		}
	}
	if discovered {
		s.flags["models"] = s.Panel
	}
	// A case is reviewed in its own folder, so paths must not depend on ours.
	for key, paths := range map[string][]string{"lenses": set.Lenses, "practices": {set.Practices}} {
		if _, given := set.Origins[key]; given && !set.FromRepository(key) {
			s.flags[key] = nil
			for _, path := range paths {
				s.flags[key] = append(s.flags[key], site.Path(path))
			}
		}
	}
}

// programDigest stands for the prompts, evidence and stages, which any build may change.
func programDigest() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return h.Sum(nil), err
}
