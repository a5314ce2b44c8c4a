package panel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
)

// The user config names providers and models as --models does: in any letter case, and by aliases.

// aliases are other names that people use for built-in providers.
var aliases = map[string]string{"gemini": "google", "llama.cpp": "llamacpp", "llama-cpp": "llamacpp", "vertexai": "vertex", "lm-studio": "lmstudio"}

// canonical is a provider's own name, given any letter case or an alias.
func canonical(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(aliases[name], name)
}

// folded is the same for every spelling of a provider, or of provider/model.
func folded(name string) string {
	provider, model, _ := strings.Cut(name, "/")
	return spec{provider: canonical(provider), model: strings.ToLower(model)}.id()
}

// checkDeclared refuses two keys of a setting that name the same thing, as one would be ignored.
func checkDeclared(s *config.Settings) error {
	return cmp.Or(checkDistinct("providers", s.Providers), checkDistinct("model_overrides", s.ModelOverrides))
}

func checkDistinct[T any](setting string, entries map[string]T) error {
	seen := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if first, twice := seen[folded(name)]; twice {
			return fmt.Errorf("%s in the user config has both %q and %q, which name the same; keep one", setting, first, name)
		}
		seen[folded(name)] = name
	}
	return nil
}

// override is what the user config says of provider/model.
func (b *builder) override(id string) config.ModelOverride {
	for name, override := range b.Settings.ModelOverrides {
		if folded(name) == folded(id) {
			return override
		}
	}
	return config.ModelOverride{}
}

// overridden lists a provider's models that the user config speaks of.
func (b *builder) overridden(r *route) []string {
	var ids []string
	for _, name := range slices.Sorted(maps.Keys(b.Settings.ModelOverrides)) {
		if provider, id, _ := strings.Cut(name, "/"); canonical(provider) == r.name && id != "" {
			ids = append(ids, r.spell(id))
		}
	}
	return ids
}
