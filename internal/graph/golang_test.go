package graph

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

func checkSkeleton(t interface{ Fatalf(string, ...any) }, source string) {
	b := readBlob(languageOf("a.go"), []byte(source))
	_, skeleton := skimGo(b.source)
	got, err := declaredInGo(b, skeleton)
	want, _ := declaredInGo(b, []extent{{0, int32(len(source))}})
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("the skeleton gives %+v (%v), and the whole %+v, of:\n%.2000s", got, err, want, source)
	}
}

func TestSkeletonDeclaresWhatTheWholeFileDoes(t *testing.T) {
	own, _ := filepath.Glob("*.go")
	for _, name := range own {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		checkSkeleton(t, string(source))
	}
	declarations := []string{
		"func f() {\n\t_ = '{'\n\t_ = \"\\\"}\" // }\n}", "func g(x struct{ a int }) interface{ m() } {\n\treturn nil /* { */\n}",
		"type T struct { // {\n\ta struct {\n\t\tb int\n\t} `k:\"}\"`\n\tc, d func()\n}", "type (\n\tU struct\n\t{\n\t\te int\n\t}\n\tV /* x */ interface /* y */ {\n\t\tm()\n\t}\n)",
		"type W struct // why\n{\n\tf int\n}", "var v = []struct{ a int }{\n\t{1},\n}", "var s = `\n{`", "//line b.go:900\nconst c = 1 / 2",
		"func h[K interface{ ~int }]() {}", "var w = func() int {\n\ttype local struct{ z int }\n\treturn 1\n}()",
	}
	seeded.Check(t, func(r *rapid.T) {
		source := "package a\n" + strings.Join(rapid.SliceOf(rapid.SampledFrom(declarations)).Draw(r, "declarations"), "\n")
		checkSkeleton(r, strings.ReplaceAll(source, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(r, "ending")))
	})
}

func TestAnErrorInAFunctionBodyIsAFault(t *testing.T) {
	b := readBlob(languageOf("a.go"), []byte("package a\nfunc f() {\n\tx := := 1\n}\nfunc g() {}\n"))
	if fault := b.fault(); fault == nil || fault.line != 3 || len(b.Named("g")) != 1 {
		t.Errorf("fault %v, definitions %v", fault, b.Definitions)
	}
}

func TestWordsAreRunsOfWordBytes(t *testing.T) {
	run := regexp.MustCompile(`[\wé]+`)
	seeded.Check(t, func(r *rapid.T) {
		text := rapid.StringMatching(`([ .\n@\[]{0,70}[aZ_9é]{0,70}){0,4}`).Draw(r, "text")
		want := slices.DeleteFunc(run.FindAllString(text, -1), func(word string) bool { return word[0] == '9' })
		var got []string
		for start, end := range words([]byte(text)) {
			got = append(got, text[start:end])
		}
		if !slices.Equal(got, want) {
			r.Fatalf("got %q, want %q", got, want)
		}
	})
}
