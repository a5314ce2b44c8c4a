package panel

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAServerBehindABaseURLIsAskedForItsContext(t *testing.T) {
	list := func(fields string) string {
		return `{"data": [{"id": "other", "max_model_len": 99}, {"id": "m", ` + fields + `}]}`
	}
	for name, c := range map[string]struct {
		answers map[string]string
		tells   bool
	}{
		"vLLM":      {map[string]string{"/v1/models": list(`"max_model_len": 8192`)}, true},
		"a gateway": {map[string]string{"/v1/models": list(`"context_length": 8192`)}, true},
		"llama.cpp": {map[string]string{"/v1/models": list(`"owned_by": "llamacpp"`), "/props": `{"default_generation_settings": {"n_ctx": 16384}}`}, true},
		"Ollama": {map[string]string{
			"/v1/models": list(`"owned_by": "library"`), "/api/show": `{"model_info": {"general.architecture": "x", "x.context_length": 8192}}`,
		}, true},
		"LM Studio": {map[string]string{
			"/v1/models":     list(`"owned_by": "organization_owner"`),
			"/api/v1/models": `{"models": [{"max_context_length": 262144, "loaded_instances": [{"id": "m", "config": {"context_length": 8192}}]}]}`,
		}, true},
		"no size":  {answers: map[string]string{"/v1/models": list(`"owned_by": "library"`)}},
		"nonsense": {answers: map[string]string{"/v1/models": "<html>"}},
		"no list":  {},
	} {
		var asked atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked.Add(1)
			if c.answers[r.URL.Path] == "" {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = io.WriteString(w, c.answers[r.URL.Path])
		}))
		t.Cleanup(server.Close)
		variable := "OPENAI_BASE_URL=" + server.URL + "/v1"
		if build(t, options(t, "openai/gpt-5", variable)); asked.Load() > 0 {
			t.Errorf("%s was asked about a model that the catalogue knows", name)
		}
		p, reviewers := build(t, options(t, "openai/m", variable))
		if size := reviewers[0].PromptBytes; (size > 0) != c.tells || size > 8192*3 || len(p.Notices) > 0 {
			t.Errorf("%s: prompts of %d bytes; %q", name, size, strings.Join(p.Notices, "; "))
		}
	}
}
