package graph

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// Use is an occurrence of a name in code.
type Use struct {
	Name string
	// Member is set after ".", "->" or "::", and Qualifier to the name before that.
	Qualifier string
	Member    bool
	Call      bool
	Line      int
}

// Uses returns the names in the code of lines start to end.
func (b *blob) Uses(start, end int) []Use {
	start, end = max(start, 1), min(end, b.Lines())
	var uses []Use
	for line := start; line <= end; line++ {
		for s, e := range b.wordsOn(line) {
			if !b.isCode(s) {
				continue
			}
			if use := b.useAt(s, e); IsName(use.Name) || use.Member && use.Call {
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
