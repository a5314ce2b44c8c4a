package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

func loadRepository(text string) (*Settings, error) {
	return Load(Sources{Getenv: Getenv(nil), Repository: fstest.MapFS{RepositoryFile: {Data: []byte(text)}}})
}

func load(t *testing.T, user, repository string, environ []string, flags Flags) (*Settings, error) {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "tribunal"), 0o700),
		os.WriteFile(filepath.Join(dir, "tribunal", "config.yaml"), []byte(user), 0o600)); err != nil {
		t.Fatal(err)
	}
	return Load(Sources{
		Flags: flags, Getenv: Getenv(append(environ, "HOME=/home/me", "XDG_CONFIG_HOME="+dir)),
		Repository: fstest.MapFS{RepositoryFile: {Data: []byte(repository)}},
	})
}

func TestPrecedence(t *testing.T) {
	s, err := load(t, "retries: 1\nmax_tokens: 1\nmin_vendors: 2\nsimilarity: 0.1\nno_verify: true",
		"max_tokens: 2\nmin_vendors: 3\nsimilarity: 0.2\nfail_on: P2",
		[]string{"TRIBUNAL_MAX_TOKENS=3", "TRIBUNAL_MIN_VENDORS=4", "TRIBUNAL_RETRIES=", "TRIBUNAL_NO_VERIFY=false"},
		Flags{"max_tokens": {"9", "4"}, "paths": {"a/**,*.{go,py}", "b"}, "idle_timeout": {"1.5"}})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(s.Retries, s.Similarity, s.MinVendors, s.MaxTokens, s.NoVerify, s.Paths, s.IdleTimeout, " ", s.FailOn)
	if want := "1 0.2 4 4 false [a/** *.{go,py} b] 1.5s medium"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryDefaultParses(t *testing.T) {
	for _, k := range Keys() {
		if k.Default == "" {
			continue
		}
		if err := k.set(reflect.New(k.field.Type).Elem(), []string{k.Default}); err != nil {
			t.Errorf("%s: %v", k.Name, err)
		}
	}
}

func TestFaultsNameTheirKeyAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"new_key: 1\nversion: 2":              `line 2: version: unknown version "2"`,
		"version: 1\n\nfail-on: low":          "line 3: fail-on: unknown key; did you mean fail_on?",
		"model: a/b":                          "did you mean models?",
		"fail_on: severe":                     `line 1: fail_on: "severe" is not one of`,
		"retries: 1\nRetries: 2":              "line 2: Retries: the key is set twice",
		"retries: 1\nretries: 2":              `line 2: not valid YAML: mapping key "retries"`,
		"retries: many":                       "not a whole number",
		"retries: -1":                         "at least 0",
		"budget: .nan":                        "not a number",
		"timeout: 0":                          "above zero",
		"no_tools: perhaps":                   "not true or false",
		"base: [a, b]":                        "expected a single value",
		"base: --output=x":                    "line 1: base:",
		"paths:\n  - ok\n  - '['":             `line 1: paths: "[" is not a valid glob`,
		"paths: *.go":                         "quote it",
		"- a":                                 "expected lines of key: value",
		"base: a\n---\nbase: b":               "line 3: a second YAML document",
		"models: [a":                          "line 1: not valid YAML",
		"lenses: [../x]":                      "only name paths inside itself",
		"lenses: /etc":                        "only name paths inside itself",
		"practices: ~/x":                      "only name paths inside itself",
		"practices: a/../.git":                "only name paths inside itself",
		"base: " + strings.Repeat("[", 30000): "nested deeper",
		strings.Repeat("- ", 30000):           "nested deeper",
		strings.Repeat("#", 9<<20):            "larger than the limit of 64 KB",
		"base: a\ninclude: [donn\xe9es]":      "line 2 is not UTF-8",
		"generated:\n  -\u00a0api/**":         "line 2: a no-break space",
	} {
		_, err := loadRepository(text)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), RepositoryFile) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestAMisnamedFileIsNotPassedOver(t *testing.T) {
	for name, meant := range map[string]string{
		"config.yml": "config.yaml", "Config.YAML": "config.yaml", "config.yaml.txt": "config.yaml",
		"Ignore.json": "ignore.json", "Lenses/a.md": "lenses",
	} {
		tree := fstest.MapFS{".tribunal/" + name: {}}
		if _, err := Load(Sources{Getenv: Getenv(nil), Repository: tree}); !strings.HasSuffix(fmt.Sprint(err), "rename that to "+meant) {
			t.Errorf("%s: got %v", name, err)
		}
		tree[".tribunal/"+meant] = &fstest.MapFile{}
		if _, err := Load(Sources{Getenv: Getenv(nil), Repository: tree}); err != nil {
			t.Errorf("%s beside %s: got %v", name, meant, err)
		}
	}
}

