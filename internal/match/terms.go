package match

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// maxText is how many bytes of a title, body or quote are compared.
const maxText = 4000

// partWeight is what each part of an identifier counts for, beside the whole.
const partWeight = 0.5

// terms counts the stems of a text.
type terms map[string]float64

// read adds a text's words and the parts of its identifiers, each with a weight.
func (t terms) read(text string, weight float64) {
	for word := range strings.FieldsFuncSeq(clip(text), func(r rune) bool { return !isWordRune(r) }) {
		parts := split(word)
		share := weight
		if len(parts) > 1 {
			t[strings.Join(parts, "")] += weight
			share *= partWeight
		}
		for _, part := range parts {
			term := stem(part)
			if m, known := vocabulary()[term]; !known {
				t[term] += share
			} else if m.weight > 0 {
				t[m.term] += share * m.weight
			}
		}
	}
}

func clip(text string) string { return text[:min(len(text), maxText)] }

// split cuts an identifier into its lower-case parts, and text that is written
// without spaces into characters.
func split(word string) []string {
	var parts []string
	runes := []rune(word)
	start := 0
	for i := 1; i <= len(runes); i++ {
		if i < len(runes) {
			before, r := runes[i-1], runes[i]
			hump := unicode.IsUpper(r) && (!unicode.IsUpper(before) || i+2 < len(runes) && unicode.IsLower(runes[i+1]))
			if !hump && r != '_' && !unspaced(r) && !unspaced(before) {
				continue
			}
		}
		if part := strings.Trim(string(runes[start:i]), "_"); part != "" {
			parts = append(parts, strings.ToLower(part))
		}
		start = i
	}
	return parts
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// withoutCode drops fenced blocks, which repeat the place and not the defect.
func withoutCode(text string) string {
	var prose []string
	for i, part := range strings.Split(text, "```") {
		if i%2 == 0 {
			prose = append(prose, part)
		}
	}
	return strings.Join(prose, " ")
}

// vector is a text's terms with their weights, of length 1. It is sorted, so
// that sums over it come out the same to the last bit on every run.
type vector []component

type component struct {
	term   string
	weight float64
}

// vector weighs the terms. Saying a word again adds less and less.
func (t terms) vector(weight func(term string) float64) vector {
	v := make(vector, 0, len(t))
	sum := 0.0
	for _, term := range slices.Sorted(maps.Keys(t)) {
		w := min(t[term], math.Sqrt(t[term])) * weight(term)
		v, sum = append(v, component{term, w}), sum+w*w
	}
	for i := range v {
		v[i].weight /= math.Sqrt(sum)
	}
	return v
}

func (v vector) cosine(other vector) float64 {
	sum := 0.0
	for len(v) > 0 && len(other) > 0 {
		switch order := strings.Compare(v[0].term, other[0].term); {
		case order < 0:
			v = v[1:]
		case order > 0:
			other = other[1:]
		default:
			sum += v[0].weight * other[0].weight
			v, other = v[1:], other[1:]
		}
	}
	return sum
}

// within is the share of v that the other text has too. All of an empty vector is.
func (v vector) within(other terms) float64 {
	share := 1.0
	for _, c := range v {
		if other[c.term] == 0 {
			share -= c.weight * c.weight
		}
	}
	return share
}
