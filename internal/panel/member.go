package panel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/llm/catalogue"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker/agent"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
	"github.com/tribunal-review/tribunal/internal/worker/command"
)

// builder resolves each route once, so that reviewers on one provider share its limit.
type builder struct {
	Options
	providers []provider
	routes    map[string]*route
	judging   bool
}

func newBuilder(o Options) *builder {
	return &builder{Options: o, providers: providers(o.Settings.Providers), routes: map[string]*route{}}
}

// route is nil where no API provider has that name.
func (b *builder) route(name string) *route {
	i := slices.IndexFunc(b.providers, func(p provider) bool { return p.name == name })
	if i >= 0 && b.routes[name] == nil {
		b.routes[name] = b.newRoute(b.providers[i])
	}
	return b.routes[name]
}

// permit keeps to the user's ceiling on who may receive code.
func (b *builder) permit(name string) error {
	permitted := b.Settings.PermittedProviders
	if permitted == nil || slices.ContainsFunc(permitted, func(p string) bool { return canonical(p) == name }) {
		return nil
	}
	return fmt.Errorf("the provider %s is not in permitted_providers (%s) of the user config", name, strings.Join(permitted, ", "))
}

func (b *builder) member(ctx context.Context, s spec) Member {
	m := Member{Reviewer: review.Reviewer{Name: s.String(), Vendor: s.id()}}
	if line, ok := b.Settings.Commands[s.String()]; ok {
		b.commandMember(&m, line)
	} else if s.model == "" {
		m.Unknown, m.Err = true, errors.New("this is neither provider/model nor a command of the user config; `tribunal models` lists the ready models")
	} else if r := b.route(s.provider); r != nil {
		if m.Err = b.permit(s.provider); m.Err == nil {
			m.Err = r.err
		}
		b.modelMember(ctx, &m, s, r)
	} else if preset, ok := agent.Lookup(s.provider); ok {
		b.agentMember(ctx, &m, s, preset)
	} else {
		m.Unknown, m.Err = true, fmt.Errorf("unknown provider %q: use one of %s, or declare it under providers in the user config", s.provider, strings.Join(b.providerNames(), ", "))
	}
	if m.Err == nil {
		m.Reviewer = m.worker.Reviewer()
	}
	return m
}

func (b *builder) providerNames() []string {
	var names []string
	for _, p := range b.providers {
		names = append(names, p.name)
	}
	for _, p := range agent.Presets() {
		names = append(names, p.Name)
	}
	return names
}

func (b *builder) profile(own string) string {
	if b.judging && b.Settings.JudgeProfile != "" {
		return b.Settings.JudgeProfile
	}
	return cmp.Or(own, b.Settings.Profile)
}

// policy is for programs. One may print the key of any provider, on the panel or not.
func (b *builder) policy() attempt.Policy {
	for _, p := range b.providers {
		b.route(p.name)
		for _, variable := range p.keyVariables {
			b.hide(b.Getenv(variable))
		}
	}
	return attempt.Policy{Timeout: b.Settings.Timeout, Retries: b.Settings.Retries, Mask: b.Masker.Mask}
}

func (b *builder) commandMember(m *Member, c config.Command) {
	policy := b.policy()
	policy.Timeout = cmp.Or(c.Timeout, policy.Timeout)
	m.worker, m.Err = command.New(command.Options{
		Name: m.Name, Line: c.Run, Vendor: strings.ToLower(c.Vendor), Profile: b.profile(c.Profile), Environ: b.Environ, Globs: c.Export,
		AllowMissingSentinel: b.Settings.AllowMissingSentinel, Interactive: c.Interactive, Ask: b.Ask,
		Concurrency: b.Settings.Concurrency, Policy: policy,
	})
}

func (b *builder) agentMember(ctx context.Context, m *Member, s spec, preset agent.Preset) {
	override := b.override(s.id())
	m.Vendor, m.Prices, m.Profile = b.agentVendor(preset, s.model), prices(override.Prices), b.profile(override.Profile)
	if asked := b.asked(s); asked != "" {
		if len(preset.Thinking) > 0 {
			m.Thinking = string(asked.Clamp(parseLevels(preset.Thinking)))
		}
		if m.Thinking != string(asked) {
			m.ThinkingAsked = string(asked)
		}
	}
	if m.Err = b.permit(s.provider); m.Err != nil {
		return
	}
	m.worker, m.Err = agent.New(agent.Options{Preset: preset, Model: s.model, Reviewer: m.Reviewer, Getenv: b.Getenv, Bridge: b.Self, Policy: b.policy()})
	if m.Err == nil && b.Verify {
		m.Warning = preset.Ready(ctx, b.Getenv)
	}
}

func (b *builder) agentVendor(preset agent.Preset, model string) string {
	id := spec{provider: preset.Name, model: model}.id()
	return strings.ToLower(cmp.Or(b.override(id).Vendor, preset.Vendor, catalogue.Vendor(model), id))
}

// asked is the thinking level that somebody chose for a model, or empty.
func (b *builder) asked(s spec) llm.Level {
	return cmp.Or(s.thinking, llm.Level(b.Settings.Thinking), llm.Level(b.override(s.id()).Thinking))
}

// parseLevels puts levels' names in rising order.
func parseLevels(names []string) []llm.Level {
	return slices.DeleteFunc(llm.Levels(), func(l llm.Level) bool { return !slices.Contains(names, string(l)) })
}

// prices takes a cache price that is not given to be that of plain input.
func prices(given *config.Prices) *review.Prices {
	if given == nil {
		return nil
	}
	return &review.Prices{Input: given.Input, Output: given.Output, CacheRead: cmp.Or(given.CacheRead, given.Input), CacheWrite: cmp.Or(given.CacheWrite, given.Input)}
}
