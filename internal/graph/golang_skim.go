package graph

import "bytes"

// goMarks are the bytes at which skimGo has something to decide.
var goMarks = [256]bool{'"': true, '\'': true, '`': true, '/': true, '{': true, '}': true}

// skimGo finds the comments and literals of Go source, which needs no syntax tree.
// It also returns the parts that an outline needs: all but line comments and what is
// in braces, other than the members of a type. Joined, they parse several times faster.
func skimGo(source []byte) (prose, skeleton []extent) {
	// The next part of the skeleton starts at resume. Braces deeper than kept are emptied.
	resume, depth, kept := 0, 0, 0
	cut := func(from, to int) { skeleton, resume = append(skeleton, extent{int32(resume), int32(from)}), to }
	for i := 0; i < len(source); i++ {
		if !goMarks[source[i]] {
			continue
		}
		from := i
		switch c := source[i]; {
		case c == '{':
			if depth == 0 && opensMembers(source[:i]) {
				kept = 1
			}
			if depth++; depth == kept+1 {
				cut(i+1, i+1)
			}
			continue
		case c == '}':
			if depth == kept+1 {
				resume = i
			}
			depth = max(depth-1, 0)
			kept = min(kept, depth)
			continue
		case c == '`':
			i = endOf(source, i+1, "`")
		case c != '/':
			for i++; i < len(source) && source[i] != c && source[i] != '\n'; i++ {
				if source[i] == '\\' {
					i++
				}
			}
		case bytes.HasPrefix(source[i:], []byte("//")):
			if i = endOf(source, i, "\n"); depth <= kept {
				cut(from, i)
			}
		case bytes.HasPrefix(source[i:], []byte("/*")):
			i = endOf(source, i+2, "*/")
		default:
			continue
		}
		prose = append(prose, extent{int32(from), int32(min(i+1, len(source)))})
	}
	cut(len(source), 0)
	return prose, skeleton
}

// opensMembers reports whether a brace that follows the text may start the members of a type.
func opensMembers(before []byte) bool {
	before = bytes.TrimRight(before, " \t")
	word := string(wordBefore(before))
	// A comment or a line's end may stand between the keyword and its brace.
	return word == "struct" || word == "interface" || bytes.HasSuffix(before, []byte("*/")) || bytes.HasSuffix(before, []byte("\n"))
}

// endOf is the offset of the last byte of the next closer, or the end of the source.
func endOf(source []byte, from int, closer string) int {
	at := bytes.Index(source[from:], []byte(closer))
	if at < 0 {
		return len(source)
	}
	return from + at + len(closer) - 1
}
