package panel

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/config"
	fake "github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

var keys = []string{"ANTHROPIC_API_KEY=key-anthropic", "OPENAI_API_KEY=key-openai", "GEMINI_API_KEY=key-google", "OPENROUTER_API_KEY=key-openrouter"}

func options(t *testing.T, models string, environ ...string) Options {
	settings := &config.Settings{Models: strings.Fields(models), MinVendors: 1}
	return Options{Settings: settings, Getenv: config.Getenv(environ), ConfigDir: t.TempDir(), Masker: secret.New(), Self: "tribunal"}
}

func build(t *testing.T, o Options) (*Panel, []review.Reviewer) {
	t.Helper()
	p, err := Build(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	var reviewers []review.Reviewer
	for _, w := range p.Workers {
		reviewers = append(reviewers, w.Reviewer())
	}
	return p, reviewers
}

func refused(t *testing.T, o Options, part string) error {
	t.Helper()
	_, err := Build(t.Context(), o)
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%v: got error %v, want one with %q", o.Settings.Models, err, part)
	}
	return err
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
	return path
}

func serve(t *testing.T, o fake.Options) *fake.Server {
	server := fake.Start(o)
	t.Cleanup(server.Close)
	return server
}

func TestSpecs(t *testing.T) {
	for text, want := range map[string]spec{
		"ollama/qwen3:8b:high":            {"ollama", "qwen3:8b", llm.High},
		"ollama/qwen3:8b":                 {"ollama", "qwen3:8b", ""},
		" openrouter/a/b:free:XHigh ":     {"openrouter", "a/b:free", llm.XHigh},
		"bedrock/us.anthropic.haiku-v1:0": {"bedrock", "us.anthropic.haiku-v1:0", ""},
		"lint":                            {"lint", "", ""},
	} {
		if got := parseSpec(text); got != want {
			t.Errorf("%q: got %#v", text, got)
		}
	}
	seeded.Check(t, func(t *rapid.T) {
		s := spec{
			rapid.StringMatching(`[a-z-]{1,8}`).Draw(t, "provider"), rapid.StringMatching(`[a-z/:.]{0,12}[0-9]`).Draw(t, "model"),
			rapid.SampledFrom(append(llm.Levels(), "")).Draw(t, "level"),
		}
		if got := parseSpec(s.String()); got != s {
			t.Fatalf("got %#v", got)
		}
	})
}

func FuzzSpec(f *testing.F) {
	for _, seed := range []string{"a/b:c:high", "*/[", "/:", "anthropic/", "claude-cli/x", "builtin"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		o := options(t, "", keys...)
		o.Settings.Models, o.NoProbe = []string{text}, true
		if p, err := Build(t.Context(), o); err == nil && len(p.Workers) == 0 && !strings.EqualFold(strings.TrimSpace(text), review.Builtin) {
			t.Errorf("%q gave an empty panel", text)
		}
	})
}

func TestBadPanels(t *testing.T) {
	for models, want := range map[string]string{
		"sonnet": "neither provider/model", "acme/x": `unknown provider "acme"`, "xai/grok-4.5": "set XAI_API_KEY", "xai/*": "set XAI_API_KEY",
		"anthropic/claude-opus-5:hihg": `unknown thinking level "hihg"`, "openai/nothing-*": "no ready model matches", "*": "past 64",
		"claude-cli/opus": "claude", "azure/x": "AZURE_OPENAI_ENDPOINT", "bedrock/x": "no credentials", "vertex/x": "GOOGLE_CLOUD_PROJECT",
	} {
		_ = refused(t, options(t, models, keys...), want)
	}
	for _, o := range []Options{options(t, "xai/grok-4.5"), options(t, "", "XAI_API_KEY=not a key")} {
		if err := refused(t, o, "XAI_API_KEY"); !errors.Is(err, ErrUnready) {
			t.Errorf("%v is no ErrUnready", err)
		}
	}
	_ = refused(t, options(t, "openai/x", "OPENAI_BASE_URL=localhost:80"), "not an http or https URL")
}

