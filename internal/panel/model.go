package panel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/llm/catalogue"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/model"
)

const (
	hostedSlots      = 32
	defaultMaxTokens = 32000
	defaultThinking  = llm.Medium
	// ollamaContext holds a full shard with its evidence, and fits in a laptop's memory.
	ollamaContext = 32768
	// unknownServerWait is the most that a review is held up by a server that may never tell.
	unknownServerWait = 2 * time.Second
)

// facts is all that is known of one model: the user's word, then its server's, then the catalogue's.
type facts struct {
	catalogue.Model
	vendor        string
	slots         int
	bytesPerToken float64
	noTools       bool
}

// probing says which servers may be asked about a model.
type probing int

const (
	askNone probing = iota
	askLocal
	// askAny also asks a server at an address of the user's, about a model that the catalogue does not know.
	askAny
)

// facts returns what it could learn, also where a local server did not answer.
func (b *builder) facts(ctx context.Context, r *route, id string, probe probing) (facts, error) {
	if b.NoProbe {
		probe = askNone
	}
	override := b.override(r.name + "/" + id)
	f := facts{Model: catalogue.Lookup(r.catalogue, id), slots: hostedSlots, bytesPerToken: worker.BytesPerToken}
	maker := r.maker
	if r.moved != "" {
		maker = ""
	}
	f.vendor = strings.ToLower(cmp.Or(override.Vendor, r.declared.Vendor, catalogue.Vendor(id), maker, r.name+"/"+id))

	var (
		served llm.Served
		err    error
	)
	switch {
	case probe >= askLocal && (r.local || r.protocol == llm.Ollama):
		served, err = r.endpoint.Probe(ctx, id)
	case probe == askAny && f.Context == 0 && r.moved != "" && r.endpointFor(id).Protocol == llm.Chat:
		served = r.askUnknown(ctx, id)
	}
	if served.Ollama {
		r.protocol, r.endpoint, r.local = llm.Ollama, r.endpoint.AsOllama(), true
	}
	if r.local {
		f.Prices, f.slots = &review.Prices{}, cmp.Or(r.slots, 1)
	}
	f.slots = cmp.Or(served.Slots, f.slots)
	f.Context = cmp.Or(override.Context, r.declared.Context, f.Context)
	if r.protocol == llm.Ollama {
		f.Context, f.slots = cmp.Or(f.Context, b.number("OLLAMA_CONTEXT_LENGTH"), ollamaContext), cmp.Or(b.number("OLLAMA_NUM_PARALLEL"), f.slots)
	}
	if served.Context > 0 {
		f.Context = min(cmp.Or(f.Context, served.Context), served.Context)
	}
	f.bytesPerToken = min(f.bytesPerToken, cmp.Or(served.BytesPerToken, f.bytesPerToken))
	f.noTools = served.NoTools || override.NoTools || r.declared.NoTools
	f.slots = cmp.Or(b.Settings.Concurrency, r.declared.Concurrency, f.slots)
	f.Prices = cmp.Or(prices(override.Prices), f.Prices)
	if served.Levels != nil {
		f.Levels = served.Levels
	}
	if len(override.ThinkingLevels) > 0 {
		f.Levels = parseLevels(override.ThinkingLevels)
	}
	return f, err
}

// askUnknown asks a server that may be a gateway with no list of models, so a failure says nothing.
func (r *route) askUnknown(ctx context.Context, id string) llm.Served {
	ctx, cancel := context.WithTimeout(ctx, unknownServerWait)
	defer cancel()
	served, _ := r.endpoint.Probe(ctx, id)
	// Whether it calls tools shows at the first call.
	served.NoTools = served.NoTools && served.Ollama
	return served
}

// number is a variable's value if that is a positive number, else zero.
func (b *builder) number(variable string) int {
	n, _ := strconv.Atoi(b.first(variable))
	return max(n, 0)
}

func (b *builder) modelMember(ctx context.Context, m *Member, s spec, r *route) {
	probe := askAny
	if m.Err != nil {
		probe = askNone
	}
	f, err := b.facts(ctx, r, s.model, probe)
	if err != nil {
		m.Warning = fmt.Errorf("the server did not tell its context size: %w", err)
	}
	endpoint, override, asked := r.endpointFor(s.model), b.override(s.id()), b.asked(s)
	settings := llm.Settings{
		Model: s.model, Context: f.Context, Budgeted: f.Budgeted,
		MaxTokens:  f.maxTokens(cmp.Or(b.Settings.MaxTokens, override.MaxTokens), asked, endpoint.Protocol),
		CacheMarks: endpoint.Protocol == llm.Anthropic || catalogue.CachesMarks(s.model),
	}
	level := f.thinking(asked, settings.MaxTokens, endpoint.Protocol)
	if !slices.Equal(f.Levels, []llm.Level{llm.Off}) {
		settings.Thinking = level
	}
	if m.Thinking = string(level); asked != "" && asked != level {
		m.ThinkingAsked = string(asked)
	}
	m.Vendor, m.Route, m.Prices, m.Profile, m.NoTools = f.vendor, r.String(), f.Prices, b.profile(override.Profile), f.noTools
	if err := misspeltLevel(s, r); err != nil {
		m.Unknown, m.Err = true, err
	}
	if m.Err != nil {
		return
	}
	if m.PromptBytes, m.Err = model.PromptBytes(settings, f.bytesPerToken, !f.noTools && !b.Settings.NoTools); m.Err != nil {
		return
	}
	if r.gate == nil {
		r.gate = model.NewGate(f.slots)
	}
	m.worker = model.New(model.Options{
		Reviewer: m.Reviewer, Client: llm.New(endpoint), Settings: settings, BytesPerToken: f.bytesPerToken, Gate: r.gate,
		Endpoint: review.Hash(r.name, string(endpoint.Protocol), endpoint.URL),
		Timeout:  b.Settings.Timeout, Retries: b.Settings.Retries, Mask: b.Masker.Mask,
	})
}

// misspeltLevel catches a colon where a provider's names have none.
func misspeltLevel(s spec, r *route) error {
	name, level, ok := strings.Cut(s.model, ":")
	if !ok || r.maker == "" || r.name == "openai" && (name == "ft" || r.moved != "" && catalogue.Lookup(r.catalogue, name).Context == 0) {
		return nil
	}
	_, err := llm.ParseLevel(level)
	return err
}

// maxTokens is zero, leaving the limit to the server, where nothing is known and the protocol allows that.
func (f facts) maxTokens(given int, thinking llm.Level, protocol llm.Protocol) int {
	limit := defaultMaxTokens
	if thinking == llm.XHigh || thinking == llm.Max {
		limit *= 2
	}
	limit = min(cmp.Or(f.MaxTokens, limit), limit)
	switch {
	case given > 0 && f.Context > 0:
		return min(given, f.Context/2)
	case given > 0:
		return given
	case f.Context > 0:
		return min(limit, f.Context/4)
	case protocol == llm.Anthropic:
		return limit
	}
	return 0
}

// thinking is the level in effect. It is empty where nobody asked and the model's levels are unknown.
func (f facts) thinking(asked llm.Level, maxTokens int, protocol llm.Protocol) llm.Level {
	switch {
	case f.Budgeted && maxTokens < 2*llm.MinBudget:
		return f.Levels[0]
	case f.Levels != nil:
		return cmp.Or(asked, defaultThinking).Clamp(f.Levels)
	case asked == "":
		return ""
	}
	return asked.Clamp(protocol.Levels())
}
