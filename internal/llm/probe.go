package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Served is what a local server says about a model. Zero fields are unknown.
type Served struct {
	// Context is the most tokens that one call can hold, and Slots how many calls run at once.
	Context, Slots int
	// BytesPerToken is measured on source code with the server's own tokenizer.
	BytesPerToken float64
	NoTools       bool
	Levels        []Level
	// Ollama is set where a compatible server turns out to be Ollama, which cuts long prompts in silence unless it is reached by its own API.
	Ollama bool
}

// Probe asks a local server about one model. It runs no model.
func (e Endpoint) Probe(ctx context.Context, model string) (Served, error) {
	switch {
	case e.Protocol == Ollama:
		return e.probeOllama(ctx, model)
	case e.Platform == LlamaCpp:
		return e.probeLlamaCpp(ctx, model)
	}
	listed, err := e.listed(ctx)
	// These three are known by the owner that they give their models.
	owns := func(owner string) bool {
		return slices.ContainsFunc(listed, func(m listedModel) bool { return m.Owner == owner })
	}
	switch {
	case owns(string(LlamaCpp)):
		return e.probeLlamaCpp(ctx, model)
	case owns("library"):
		if served, err := e.AsOllama().probeOllama(ctx, model); err == nil && served.Context > 0 {
			served.Ollama = true
			return served, nil
		}
	case owns("organization_owner"):
		return e.probeLMStudio(ctx, model)
	}
	for _, m := range listed {
		if m.ID == model {
			return Served{Context: cmp.Or(m.MaxModelLen, m.ContextLength, m.ContextWindow, m.MaxContextLength)}, nil
		}
	}
	return Served{}, err
}

// AsOllama is the same server's own API.
func (e Endpoint) AsOllama() Endpoint {
	e.Protocol, e.URL = Ollama, e.root()
	return e
}

// root is where a compatible server has its own paths.
func (e Endpoint) root() string { return strings.TrimSuffix(e.URL, "/v1") }

// Models lists what a local server offers.
func (e Endpoint) Models(ctx context.Context) ([]string, error) {
	listed, err := e.listed(ctx)
	var names []string
	for _, m := range listed {
		names = append(names, cmp.Or(m.ID, m.Name))
	}
	return names, err
}

type listedModel struct {
	ID, Name string
	Owner    string `json:"owned_by"`
	// The context size, as vLLM, OpenRouter, Groq and Mistral name it.
	MaxModelLen      int `json:"max_model_len"`
	ContextLength    int `json:"context_length"`
	ContextWindow    int `json:"context_window"`
	MaxContextLength int `json:"max_context_length"`
}

func (e Endpoint) listed(ctx context.Context) ([]listedModel, error) {
	var list struct{ Data, Models []listedModel }
	if e.Protocol == Ollama {
		err := e.ask(ctx, e.URL+"/api/tags", nil, &list)
		return list.Models, err
	}
	err := e.ask(ctx, e.URL+"/models", nil, &list)
	return list.Data, err
}

func (e Endpoint) probeOllama(ctx context.Context, model string) (Served, error) {
	var shown struct {
		Capabilities []string
		Info         object `json:"model_info"`
	}
	if err := e.ask(ctx, e.URL+"/api/show", object{"model": model}, &shown); err != nil {
		return Served{}, err
	}
	architecture, _ := shown.Info["general.architecture"].(string)
	size, _ := shown.Info[architecture+".context_length"].(float64)
	served := Served{Context: int(size)}
	served.NoTools = shown.Capabilities != nil && !slices.Contains(shown.Capabilities, "tools")
	switch {
	case shown.Capabilities == nil:
	case !slices.Contains(shown.Capabilities, "thinking"):
		served.Levels = []Level{Off}
	case hasLevels(model):
		served.Levels = []Level{Low, Medium, High}
	default:
		served.Levels = []Level{Off, High}
	}
	return served, nil
}

// probeLMStudio learns nothing of a model that is not loaded yet, whose context is chosen when it loads.
func (e Endpoint) probeLMStudio(ctx context.Context, model string) (Served, error) {
	var list struct {
		Models []struct {
			Loaded []struct {
				ID     string
				Config struct {
					Context int `json:"context_length"`
				}
			} `json:"loaded_instances"`
		}
	}
	if err := e.ask(ctx, e.root()+"/api/v1/models", nil, &list); err != nil {
		return Served{}, err
	}
	for _, m := range list.Models {
		for _, instance := range m.Loaded {
			if instance.ID == model {
				return Served{Context: instance.Config.Context}, nil
			}
		}
	}
	return Served{}, errors.New("LM Studio has not loaded the model; load it, or state its context in the user config")
}

// sample stands for a prompt: numbered code, dense in digits and punctuation.
const sample = `  41   func (s *Store) Get(ctx context.Context, id string) (*Row, error) {
  42 +     if n := len(s.rows[id]); n == 0 || s.at[n-1] > 0x7f3a { return nil, fmt.Errorf("no row %q", id) }
  43 +     const url = "/v2/items?page=" + (i + 1); items.map((x) => ({ ...x, ok: !x.err }));
`

func (e Endpoint) probeLlamaCpp(ctx context.Context, model string) (Served, error) {
	var props struct {
		Slots    int `json:"total_slots"`
		Settings struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Template struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	if err := e.ask(ctx, e.root()+"/props", nil, &props); err != nil {
		return Served{}, err
	}
	served := Served{Context: props.Settings.Context, Slots: props.Slots, NoTools: props.Template.Tools != nil && !*props.Template.Tools, BytesPerToken: 1}
	var counted struct{ Tokens []int }
	if err := e.ask(ctx, e.root()+"/tokenize", object{"model": model, "content": sample}, &counted); err == nil && len(counted.Tokens) > 0 {
		served.BytesPerToken = float64(len(sample)) / float64(len(counted.Tokens))
	}
	return served, nil
}

// ask gets a small JSON document, or posts the question if there is one.
func (e Endpoint) ask(ctx context.Context, url string, question, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	ctx, x := begin(ctx, 0)
	defer x.end()
	method := http.MethodGet
	if question != nil {
		method = http.MethodPost
	}
	response, err := e.send(ctx, method, url, question)
	if failure, ok := errors.AsType[*Error](err); ok {
		return e.scrub(failure)
	}
	if err != nil {
		return err
	}
	defer func() { _ = response.Close() }()
	return json.NewDecoder(response).Decode(answer)
}