func TestRepositoryNamesNoEndpointKeyCommandOrOutput(t *testing.T) {
	for key := range strings.FieldsSeq(`providers permitted_providers model_overrides command commands judge_command profiles out open
		format handoff description_file checks_file sarif_in allow_correlated allow_missing_sentinel budget_tokens review_id`) {
		if _, err := loadRepository(key + ": x"); err == nil || !strings.Contains(err.Error(), key+": a repository may not set") {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestRepositoryChoosesNoCommandOfTheUser(t *testing.T) {
	for _, text := range []string{"models: [a/b, mine]", "judge: ' mine'", "models: [mine/]", "models: ['mine:high']"} {
		if _, err := load(t, "commands: {mine: ./review}", text, nil, nil); err == nil || !strings.Contains(err.Error(), "may not choose the command") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestBudgetCeiling(t *testing.T) {
	for _, c := range []struct {
		user, repository string
		flags            Flags
		want             float64
		notices          int
	}{
		{"", "budget: 100", nil, 5, 1},
		{"budget: 2", "budget: 3", nil, 2, 1},
		{"budget: 20", "budget: 10", nil, 10, 0},
		{"budget: 2", "budget: 3", Flags{"budget": {"$50"}}, 50, 0},
	} {
		s, err := load(t, c.user, c.repository, nil, c.flags)
		if err != nil || s.Budget != c.want || len(s.Notices) != c.notices {
			t.Errorf("%+v: got %+v, %v", c, s, err)
		}
	}
}

func TestUserFile(t *testing.T) {
	s, err := load(t, `
lenses: [mine, ~/more]
providers:
  gateway: &gateway {base_url: "http://127.0.0.1:1/v1", key_file: /keys/a}
  other: *gateway
model_overrides:
  gateway/big: {prices: {input: 1.5}, profile: terse}
commands:
  short: ./review --all, please
  long: {run: x, timeout: 1m, export: ["*.go"]}
profiles:
  terse:
    find: |
      Be brief.
`, "", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(s.Lenses[0], "/tribunal/mine") || s.Lenses[1] != "/home/me/more" ||
		s.Providers["other"].KeyFile != "/keys/a" || s.ModelOverrides["gateway/big"].Prices.Input != 1.5 ||
		s.Commands["short"].Run != "./review --all, please" || s.Commands["long"].Timeout != time.Minute ||
		s.Profiles["terse"].Find != "Be brief.\n" {
		t.Errorf("got %+v", s)
	}
	_, err = load(t, "providers:\n  a:\n    api_key: x", "", nil, nil)
	if fault, ok := errors.AsType[*Error](err); !ok || fault.Key != "providers.a.api_key" || fault.Line != 3 {
		t.Errorf("got %v", err)
	}
}

func TestCommandsAreThePanelUnlessModelsAreGiven(t *testing.T) {
	flags := Flags{"command": {"a=echo 1,2", "b=X=1 run"}, "judge_command": {"rule"}}
	s, err := load(t, "", "models: [x/y]\njudge: x/z", nil, flags)
	if err != nil || !slices.Equal(s.Models, []string{"a", "b"}) || s.Commands["b"].Run != "X=1 run" || s.Commands[s.Judge].Run != "rule" {
		t.Errorf("got %+v, %v", s, err)
	}
	flags["models"] = []string{"x/y,a"}
	if s, err = load(t, "", "", nil, flags); err != nil || !slices.Equal(s.Models, []string{"x/y", "a"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	for _, bad := range [][]string{{"a"}, {"../a=x"}, {"builtin=x"}, {"a=x", "a=y"}} {
		if _, err := load(t, "", "", nil, Flags{"command": bad}); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	lines := []string{"version: 1", "fail_on: low", "models:\n  - a/b:high\n  - c/d", "no_tools: true", "timeout: 90s"}
	want, err := loadRepository(strings.Join(lines, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	want.Origins = nil
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "\ufeff", "---\n", "\ufeff# note\n\n"}).Draw(t, "start")
		for _, line := range rapid.Permutation(lines).Draw(t, "order") {
			if !strings.Contains(line, "/") && rapid.Bool().Draw(t, "upper") {
				line = strings.ToUpper(line)
			}
			text += line + rapid.SampledFrom([]string{"\n", "\n\n", "  \n", " # why\n"}).Draw(t, "end")
		}
		if rapid.Bool().Draw(t, "crlf") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		got, err := loadRepository(text)
		if err != nil {
			t.Fatal(err)
		}
		if got.Origins = nil; !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v", got)
		}
	})
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{"version: 1\nmodels: [a/b]", "paths: &a [*a]", "? [a]\n: b", "base: !!str |\n x", "<<: {a: b}", "%YAML 1.2\n---\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := loadRepository(text)
		if err == nil && len(s.Providers)+len(s.Commands)+len(s.Out) > 0 {
			t.Errorf("a repository set %+v", s)
		}
		_, _ = parseIgnored([]byte(text))
	})
}
