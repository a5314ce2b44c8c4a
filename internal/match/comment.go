package match

import (
	"path"
	"slices"
	"strings"
)

// IsComment reports whether lines start to end of a file, counted from 1, hold
// nothing but comments, docstrings and blanks. In prose, text counts as code. A
// language that it does not know is taken to have "//" and "# " comments.
func IsComment(file string, lines []string, start, end int) bool {
	if start < 1 || start > len(lines) {
		return false
	}
	end = min(max(start, end), len(lines))
	s := scanner{syntax: syntaxOf(file, lines[0])}
	for i, line := range lines[:end] {
		if code := s.code(line); i+1 >= start && !s.isBlank(code) {
			return false
		}
	}
	return true
}

// QuotesComment is IsComment for a located quote: it also holds where the quote
// is only the comment at the end of a line of code.
func QuotesComment(file string, lines []string, start, end int, quote string) bool {
	if IsComment(file, lines, start, end) {
		return true
	}
	if start < 1 || end < start || end > len(lines) {
		return false
	}
	s := scanner{syntax: syntaxOf(file, lines[0])}
	var code, comments []string
	for i, line := range lines[:end] {
		if text := s.code(line); i+1 >= start {
			code, comments = append(code, text), append(comments, s.comment.String())
		}
	}
	_, _, inCode := Locate(code, quote, 0)
	_, _, inComment := Locate(comments, quote, 0)
	return inComment && !inCode
}

// span is a comment or string with an opening and a closing mark.
type span struct {
	open, close string
	comment     bool
	// multiline spans outlast their line; raw ones have no backslash escapes.
	multiline, raw bool
	// doc marks a string that is a comment where it stands as a statement.
	doc bool
	// margin spans open only at the start of a line.
	margin bool
}

type syntax struct {
	line  []string
	spans []span
	// spaced is set where a line comment's mark must follow a space, as in the shell's "$#".
	spaced bool
	// code lists prefixes that look like comments and are not.
	code []string
}

func syntaxOf(file, firstLine string) syntax {
	block := func(open, close string) span {
		return span{open: open, close: close, comment: true, multiline: true, raw: true}
	}
	long := func(mark string) span { return span{open: mark, close: mark, multiline: true} }
	doc := func(mark string) span { return span{open: mark, close: mark, multiline: true, doc: true} }
	double, single := span{open: `"`, close: `"`}, span{open: `'`, close: `'`}
	stars, markup := block("/*", "*/"), block("<!--", "-->")
	slashes, hash := []string{"//"}, []string{"#"}

	name := strings.ToLower(path.Base(file))
	kind := strings.TrimPrefix(path.Ext(name), ".")
	is := func(kinds string) bool {
		list := strings.Fields(kinds)
		return slices.Contains(list, kind) || slices.Contains(list, name)
	}
	switch {
	case is("go go.mod go.work"):
		raw := span{open: "`", close: "`", multiline: true, raw: true}
		return syntax{line: slashes, spans: []span{stars, raw, double, single}, code: []string{"//go:"}}
	case is("js jsx mjs cjs ts tsx mts cts vue svelte astro"):
		return syntax{line: slashes, spans: []span{stars, markup, long("`"), double, single}}
	case is("c h cc cpp cxx hh hpp hxx m mm cu java kt kts scala groovy gradle jenkinsfile cs swift dart rs zig proto sol v sv scss less jsonc json5 prisma"):
		return syntax{line: slashes, spans: []span{stars, long(`"""`), double, single}}
	case is("php tf tfvars hcl nix"):
		return syntax{line: []string{"//", "#"}, spans: []span{stars, double, single}, code: []string{"#["}}
	case is("css"):
		return syntax{spans: []span{stars, double, single}}
	case is("py pyi pyx bzl bazel star") || kind == "" && strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine, "python"):
		return syntax{line: hash, spans: []span{doc(`"""`), doc(`'''`), double, single}, code: []string{"#!"}}
	case is("rb rake gemspec gemfile rakefile"):
		begin := block("=begin", "=end")
		begin.margin = true
		return syntax{line: hash, spans: []span{begin, double, single}, code: []string{"#!", "#{"}}
	case is("ps1 psm1"):
		return syntax{line: hash, spans: []span{block("<#", "#>"), double, single}, spaced: true}
	case is("sh bash zsh fish yaml yml toml mk makefile cmake cmakelists.txt dockerfile containerfile pl pm r jl ex exs graphql gql conf env properties gitignore requirements.txt") ||
		strings.HasPrefix(name, "dockerfile.") || kind == "" && strings.HasPrefix(firstLine, "#!"):
		return syntax{line: hash, spans: []span{double, single}, spaced: true, code: []string{"#!"}}
	case is("ini cfg clj cljs el lisp scm asm"):
		return syntax{line: []string{";", "# "}, spans: []span{double}, spaced: true}
	case is("sql psql"):
		return syntax{line: []string{"--"}, spans: []span{stars, double, single}}
	case is("lua"):
		return syntax{line: []string{"--"}, spans: []span{block("--[[", "]]"), double, single}}
	case is("hs elm"):
		return syntax{line: []string{"--"}, spans: []span{block("{-", "-}"), double}}
	case is("erl hrl"):
		return syntax{line: []string{"%"}, spans: []span{double}}
	case is("html htm xml svg xaml csproj erb"):
		return syntax{spans: []span{markup}}
	case is("md mdx markdown rst adoc txt text json csv tsv readme license changelog"):
		return syntax{}
	}
	return syntax{line: []string{"//", "# "}, spans: []span{double}, spaced: true}
}

