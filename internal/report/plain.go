package report

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// invisible is a zero-width space. It breaks up a token that some program would act on.
const invisible = "\u200b"

var (
	// An escape sequence ends on its own line, so that an open one hides nothing.
	escapeSequence = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\))`)
	})
	// CI runners obey "::name" at the start of a line, and "##[name]" anywhere.
	runnerCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^([\s\p{Z}]*:)(:)|(##(?:vso)?)(\[)`)
	})
)

// Plain removes terminal escapes and control characters, but for tabs and line
// feeds. A character that reorders text becomes U+FFFD, since its presence in
// code is worth seeing, and so does a byte that is not UTF-8.
func Plain(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapeSequence().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		const firstTag, lastTag = 0xe0000, 0xe007f
		switch {
		case r == '\n' || r == '\t' || r >= ' ' && r <= '~':
			return r
		case r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.IsControl(r) || r >= firstTag && r <= lastTag:
			return -1
		case unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Line is Plain on one line.
func Line(text string) string { return strings.Join(strings.Fields(Plain(text)), " ") }

// inert keeps a CI runner from taking printed text for its own commands.
func inert(text string) string {
	if !strings.Contains(text, "::") && !strings.Contains(text, "##") {
		return text
	}
	return runnerCommand().ReplaceAllString(text, "$1$3"+invisible+"$2$4")
}
