package panel

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
)

// maxMembers bounds what a careless glob can start.
const maxMembers = 64

// spec is provider/model[:thinking], or a command's name with no model.
type spec struct {
	provider, model string
	thinking        llm.Level
}

// parseSpec takes what follows the last colon for a thinking level only if it is one,
// because models' names hold colons too: ollama/qwen3:8b:high.
func parseSpec(text string) spec {
	var s spec
	text = strings.TrimSpace(text)
	if i := strings.LastIndex(text, ":"); i >= 0 {
		if level, err := llm.ParseLevel(text[i+1:]); err == nil {
			text, s.thinking = text[:i], level
		}
	}
	s.provider, s.model, _ = strings.Cut(text, "/")
	return s
}

// id is the spec without its thinking level.
func (s spec) id() string {
	if s.model == "" {
		return s.provider
	}
	return s.provider + "/" + s.model
}

func (s spec) String() string {
	if s.thinking == "" {
		return s.id()
	}
	return s.id() + ":" + string(s.thinking)
}

func isGlob(text string) bool { return strings.ContainsAny(text, "*?") }

// matches lets a star cross slashes, since models' names hold them.
func matches(glob, text string) (bool, error) {
	flat := strings.NewReplacer("/", "\x00")
	return path.Match(flat.Replace(strings.ToLower(glob)), flat.Replace(strings.ToLower(text)))
}

// expand turns the entries of a panel into distinct specs, without builtin.
func (b *builder) expand(ctx context.Context, entries []string) ([]spec, error) {
	var specs []spec
	for _, entry := range entries {
		s := parseSpec(entry)
		if s.model != "" {
			s.provider = canonical(s.provider)
			if r := b.route(s.provider); r != nil {
				s.model = r.spell(s.model)
			}
		}
		found := []spec{s}
		if isGlob(s.id()) {
			var err error
			if found, err = b.glob(ctx, s); err != nil {
				return nil, err
			}
		}
		for _, s := range found {
			if !strings.EqualFold(s.String(), review.Builtin) && !slices.Contains(specs, s) {
				specs = append(specs, s)
			}
		}
		if len(specs) > maxMembers {
			return nil, fmt.Errorf("%q takes the panel past %d reviewers; name fewer", entry, maxMembers)
		}
	}
	return specs, nil
}

func (b *builder) glob(ctx context.Context, pattern spec) ([]spec, error) {
	only := pattern.provider
	if isGlob(only) {
		only = ""
	} else if r := b.route(only); r != nil {
		if err := cmp.Or(b.permit(only), r.err); err != nil {
			return nil, err
		}
	}
	models, _ := b.models(ctx, only)
	var specs []spec
	for _, m := range models {
		ok, err := matches(pattern.id(), m.Spec)
		if err != nil {
			return nil, fmt.Errorf("the glob %q is malformed: %w", pattern, err)
		}
		if ok {
			specs = append(specs, spec{m.Provider, m.ID, pattern.thinking})
		}
	}
	if len(specs) == 0 {
		return nil, fmt.Errorf("no ready model matches %q; `tribunal models` lists them", pattern)
	}
	return specs, nil
}
