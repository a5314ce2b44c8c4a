// Package frame keeps outside text from forging or closing the tags that
// structure a prompt, and shows its invisible bytes. Ordinary code passes
// unchanged, and Restore undoes the rest in what a reviewer quotes.
package frame

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Tag is the name of a frame.
type Tag string

// The frames of a prompt.
const (
	Diff      Tag = "diff"
	Evidence  Tag = "evidence"
	Untrusted Tag = "untrusted"
	Task      Tag = "task"
	Finding   Tag = "finding"
	Claim     Tag = "claim"
	Dismissed Tag = "dismissed"
)

var tags = [...]Tag{Diff, Evidence, Untrusted, Task, Finding, Claim, Dismissed}

const (
	// defused stands in for the "<" of something that could pass for a frame.
	defused = "‹"
	// pictures is where Unicode's visible forms of the ASCII controls start.
	pictures = '\u2400'
)

// Open is a frame's first line. Attributes come as name and value; empty ones are left out.
func (t Tag) Open(attributes ...string) string {
	var b strings.Builder
	b.WriteString("<" + string(t))
	for pair := range slices.Chunk(attributes, 2) {
		if pair[1] != "" {
			fmt.Fprintf(&b, ` %s="%s"`, pair[0], entities().Replace(oneLine(pair[1])))
		}
	}
	return b.String() + ">\n"
}

// Close is a frame's last line.
func (t Tag) Close() string { return "</" + string(t) + ">\n" }

// Wrap frames outside text.
func (t Tag) Wrap(text string, attributes ...string) string {
	return t.Open(attributes...) + Text(strings.Trim(text, "\r\n")) + "\n" + t.Close()
}

var entities = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`"`, "&quot;", "<", "&lt;", ">", "&gt;")
})

// Text makes outside text safe to put in a prompt. It keeps the number of lines.
func Text(text string) string {
	return defuse(visible(strings.ReplaceAll(text, "\r\n", "\n")))
}

// Line is Text for something that must stay on one line.
func Line(text string) string { return defuse(oneLine(text)) }

func oneLine(text string) string {
	return strings.ReplaceAll(visible(text), "\n", string(pictures+'\n'))
}

// Restore turns text that was copied from a prompt back into the text that was
// put there. Bytes that were not UTF-8 stay U+FFFD, and ␀ stays, as a snapshot's lines have it.
func Restore(text string) string {
	return shown().ReplaceAllStringFunc(replaceOpeners(text, defused, "<"), func(s string) string {
		r, _ := utf8.DecodeRuneInString(s)
		if r != '⟦' {
			return string(r - pictures)
		}
		if code, _ := strconv.ParseInt(strings.Trim(s, "⟦U+⟧"), 16, 32); hidden(rune(code)) {
			return string(rune(code))
		}
		return s
	})
}

// RestorePath is Restore for a path that was copied from an attribute.
func RestorePath(path string) string {
	return Restore(strings.NewReplacer("&quot;", `"`, "&lt;", "<", "&gt;", ">").Replace(path))
}

var shown = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\x{2401}-\x{241F}]|⟦U\+[0-9A-F]{4,5}⟧`)
})

// hidden reports whether a character beyond the ASCII controls breaks lines,
// reorders text or carries a message that a person reading the code cannot see.
func hidden(r rune) bool {
	return r >= 0x7f && (unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) ||
		r == '\u200b' || r == '\u2060' || 0xe0000 <= r && r <= 0xe007f)
}

func control(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }

func visible(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return control(r) || r == utf8.RuneError || hidden(r) }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case control(r):
			b.WriteRune(pictures + r)
		case hidden(r):
			fmt.Fprintf(&b, "⟦U+%04X⟧", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func defuse(text string) string { return replaceOpeners(text, "<", defused) }

// replaceOpeners replaces each opener that starts something like a frame's tag.
func replaceOpeners(text, opener, with string) string {
	var b strings.Builder
	copied := 0
	for at := 0; ; at += len(opener) {
		i := strings.Index(text[at:], opener)
		if i < 0 {
			break
		}
		at += i
		if isTag(text[:at], text[at+len(opener):]) {
			b.WriteString(text[copied:at] + with)
			copied = at + len(opener)
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

// isTag reports whether a "<" between two texts could be read as opening or
// closing a frame. List<Task> and i < task.size() cannot: a frame that opens
// has attributes, and its name is followed by spacing.
func isTag(before, after string) bool {
	rest := strings.TrimLeftFunc(after, func(r rune) bool { return spacing(r) || r == '/' || r == '\\' })
	closes := strings.Contains(after[:len(after)-len(rest)], "/")
	for _, tag := range tags {
		tail, ok := cutName(rest, string(tag))
		if !ok {
			continue
		}
		next, _ := utf8.DecodeRuneInString(tail)
		last, _ := utf8.DecodeLastRuneInString(before)
		switch {
		case closes:
			return !inName(next)
		case next == '>':
			return !inName(last)
		default:
			return tail == "" || next == '/' || spacing(next)
		}
	}
	return false
}

// cutName removes a name from the start of text, in any letter case and spacing.
func cutName(text, name string) (string, bool) {
	for _, want := range name {
		text = strings.TrimLeftFunc(text, spacing)
		r, size := utf8.DecodeRuneInString(text)
		if unicode.ToLower(unicode.ToUpper(r)) != want {
			return "", false
		}
		text = text[size:]
	}
	return text, true
}

func spacing(r rune) bool {
	return unicode.IsSpace(r) || r > unicode.MaxASCII && (unicode.Is(unicode.Cf, r) || pictures <= r && r < pictures+' ')
}

func inName(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// Clip keeps the first most bytes of a text, in whole characters, and marks the cut.
func Clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// ClipWords is Clip for text that is yet to be masked, and counts characters. It drops the
// ASCII word that the cut would split: half of a secret no longer has the form by which it is known.
func ClipWords(text string, most int) string {
	inWord := func(r rune) bool { return ' ' < r && r < utf8.RuneSelf }
	for at, r := range text {
		if most--; most >= 0 {
			continue
		}
		if text = text[:at]; inWord(r) {
			text = strings.TrimRightFunc(text, inWord)
		}
		return strings.TrimSpace(text) + "…"
	}
	return text
}
