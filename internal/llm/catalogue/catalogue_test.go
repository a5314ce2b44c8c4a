package catalogue

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

func TestCachePricesWhicheverFieldHoldsThem(t *testing.T) {
	for name, want := range map[[2]string]review.Prices{
		{"anthropic", "claude-sonnet-4-5"}: {Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75},
		{"openai", "gpt-5.6-sol"}:          {Input: 5, Output: 30, CacheRead: 0.5, CacheWrite: 6.25},
		{"openai", "gpt-5.5"}:              {Input: 5, Output: 30, CacheRead: 0.5, CacheWrite: 5},
		{"openai", "gpt-4o-2024-08-06"}:    {Input: 2.5, Output: 10, CacheRead: 1.25, CacheWrite: 2.5},
		{"openai", "gpt-5.5-pro"}:          {Input: 30, Output: 180, CacheRead: 30, CacheWrite: 30},
		{"gemini", "gemini-3.7-flash"}:     {Input: 0.75, Output: 3.75, CacheRead: 0.075, CacheWrite: 0.75},
	} {
		if got := Lookup(name[0], name[1]).Prices; got == nil || *got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	if m := Lookup("anthropic", "claude-next"); m.Prices != nil || m.Context != 0 || m.Levels != nil {
		t.Errorf("an unknown model has facts: %+v", m)
	}
}

func TestLevels(t *testing.T) {
	for name, want := range map[[2]string]string{
		{"anthropic", "claude-sonnet-4-6"}:                              "[off low medium high max] false",
		{"anthropic", "claude-fable-5"}:                                 "[low medium high xhigh max] false",
		{"anthropic", "claude-opus-4-5"}:                                "[off minimal low medium high] true",
		{"gemini", "gemini-2.5-pro"}:                                    "[minimal low medium high] true",
		{"openai", "gpt-5"}:                                             "[minimal low medium high] false",
		{"openai", "gpt-5.1"}:                                           "[off low medium high] false",
		{"openai", "gpt-5.2"}:                                           "[off low medium high xhigh] false",
		{"openai", "gpt-5-codex"}:                                       "[low medium high] false",
		{"openai", "gpt-5.3-codex"}:                                     "[low medium high xhigh] false",
		{"openai", "gpt-5.4-pro"}:                                       "[medium high xhigh] false",
		{"groq", "moonshotai/kimi-k2-instruct-0905"}:                    "[off] false",
		{"anthropic", "claude-opus-5-5"}:                                "[low medium high xhigh max] false",
		{"anthropic", "claude-3-7-sonnet-20250219"}:                     "[] false",
		{"bedrock", "global.anthropic.claude-sonnet-4-5-20250929-v1:0"}: "[off minimal low medium high] true",
		{"vertexai", "claude-opus-4-1@20250805"}:                        "[off minimal low medium high] true",
		{"deepseek", "deepseek-v4-pro"}:                                 "[off low high max] false",
		{"zai", "glm-5.3"}:                                              "[low high max] false",
		{"xai", "grok-4.6"}:                                             "[] false",
		{"openai", "gpt-4o"}:                                            "[off] false",
	} {
		if m := Lookup(name[0], name[1]); fmt.Sprint(m.Levels, " ", m.Budgeted) != want {
			t.Errorf("%s: got %v %t, want %s", name, m.Levels, m.Budgeted, want)
		}
	}
}

func TestVendorIsTheMaker(t *testing.T) {
	for id, want := range map[string]string{
		"anthropic/claude-sonnet-4.6": "anthropic", "us.anthropic.claude-opus-5": "anthropic", "gpt-oss:20b": "openai", "o3-mini": "openai",
		"Qwen2.5-Coder-32B.gguf": "alibaba", "qwen3:8b": "alibaba", "llama3.3": "meta", "meta-llama/scout": "meta",
		"accounts/fireworks/models/deepseek-v4": "deepseek", "deepseek-r1-distill-llama-70b": "deepseek",
		"tiny.gguf": "", "ollama-made": "", "phind": "", "": "",
	} {
		if got := Vendor(id); got != want {
			t.Errorf("%q: got %q, want %q", id, got, want)
		}
	}
}

func TestCachesMarks(t *testing.T) {
	for id, want := range map[string]bool{
		"anthropic/claude-next": true, "gpt-5.6-sol": true, "openai/gpt-6": true, "gpt-5.5": false, "gpt-35-turbo": false, "gpt-oss": false,
	} {
		if CachesMarks(id) != want {
			t.Errorf("%s: want %t", id, want)
		}
	}
}

func TestCloudsOwnLimitsAndIDs(t *testing.T) {
	if ids := Models("vertexai"); !slices.Contains(ids, "claude-sonnet-4-5@20250929") || !slices.Contains(ids, "claude-opus-4-6") {
		t.Errorf("Vertex has %v", ids)
	}
	if m := Lookup("bedrock", "eu.anthropic.claude-opus-4-6-v1"); m.Prices == nil || m.Context == 0 {
		t.Errorf("another region's profile has no facts: %+v", m)
	}
	if m := Lookup("azure", "gpt-4o"); m.MaxTokens != 16384 {
		t.Errorf("Azure's gpt-4o may answer with %d tokens", m.MaxTokens)
	}
}
