package llm

import (
	"fmt"
	"slices"
	"strings"
)

// Level says how hard a model thinks before it answers.
type Level string

// The thinking levels.
const (
	Off     Level = "off"
	Minimal Level = "minimal"
	Low     Level = "low"
	Medium  Level = "medium"
	High    Level = "high"
	XHigh   Level = "xhigh"
	Max     Level = "max"
)

// Levels lists the thinking levels, lowest first.
func Levels() []Level { return []Level{Off, Minimal, Low, Medium, High, XHigh, Max} }

// ParseLevel accepts a level's name in any letter case.
func ParseLevel(text string) (Level, error) {
	level := Level(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(Levels(), level) {
		return "", fmt.Errorf("unknown thinking level %q: use off, minimal, low, medium, high, xhigh or max", text)
	}
	return level, nil
}

// Clamp picks, from levels in rising order, the highest that does not exceed l,
// else the lowest. It turns thinking off only if asked to, or if there is no other.
func (l Level) Clamp(levels []Level) Level {
	best := Off
	for i, level := range levels {
		if i == 0 || level.rank() <= l.rank() || best == Off && l != Off {
			best = level
		}
	}
	return best
}

func (l Level) rank() int { return slices.Index(Levels(), l) }

// effort is the level as OpenAI and its imitators spell it.
func (l Level) effort() string {
	if l == Off {
		return "none"
	}
	return string(l)
}

// MinBudget is the fewest tokens that a budgeted model can think with.
const MinBudget = 1024

// budget is the level in tokens, leaving at least half of the reply for the answer.
func (s Settings) budget() int {
	tokens := map[Level]int{Minimal: MinBudget, Low: 2048, Medium: 8192, High: 16000}[s.Thinking]
	return min(tokens, s.MaxTokens/2)
}

func (s Settings) thinks() bool { return s.Thinking != "" && s.Thinking != Off }

// Levels are those that the protocol can ask of a model about which nothing is known.
func (p Protocol) Levels() []Level {
	switch p {
	case Anthropic:
		return []Level{Off, Low, Medium, High, XHigh, Max}
	case Gemini:
		return []Level{Off, Minimal, Low, Medium, High}
	case Ollama:
		return []Level{Off, Low, Medium, High}
	}
	return Levels()
}