func TestKeys(t *testing.T) {
	o := options(t, "anthropic/x")
	named := "ANTHROPIC_API_KEY_FILE=" + write(t, filepath.Join(t.TempDir(), "key"), "\ufeffkey-named\r\n")
	write(t, filepath.Join(o.ConfigDir, "keys", "anthropic"), "key-folder\n")
	for want, environ := range map[string][]string{"key-variable": {"ANTHROPIC_API_KEY=key-variable", named}, "key-named": {"ANTHROPIC_API_KEY=", named}, "key-folder": nil} {
		o.Getenv = config.Getenv(environ)
		r := newBuilder(o).route("anthropic")
		if r.endpoint.Key != want || strings.Contains(r.String()+o.Masker.Mask(want), want) {
			t.Errorf("got key %q on route %q, want %q, masked", r.endpoint.Key, r, want)
		}
	}
	for want, path := range map[string]string{
		"cannot read": filepath.Join(o.ConfigDir, "missing"), "no other key": o.ConfigDir,
		"is blank": write(t, filepath.Join(o.ConfigDir, "blank"), " \n"), "line break": write(t, filepath.Join(o.ConfigDir, "two"), "a\nb\n"),
	} {
		o.Getenv = config.Getenv([]string{"ANTHROPIC_API_KEY_FILE=" + path, "OPENAI_API_KEY=key-openai"})
		for _, o.Settings.Models = range [][]string{nil, {"anthropic/x"}} {
			_ = refused(t, o, want)
		}
	}
}

func TestDiscovery(t *testing.T) {
	ollama := "OLLAMA_HOST=" + strings.TrimPrefix(serve(t, fake.Options{}).URL, "http://")
	bin := "PATH=" + filepath.Dir(write(t, filepath.Join(t.TempDir(), "codex"), "#!/bin/sh\n"))
	for want, environ := range map[string][]string{
		"anthropic/claude-sonnet-5 through Anthropic API (ANTHROPIC_API_KEY)": append([]string{ollama, bin}, keys...),
		"google/gemini-":     keys[2:],
		"codex-cli/default":  {ollama, bin},
		"ollama/fake:latest": {ollama},
	} {
		if p, reviewers := build(t, options(t, "", environ...)); len(reviewers) != 1 || !strings.HasPrefix(p.Discovered, want) {
			t.Errorf("found %q, want %q", p.Discovered, want)
		}
	}
	o := options(t, "", "AWS_PROFILE=work", "GOOGLE_CLOUD_PROJECT=p")
	if p, reviewers := build(t, o); reviewers != nil || p.AnalyzersOnly || !slices.Contains(p.Notices, NoRoute) {
		t.Errorf("with no route: %+v", p)
	}
	for _, s := range newBuilder(o).sources() {
		if s.route != nil && s.route.signed {
			t.Errorf("%s would be tried with no sign of it", s.name)
		}
	}
	if p, reviewers := build(t, options(t, "builtin", keys...)); reviewers != nil || !p.AnalyzersOnly {
		t.Errorf("builtin: %+v", p)
	}
}

func TestPermittedProvidersAreACeiling(t *testing.T) {
	o := options(t, "", keys...)
	o.Settings.PermittedProviders = []string{"Gemini"}
	for _, o.Settings.Models = range [][]string{nil, {"*pro*"}} {
		if _, reviewers := build(t, o); slices.ContainsFunc(reviewers, func(r review.Reviewer) bool { return !strings.HasPrefix(r.Name, "google/") }) {
			t.Errorf("got %v", reviewers)
		}
	}
	o.Settings.Judge = "openai/gpt-5"
	_ = refused(t, o, "permitted_providers")
	o.Settings.Models, o.Settings.Judge = []string{"claude-cli/opus"}, ""
	_ = refused(t, o, "permitted_providers")
}

func TestGuardCountsMakers(t *testing.T) {
	environ := append([]string{"OPENAI_BASE_URL=http://127.0.0.1:1/v1"}, keys...)
	for models, vendors := range map[string]int{
		"anthropic/claude-opus-5 openrouter/anthropic/claude-sonnet-5 anthropic/unheard-of": 1,
		"openrouter/openai/gpt-5 openrouter/google/gemini-2.5-pro openai/gpt-5":             2,
		"openai/one openai/two openai/two:high":                                             2,
	} {
		o := options(t, models, environ...)
		o.Settings.MinVendors, o.Settings.Judge = vendors, "openrouter/qwen/qwen3"
		build(t, o)
		o.Settings.MinVendors++
		if err := refused(t, o, "--allow-correlated"); !errors.Is(err, ErrGuard) {
			t.Errorf("%v is no ErrGuard", err)
		}
		o.Settings.AllowCorrelated = true
		if p, _ := build(t, o); !strings.Contains(fmt.Sprint(p.Notices), "waived") {
			t.Errorf("the waiver is not on record: %v", p.Notices)
		}
	}
}

