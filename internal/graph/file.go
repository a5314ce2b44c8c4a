package graph

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"sync"

	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	// MaxLineBytes is the length past which a line is taken for generated, and its words for noise.
	MaxLineBytes = 1000
	// minifiedBytes is the size from which a file of mostly such lines is not parsed.
	minifiedBytes = 16 << 10
)

// File is one side of a file, with its outline. It gives out names and line
// numbers only, because its source is not masked.
type File struct {
	Path string
	Side review.Side
	*blob
}

// blob is what files of equal content and language share.
type blob struct {
	*outline
	language *language
	source   []byte
	reading  sync.Once
	// starts holds the offset of each line, and then the source's length.
	starts       []int32
	declarations memo[string, []declaration]
	// fault returns the first syntax error, or nil. It parses again, so that an outline need not.
	fault func() *fault
}

func newBlob(l *language, source []byte) *blob {
	return &blob{language: l, source: bytes.TrimPrefix(source, []byte("\xef\xbb\xbf"))}
}

// outlined returns the blob ready for use. It is parsed once, however many goroutines ask.
func (b *blob) outlined() *blob {
	b.reading.Do(b.read)
	return b
}

func (b *blob) read() {
	l, source := b.language, b.source
	b.starts = make([]int32, 0, bytes.Count(source, []byte("\n"))+2)
	for at := 0; at < len(source); at = endOf(source, at, "\n") + 1 {
		b.starts = append(b.starts, int32(at))
	}
	b.starts = append(b.starts, int32(len(source)))
	suspect := false
	b.fault = sync.OnceValue(func() *fault {
		if !suspect {
			return nil
		}
		return l.firstFault(source)
	})
	switch {
	case l == nil:
		b.outline = &outline{}
	case len(source) > MaxParseBytes:
		b.outline = &outline{Limit: "over 1 MB"}
	case len(source) > max(minifiedBytes, b.Lines()*MaxLineBytes/2):
		b.outline = &outline{Limit: "minified"}
	case l.isGo():
		b.outline, suspect = outlineGo(b), true
	default:
		b.outline, suspect = outlineTree(l, source)
	}
	for i := range b.Definitions {
		d := &b.Definitions[i]
		d.End = min(d.End, b.Lines())
		d.Line = min(d.Line, d.End)
		d.Start = min(d.Start, d.Line)
		for d.Start > 1 && b.isPreamble(d.Start-1) {
			d.Start--
		}
	}
	b.sort()
}

// isPreamble reports whether a line is a comment or an annotation, which belongs to the definition below it.
func (b *blob) isPreamble(line int) bool {
	text := bytes.TrimSpace(b.line(line))
	return slices.ContainsFunc([]string{"//", "/*", "* ", "*/", "# ", "#[", "@"}, func(mark string) bool {
		return bytes.HasPrefix(text, []byte(mark))
	}) && (text[0] != '@' || !bytes.ContainsAny(text[len(text)-1:], ";}")) || string(text) == "*" || string(text) == "#"
}

// Parsed reports whether the file has an outline, or is only text.
func (b *blob) Parsed() bool { return b.language != nil && b.Limit == "" }

// Lines is the number of lines.
func (b *blob) Lines() int { return len(b.starts) - 1 }

// Bytes is the size of lines start to end.
func (b *blob) Bytes(start, end int) int { return int(b.starts[end] - b.starts[start-1]) }

// Blank reports whether a line holds only space.
func (b *blob) Blank(line int) bool { return len(bytes.TrimSpace(b.line(line))) == 0 }

func (b *blob) line(n int) []byte { return b.source[b.starts[n-1]:b.starts[n]] }

func (b *blob) lineAt(offset int) int {
	return sort.Search(len(b.starts), func(i int) bool { return int(b.starts[i]) > offset })
}

// code yields the parts of source[from:to] that are neither comment nor string.
func (b *blob) code(from, to int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, p := range b.proseFrom(from) {
			if int(p.from) >= to {
				break
			}
			if int(p.from) > from && !yield(from, int(p.from)) {
				return
			}
			from = max(from, int(p.to))
		}
		if from < to {
			yield(from, to)
		}
	}
}

func (b *blob) isCode(offset int) bool {
	next := b.proseFrom(offset)
	return len(next) == 0 || int(next[0].from) > offset
}

// Words yields each word of lines start to end with its line, those of strings too, but not those of comments.
func (b *blob) Words(start, end int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, end := max(start, 1), min(end, b.Lines())
		if start > end {
			return
		}
		prose := b.proseFrom(int(b.starts[start-1]))
		// comment is the last one that was met, so that it is judged once.
		var comment extent
		for line := start; line <= end; line++ {
			for s, e := range b.wordsOn(line) {
				for len(prose) > 0 && int(prose[0].to) <= s {
					prose = prose[1:]
				}
				if len(prose) > 0 && int(prose[0].from) <= s && (prose[0] == comment || b.isComment(prose[0])) {
					if comment = prose[0]; comment.to >= b.starts[line] {
						break
					}
				} else if !yield(line, b.source[s:e]) {
					return
				}
			}
		}
	}
}

// wordsOn yields the offsets of a line's words, unless it is very long.
func (b *blob) wordsOn(line int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if b.Bytes(line, line) > MaxLineBytes {
			return
		}
		offset := int(b.starts[line-1])
		for s, e := range words(b.line(line)) {
			if !yield(offset+s, offset+e) {
				return
			}
		}
	}
}

// maxKeyBytes is the length of the longest string that may be a key, a flag or a piece of code.
const maxKeyBytes = 48

// isComment also holds for a string that is long enough to be a message or documentation.
func (b *blob) isComment(e extent) bool {
	text := b.source[e.from:e.to]
	return len(text) > maxKeyBytes || text[0] == '#' || text[0] == '/' || bytes.Count(bytes.TrimSpace(text), []byte(" ")) > 1
}

func (b *blob) proseFrom(offset int) []extent {
	return b.prose[sort.Search(len(b.prose), func(i int) bool { return int(b.prose[i].to) > offset }):]
}

// InTest reports whether a line lies in a test that shares its file with source, as Rust's do.
func (b *blob) InTest(line int) bool {
	d, ok := b.Enclosing(line)
	return ok && bytes.Contains(b.source[b.starts[d.Start-1]:b.starts[d.Line-1]], []byte("test]"))
}
