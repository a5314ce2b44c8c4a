package graph

import (
	"bytes"
	"iter"
	"math/bits"
	"strings"
	"sync"
)

// wordBytes holds 1 for each letter, digit, underscore and byte outside ASCII.
var wordBytes = func() (table [256]uint8) {
	for i := range table {
		if c := byte(i); c|0x20-'a' < 26 || c-'0' < 10 || c == '_' || c >= 0x80 {
			table[i] = 1
		}
	}
	return table
}()

func isWordByte(c byte) bool { return wordBytes[c] != 0 }

// wordMask has a bit for each of up to 64 bytes, which is set for a word's.
func wordMask(text []byte) (mask uint64) {
	t, at := &wordBytes, 0
	for ; len(text) >= 8; text, at = text[8:], at+8 {
		mask |= uint64(t[text[0]]|t[text[1]]<<1|t[text[2]]<<2|t[text[3]]<<3|t[text[4]]<<4|t[text[5]]<<5|t[text[6]]<<6|t[text[7]]<<7) << (at & 63)
	}
	for i, c := range text {
		mask |= uint64(t[c]) << ((at + i) & 63)
	}
	return mask
}

// words yields the start and end of each run of letters, digits and underscores that does not start with a digit.
// It goes from edge to edge of a bit mask: a test of each byte would mispredict a branch twice in every word.
func words(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start, inWord := 0, uint64(0)
		for at := 0; at <= len(text); at += 64 {
			mask := wordMask(text[at:min(at+64, len(text))])
			for edges := mask ^ (mask<<1 | inWord); edges != 0; edges &= edges - 1 {
				edge := at + bits.TrailingZeros64(edges)
				if inWord ^= 1; inWord == 1 {
					start = edge
				} else if text[start]-'0' >= 10 && !yield(start, edge) {
					return
				}
			}
		}
	}
}

// wordBefore returns the word that ends at the end of text.
func wordBefore(text []byte) []byte {
	start := len(text)
	for start > 0 && isWordByte(text[start-1]) {
		start--
	}
	return text[start:]
}

// lastWord strips a name of its qualifiers, sigils and type arguments.
func lastWord(name string) string {
	outer := outerWords([]byte(name))
	if len(outer) == 0 {
		return ""
	}
	return outer[len(outer)-1]
}

// outerWords returns the words that are not inside type arguments.
func outerWords(text []byte) []string {
	var outer []string
	depth, done := 0, 0
	for start, end := range words(text) {
		for _, c := range text[done:start] {
			if (c == '<' || c == '[') && done > 0 {
				depth++
			} else if c == '>' || c == ']' {
				depth--
			}
		}
		done = end
		if word := string(text[start:end]); depth <= 0 && !isModifier(word) {
			outer = append(outer, word)
		}
	}
	return outer
}

func isModifier(word string) bool {
	return word == "extends" || word == "implements" || word == "public" || word == "virtual"
}

func wordSet(list string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
}

// keywords are reserved in some language and hardly ever a name in another.
var keywords = wordSet(`False None Self True abstract and as async await bool boolean break case catch chan char class
	cls const continue crate def default defer do double elif else elseif elsif end enum err except export extends
	extern false final finally float fn for foreach from fun func function go goto if impl implements import in
	include instanceof int interface is lambda let long mut namespace new nil not null nullptr or override package
	pass private protected pub public raise range readonly return self sizeof static std string struct super switch
	then this throw throws trait true try type typedef typeof undefined unless unsigned use using val var virtual void
	when where while with yield`)

// definers are the keywords that a defined name follows.
var definers = wordSet(`class const def define enum fn fun func function interface let mod module namespace object
	record static struct sub trait type typealias union val var`)

// selves are the qualifiers that stand for the enclosing type.
var selves = wordSet("Self cls parent self static super this")

// IsName reports whether a word is worth following: no keyword, and no single letter.
func IsName(word string) bool { return len(word) > 1 && !keywords()[word] }

// likeness is how much an occurrence of a name looks like its definition.
type likeness uint8

const (
	likeUse likeness = iota
	// likeField: it starts a line or follows a type, and is not called.
	likeField
	likeDefinition
)

// maxLookAround bounds the part of a line that likenessAt reads on either side.
const maxLookAround = 160

// likenessAt judges from the line alone, to choose the files that are worth parsing.
func likenessAt(text []byte, start, end int) likeness {
	before := text[max(start-maxLookAround, 0):start]
	before = bytes.TrimSpace(before[bytes.LastIndexByte(before, '\n')+1:])
	before = bytes.TrimSuffix(before, []byte("self."))
	before = bytes.TrimRight(before, " ")
	previous := wordBefore(before)
	if definers()[string(previous)] || bytes.HasPrefix(before, []byte("func (")) && bytes.IndexByte(before, ')') == len(before)-1 {
		return likeDefinition
	}
	if bytes.ContainsAny(before, "=(./\"") || string(previous) == "return" || string(previous) == "new" || string(previous) == "if" {
		return likeUse
	}
	after, _, _ := bytes.Cut(text[end:min(end+maxLookAround, len(text))], []byte("\n"))
	after = bytes.TrimSpace(after)
	switch {
	case bytes.HasPrefix(after, []byte(".")) || bytes.HasPrefix(after, []byte(":=")):
		return likeUse
	case !bytes.HasPrefix(after, []byte("(")):
		return likeField
	case len(before) > 0 && !keywords()[string(previous)] || bytes.HasSuffix(after, []byte("{")) || returnTypes()[string(previous)]:
		return likeDefinition
	}
	return likeUse
}

// returnTypes are the keywords that can stand before a function's name.
var returnTypes = wordSet("async bool boolean char double float int long private protected public string unsigned void")

// balance counts openers less closers, for round, square and curly brackets.
type balance [3]int

func (b *balance) add(text []byte) {
	for _, c := range text {
		if i := strings.IndexByte("([{)]}", c); i >= 3 {
			b[i-3]--
		} else if i >= 0 {
			b[i]++
		}
	}
}
