package catalogue

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"

	"github.com/tribunal-review/tribunal/internal/llm"
)

// levels mends the catalogue's levels where a provider refuses one of them, or has more.
func levels(provider string, m catwalk.Model) (levels []llm.Level, budgeted bool) {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(m.ID, part) })
	}
	if !m.CanReason && has("grok-4.3", "grok-4.6") {
		// They think, whatever the catalogue says.
		return nil, false
	}
	if !m.CanReason || has("kimi-k2-instruct") {
		return []llm.Level{llm.Off}, false
	}
	major, minor := gptVersion(m.ID)
	laterGPT := major == 5 && minor > 0
	// Z.ai calls this model's highest level max.
	glm53 := provider == "zai" && has("glm-5.3")
	// The catalogue leaves out which models can turn thinking off.
	if slices.Contains(m.ReasoningLevels, "none") || has("claude", "gemini-2.5-flash") && !has("fable", "mythos") ||
		laterGPT && !has("codex", "-pro", "chat") || provider == "deepseek" {
		levels = append(levels, llm.Off)
	}
	// Claude Opus 4.5 has levels of effort, but takes thinking only as a budget.
	if has("claude", "gemini") && len(m.ReasoningLevels) == 0 || has("claude-opus-4-5") {
		return append(levels, llm.Minimal, llm.Low, llm.Medium, llm.High), true
	}
	for _, level := range llm.Levels()[1:] {
		listed := slices.Contains(m.ReasoningLevels, string(level))
		switch level {
		case llm.Max:
			listed = listed || glm53
		case llm.Minimal:
			listed = listed && !laterGPT && !has("codex")
		case llm.XHigh:
			listed = listed || laterGPT && !has("chat") && (minor >= 2 || has("codex-max"))
			listed = listed && !glm53
		}
		if listed {
			levels = append(levels, level)
		}
	}
	return levels, false
}

// newClaudeLevels are those of a Claude that is newer than the catalogue and refuses
// to have thinking disabled: Fable, Mythos, and the others from 5.5 on. Else they are nil.
func newClaudeLevels(id string) []llm.Level {
	if !isClaude(id) {
		return nil
	}
	var major, minor int
	family, version, _ := strings.Cut(strings.TrimPrefix(undated(claudeName(id)), "claude-"), "-")
	_, _ = fmt.Sscanf(strings.ReplaceAll(version, ".", "-"), "%d-%d", &major, &minor)
	if family == "fable" || family == "mythos" || (family == "opus" || family == "sonnet") && (major > 5 || major == 5 && minor >= 5) {
		return []llm.Level{llm.Low, llm.Medium, llm.High, llm.XHigh, llm.Max}
	}
	return nil
}

// gptVersion is zero for any other model.
func gptVersion(id string) (major, minor int) {
	_, _ = fmt.Sscanf(path.Base(id), "gpt-%1d.%d", &major, &minor)
	return major, minor
}