func TestASavedGuardLetsTheAnalyzersRunAlone(t *testing.T) {
	for layers, passes := range map[[2]config.Layer]bool{
		{config.Flag, config.Repository}: true, {config.Environment, config.User}: true,
		{config.Flag, config.Flag}: false, {config.Repository, config.User}: false,
	} {
		o := options(t, review.Builtin)
		o.Settings.MinVendors, o.Settings.Origins = 3, map[string]config.Origin{"models": {Layer: layers[0]}, "min_vendors": {Layer: layers[1]}}
		p, err := Build(t.Context(), o)
		if errors.Is(err, ErrGuard) == passes || passes && !strings.Contains(fmt.Sprint(p.Notices), "does not apply") {
			t.Errorf("%v: got %+v, %v", layers, p, err)
		}
	}
}

func TestThinkingIsClampedOnTheRecord(t *testing.T) {
	o := options(t, "anthropic/claude-sonnet-4-6:xhigh openai/gpt-4o openai/gpt-5 google/unheard-of:max", keys...)
	for level, want := range map[string]string{"": "xhigh>high >off >medium max>high ", "low": "xhigh>high low>off >low max>high "} {
		o.Settings.Thinking = level
		p, reviewers := build(t, o)
		got := ""
		for _, r := range reviewers {
			got += r.ThinkingAsked + ">" + r.Thinking + " "
		}
		if got != want || !strings.Contains(p.Notices[0], "clamped to high") {
			t.Errorf("got %q with %q, want %q", got, p.Notices, want)
		}
	}
}

func TestProtocolFollowsTheHost(t *testing.T) {
	for _, c := range []struct{ spec, variable, want string }{
		{"openai/gpt-5", "", "responses https://api.openai.com/v1"},
		{"openai/gpt-5", "OPENAI_BASE_URL=https://api.openai.com/v1/", "responses https://api.openai.com/v1"},
		{"openai/gpt-5", "OPENAI_BASE_URL=http://127.0.0.1:1/v1", "chat http://127.0.0.1:1/v1"},
		{"anthropic/x", "ANTHROPIC_BASE_URL=http://127.0.0.1:1/v1/", "anthropic http://127.0.0.1:1"},
		{"ollama/x", "OLLAMA_HOST=::1", "ollama http://[::1]:11434"},
		{"vllm/x", "VLLM_BASE_URL=http://127.0.0.1:1", "chat http://127.0.0.1:1/v1"},
		{"azure/gpt-5", "AZURE_OPENAI_ENDPOINT=https://a.example/", "responses https://a.example/openai/v1"},
		{"vertex/claude-opus-5", "", "anthropic "},
	} {
		s := parseSpec(c.spec)
		if e := newBuilder(options(t, "", c.variable)).route(s.provider).endpointFor(s.model); fmt.Sprint(e.Protocol, " ", e.URL) != c.want {
			t.Errorf("%s with %s: got %s %s", c.spec, c.variable, e.Protocol, e.URL)
		}
	}
}

func TestLocalServersTellTheirContext(t *testing.T) {
	for _, name := range []string{"llamacpp/m", "ollama/m"} {
		local := func(o fake.Options) Options {
			url := serve(t, o).URL
			return options(t, name, "LLAMACPP_BASE_URL="+url, "OLLAMA_HOST="+url)
		}
		_, small := build(t, local(fake.Options{Context: 8192, NoTools: true}))
		_, large := build(t, local(fake.Options{}))
		if s, l := small[0], large[0]; s.PromptBytes <= 0 || s.PromptBytes > 8192*3 || l.PromptBytes <= s.PromptBytes || !s.NoTools || l.NoTools || *s.Prices != (review.Prices{}) {
			t.Errorf("got %+v and %+v", s, l)
		}
		_ = refused(t, local(fake.Options{Context: 1024}), "1024 tokens is too small")
	}
}

