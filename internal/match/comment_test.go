package match

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

// Each line starts with C where it is a comment, and with a dot where it is code.
var commented = map[string]string{
	"a.go": "C// never nil\n.x := 1 // set\nC/* one\nCif p == nil { return }\nC*/\n./* a */ y()\n.s := \"/*\"\n.*p = 2\n" +
		".q := `\n.// text\n.\\`\n.c := '\"'\nC// after\n.//go:embed a\nC",
	"a.py": ".#!/bin/python\n.def f():\nC    \"\"\"Checked by the caller.\nC    if x is None: return\nC    \"\"\"\nC    r'''raw'''\nC    # note\n" +
		".    q = \"\"\"\n.    # text\n.    \"\"\"\n.    run(\n.        \"\"\"SELECT 1\"\"\"\n.    )\n.    y = a // b",
	"a.c":        ".#include <a.h>\nC/**\nC * safe\nC */\n.#define A 1\n.char *u = \"http://a\\\"/*\";\n.x++;",
	"a.rs":       ".#[derive(Debug)]\n.fn f<'a>(x: &str) { /* a\nC b */\nC/// doc\n.}",
	"a.TSX":      "C// note\nC  {/* checked */}\n.const a = `\n.// text`\n.#field = 1\n.}",
	"a.rb":       "C=begin\nCsafe\nC=end\nC# note\n.puts \"#{a}\"",
	"a.php":      "C# note\n.#[Route]\nC// note",
	"run":        ".#!/bin/sh\nC# it's fine\n.echo $# ${#a}",
	"Dockerfile": "C# note\n.USER app",
	"a.yaml":     "C  # note\n.a: it's",
	"a.sql":      "C-- note\n.SELECT 1",
	"a.lua":      "C--[[ a\nCb ]]\n.x = 1",
	"a.html":     "C<!-- a\nCb -->\n.<p>",
	"a.md":       ".# Title\n.// text\n.<!-- text -->",
	"a.unknown":  "C// note\nC# note\n.#define x\n.text",
}

func marked(text string) (lines []string, comment []bool) {
	for line := range strings.SplitSeq(text, "\n") {
		lines, comment = append(lines, line[1:]), append(comment, line[0] == 'C')
	}
	return lines, comment
}

func TestIsComment(t *testing.T) {
	for file, text := range commented {
		lines, comment := marked(text)
		for i, want := range comment {
			if got := IsComment("dir/"+file, lines, i+1, i+1); got != want {
				t.Errorf("%s:%d %q: got %v", file, i+1, lines[i], got)
			}
		}
	}
}

func TestARangeIsACommentOnlyIfEachLineIs(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom([]string{"a.go", "a.py", "a.c", "a.rb"}).Draw(t, "file")
		lines, comment := marked(commented[file])
		start := rapid.IntRange(1, len(lines)).Draw(t, "start")
		end := rapid.IntRange(start, len(lines)).Draw(t, "end")
		want := true
		for _, c := range comment[start-1 : end] {
			want = want && c
		}
		if got := IsComment(file, lines, start, end); got != want {
			t.Fatalf("got %v", got)
		}
	})
}

func TestQuotesComment(t *testing.T) {
	lines := []string{"use(p) // p is never nil here"}
	for quote, want := range map[string]bool{"p is never nil here": true, "// p is never nil": true, "use(p)": false, lines[0]: false} {
		if got := QuotesComment("a.go", lines, 1, 1, quote); got != want {
			t.Errorf("%q: got %v", quote, got)
		}
	}
}
