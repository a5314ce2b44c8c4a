package graph

import (
	"bytes"
	"regexp"
	"sync"
	"unicode"
)

// typeName is a type as a declaration writes it.
type typeName struct{ qualifier, name string }

const typePattern = `(?:(\w+)(?:\.|::))?([A-Z]\w*)`

// typeAfter matches what follows a variable's name: "*pkg.T", ": T", "= new T(", ":= pkg.NewT(", "= T::new(".
var typeAfter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[?!]?:? +["*&]?(?:mut )?` + typePattern + `(?:[^\w.(:]|$)| *:?= *(?:new |&)?` + typePattern + `(?:[({<]|(?:\.|::)new\b))`)
})

// typeBefore matches what precedes it: "T ", "T *", "const T &", "T $".
var typeBefore = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b` + typePattern + `(?:<[^()=]*>)?(?: +[*&]?|[*&] )\$?$`)
})

// receiverType reads the type of the value that a member is taken from off its
// nearest declaration in the file. It is a guess that ranks, and proves nothing.
func (b *blob) receiverType(use Use) typeName {
	if use.Qualifier == "" || selves()[use.Qualifier] || !b.Parsed() {
		return typeName{}
	}
	declared := b.declarations.get(use.Qualifier, func() []declaration { return b.declarationsOf(use.Qualifier) })
	var nearest typeName
	for i, d := range declared {
		if i == 0 || d.line <= use.Line {
			nearest = d.typeName
		}
	}
	return nearest
}

type declaration struct {
	typeName
	line int
}

func (b *blob) declarationsOf(variable string) []declaration {
	var declared []declaration
	for at := range b.occurrences(variable) {
		end := at + len(variable)
		if end == len(b.source) || b.source[end] == '.' || !b.isCode(at) {
			continue
		}
		line := b.lineAt(at)
		after := b.source[end:min(int(b.starts[line]), end+maxLookAround)]
		before := b.source[max(int(b.starts[line-1]), at-maxLookAround):at]
		if t, ok := typeFrom(before, after, !b.language.has(mustImport)); ok {
			declared = append(declared, declaration{t, line})
		}
	}
	return declared
}

// typeFrom reads a variable's type off the text around its name. Most occurrences
// declare nothing, and are told by one character, which spares the patterns.
func typeFrom(before, after []byte, mayPrecede bool) (typeName, bool) {
	if next := bytes.TrimLeft(after, " ?!:=\"*&"); len(next) > 0 && len(next) < len(after) && isWordByte(next[0]) && bytes.ContainsFunc(next, unicode.IsUpper) {
		if match := typeAfter().FindSubmatch(after); match != nil {
			name := bytes.Join([][]byte{match[2], match[4]}, nil)
			if made, ok := bytes.CutPrefix(name, []byte("New")); ok && len(made) > 0 && unicode.IsUpper(rune(made[0])) {
				name = made
			}
			return typeName{string(match[1]) + string(match[3]), string(name)}, true
		}
	}
	if last := bytes.TrimRight(before, " *&$"); mayPrecede && len(last) > 0 && len(last) < len(before) && bytes.ContainsFunc(last, unicode.IsUpper) {
		if match := typeBefore().FindSubmatch(before); match != nil {
			return typeName{string(match[1]), string(match[2])}, true
		}
	}
	return typeName{}, false
}
