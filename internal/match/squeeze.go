package match

import (
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxGap is the most code, not counting spaces, that one elision or mask stands for.
const maxGap = 8000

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
