package catalogue

import (
	"slices"
	"strings"
	"unicode"
)

// makers lists each vendor's names and model families.
var makers = []struct{ vendor, words string }{
	{"anthropic", "anthropic claude sonnet opus haiku"},
	{"openai", "openai gpt chatgpt codex o1 o3 o4"},
	{"google", "google gemini gemma codegemma"},
	{"deepseek", "deepseek"},
	{"xai", "xai grok"},
	{"mistral", "mistral mistralai mixtral ministral codestral devstral magistral pixtral"},
	{"alibaba", "alibaba qwen qwq"},
	{"meta", "meta llama codellama"},
	{"moonshot", "moonshot moonshotai kimi"},
	{"zai", "zai zhipu glm"},
	{"minimax", "minimax minimaxai"},
	{"nvidia", "nvidia nemotron"},
	{"microsoft", "microsoft phi"},
	{"amazon", "amazon nova"},
	{"cohere", "cohere"},
	{"ibm", "ibm granite"},
	{"xiaomi", "xiaomi mimo"},
	{"tencent", "tencent hunyuan"},
	{"bytedance", "bytedance doubao"},
}

// Vendor names a model's maker, whatever gateway serves it, by the first known word
// of its name and else of its folders. It is empty for an unrecognised model.
func Vendor(id string) string {
	segments := strings.Split(strings.ToLower(id), "/")
	for _, segment := range slices.Backward(segments) {
		for _, word := range strings.FieldsFunc(segment, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			family := word
			if i := strings.IndexFunc(word, unicode.IsDigit); i > 0 {
				family = word[:i]
			}
			for _, maker := range makers {
				if words := strings.Fields(maker.words); slices.Contains(words, word) || slices.Contains(words, family) {
					return maker.vendor
				}
			}
		}
	}
	return ""
}

// CachesMarks reports whether a model shares a prefix between calls only where its
// end is marked: Claude, and GPT from 5.6 on. It goes by name, to cover newer models.
func CachesMarks(id string) bool {
	major, minor := gptVersion(id)
	return major > 5 || major == 5 && minor >= 6 || Vendor(id) == "anthropic"
}
