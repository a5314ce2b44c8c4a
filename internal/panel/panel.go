// Package panel turns settings, keys and installed programs into reviewers.
package panel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/command"
)

// Options are all that a panel is made from.
type Options struct {
	Settings *config.Settings
	Getenv   func(string) string
	// Environ is what custom commands inherit.
	Environ []string
	// ConfigDir is the user's config folder, which holds keys/.
	ConfigDir string
	// Masker learns every key that is read. It may be nil where nothing will run.
	Masker *secret.Masker
	// Self is our own executable, which agent CLIs start as their bridge.
	Self string
	// Ask relays the questions of interactive commands.
	Ask command.Ask
	// NoProbe keeps to local files: no server is asked and no program is started.
	NoProbe bool
	// Verify also asks each agent CLI on the panel whether it is logged in.
	Verify bool
}

// Panel is the chosen reviewers. It has no workers where AnalyzersOnly is set, or no route was found.
type Panel struct {
	Workers []worker.Worker
	// Judge is nil unless the settings name one.
	Judge         worker.Worker
	AnalyzersOnly bool
	// Discovered names the model and route that were picked because no panel was given.
	Discovered string
	// Notices are for the run's record: clamps, a waived guard, how to add a model.
	Notices []string
}

// NoRoute says how to add a model.
const NoRoute = "no model was found: set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY, " +
	"log in to an agent CLI such as claude or codex, or start Ollama; --models builtin runs only the analyzers"

// Build makes the panel's workers. It calls no model. The error is ErrGuard where
// the panel has too few vendors.
func Build(ctx context.Context, o Options) (*Panel, error) {
	lineup, err := Describe(ctx, o)
	if err != nil {
		return nil, err
	}
	if lineup.Guard != nil {
		return nil, lineup.Guard
	}
	if err := lineup.Err(); err != nil {
		return nil, err
	}
	p := &Panel{AnalyzersOnly: lineup.AnalyzersOnly, Discovered: lineup.Discovered, Notices: lineup.Notices}
	for _, m := range lineup.Members {
		p.Workers = append(p.Workers, m.worker)
	}
	if lineup.Judge != nil {
		p.Judge = lineup.Judge.worker
	}
	return p, nil
}

// Lineup is a panel with the state of each member, ready or not.
type Lineup struct {
	Members       []Member
	Judge         *Member
	AnalyzersOnly bool
	Discovered    string
	Notices       []string
	// Vendors are the members' distinct vendors, and Guard the refusal if they are too few.
	Vendors []string
	Guard   error
}

// Member is one entry of a panel.
type Member struct {
	review.Reviewer
	// Err is why it cannot review: no key, not installed, not permitted.
	Err error
	// Unknown is set where Err is the entry's own fault, and no key or program would mend it.
	Unknown bool
	// Warning is why it may fail although it will be tried: its server or CLI failed a probe.
	Warning error

	worker worker.Worker
}

// ErrUnready matches the faults that no retry mends: no key, no such program, a provider that is not permitted.
var ErrUnready = errors.New("a reviewer is not ready")

// unready keeps an error's own text.
type unready struct{ error }

func (u unready) Unwrap() []error { return []error{u.error, ErrUnready} }

// Err is the first member's reason for not being ready, or nil.
func (l *Lineup) Err() error {
	for _, m := range l.all() {
		if m.Err != nil {
			return unready{fmt.Errorf("%s: %w", m.Name, m.Err)}
		}
	}
	return nil
}

func (l *Lineup) all() []Member {
	if l.Judge == nil || slices.ContainsFunc(l.Members, func(m Member) bool { return m.Name == l.Judge.Name }) {
		return l.Members
	}
	return append(slices.Clone(l.Members), *l.Judge)
}

// Describe works out the panel that Build would make, and keeps each member's
// fault with that member. With NoProbe it takes milliseconds.
func Describe(ctx context.Context, o Options) (*Lineup, error) {
	if err := checkDeclared(o.Settings); err != nil {
		return nil, err
	}
	b, l := newBuilder(o), &Lineup{}
	specs, err := b.expand(ctx, o.Settings.Models)
	if err != nil {
		return nil, err
	}
	discover := len(o.Settings.Models) == 0
	l.AnalyzersOnly = !discover && len(specs) == 0
	if discover {
		if specs, err = b.discover(ctx); err != nil {
			return nil, err
		}
	}
	for _, s := range specs {
		l.Members = append(l.Members, b.member(ctx, s))
	}
	if l.Judge, err = b.judge(ctx, l); err != nil {
		return nil, err
	}
	if s := o.Settings; s.JudgeProfile != "" && s.Judge == "" {
		l.Notices = append(l.Notices, "judge_profile is not used, as there is no judge: name one with --judge, or give reviewers that profile with --profile")
	}
	for _, m := range l.all() {
		if m.ThinkingAsked != "" {
			l.Notices = append(l.Notices, fmt.Sprintf("%s has no thinking level %s; clamped to %s", m.Name, m.ThinkingAsked, cmp.Or(m.Thinking, "its own default")))
		}
		if m.Warning != nil {
			l.Notices = append(l.Notices, fmt.Sprintf("%s: %s", m.Name, o.Masker.Mask(m.Warning.Error())))
		}
	}
	switch {
	case discover && len(specs) == 0:
		l.Notices = append(l.Notices, NoRoute)
		return l, nil
	case discover:
		l.Discovered = l.Members[0].Name + " through " + l.Members[0].Route
	}
	l.guard(o.Settings)
	return l, nil
}

// judge is the named verifier. Where only analyzers run, a judge from a file is left
// out, so that --models builtin needs no key and sends nothing.
func (b *builder) judge(ctx context.Context, l *Lineup) (*Member, error) {
	s := b.Settings
	if s.Judge == "" || s.NoVerify || l.AnalyzersOnly && s.Origins["judge"].Layer < s.Origins["models"].Layer {
		return nil, nil
	}
	specs, err := b.expand(ctx, []string{s.Judge})
	if err != nil {
		return nil, fmt.Errorf("the judge: %w", err)
	}
	if len(specs) != 1 {
		return nil, fmt.Errorf("the judge must be one model or command, and %q names %d", s.Judge, len(specs))
	}
	i := slices.IndexFunc(l.Members, func(m Member) bool { return m.Name == specs[0].String() })
	if i >= 0 && s.JudgeProfile == "" {
		return &l.Members[i], nil
	}
	b.judging = true
	judge := b.member(ctx, specs[0])
	return &judge, nil
}
