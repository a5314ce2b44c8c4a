package textfile

import (
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

func TestNoMatchIsRuledOutEarly(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		glob := rapid.StringMatching(`(a|b|\*|\?|/|\*\*/|/\*\*|\[ab\]|\{a,b\}|\\a){1,4}`).Draw(t, "glob")
		for _, name := range []string{"a", "b", "aa", "ab", "ba", "bb", "a/a", "a/b", "b/a", "ab/a", "a/ba", "a/b/a", "aba"} {
			if doublestar.MatchUnvalidated(glob, name) && !mayMatch(glob, name) {
				t.Fatalf("%s matches %s", glob, name)
			}
		}
	})
}
