package page

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/sample"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"**a** `b<c>`":               "<p><strong>a</strong> <code>b&lt;c&gt;</code></p>",
		"List<String>":               "<p>List&lt;String&gt;</p>",
		"<script>alert(1)</script>":  "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"# Verdict: clean":           "<p><strong>Verdict: clean</strong></p>",
		"![a](https://a.example/b)":  `<p><a href="https://a.example/b" rel="nofollow noreferrer">a</a></p>`,
		"[a](javascript:alert(1))":   "<p>a</p>",
		"[a](/api/runs)":             "<p>a</p>",
		"```go\n\x1b[31mx < y\n```":  "<pre><code>x &lt; y\n</code></pre>",
		strings.Repeat(">", 100_000): "<pre>" + strings.Repeat("&gt;", 100_000) + "</pre>",
	} {
		if got := string(Markdown(source)); got != want {
			t.Errorf("Markdown(%.40q) = %.200q, want %.200q", source, got, want)
		}
	}
}

func TestInline(t *testing.T) {
	for source, want := range map[string]string{
		"": "", "a\n<b>": "a &lt;b&gt;", "`a<b` and `c`": "<code>a&lt;b</code> and <code>c</code>", "a ` b": "a ` b", "```a```": "```a```",
	} {
		if got := string(Inline(source)); got != want {
			t.Errorf("Inline(%q) = %q, want %q", source, got, want)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(sample.Hostile)
	f.Add("| a |\n|:-:|\n| [b](http://c 'd') |\n\n3. <mailto:a@b.c>")
	tag := regexp.MustCompile(`<[^>]*>`)
	allowed := regexp.MustCompile(`^</?(p|br|hr|em|strong|del|code|pre|blockquote|ul|ol|li|table|thead|tbody|tr|th|td|a|ol start="\d+"|a href="(?i:https?):[^"]*" rel="nofollow noreferrer")>$`)
	f.Fuzz(func(t *testing.T, source string) {
		for _, found := range tag.FindAllString(string(Markdown(source)+Inline(source)), -1) {
			if !allowed.MatchString(found) {
				t.Fatalf("%s from %q", found, source)
			}
		}
	})
}