// scanner reads a file line by line, from its start.
type scanner struct {
	syntax
	// inside is the span that is open, if its close is not empty.
	inside span
	// depth counts open brackets, within which a string is never a docstring.
	depth int
	// comment is what the last call of code left out.
	comment strings.Builder
}

// code returns the next line without its comments.
func (s *scanner) code(line string) string {
	var code strings.Builder
	s.comment.Reset()
	for i := 0; i < len(line); {
		rest, n := line[i:], 1
		comment := s.inside.comment
		switch {
		case s.inside.close == "":
			if n = s.open(line[:i], rest); n == 0 && s.endsInComment(line[:i], rest) {
				s.comment.WriteString(rest)
				return code.String()
			}
			n, comment = max(n, 1), s.inside.comment
			s.depth = max(0, s.depth+strings.Count("([{", rest[:1])-strings.Count(")]}", rest[:1]))
		case strings.HasPrefix(rest, s.inside.close):
			n, s.inside = len(s.inside.close), span{}
		case rest[0] == '\\' && !s.inside.raw:
			n = min(2, len(rest))
		}
		if comment {
			s.comment.WriteString(rest[:n])
		} else {
			code.WriteString(rest[:n])
		}
		i += n
	}
	if !s.inside.multiline {
		s.inside = span{}
	}
	return code.String()
}

// isBlank reports whether code is nothing, or only the braces that JSX puts around a comment.
func (s *scanner) isBlank(code string) bool {
	code = squeeze(code)
	return code == "" || code == "{}" && strings.HasPrefix(s.comment.String(), "/*")
}

// open enters the span that starts rest, if any, and returns the length of its mark.
func (s *scanner) open(before, rest string) int {
	for _, sp := range s.spans {
		text := rest
		if sp.doc && (rest[0] == 'r' || rest[0] == 'u') {
			text = rest[1:]
		}
		if !strings.HasPrefix(text, sp.open) || sp.margin && before != "" {
			continue
		}
		// A lone apostrophe, as in a Rust lifetime, opens nothing.
		if !sp.multiline && !strings.Contains(text[len(sp.open):], sp.close) {
			continue
		}
		sp.comment = sp.comment || sp.doc && s.depth == 0 && strings.TrimSpace(before) == ""
		s.inside = sp
		return len(rest) - len(text) + len(sp.open)
	}
	return 0
}

func (s *scanner) endsInComment(before, rest string) bool {
	starts := func(mark string) bool { return strings.HasPrefix(rest, mark) }
	if s.spaced && before != "" && !isSpacing(rune(before[len(before)-1])) {
		return false
	}
	return slices.ContainsFunc(s.line, starts) && !slices.ContainsFunc(s.syntax.code, starts)
}
