package panel

import (
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
)

func TestDeclarationsInAnySpelling(t *testing.T) {
	for written, models := range map[string]string{"Anthropic": "anthropic/x", "gemini": "google/x", "Mine": "mine/gpt-5", "mine": "MINE/x"} {
		o := options(t, models, keys...)
		o.NoProbe, o.Settings.Providers = true, map[string]config.Provider{written: {BaseURL: "http://127.0.0.1:1"}}
		if _, reviewers := build(t, o); !strings.Contains(reviewers[0].Route, "at 127.0.0.1:1") {
			t.Errorf("with %s declared, %s goes through %s", written, models, reviewers[0].Route)
		}
	}

	o := options(t, "Anthropic/CLAUDE-Sonnet-5", keys...)
	o.Settings.ModelOverrides = map[string]config.ModelOverride{"ANTHROPIC/Claude-Sonnet-5": {Vendor: "ours"}}
	if _, reviewers := build(t, o); reviewers[0].Name != "anthropic/claude-sonnet-5" || reviewers[0].Vendor != "ours" {
		t.Errorf("got %+v", reviewers[0])
	}
	o.Settings.ModelOverrides["anthropic/claude-sonnet-5"] = config.ModelOverride{}
	_ = refused(t, o, "keep one")
	o.Settings.ModelOverrides, o.Settings.Providers = nil, map[string]config.Provider{"google": {}, "Gemini": {}}
	_ = refused(t, o, `"Gemini" and "google"`)
}
