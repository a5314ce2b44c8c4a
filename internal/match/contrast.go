package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// contrasts reports whether two claims agree in their frame and differ in what they
// are about, as "Password is logged" and "Token is logged" do. The cosine cannot see
// that, and only a merge has a verifier behind it who reads both claims.
func contrasts(a, b *claim) bool {
	if a.wording == b.wording {
		return false
	}
	if labelsDiffer(a.Title, b.Title) {
		return true
	}
	ownA, ownB := a.subject().without(b.words), b.subject().without(a.words)
	// Bodies that differ in nothing but those words are a template, and no agreement.
	template := len(a.words.without(b.words)) == len(ownA) && len(b.words.without(a.words)) == len(ownB)
	shared := 0
	for term := range a.words {
		if b.words[term] > 0 && !isBoilerplate(term) && (!template || a.subject()[term]+b.subject()[term] > 0) {
			shared++
		}
	}
	if shared == 0 {
		return len(ownA)+len(ownB) > 0
	}
	ownA, ownB = slices.DeleteFunc(ownA, isBoilerplate), slices.DeleteFunc(ownB, isBoilerplate)
	if len(ownA) == 0 || len(ownB) == 0 {
		return false
	}
	// Two names in the code are two things, however much else is said alike.
	unquoted := func(term string) bool { return a.quoted[term]+b.quoted[term] == 0 }
	return shared == 1 || template && !slices.ContainsFunc(slices.Concat(ownA, ownB), unquoted)
}

// subject is the title's terms, or all the claim's where its title could head any defect.
func (c *claim) subject() terms {
	for term := range c.title {
		if !isBoilerplate(term) {
			return c.title
		}
	}
	return c.words
}

func (t terms) without(other terms) []string {
	var rest []string
	for term := range t {
		if other[term] == 0 {
			rest = append(rest, term)
		}
	}
	return rest
}

// labelsDiffer reports whether two titles are the same but for a letter, a number
// or a code, which has no synonym. A line's number is no label: lines move.
func labelsDiffer(a, b string) bool {
	words := func(title string) []string {
		return strings.FieldsFunc(strings.ToLower(clip(title)), func(r rune) bool { return !isWordRune(r) })
	}
	isLabel := func(word string) bool {
		return utf8.RuneCountInString(word) == 1 || strings.ContainsFunc(word, unicode.IsDigit)
	}
	x, y := words(a), words(b)
	if len(x) != len(y) {
		return false
	}
	differ, lineNumber := false, false
	for i := range x {
		if x[i] != y[i] && (!isLabel(x[i]) || !isLabel(y[i])) {
			return false
		}
		differ = differ || x[i] != y[i] && !lineNumber
		lineNumber = x[i] == "line" || x[i] == "lines" || lineNumber && isLabel(x[i])
	}
	return differ
}
