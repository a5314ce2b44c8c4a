package graph

import "bytes"

// goMarks are the bytes at which skimGo has something to decide.
var goMarks = [256]bool{'"': true, '\'': true, '`': true, '/': true, '{': true, '}': true}

// skimGo finds the comments and literals of Go source, which needs no syntax tree.
// It also returns the source's skeleton: the same declarations on the same lines,
// without line comments or anything in braces but the members of a type. An outline
// needs no more, and it parses several times faster.
func skimGo(source []byte) (prose []extent, skeleton []byte) {
	skeleton = make([]byte, 0, len(source)/4)
	// The source from copied on is not in the skeleton yet. Braces deeper than kept are emptied.
	copied, depth, kept := 0, 0, 0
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
				skeleton, copied = append(skeleton, source[copied:i+1]...), i+1
			}
			continue
		case c == '}':
			if depth == kept+1 {
				skeleton, copied = append(skeleton, bytes.Repeat([]byte("\n"), bytes.Count(source[copied:i], []byte("\n")))...), i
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
				skeleton, copied = append(skeleton, source[copied:from]...), i
			}
		case bytes.HasPrefix(source[i:], []byte("/*")):
			i = endOf(source, i+2, "*/")
		default:
			continue
		}
		prose = append(prose, extent{int32(from), int32(min(i+1, len(source)))})
	}
	return prose, append(skeleton, source[copied:]...)
}

// opensMembers reports whether a brace that follows the text may start the members of a type.
func opensMembers(before []byte) bool {
	before = bytes.TrimSpace(before)
	word := string(wordBefore(before))
	return word == "struct" || word == "interface" || bytes.HasSuffix(before, []byte("*/"))
}

// endOf is the offset of the last byte of the next closer, or the end of the source.
func endOf(source []byte, from int, closer string) int {
	at := bytes.Index(source[from:], []byte(closer))
	if at < 0 {
		return len(source)
	}
	return from + at + len(closer) - 1
}
