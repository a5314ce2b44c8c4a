package match

import (
	"strings"
	"sync"
)

// grammar holds words that say nothing about a defect.
const grammar = `a about after again all already also although always an and another any are as at be because been before being
	both but by can cannot could did do does doesn don due during e each either eg etc even every for from g had has have here how however i
	if in instead into is isn it its just like may might more most much must no nor not now of on once one only or other our out over per
	rather s same shall should since so some still such t than that the their them then there these they this those though through thus to too
	under unless until up upon us very via was we were what when where whereas whether which while who whose why will with within without won would yet you your`

// boilerplate holds words that reviewers use of any defect.
const boilerplate = `actual add allow avoid behavior behaviour break bug call case cause change check code consider correct
	current defect ensure error exist expect explicit fail failure file fix function get handle happen implement improve incorrect
	introduce issue lack lead leave likely line logic make mean method miss need never new occur pass possible potential prevent problem
	proper provide result return risk run set suggest unexpected use value variable work wrong`

// kinds holds, a line each, words that name one kind of defect.
const kinds = `null nil none undefined nullable nullptr npe
	panic crash throw exception raise
	race concurrent concurrency simultaneous unsynchronized racy atomic
	lock mutex unlock deadlock
	leak unclosed close release
	inject injection sanitize sanitise unsanitized unsanitised escape unescaped parameterized
	concatenate concatenation interpolate interpolation splice
	ignore discard swallow unchecked unhandled drop
	secret credential
	hardcoded hard literal
	authorization authorize unauthorized permission privilege
	bounds range overrun
	overflow underflow wraparound
	divide division divisor
	await async asynchronous unawaited
	unused dead unreachable
	duplicate redundant repeat
	typo misspell spelling
	invert reverse opposite backwards
	validate unvalidated verify
	infinite forever endless
	stale outdated
	slow inefficient expensive performance
	compare comparison
	mismatch inconsistent differ`

const boilerplateWeight, kindWeight = 0.8, 1.1

func isBoilerplate(term string) bool { return vocabulary()[term].weight == boilerplateWeight }

func isKind(term string) bool { return vocabulary()[term].weight == kindWeight }

// meaning is the term that a stem counts as, and for how much.
type meaning struct {
	term   string
	weight float64
}

var vocabulary = sync.OnceValue(func() map[string]meaning {
	known := map[string]meaning{}
	for word := range strings.FieldsSeq(grammar) {
		known[stem(word)] = meaning{}
	}
	for word := range strings.FieldsSeq(boilerplate) {
		known[stem(word)] = meaning{stem(word), boilerplateWeight}
	}
	for line := range strings.Lines(kinds) {
		words := strings.Fields(line)
		for _, word := range words {
			known[stem(word)] = meaning{stem(words[0]), kindWeight}
		}
	}
	return known
})