func TestUserDeclarations(t *testing.T) {
	o := options(t, "corp/coder lint corp/coder", "CORP_KEY=key-corp")
	o.Settings.Providers = map[string]config.Provider{"corp": {BaseURL: "http://127.0.0.1:1/v1", KeyEnv: "CORP_KEY"}}
	o.Settings.ModelOverrides = map[string]config.ModelOverride{"corp/coder": {Vendor: "Acme", Context: 64000, Prices: &config.Prices{Input: 1, Output: 2}}}
	o.Settings.Commands = map[string]config.Command{"lint": {Run: "true"}}
	o.Settings.Judge, o.Settings.JudgeProfile = "lint", "strict"
	p, reviewers := build(t, o)
	if r := reviewers[0]; len(reviewers) != 2 || r.Vendor != "acme" || r.Prices.CacheRead != 1 || r.PromptBytes == 0 || r.Route != "corp at 127.0.0.1:1 (CORP_KEY)" {
		t.Errorf("got %+v", reviewers)
	}
	if reviewers[1].Profile != "" || p.Judge.Reviewer().Profile != "strict" {
		t.Errorf("profiles: %+v, judge %+v", reviewers[1], p.Judge.Reviewer())
	}
}

func TestProposeThreeVendors(t *testing.T) {
	for _, environ := range [][]string{keys, keys[3:]} {
		models, problems := Models(t.Context(), options(t, "", environ...))
		var vendors []string
		for _, m := range Propose(models) {
			vendors = append(vendors, m.Vendor)
		}
		if slices.Sort(vendors); problems != nil || !slices.Equal(vendors, []string{"anthropic", "google", "openai"}) {
			t.Errorf("proposed %v; %v", Propose(models), problems)
		}
	}
}

func TestMaxTokens(t *testing.T) {
	for _, c := range []struct {
		given, own, context int
		thinking            llm.Level
		protocol            llm.Protocol
		want                int
	}{
		{0, 128000, 1000000, llm.High, llm.Chat, 32000}, {0, 128000, 1000000, llm.Max, llm.Chat, 64000}, {0, 8192, 128000, llm.Max, llm.Chat, 8192},
		{0, 0, 16000, "", llm.Chat, 4000}, {50000, 0, 16000, "", llm.Chat, 8000}, {500, 0, 0, "", llm.Chat, 500},
		{0, 0, 0, "", llm.Chat, 0}, {0, 0, 0, "", llm.Anthropic, 32000},
	} {
		var f facts
		f.MaxTokens, f.Context = c.own, c.context
		if got := f.maxTokens(c.given, c.thinking, c.protocol); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestACommandCannotPrintAnotherProvidersKey(t *testing.T) {
	o := options(t, "mine", append(keys, "ANTHROPIC_AUTH_TOKEN=second-choice")...)
	o.Settings.Commands = map[string]config.Command{"mine": {Run: "env"}}
	write(t, filepath.Join(o.ConfigDir, "keys", "xai"), "from-a-file\n")
	build(t, o)
	for _, key := range []string{"key-openai", "second-choice", "from-a-file"} {
		if o.Masker.Mask(key) == key {
			t.Errorf("%s is not masked", key)
		}
	}
}

func TestRegions(t *testing.T) {
	p, _ := build(t, options(t, "", "AWS_BEARER_TOKEN_BEDROCK=key-bedrock", "AWS_REGION=eu-west-1"))
	if r := p.Workers[0].Reviewer(); !strings.HasPrefix(r.Name, "bedrock/global.anthropic.") || r.Prices == nil {
		t.Errorf("in Europe the default is %+v", r)
	}
	r := newBuilder(options(t, "", "OPENAI_API_KEY=key-openai", "OPENAI_BASE_URL=https://eu.api.openai.com/v1")).route("openai")
	if got := r.endpointFor("gpt-5").Protocol; got != llm.Responses {
		t.Errorf("a regional host of OpenAI is spoken to in %s", got)
	}
}

func TestAJudgesProfileWithNoJudgeGetsANotice(t *testing.T) {
	for judge, noticed := range map[string]bool{"": true, "openai/gpt-5": false} {
		o := options(t, "openai/gpt-5", "OPENAI_API_KEY=dummy-key")
		o.Settings.Judge, o.Settings.JudgeProfile = judge, "strict"
		if p, _ := build(t, o); strings.Contains(fmt.Sprint(p.Notices), "judge_profile") != noticed {
			t.Errorf("with the judge %q the notices are %q", judge, p.Notices)
		}
	}
}
