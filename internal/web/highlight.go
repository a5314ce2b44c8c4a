package web

import (
	"html/template"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/report"
)

// syntax is enough of a language to tell comments, strings and keywords apart.
// A grammar would need whole files, and a hunk is not one.
type syntax struct {
	comments []string
	// spans are pairs of delimiters that may enclose several lines; the first is tried first.
	spans    []span
	quotes   string
	keywords []string
}

type span struct{ open, close, class string }

var syntaxes = sync.OnceValue(func() map[string]*syntax {
	slashes, hash := []string{"//"}, []string{"#"}
	block, backticks, triple := span{"/*", "*/", "c"}, span{"`", "`", "s"}, span{`"""`, `"""`, "s"}
	const flow = "if else for while do switch case default break continue return true false "
	const classes = flow + "class interface enum extends implements new this super try catch finally throw public private protected static void null import "
	byExtension := map[string]*syntax{}
	for _, row := range []struct {
		extensions string
		comments   []string
		spans      []span
		quotes     string
		keywords   string
	}{
		{"go", slashes, []span{block, backticks}, `"'`, flow + "func package import type struct interface map chan var const range go defer select goto fallthrough nil iota"},
		{"js jsx mjs cjs ts tsx mts cts vue svelte", slashes, []span{block, backticks}, `"'`, classes + "function const let var export from as async await of in typeof instanceof type yield undefined readonly delete"},
		{"java kt kts scala cs swift dart groovy gradle", slashes, []span{block, triple}, `"'`, classes + "package final abstract throws fun func def val var let when object override namespace using async await is in int long boolean bool double"},
		{"c h cc cpp cxx hpp hh m mm proto", slashes, []span{block}, `"'`, classes + "struct union typedef const sizeof goto extern inline template typename namespace using auto int char long unsigned bool double nullptr include define"},
		{"rs", slashes, []span{block}, `"`, flow + "fn let mut pub use mod impl trait struct enum match loop in as const static ref move async await dyn where self Self crate type unsafe"},
		{"php", []string{"//", "#"}, []span{block}, `"'`, classes + "function fn foreach as elseif namespace use echo const match final abstract"},
		{"py pyi", hash, []span{triple, {"'''", "'''", "s"}}, `"'`, "def class if elif else for while in is not and or return yield import from as with try except finally raise lambda pass break continue async await assert del global None True False"},
		{"rb rake", hash, nil, `"'`, "def class module if elsif else unless end do while until for in case when then return yield begin rescue ensure raise require self nil true false and or not"},
		{"sh bash zsh", hash, nil, `"'`, "if then elif else fi for while until do done case esac in function return local export set exit"},
		{"sql", []string{"--"}, []span{block}, `'`, "SELECT FROM WHERE INSERT INTO VALUES UPDATE SET DELETE CREATE ALTER DROP TABLE INDEX JOIN ON AND OR NOT NULL AS ORDER GROUP BY LIMIT PRIMARY KEY"},
		{"yaml yml toml tf ini", hash, nil, `"`, "true false null"},
		{"json jsonc", slashes, nil, `"`, "true false null"},
		{"css scss less", nil, []span{block}, `"'`, ""},
		{"html xml svg", nil, []span{{"<!--", "-->", "c"}}, `"`, ""},
	} {
		for extension := range strings.FieldsSeq(row.extensions) {
			byExtension["."+extension] = &syntax{row.comments, row.spans, row.quotes, strings.Fields(row.keywords)}
		}
	}
	return byExtension
})

// lexer highlights consecutive lines of one file.
type lexer struct {
	*syntax
	inside *span
}

func newLexer(name string) *lexer { return &lexer{syntax: syntaxes()[strings.ToLower(path.Ext(name))]} }

// longestHighlighted is the length in bytes past which a line is taken for generated.
const longestHighlighted = 2000

// line escapes a line, and wraps its tokens in <i> with the class c (comment),
// s (string), k (keyword), n (number) or f (a called name).
func (l *lexer) line(text string) template.HTML {
	text = report.Plain(text)
	if l.syntax == nil || len(text) > longestHighlighted {
		return template.HTML(template.HTMLEscapeString(text))
	}
	var out strings.Builder
	for text != "" {
		n, class := l.token(text)
		if escaped := template.HTMLEscapeString(text[:n]); class == "" {
			out.WriteString(escaped)
		} else {
			out.WriteString(`<i class="` + class + `">` + escaped + "</i>")
		}
		text = text[n:]
	}
	return template.HTML(out.String())
}

// token measures the first token, which is never empty.
func (l *lexer) token(text string) (n int, class string) {
	for i := range l.spans {
		if l.inside == nil && strings.HasPrefix(text, l.spans[i].open) {
			l.inside, n = &l.spans[i], len(l.spans[i].open)
		}
	}
	if s := l.inside; s != nil {
		end := strings.Index(text[n:], s.close)
		if end < 0 {
			return len(text), s.class
		}
		l.inside = nil
		return n + end + len(s.close), s.class
	}
	if slices.ContainsFunc(l.comments, func(start string) bool { return strings.HasPrefix(text, start) }) {
		return len(text), "c"
	}
	if strings.IndexByte(l.quotes, text[0]) >= 0 {
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case text[0]:
				return i + 1, "s"
			case '\\':
				i++
			}
		}
	}
	for n < len(text) && inWord(text[n]) {
		n++
	}
	switch {
	case n == 0:
		return 1, ""
	case text[0] <= '9':
		return n, "n"
	case slices.Contains(l.keywords, text[:n]):
		return n, "k"
	case strings.HasPrefix(text[n:], "("):
		return n, "f"
	}
	return n, ""
}

func inWord(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
