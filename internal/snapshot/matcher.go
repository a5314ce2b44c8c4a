package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// matcher finds lines in two steps: a quick pass over a file for places that may match, and an exact test of their lines.
type matcher struct {
	// candidates yields offsets in rising order.
	candidates func(data []byte) iter.Seq[int]
	matches    func(line []byte) bool
}

func compile(q Query) (matcher, error) {
	if slices.Contains(q.Patterns, "") {
		return matcher{}, errors.New("a pattern is empty")
	}
	if !q.Regexp && !q.IgnoreCase {
		candidates := literals(q.Patterns, false, q.Word)
		return matcher{candidates, func(line []byte) bool {
			for range candidates(line) {
				return true
			}
			return false
		}}, nil
	}
	patterns := slices.Clone(q.Patterns)
	for i, p := range patterns {
		if !q.Regexp {
			patterns[i] = regexp.QuoteMeta(p)
		} else if _, err := syntax.Parse(p, syntax.Perl); err != nil {
			return matcher{}, fmt.Errorf("the pattern is not RE2: %w", err)
		}
	}
	pattern := "(?:" + strings.Join(patterns, ")|(?:") + ")"
	if q.Word {
		pattern = `(?:^|\W)(?:` + pattern + `)(?:\W|$)`
	}
	if q.IgnoreCase {
		pattern = "(?i)" + pattern
	}
	exact, err := regexp.Compile(pattern)
	if err != nil {
		return matcher{}, fmt.Errorf("the pattern is not RE2: %w", err)
	}
	parsed, _ := syntax.Parse(pattern, syntax.Perl)
	if needed := required(parsed); needed != nil {
		return matcher{literals(needed, true, false), exact.Match}, nil
	}
	return matcher{everyLine, exact.Match}, nil
}

// required returns lower-case ASCII texts of which every match holds one, or nil where there are none.
func required(re *syntax.Regexp) (texts []string) {
	shortest := func(texts []string) int {
		if texts == nil {
			return 0
		}
		return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
	}
	switch re.Op {
	case syntax.OpLiteral:
		if !slices.ContainsFunc(re.Rune, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return []string{strings.ToLower(string(re.Rune))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if next := required(sub); shortest(next) > shortest(texts) {
				texts = next
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			next := required(sub)
			if next == nil {
				return nil
			}
			texts = append(texts, next...)
		}
	}
	return texts
}

func everyLine(data []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		at := 0
		for line := range bytes.Lines(data) {
			if !yield(at) {
				return
			}
			at += len(line)
		}
	}
}

// literals finds any number of fixed texts in one pass, by a table of their first bytes.
func literals(texts []string, fold, word bool) func(data []byte) iter.Seq[int] {
	width := min(len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) })), 4)
	// The key drops the bit that tells letter cases apart.
	mask := (uint32(1)<<(8*width) - 1) &^ 0x20202020
	slot := func(key uint32) uint16 { return uint16(key & mask * 2654435761 >> 16) }
	var used [1 << 16]bool
	table := map[uint16][][]byte{}
	for _, text := range texts {
		var key uint32
		for _, b := range []byte(text[:width]) {
			key = key<<8 | uint32(b)
		}
		used[slot(key)], table[slot(key)] = true, append(table[slot(key)], []byte(text))
	}
	return func(data []byte) iter.Seq[int] {
		return func(yield func(int) bool) {
			var key uint32
			for i, b := range data {
				key = key<<8 | uint32(b)
				at := i + 1 - width
				if !used[slot(key)] || at < 0 || word && at > 0 && isWord(data[at-1]) {
					continue
				}
				for _, text := range table[slot(key)] {
					end := at + len(text)
					if end > len(data) || word && end < len(data) && isWord(data[end]) {
						continue
					}
					if (bytes.Equal(data[at:end], text) || fold && bytes.EqualFold(data[at:end], text)) && !yield(at) {
						return
					}
				}
			}
		}
	}
}

func isWord(b byte) bool { return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }
