package panel

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/llm"
)

// provider is an API that serves models.
type provider struct {
	name, title string
	// protocol is llm.Chat where empty.
	protocol llm.Protocol
	platform llm.Platform
	// url is its usual base URL, and urlVariables can move it.
	url          string
	urlVariables []string
	keyVariables []string
	// catalogue is its name in the catalogue, and model its default where that is not the catalogue's.
	catalogue, model string
	// maker is the vendor of every model at its usual URL.
	maker string
	// local providers need no key and cost nothing. Slots is how many calls one takes if it does not say.
	local bool
	slots int

	declared config.Provider
	builtin  bool
}

// builtinProviders are in the order in which discovery prefers them.
func builtinProviders() []provider {
	compatible := func(name, title, prefix, url, catalogue, maker string) provider {
		return provider{
			name: name, title: title, url: url, catalogue: catalogue, maker: maker,
			urlVariables: []string{prefix + "_BASE_URL"}, keyVariables: []string{prefix + "_API_KEY"},
		}
	}
	local := func(name, title, prefix, url string, platform llm.Platform, slots int) provider {
		p := compatible(name, title, prefix, url, "", "")
		p.local, p.platform, p.slots = true, platform, slots
		return p
	}
	openRouter := compatible("openrouter", "OpenRouter", "OPENROUTER", "https://openrouter.ai/api/v1", "openrouter", "")
	openRouter.platform, openRouter.model = llm.OpenRouter, "anthropic/claude-sonnet-5"
	mistral := compatible("mistral", "Mistral API", "MISTRAL", "https://api.mistral.ai/v1", "", "mistral")
	mistral.platform, mistral.model = llm.Mistral, "mistral-large-latest"
	switched := func(name, title, prefix, url string) provider {
		p := compatible(name, title, prefix, url, name, name)
		p.platform = llm.Switched
		return p
	}
	// Groq has shut down the catalogue's default.
	groq := compatible("groq", "Groq", "GROQ", "https://api.groq.com/openai/v1", "groq", "")
	groq.model = "openai/gpt-oss-120b"
	return []provider{
		{
			name: "anthropic", title: "Anthropic API", protocol: llm.Anthropic, url: "https://api.anthropic.com",
			urlVariables: []string{"ANTHROPIC_BASE_URL"}, keyVariables: []string{"ANTHROPIC_API_KEY", bearerVariable},
			catalogue: "anthropic", model: "claude-sonnet-5", maker: "anthropic",
		},
		compatible("openai", "OpenAI API", "OPENAI", "https://api.openai.com/v1", "openai", "openai"),
		{
			name: "google", title: "Gemini API", protocol: llm.Gemini, url: "https://generativelanguage.googleapis.com",
			urlVariables: []string{"GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"}, keyVariables: []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"},
			catalogue: "gemini", maker: "google",
		},
		openRouter,
		switched("deepseek", "DeepSeek API", "DEEPSEEK", "https://api.deepseek.com/v1"),
		compatible("xai", "xAI API", "XAI", "https://api.x.ai/v1", "xai", "xai"),
		mistral,
		switched("moonshot", "Moonshot API", "MOONSHOT", "https://api.moonshot.ai/v1"),
		switched("zai", "Z.ai API", "ZAI", "https://api.z.ai/api/paas/v4"),
		groq,
		compatible("cerebras", "Cerebras", "CEREBRAS", "https://api.cerebras.ai/v1", "cerebras", ""),
		compatible("fireworks", "Fireworks", "FIREWORKS", "https://api.fireworks.ai/inference/v1", "fireworks", ""),
		compatible("together", "Together", "TOGETHER", "https://api.together.xyz/v1", "", ""),
		{
			name: "azure", title: "Azure OpenAI", platform: llm.Azure, catalogue: "azure",
			urlVariables: []string{"AZURE_OPENAI_ENDPOINT"}, keyVariables: []string{"AZURE_OPENAI_API_KEY"},
		},
		{
			name: "bedrock", title: "Amazon Bedrock", protocol: llm.Anthropic, platform: llm.Bedrock,
			catalogue: "bedrock", model: "us.anthropic.claude-sonnet-5", keyVariables: []string{"AWS_BEARER_TOKEN_BEDROCK"},
			urlVariables: []string{"ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"},
		},
		{
			name: "vertex", title: "Vertex AI", protocol: llm.Gemini, platform: llm.Vertex, catalogue: "vertexai",
			urlVariables: []string{"GOOGLE_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"}, keyVariables: []string{"VERTEX_ACCESS_TOKEN"},
		},
		{
			name: "ollama", title: "Ollama", protocol: llm.Ollama, url: "http://127.0.0.1:11434", local: true,
			urlVariables: []string{"OLLAMA_HOST", "OLLAMA_BASE_URL"}, keyVariables: []string{"OLLAMA_API_KEY"},
		},
		local("llamacpp", "llama.cpp", "LLAMACPP", "http://127.0.0.1:8080/v1", llm.LlamaCpp, 1),
		local("vllm", "vLLM", "VLLM", "http://127.0.0.1:8000/v1", "", 16),
		local("lmstudio", "LM Studio", "LMSTUDIO", "http://127.0.0.1:1234/v1", "", 1),
	}
}

// bearerVariable holds a key that gateways to Anthropic take as a bearer token.
const bearerVariable = "ANTHROPIC_AUTH_TOKEN"

// providers lists the built-in providers as the user's config changes them, then the user's own.
func providers(declared map[string]config.Provider) []provider {
	list := builtinProviders()
	for i := range list {
		list[i].builtin = true
	}
	for _, written := range slices.Sorted(maps.Keys(declared)) {
		name := canonical(written)
		i := slices.IndexFunc(list, func(p provider) bool { return p.name == name })
		if i < 0 {
			i, list = len(list), append(list, provider{name: name, title: written})
		}
		p, d := &list[i], declared[written]
		protocols := map[string]llm.Protocol{
			"openai": llm.Chat, "responses": llm.Responses, "anthropic": llm.Anthropic, "google": llm.Gemini, "ollama": llm.Ollama,
		}
		p.declared, p.protocol, p.local = d, cmp.Or(protocols[d.Protocol], p.protocol), p.local || d.Local
		if d.KeyEnv != "" {
			p.keyVariables = []string{d.KeyEnv}
		}
	}
	return list
}
