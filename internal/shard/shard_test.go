package shard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/shard"
)

func added(path, text string) *diff.File {
	return &diff.File{Path: path, Change: diff.Added, Hunks: diff.Compare(nil, []byte(text))}
}

func sized(path string, bytes int) *diff.File {
	return added(path, strings.Repeat(strings.Repeat("x", 38)+"\n", bytes/40))
}

// lines gives the text of each line by its file, kind and numbers, with the pieces of a long line joined.
func lines(files []*diff.File) map[string]string {
	all := map[string]string{}
	for _, f := range files {
		for _, h := range f.Hunks {
			for _, l := range h.Lines {
				all[fmt.Sprint(f.Path, " ", l.Op, l.Old, l.New)] += l.Text
			}
		}
	}
	return all
}

func checkSplit(t interface{ Fatalf(string, ...any) }, files []*diff.File, limit int) []shard.Shard {
	shards := shard.Split(files, limit)
	var got []*diff.File
	ids := map[string]bool{}
	for _, s := range shards {
		size, hunks := 0, 0
		for _, f := range s.Files {
			for _, h := range f.Hunks {
				oldLine, newLine := h.Before()
				for _, l := range h.Lines {
					size, oldLine, newLine = size+len(l.Text)+2, oldLine+min(l.Old, 1), newLine+min(l.New, 1)
					if l.Old != 0 && l.Old != oldLine || l.New != 0 && l.New != newLine || !utf8.ValidString(l.Text) {
						t.Fatalf("line %+v does not fit its hunk %d,%d", l, h.OldStart, h.NewStart)
					}
				}
				hunks++
			}
		}
		if size > limit || ids[s.ID] || hunks == 0 || len(s.Ledger()) != hunks {
			t.Fatalf("shard %s has %d bytes of %d, and %d hunks", s.ID, size, limit, hunks)
		}
		ids[s.ID], got = true, append(got, s.Files...)
	}
	want := lines(slices.DeleteFunc(slices.Clone(files), func(f *diff.File) bool { return f.Excluded != "" }))
	if have := lines(got); fmt.Sprint(have) != fmt.Sprint(want) {
		t.Fatalf("the shards hold %d lines, which are not the change's %d", len(have), len(want))
	}
	return shards
}

func TestEveryLineIsInExactlyOneShard(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) []byte {
		var out []byte
		for _, n := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 3, 4, 5, 6, 7, 30, 400}), 0, 30).Draw(t, "widths") {
			out = append(out, strings.Repeat("é€", n)+"\n"...)
		}
		return out
	})
	seeded.Check(t, func(t *rapid.T) {
		var files []*diff.File
		for _, path := range rapid.SliceOfNDistinct(rapid.StringMatching(`([ab]/){0,2}[xy](_test)?\.go`), 0, 8, rapid.ID).Draw(t, "paths") {
			files = append(files, &diff.File{
				Path: path, Hunks: diff.Compare(text.Draw(t, "base"), text.Draw(t, "head")),
				Excluded: rapid.SampledFrom([]string{"", "", "", "vendored"}).Draw(t, "excluded"),
			})
		}
		checkSplit(t, files, rapid.IntRange(shard.MinBytes, 20_000).Draw(t, "limit"))
	})
}

func TestHugeFilesAndLines(t *testing.T) {
	for name, f := range map[string]*diff.File{"20,000 lines": sized("a.go", 800_000), "minified": added("a.js", strings.Repeat("var a=1;", 100_000))} {
		if n := len(checkSplit(t, []*diff.File{f}, shard.DefaultBytes)); n > 46 {
			t.Errorf("%s: 800 KB make %d shards", name, n)
		}
	}
}

func TestRelativesStayTogether(t *testing.T) {
	pairs := [][]string{
		{"pkg/a.go", "pkg/a_test.go"}, {"pkg/ab.go", "pkg/ab_test.go"}, {"pkg/b.ts", "pkg/b.test.ts"}, {"src/c.c", "include/c.h"},
		{"src/main/java/x/D.java", "src/test/java/x/DTest.java"}, {"py/e.py", "py/tests/test_e.py"}, {"other/one.go", "other/two.go"},
	}
	var files []*diff.File
	for _, path := range slices.Concat(pairs...) {
		files = append(files, sized(path, 4000))
	}
	for _, s := range shard.Split(files, 13_000) {
		if !slices.ContainsFunc(pairs, func(pair []string) bool { return slices.Equal(s.Paths(), slices.Sorted(slices.Values(pair))) }) {
			t.Errorf("%q share a shard", s.Paths())
		}
	}
}

func TestShardsAreWellFilledAndAnEditMovesFew(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		name := func(i int) string { return fmt.Sprintf("d%d/e%d/f%d.go", random.IntN(12), random.IntN(6), i) }
		var files []*diff.File
		total := 0
		for i := range 200 {
			size := 400 + random.IntN(4000)
			files, total = append(files, sized(name(i), size)), total+size
		}
		before := shard.Split(files, 0)
		if mean := total / len(before); mean < shard.DefaultBytes*6/10 {
			t.Fatalf("shards hold %d bytes on average", mean)
		}
		if i := random.IntN(len(files)); rapid.Bool().Draw(t, "add a file") {
			files = append(files, sized(name(200), 2000))
		} else {
			files[i] = sized(files[i].Path, (len(files[i].Hunks[0].Lines)+1)*40)
		}
		random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		moved := slices.DeleteFunc(shard.Split(files, 0), func(s shard.Shard) bool {
			return slices.ContainsFunc(before, func(old shard.Shard) bool { return old.ID == s.ID })
		})
		if len(moved) > 4 {
			t.Fatalf("%d of %d shards moved", len(moved), len(before))
		}
	})
}

func TestHunkIDsSurviveEditsElsewhere(t *testing.T) {
	id := func(above, line string) string {
		f := &diff.File{Path: "f", Hunks: diff.Compare([]byte(above+"old\n"), []byte(above+line))}
		return shard.Split([]*diff.File{f}, 0)[0].Ledger()[0].ID
	}
	if id("a\n", "new\n") != id("b\nc\n", "new\n") || id("a\n", "new\n") == id("a\n", "other\n") {
		t.Error("a hunk's id must depend on its changed lines, and on no others")
	}
}
