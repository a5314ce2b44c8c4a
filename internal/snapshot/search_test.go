package snapshot_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/shard"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

func TestSearchAgreesWithARegularExpressionOnEachLine(t *testing.T) {
	word := rapid.StringMatching(`[abAB_. ]{1,6}`)
	seeded.Check(t, func(rt *rapid.T) {
		lines := rapid.SliceOfN(word, 1, 12).Draw(rt, "lines")
		patch := fmt.Sprintf("--- /dev/null\n+++ f\n@@ -0,0 +1,%d @@\n+%s\n", len(lines), strings.Join(lines, "\n+"))
		s, err := snapshot.Freeze(t.Context(), snapshot.Options{Dir: os.DevNull, Patch: strings.NewReader(patch)})
		if err != nil {
			rt.Fatal(err)
		}
		q := snapshot.Query{Regexp: rapid.Bool().Draw(rt, "regexp"), Word: rapid.Bool().Draw(rt, "word"), IgnoreCase: rapid.Bool().Draw(rt, "fold")}
		q.Patterns = rapid.SliceOfN(rapid.StringMatching(`\^?[abA_.]{1,3}[+?]?(\|[ab])?`), 1, 3).Draw(rt, "patterns")
		var want []snapshot.Match
		for i, line := range lines {
			if slices.ContainsFunc(q.Patterns, func(p string) bool {
				if !q.Regexp {
					p = regexp.QuoteMeta(p)
				}
				if q.Word {
					p = `(^|\W)(` + p + `)(\W|$)`
				}
				if q.IgnoreCase {
					p = "(?i)" + p
				}
				return regexp.MustCompile(p).MatchString(line)
			}) {
				want = append(want, snapshot.Match{Path: "f", Line: i + 1, Text: line})
			}
		}
		if got, _, err := s.Search(t.Context(), q); err != nil || !slices.Equal(got, want) {
			rt.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestSearchLimitsKeepTheOrder(t *testing.T) {
	many := files{"image": "needle\x00\x01\x02\x03"}
	for i := range 600 {
		many[fmt.Sprintf("d%d/f%03d", i/300, i)] = "hay\r\nneedle\r\nneedle"
	}
	s := freeze(t, gitrepo.Change(t, many, nil), snapshot.Options{})
	for _, c := range []struct {
		query snapshot.Query
		want  string
	}{
		{snapshot.Query{}, "1200 false {d1/f599 3 needle}"},
		{snapshot.Query{Limit: 1200}, "1200 false {d1/f599 3 needle}"},
		{snapshot.Query{Limit: 601}, "601 true {d1/f300 2 needle}"},
		{snapshot.Query{FilesOnly: true, Globs: []string{"d0"}}, "300 false {d0/f299 2 needle}"},
	} {
		c.query.Patterns = []string{"needle", "absent"}
		matches, more, err := s.Search(t.Context(), c.query)
		check(t, err)
		if got := fmt.Sprint(len(matches), more, matches[len(matches)-1]); got != c.want {
			t.Errorf("%+v gives %s, want %s", c.query, got, c.want)
		}
	}
	if _, _, err := s.Search(t.Context(), snapshot.Query{Patterns: []string{"a)|(b"}, Regexp: true}); err == nil {
		t.Error("a broken pattern was accepted")
	}
}

// BenchmarkFreeze freezes and splits the worktree of the repository that TRIBUNAL_BENCH_REPOSITORY names.
func BenchmarkFreeze(b *testing.B) {
	o := benchOptions(b)
	for b.Loop() {
		s, err := snapshot.Freeze(b.Context(), o)
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(len(shard.Split(s.Files, 0))), "shards")
		s.Close()
	}
}

func BenchmarkSearch(b *testing.B) {
	s, err := snapshot.Freeze(b.Context(), benchOptions(b))
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	q := snapshot.Query{Word: true, Patterns: strings.Fields("NewReader ParseFloat readLine Unmarshal WithCancel HandlerFunc mallocgc Discard")}
	for b.Loop() {
		if _, _, err := s.Search(b.Context(), q); err != nil {
			b.Fatal(err)
		}
	}
}

func benchOptions(b *testing.B) snapshot.Options {
	dir := os.Getenv("TRIBUNAL_BENCH_REPOSITORY")
	if dir == "" {
		b.Skip("TRIBUNAL_BENCH_REPOSITORY names no repository")
	}
	return snapshot.Options{Dir: dir}
}
