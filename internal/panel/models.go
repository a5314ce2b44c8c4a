package panel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/llm/catalogue"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker/agent"
)

// Model is a model that is ready to review.
type Model struct {
	// Spec is provider/model, as --models takes it.
	Spec     string `json:"spec"`
	Provider string `json:"provider"`
	ID       string `json:"model"`
	Vendor   string `json:"vendor"`
	Route    string `json:"route"`
	// Context is zero and Prices nil where they are unknown.
	Context int            `json:"context"`
	Prices  *review.Prices `json:"prices"`
	// Thinking lists its levels, lowest first. It is empty where there is no known choice.
	Thinking []string `json:"thinking"`
	// Default is set on the model that its provider is used with unless another is named.
	Default bool `json:"default"`
}

// Models lists the ready models of the permitted providers, in discovery's order.
// It calls no model. Each problem is a provider that is set up but cannot be used.
func Models(ctx context.Context, o Options) (models []Model, problems []error) {
	if err := checkDeclared(o.Settings); err != nil {
		return nil, []error{err}
	}
	return newBuilder(o).models(ctx, "")
}

// source lists the models of one API provider or agent CLI.
type source struct {
	name string
	list func(context.Context) ([]Model, error)
	// route is nil for an agent CLI.
	route *route
}

// sources are hosted APIs, then agent CLIs, then local servers and the user's own.
func (b *builder) sources() []source {
	var hosted, agents, local []source
	for _, p := range b.providers {
		if b.permit(p.name) != nil {
			continue
		}
		r := b.route(p.name)
		s := source{p.name, func(ctx context.Context) ([]Model, error) { return b.routeModels(ctx, r) }, r}
		if p.builtin && !p.local {
			hosted = append(hosted, s)
		} else {
			local = append(local, s)
		}
	}
	for _, preset := range agent.Presets() {
		if b.permit(preset.Name) == nil {
			agents = append(agents, source{name: preset.Name, list: func(ctx context.Context) ([]Model, error) { return b.agentModels(ctx, preset), nil }})
		}
	}
	return slices.Concat(hosted, agents, local)
}

// models lists one provider's models, or with no name those of all that the user has set up.
func (b *builder) models(ctx context.Context, only string) (models []Model, problems []error) {
	for _, s := range b.sources() {
		unsigned := s.route != nil && !s.route.signed && (s.route.local || s.route.err != nil)
		if only != s.name && (only != "" || unsigned) {
			continue
		}
		listed, err := s.list(ctx)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", s.name, err))
		}
		models = append(models, listed...)
	}
	return models, problems
}

// discover picks the first route that the user has given a sign of, and asks no other.
func (b *builder) discover(ctx context.Context) ([]spec, error) {
	for _, s := range b.sources() {
		r := s.route
		switch {
		case r == nil:
		case !r.signed || r.err != nil && !r.builtin && r.declared.KeyFile == "":
			continue
		case r.err != nil:
			return nil, unready{r.err}
		case r.defaultModel() != "":
			return []spec{{provider: r.name, model: r.defaultModel()}}, nil
		}
		// A server that is not running is no route, and the next may be one.
		models, _ := s.list(ctx)
		if i := slices.IndexFunc(models, func(m Model) bool { return m.Default }); i >= 0 {
			return []spec{{provider: s.name, model: models[i].ID}}, nil
		}
	}
	return nil, nil
}

func (p provider) defaultModel() string {
	if p.model != "" {
		return p.model
	}
	return catalogue.Default(p.catalogue)
}

func (b *builder) routeModels(ctx context.Context, r *route) ([]Model, error) {
	if r.err != nil {
		return nil, r.err
	}
	var (
		ids   = slices.Concat(b.overridden(r), catalogue.Models(r.catalogue))
		usual = r.defaultModel()
		err   error
	)
	listable := r.endpoint.Protocol != llm.Anthropic && r.endpoint.Protocol != llm.Gemini
	if !b.NoProbe && listable && (r.local || !r.builtin && len(ids) == 0) {
		var served []string
		if served, err = r.endpoint.Models(ctx); err != nil {
			return nil, err
		}
		ids = append(ids, slices.DeleteFunc(served, func(id string) bool { return strings.Contains(id, "embed") })...)
	}
	if usual != "" {
		ids = append(ids, usual)
	} else if len(ids) > 0 {
		usual = ids[0]
	}
	var models []Model
	for i, id := range ids {
		if slices.Index(ids, id) < i {
			continue
		}
		// A model is ready without the details that a probe adds.
		f, _ := b.facts(ctx, r, id, askLocal)
		m := Model{
			Spec: r.name + "/" + id, Provider: r.name, ID: id, Vendor: f.vendor, Route: r.String(),
			Context: f.Context, Prices: f.Prices, Thinking: []string{}, Default: id == usual,
		}
		for _, level := range f.Levels {
			if level != llm.Off || len(f.Levels) > 1 {
				m.Thinking = append(m.Thinking, string(level))
			}
		}
		models = append(models, m)
	}
	return models, nil
}

// agentModels lists nothing for a CLI that is not logged in. With NoProbe, being installed is enough.
func (b *builder) agentModels(ctx context.Context, preset agent.Preset) []Model {
	if _, err := preset.Path(b.Getenv); err != nil || !b.NoProbe && preset.Ready(ctx, b.Getenv) != nil {
		return nil
	}
	var models []Model
	for _, id := range preset.Models {
		name := preset.Name + "/" + id
		models = append(models, Model{
			Spec: name, Provider: preset.Name, ID: id, Vendor: b.agentVendor(preset, id), Route: preset.Program + " CLI",
			Prices: prices(b.override(name).Prices), Thinking: append([]string{}, preset.Thinking...), Default: id == agent.DefaultModel,
		})
	}
	return models
}

// Propose picks models of up to three vendors: providers' defaults first, then,
// from gateways, each further maker's own default or else its first model.
func Propose(models []Model) []Model {
	const vendors = 3
	choices := []func(Model) bool{func(m Model) bool { return m.Default }}
	for _, p := range builtinProviders() {
		if usual := p.defaultModel(); p.maker != "" && usual != "" {
			choices = append(choices, func(m Model) bool { return strings.HasSuffix(m.ID, usual) })
		}
	}
	var picked []Model
	for _, fit := range append(choices, func(m Model) bool { return m.Vendor != m.Spec }) {
		for _, m := range models {
			if len(picked) < vendors && !slices.ContainsFunc(picked, func(p Model) bool { return p.Vendor == m.Vendor }) && fit(m) {
				picked = append(picked, m)
			}
		}
	}
	return picked
}
