package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/sample"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

var (
	gfm     = goldmark.New(goldmark.WithExtensions(extension.GFM))
	mention = regexp.MustCompile(`(^|[^A-Za-z0-9])(@|&#64;)[A-Za-z]`)
)

func walk(source string, visit func(ast.Node)) {
	_ = ast.Walk(gfm.Parser().Parse(text.NewReader([]byte(source))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(n)
		}
		return ast.WalkContinue, nil
	})
}

// unsafeMarkdown names what a forge would do with the text, besides showing it.
func unsafeMarkdown(source string) (fault string) {
	walk(source, func(n ast.Node) {
		switch n.Kind() {
		case ast.KindRawHTML, ast.KindHTMLBlock, ast.KindImage, ast.KindLink:
			fault = fmt.Sprintf("%s in %q", n.Kind(), source)
		case ast.KindText:
			segment := n.(*ast.Text).Segment
			for _, at := range mention.FindAllStringSubmatchIndex(source, -1) {
				if n.Parent().Kind() != ast.KindCodeSpan && at[4] >= segment.Start && at[4] < segment.Stop {
					fault = fmt.Sprintf("a mention in %q", source)
				}
			}
		}
	})
	if strings.Contains(source, "<!-- tribunal") {
		return fmt.Sprintf("a marker in %q", source)
	}
	return fault
}

func headings(source string) (n int) {
	walk(source, func(node ast.Node) {
		if node.Kind() == ast.KindHeading {
			n++
		}
	})
	return n
}

// escapes places text as reports do, and names the first way in which it gets out.
func escapes(raw string) string {
	for _, block := range []string{Prose(raw), "Label: " + Inline(raw), "At " + Code(raw), Fence(raw, raw), "| a |\n| --- |\n| " + Cell(raw) + " |"} {
		source := "# before\n\n" + block + "\n\n# after\n"
		if fault := unsafeMarkdown(source); fault != "" {
			return fault
		}
		if headings(source) != 2 {
			return fmt.Sprintf("a heading was made or swallowed in %q", source)
		}
	}
	return ""
}

func TestMarkdownCannotGetOut(t *testing.T) {
	pieces := []string{"`", "``", "```", "~~~", "\n", "\n\n", " ", "    ", "\t", "\\", "<", ">", "<b>", "img src=x>", "<!-- tribunal", "!", "[", "]", "(x)", "]: x",
		"@", "a", "_", "*", "- ", "1. ", "# ", "---", "===", "|", "&", "#64;", "http://a.b/", "www.a.b", "\r", "\x1b[0m", "\u2028"}
	seeded.Check(t, func(t *rapid.T) {
		for range 20 {
			raw := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 2, 14).Draw(t, "pieces"), "")
			if fault := escapes(raw); fault != "" {
				t.Fatalf("%q: %s", raw, fault)
			}
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	for _, seed := range []string{sample.Hostile, "a `b` c\n```go\nx\n```", "http://a.b/`x <b>`", "- # a\n> ---"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if fault := escapes(raw); fault != "" {
			t.Fatal(fault)
		}
	})
}

func TestProse(t *testing.T) {
	for raw, want := range map[string]string{
		"a < b && xs[i] > 0, **so** `@x <y>`": "a < b && xs[i] > 0, **so** `@x <y>`",
		"mail a@example.com, ask @team":       "mail a@example.com, ask @&#8203;team",
		"List<String>":                        "List&lt;String>",
		"- one\n- two":                        "- one\n- two",
		"/tribunal dismiss":                   `\/tribunal dismiss`,
		"  ```go\nif a <b {":                  "```go\nif a <b {\n```",
		"```suggestion\nx\n```":               "```\nx\n```",
	} {
		if got := Prose(raw); got != want {
			t.Errorf("Prose(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestPlain(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[31mred\x1b[0m\r\n\tnaïve 日本": "red\n\tnaïve 日本",
		"a\x1b]0;title\x07b":               "ab",
		"a\x1b]0;never closed\nb":          "a]0;never closed\nb",
		"a\u202eb\xffc\U000e0041":          "a\ufffdb\ufffdc",
	} {
		if got := Plain(raw); got != want {
			t.Errorf("Plain(%q) = %q, want %q", raw, got, want)
		}
	}
}
