// Package catalogue knows models' makers, context sizes, prices and thinking levels.
package catalogue

import (
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"

	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
)

// Model is what is known about one model at one provider.
type Model struct {
	ID string
	// Context and MaxTokens are the most tokens of a call and of its reply.
	Context, MaxTokens int
	Prices             *review.Prices
	// Levels rise. They are nil where unknown, and only llm.Off for a model that cannot think.
	Levels []llm.Level
	// Budgeted is set where thinking is given as a number of tokens.
	Budgeted bool
}

// providers takes milliseconds to decode, so that waits until it is needed.
var providers = sync.OnceValue(embedded.GetAll)

func find(provider string) catwalk.Provider {
	if provider != "" {
		for _, p := range providers() {
			if string(p.ID) == provider {
				return p
			}
		}
	}
	return catwalk.Provider{}
}

// Models lists a provider's models.
func Models(provider string) []string {
	var ids []string
	for _, m := range find(provider).Models {
		ids = append(ids, m.ID)
	}
	return ids
}

// Default is the provider's usual large model, or empty.
func Default(provider string) string { return find(provider).DefaultLargeModelID }

// Lookup finds a model by its id, with or without a date. An unknown one has only its ID.
func Lookup(provider, id string) Model {
	models := find(provider).Models
	i := slices.IndexFunc(models, func(m catwalk.Model) bool { return m.ID == id })
	if i < 0 {
		i = slices.IndexFunc(models, func(m catwalk.Model) bool { return undated(m.ID) == undated(id) })
	}
	if i < 0 {
		return Model{ID: id}
	}
	m := models[i]
	model := Model{ID: id, Context: int(m.ContextWindow), MaxTokens: int(m.DefaultMaxTokens), Prices: prices(m)}
	model.Levels, model.Budgeted = levels(m)
	return model
}

// undated removes a suffix such as -20250929, @20250929 or -2025-08-07.
func undated(id string) string {
	i := max(strings.LastIndex(id, "-20"), strings.LastIndex(id, "@20"))
	if i < 0 || len(id)-i < len("-20250929") || strings.Trim(id[i+1:], "0123456789-") != "" {
		return id
	}
	return id[:i]
}

// prices sorts out the two cache fields, which hold the read price, the write price,
// the output price or nothing, from model to model. A read costs less than plain
// input, and a write a little more.
func prices(m catwalk.Model) *review.Prices {
	if m.CostPer1MIn == 0 && m.CostPer1MOut == 0 && !strings.HasSuffix(m.ID, ":free") {
		return nil
	}
	p := review.Prices{Input: m.CostPer1MIn, Output: m.CostPer1MOut, CacheRead: m.CostPer1MIn, CacheWrite: m.CostPer1MIn}
	for _, price := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		switch {
		case price > 0 && price < p.CacheRead:
			p.CacheRead = price
		case price > p.Input && price <= 2*p.Input && price != p.Output:
			p.CacheWrite = price
		}
	}
	return &p
}

func levels(m catwalk.Model) (levels []llm.Level, budgeted bool) {
	if !m.CanReason {
		return []llm.Level{llm.Off}, false
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(m.ID, part) })
	}
	// The catalogue leaves out which models can turn thinking off.
	if slices.Contains(m.ReasoningLevels, "none") || has("claude", "gemini-2.5-flash") && !has("fable", "mythos") {
		levels = append(levels, llm.Off)
	}
	// Claude Opus 4.5 has levels of effort, but takes thinking only as a budget.
	if has("claude", "gemini") && len(m.ReasoningLevels) == 0 || has("claude-opus-4-5") {
		return append(levels, llm.Minimal, llm.Low, llm.Medium, llm.High), true
	}
	for _, level := range llm.Levels()[1:] {
		if slices.Contains(m.ReasoningLevels, string(level)) {
			levels = append(levels, level)
		}
	}
	return levels, false
}
