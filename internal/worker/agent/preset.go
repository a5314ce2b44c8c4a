package agent

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/goccy/go-yaml"
)

//go:embed presets/*.yaml
var presetFiles embed.FS

// DefaultModel stands for whichever model a CLI chooses itself.
const DefaultModel = "default"

// Preset says how to run one agent CLI. Each is a file in presets/, where Args,
// Env, Files and Links are templates over a setup.
type Preset struct {
	// Name is the provider in --models: "claude-cli". Program is looked for on PATH.
	Name    string `yaml:"name"`
	Program string `yaml:"program"`
	// Vendor is empty where the CLI serves the models of many.
	Vendor string `yaml:"vendor"`
	// Models are worth offering, DefaultModel first. Any other name that the CLI knows works too.
	Models []string `yaml:"models"`
	// Thinking lists the levels that the CLI takes, lowest first.
	Thinking []string `yaml:"thinking"`
	// Concurrency is how many copies run at once in this process, whatever their model.
	Concurrency int   `yaml:"concurrency"`
	Login       login `yaml:"login"`

	// Allow names the variables that the CLI inherits, besides the basic ones.
	Allow []string `yaml:"allow"`
	// AllowWith names further ones, each list under the variable that switches it on.
	// A switch that is set to 0, false, no or off counts as unset.
	AllowWith map[string][]string `yaml:"allow_with"`
	// An argument or variable that comes out empty is left out.
	Args []string          `yaml:"args"`
	Env  map[string]string `yaml:"env"`
	// Files and Links are made under the attempt's private folder. A link lets
	// the CLI reach its own login from a home that holds nothing else.
	Files map[string]string `yaml:"files"`
	Links map[string]string `yaml:"links"`
	// Events say how to read the CLI's JSON lines.
	Events []eventRule `yaml:"events"`

	slots chan struct{}
}

// setup is what a preset's templates can use.
type setup struct {
	// Dir is the attempt's private folder. The working directory is an empty one inside it.
	Dir string
	// Bridge and BridgeArgs start our MCP server, and Tools names its tools.
	Bridge     string
	BridgeArgs []string
	Tools      []string
	// Model and Thinking are empty where the CLI is to choose.
	Model, Thinking string
	Getenv          func(string) string
}

var loadPresets = sync.OnceValue(func() []Preset {
	paths, _ := fs.Glob(presetFiles, "presets/*.yaml")
	presets := make([]Preset, len(paths))
	for i, path := range paths {
		text, _ := presetFiles.ReadFile(path)
		if err := yaml.UnmarshalWithOptions(text, &presets[i], yaml.Strict()); err != nil {
			panic(fmt.Sprintf("bundled %s: %v", path, err))
		}
		presets[i].slots = make(chan struct{}, presets[i].Concurrency)
	}
	return presets
})

// Presets lists the agent CLIs that tribunal can drive, in the order in which it prefers them.
func Presets() []Preset { return slices.Clone(loadPresets()) }

// Lookup finds a preset by its name.
func Lookup(name string) (Preset, bool) {
	for _, p := range loadPresets() {
		if p.Name == name {
			return p, true
		}
	}
	return Preset{}, false
}

// render fills in one of a preset's templates.
func (s setup) render(text string) (string, error) {
	t, err := template.New("preset").Funcs(template.FuncMap{
		"env":    s.Getenv,
		"exists": exists,
		// Some clients want a base URL with its version and some without, so people write both.
		"root": func(url string) string { return strings.TrimSuffix(strings.TrimRight(url, "/"), "/v1") },
		// A JSON string or list is also one in TOML and JavaScript.
		"json": func(value any) (string, error) {
			encoded, err := json.Marshal(value)
			return string(encoded), err
		},
	}).Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.Execute(&out, s)
	return out.String(), err
}

// exists looks at a file's name only.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
