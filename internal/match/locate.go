package match

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// A gutter is a line number as tools print it: "12|", "12:", "+ 12 ", "a.go:12:".
	gutter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\s>]*([+-]?)\s*(?:[\w./-]+:|L)?\d+(?:\s*[|:│→]|\s|$)`)
	})
	elidedLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:(?://|#|--|/\*|<!--|[\[(])\s*(?:\.\.\.|…).*|(?:\.\.\.|…)(?:\s.*(?:\.\.\.|…))?\s*|@@.*@@.*)$`)
	})
	elidedText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\[masked:[^\]]*\]|/\*\s*(?:\.\.\.|…)\s*\*/|\.\.\.|…`)
	})
)

// Locate finds a quote in a file and returns the lines, counted from 1, of the
// occurrence nearest the cited line (0 = none cited). Spacing and line breaks
// are ignored, as are a code fence, line-number gutters and diff marks around
// the quote; an ellipsis or a mask in it stands for any code. Everything else
// must be there, in order, so an invented quote is not found.
func Locate(lines []string, quote string, near int) (start, end int, ok bool) {
	return NewText(lines).Locate(quote, near)
}

// Text is a file in which many quotes can be looked for, from many goroutines.
type Text struct {
	Lines    []string
	squeezed func() squeezed
}

// NewText indexes the lines when a quote is first looked for.
func NewText(lines []string) *Text {
	return &Text{lines, sync.OnceValue(func() squeezed { return squeezeFile(lines) })}
}

// Locate is the function Locate in this text.
func (t *Text) Locate(quote string, near int) (start, end int, ok bool) {
	var best []int
	for _, h := range t.hits(quote) {
		distance := 0
		if near > 0 {
			distance = max(h.Start-near, near-h.End, 0)
		}
		// Among equally near occurrences, whole lines come first, then the shortest, then one that starts at the cited line.
		rank := []int{count(h.cuts), distance, count(h.partial), h.End - h.Start, count(h.Start != near)}
		if best == nil || slices.Compare(rank, best) < 0 {
			best, start, end = rank, h.Start, h.End
		}
	}
	return start, end, best != nil
}

// Extent is the first and the last of some lines.
type Extent struct{ Start, End int }

// Occurrences lists every place at which Locate may find a quote, in order.
func Occurrences(lines []string, quote string) []Extent {
	all := NewText(lines).hits(quote)
	whole := slices.ContainsFunc(all, func(h hit) bool { return !h.cuts })
	var extents []Extent
	for _, h := range all {
		if !h.cuts || !whole {
			extents = append(extents, h.Extent)
		}
	}
	return slices.Compact(extents)
}

// hit is one occurrence of a quote. It may cut a word, or take a part of a line.
type hit struct {
	Extent
	cuts, partial bool
}

// hits finds the most literal reading of a quote that the file has at all.
func (t *Text) hits(quote string) []hit {
	if strings.TrimSpace(quote) == "" {
		return nil
	}
	file := t.squeezed()
	// Most quotes are found as they are, and the other readings are dear.
	if found := file.hits(literal([]string{quote})); found != nil {
		return found
	}
	readings := readings(quote)
	for _, pieces := range []func([]string) []string{literal, elided} {
		for _, reading := range readings {
			if found := file.hits(pieces(reading)); found != nil {
				return found
			}
		}
	}
	return nil
}

// readings lists what a quote may mean, the most literal first.
func readings(quote string) [][]string {
	lines := strings.Split(strings.Trim(quote, "\r\n"), "\n")
	all := [][]string{lines}
	add := func(reading []string) {
		if !slices.ContainsFunc(all, func(r []string) bool { return slices.Equal(r, reading) }) {
			all = append(all, reading)
		}
	}
	lines = unfenced(lines)
	// A diff's gutter has up to two numbers.
	for range 3 {
		add(lines)
		add(oneSide(lines, "+", "-"))
		add(oneSide(lines, "-", "+"))
		lines = slices.Clone(lines)
		for i, line := range lines {
			lines[i] = gutter().ReplaceAllString(line, "$1")
		}
	}
	return all
}

func unfenced(lines []string) []string {
	if len(lines) == 1 {
		return []string{strings.Trim(lines[0], "` \t")}
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), "```")
	})
}

// oneSide reads lines as a diff and returns one of its sides. It returns nothing
// if that side has no changed line: context alone would place a quote of deleted
// code in the head.
func oneSide(lines []string, keep, drop string) []string {
	var side []string
	changed := false
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if text, marked := strings.CutPrefix(line, keep); marked {
			side, changed = append(side, text), true
		} else if !strings.HasPrefix(line, drop) {
			side = append(side, line)
		}
	}
	if !changed {
		return nil
	}
	return side
}

func literal(lines []string) []string { return squeezeAll([]string{strings.Join(lines, "")}) }

// elided splits a quote at its ellipses and masks.
func elided(lines []string) []string {
	var text strings.Builder
	for _, line := range lines {
		if elidedLine().MatchString(line) {
			line = "…"
		}
		text.WriteString(line + "\n")
	}
	if !strings.ContainsFunc(elidedText().ReplaceAllString(text.String(), ""), isWordRune) {
		return nil
	}
	return squeezeAll(elidedText().Split(text.String(), -1))
}

func squeezeAll(texts []string) []string {
	var pieces []string
	for _, text := range texts {
		if piece := squeeze(text); piece != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
