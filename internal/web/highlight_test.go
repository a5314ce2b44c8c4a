package web

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/report"
)

func TestTokensAreClassed(t *testing.T) {
	for _, c := range []struct{ path, code, want string }{
		{"a.go", `return f("//", 1) // if`, `k[return] f[f](s["//"], n[1]) c[// if]`},
		{"A.PY", "x = '''if\nelse''' or 2", "x = s['''if]\ns[else'''] k[or] n[2]"},
		{"a.c", "/* a\nb */ if", "c[/* a]\nc[b */] k[if]"},
		{"a.rs", "&'a str", "&'a str"},
		{"a.ts", `"a\"b" + it's`, `s["a\"b"] + it's`},
		{"README", "if <b>", "if <b>"},
	} {
		lexer, lines := newLexer(c.path), strings.Split(c.code, "\n")
		for i := range lines {
			lines[i] = html.UnescapeString(tokenTag.ReplaceAllString(string(lexer.line(lines[i])), "$1[$2]"))
		}
		if got := strings.Join(lines, "\n"); got != c.want {
			t.Errorf("%s: got %s, want %s", c.path, got, c.want)
		}
	}
}

var tokenTag = regexp.MustCompile(`<i class="(.)">([^<]*)</i>`)

func FuzzHighlightingKeepsTheTextAndAddsNoOtherMarkup(f *testing.F) {
	for _, seed := range []string{script, "/*/ `a", `"\`, "'''é\"\"\"", "<!-- 1é -->"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for extension := range syntaxes() {
			escaped := tokenTag.ReplaceAllString(string(newLexer(extension).line(text)), "$2")
			if strings.ContainsAny(escaped, `<>"`) || html.UnescapeString(escaped) != report.Plain(text) {
				t.Fatalf("%s: %q became %q", extension, text, escaped)
			}
		}
	})
}
