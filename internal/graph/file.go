package graph

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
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
	// starts holds the offset of each line, and then the source's length.
	starts       []int32
	declarations memo[string, []declaration]
}

// Use is an occurrence of a name in code.
type Use struct {
	Name string
	// Member is set after ".", "->" or "::", and Qualifier to the name before that.
	Qualifier string
	Member    bool
	Call      bool
	Line      int
}

func readBlob(l *language, source []byte) *blob {
	source = bytes.TrimPrefix(source, []byte("\xef\xbb\xbf"))
	b := &blob{language: l, source: source, starts: make([]int32, 0, bytes.Count(source, []byte("\n"))+2)}
	for at := 0; at < len(source); at = endOf(source, at, "\n") + 1 {
		b.starts = append(b.starts, int32(at))
	}
	b.starts = append(b.starts, int32(len(source)))
	switch {
	case l == nil:
		b.outline = &outline{}
	case len(source) > MaxParseBytes:
		b.outline = &outline{Limit: "over 1 MB"}
	case l.isGo():
		b.outline = outlineGo(source)
	default:
		b.outline = outlineTree(l, source)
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
	return b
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
		line, last := max(start, 1), min(end, b.Lines())
		if line > last {
			return
		}
		offset, prose := int(b.starts[line-1]), b.proseFrom(int(b.starts[line-1]))
		for s, e := range words(b.source[offset:b.starts[last]]) {
			for int(b.starts[line]) <= offset+s {
				line++
			}
			for len(prose) > 0 && int(prose[0].to) <= offset+s {
				prose = prose[1:]
			}
			if inProse := len(prose) > 0 && int(prose[0].from) <= offset+s; inProse && b.isComment(prose[0]) {
				continue
			}
			if !yield(line, b.source[offset+s:offset+e]) {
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

// Uses returns the names in the code of lines start to end.
func (b *blob) Uses(start, end int) []Use {
	start, end = max(start, 1), min(end, b.Lines())
	if start > end {
		return nil
	}
	var uses []Use
	for from, to := range b.code(int(b.starts[start-1]), int(b.starts[end])) {
		for s, e := range words(b.source[from:to]) {
			if use := b.useAt(from+s, from+e); IsName(use.Name) || use.Member && use.Call {
				uses = append(uses, use)
			}
		}
	}
	return uses
}

// occurrences yields the offset of each whole-word occurrence of a name.
func (b *blob) occurrences(name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; name != ""; {
			at := bytes.Index(b.source[from:], []byte(name))
			if at < 0 {
				return
			}
			at += from
			from = at + len(name)
			whole := (at == 0 || !isWordByte(b.source[at-1])) && (from == len(b.source) || !isWordByte(b.source[from]))
			if whole && !yield(at) {
				return
			}
		}
	}
}

// mentions reports whether a name occurs anywhere in the file.
func (b *blob) mentions(name string) bool {
	for range b.occurrences(name) {
		return true
	}
	return false
}

// UsesOf returns each occurrence of a name in code, its definitions included.
func (b *blob) UsesOf(name string) []Use {
	var uses []Use
	for at := range b.occurrences(name) {
		if b.isCode(at) {
			uses = append(uses, b.useAt(at, at+len(name)))
		}
	}
	return uses
}

func (b *blob) useAt(start, end int) Use {
	use := Use{Name: string(b.source[start:end]), Line: b.lineAt(start)}
	after := bytes.TrimLeft(b.source[end:], "!?")
	use.Call = bytes.HasPrefix(after, []byte("("))
	before := bytes.TrimSuffix(b.source[:start], []byte("#"))
	if b.language.isGo() {
		// gofmt leaves the dot of a chained call on the line before.
		if chained := bytes.TrimRight(before, " \t\r\n"); bytes.HasSuffix(chained, []byte(").")) {
			before = chained
		}
	}
	for _, mark := range []string{".", "->", "::", "\\"} {
		if rest, ok := bytes.CutSuffix(before, []byte(mark)); ok && !bytes.HasSuffix(rest, []byte(".")) {
			use.Member = true
			use.Qualifier = string(wordBefore(bytes.TrimRight(bytes.TrimSuffix(rest, []byte("()")), "?!&")))
		}
	}
	return use
}

// maxCallLines is how far above a line the start of its call is looked for.
const maxCallLines = 60

// OpenCalls returns the calls and literals whose arguments run over the start of a line, innermost first.
func (b *blob) OpenCalls(line int) []Use {
	if line < 2 || line > b.Lines() {
		return nil
	}
	first := max(line-maxCallLines, 1)
	var open []int
	for from, to := range b.code(int(b.starts[first-1]), int(b.starts[line-1])) {
		for i := from; i < to; i++ {
			if at := strings.IndexByte("([{)]}", b.source[i]); at >= 3 {
				open = open[:max(len(open)-1, 0)]
			} else if at >= 0 {
				open = append(open, i)
			}
		}
	}
	var calls []Use
	for _, at := range slices.Backward(open[max(len(open)-3, 0):]) {
		head := bytes.TrimRight(b.source[:at], "!?")
		if generic := bytes.LastIndexByte(head, '<'); bytes.HasSuffix(head, []byte(">")) && generic >= max(at-maxLookAround, 0) {
			head = bytes.TrimSuffix(head[:generic], []byte("::"))
		}
		if name := wordBefore(head); len(name) > 0 && b.source[at] != '[' {
			if call := b.useAt(len(head)-len(name), len(head)); (IsName(call.Name) || call.Member) && !b.Defines(call) {
				call.Call = b.source[at] == '('
				calls = append(calls, call)
			}
		}
	}
	if b.language.has(bareCalls) && len(open) == 0 {
		start := line
		for start > first && bytes.HasSuffix(bytes.TrimSpace(b.line(start-1)), []byte(",")) {
			start--
		}
		calls = b.Uses(start, min(start, line-1))
	}
	return calls
}

// InTest reports whether a line lies in a test that shares its file with source, as Rust's do.
func (b *blob) InTest(line int) bool {
	d, ok := b.Enclosing(line)
	return ok && bytes.Contains(b.source[b.starts[d.Start-1]:b.starts[d.Line-1]], []byte("test]"))
}
