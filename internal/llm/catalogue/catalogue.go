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

// The catalogue's names of the clouds that serve Claude under ids of their own.
const (
	bedrock = "bedrock"
	vertex  = "vertexai"
)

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
		id := m.ID
		if name := undated(id); provider == vertex && name != id && isClaude(id) {
			// Vertex, unlike the catalogue, sets Claude's date off with an @.
			id = name + "@" + id[len(name)+1:]
		}
		ids = append(ids, id)
	}
	return ids
}

// Default is the provider's usual large model, or empty.
func Default(provider string) string { return find(provider).DefaultLargeModelID }

// Lookup finds a model by its id, with or without a date. An unknown one has only its
// ID, and the levels that its name tells.
func Lookup(provider, id string) Model {
	m, ok := entry(provider, id)
	if !ok && isClaude(id) && (provider == bedrock || provider == vertex) {
		m, ok = entry("anthropic", claudeName(id))
	}
	if !ok {
		return Model{ID: id, Levels: newClaudeLevels(id)}
	}
	model := Model{ID: id, Context: int(m.ContextWindow), MaxTokens: int(m.DefaultMaxTokens), Prices: prices(m)}
	if strings.HasPrefix(id, "gpt-4o") {
		// The catalogue gives Azure's more than they accept.
		model.MaxTokens = min(model.MaxTokens, 16384)
	}
	model.Levels, model.Budgeted = levels(provider, m)
	return model
}

func entry(provider, id string) (catwalk.Model, bool) {
	models := find(provider).Models
	i := slices.IndexFunc(models, func(m catwalk.Model) bool { return m.ID == id })
	if i < 0 {
		i = slices.IndexFunc(models, func(m catwalk.Model) bool { return undated(m.ID) == undated(id) })
	}
	if i < 0 {
		return catwalk.Model{}, false
	}
	return models[i], true
}

func isClaude(id string) bool { return strings.Contains(id, "claude-") }

// claudeName is Anthropic's own id for a cloud's, such as eu.anthropic.claude-opus-4-6-v1.
func claudeName(id string) string {
	name, _, _ := strings.Cut(id[strings.Index(id, "claude-"):], "-v")
	return name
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
