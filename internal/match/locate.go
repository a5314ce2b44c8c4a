package match

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// maxGap is the most code, not counting spaces, that one elision or mask stands for.
const maxGap = 8000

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

// squeeze drops spacing. Bytes that are not UTF-8 become U+FFFD, as they do on
// their way to a model.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if isSpacing(r) {
			return -1
		}
		return r
	}, text)
}

func isSpacing(r rune) bool  { return unicode.IsSpace(r) || r == '\ufeff' }
func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// squeezed is a file without its spacing.
type squeezed struct {
	text string
	// ends holds the offset at which each line ends.
	ends []int
	// inWord marks the offsets that would cut an ASCII word in two.
	inWord []bool
}

func squeezeFile(lines []string) squeezed {
	size := 1
	for _, line := range lines {
		size += len(line)
	}
	text := make([]byte, 0, size)
	file := squeezed{ends: make([]int, len(lines)), inWord: make([]bool, 0, size)}
	for i, line := range lines {
		afterWord := false
		for _, r := range line {
			word := r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
			if ' ' < r && r < utf8.RuneSelf {
				text, file.inWord = append(text, byte(r)), append(file.inWord, word && afterWord)
			} else if !isSpacing(r) {
				text = utf8.AppendRune(text, r)
				for len(file.inWord) < len(text) {
					file.inWord = append(file.inWord, false)
				}
			}
			afterWord = word
		}
		file.ends[i] = len(text)
	}
	file.text, file.inWord = string(text), append(file.inWord, false)
	return file
}

func (f squeezed) lineAt(offset int) int { return sort.SearchInts(f.ends, offset+1) + 1 }

func (f squeezed) isLineBreak(offset int) bool {
	_, found := slices.BinarySearch(f.ends, offset)
	return found || offset == 0
}

// hits finds the pieces in order. An occurrence that cuts a word counts only if
// the quote is long enough not to be an accident.
func (f squeezed) hits(pieces []string) (all []hit) {
	if len(pieces) == 0 {
		return nil
	}
	const distinctive = 24
	mayCut := len(strings.Join(pieces, "")) >= distinctive
	for from := 0; ; from++ {
		i := strings.Index(f.text[from:], pieces[0])
		if i < 0 {
			return all
		}
		from += i
		to, found := f.follow(from+len(pieces[0]), pieces[1:])
		if !found {
			continue
		}
		if cuts := f.inWord[from] || f.inWord[to]; !cuts || mayCut {
			all = append(all, hit{Extent{f.lineAt(from), f.lineAt(to - 1)}, cuts, !f.isLineBreak(from) || !f.isLineBreak(to)})
		}
	}
}

// follow returns the offset at which the last of the pieces ends.
func (f squeezed) follow(from int, pieces []string) (to int, ok bool) {
	for _, piece := range pieces {
		i := strings.Index(f.text[from:min(len(f.text), from+maxGap+len(piece))], piece)
		if i < 0 {
			return 0, false
		}
		from += i + len(piece)
	}
	return from, true
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
