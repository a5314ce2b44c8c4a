package diff_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

func parse(t interface{ Fatalf(string, ...any) }, patch string) []*diff.File {
	files, _, err := diff.Parse(strings.NewReader(patch))
	if err != nil {
		t.Fatalf("%v in\n%s", err, patch)
	}
	return files
}

func TestSpaceAfterANameIsNoPartOfIt(t *testing.T) {
	for names, want := range map[string]string{
		"--- a/x.md \n+++ b/x.md  \r\n": "x.md",
		"--- a/x \t\n+++ b/x \t\n":      "x ",
		"diff --git a/x.md b/x.md  \nindex 12..34 100644 \n--- a/x.md \n+++ b/x.md \n": "x.md",
		"diff --git a/x  b/x \nindex 12..34 100644\n--- a/x \t\n+++ b/x \t\n":          "x ",
	} {
		if got := parse(t, names+"@@ -1 +1 @@\n-a\n+b\n")[0].Path; got != want {
			t.Errorf("%q names %q, want %q", names, got, want)
		}
	}
}

func TestEveryFormOfOnePatchReadsTheSame(t *testing.T) {
	r := gitrepo.Change(t,
		map[string]string{"b/a.go": "1\n\n2\n-- dashes\n", "gone": "g\n", "dir/h\u00e9 llo": "x"},
		map[string]string{"b/a.go": "1\n\n3\n", "gone": "", "dir/h\u00e9 llo": "y", "dir/new": "++ plus\n"})
	r.Git("commit", "-q", "--amend", "-m", "subject\n\n- a list\nOnly in tests: this\n--- not\n+++ a file")
	plain := r.Git("diff", "main") + "\n"
	want := string(diff.Format(parse(t, plain)...))
	if !strings.Contains(want, "--- a/b/a.go\n+++ b/b/a.go\n@@ -1,4 +1,3 @@\n 1\n \n-2\n--- dashes\n+3\n") {
		t.Fatalf("the plain patch reads as\n%s", want)
	}
	var wide bytes.Buffer
	for _, r := range "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") {
		wide.Write([]byte{byte(r), byte(r >> 8)})
	}
	for name, patch := range map[string]string{
		"no prefix":        r.Git("diff", "--no-prefix", "main"),
		"mnemonic prefix":  r.Git("-c", "diff.mnemonicPrefix=true", "diff", "main"),
		"coloured":         r.Git("diff", "--color=always", "main"),
		"format-patch":     r.Git("format-patch", "--stdout", "main"),
		"git show":         r.Git("show", "--stat", "--patch"),
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"byte order mark":  "\ufeff" + plain,
		"UTF-16":           wide.String(),
		"stripped context": strings.ReplaceAll(plain, "\n \n", "\n\n"),
	} {
		if got := string(diff.Format(parse(t, patch)...)); got != want {
			t.Errorf("%s reads as\n%s", name, got)
		}
	}
}

func TestNamesInUnifiedDiffs(t *testing.T) {
	const changed, added, removed = "@@ -1 +1 @@\n-a\n+b\n", "@@ -0,0 +1 @@\n+b\n", "@@ -1 +0,0 @@\n-a\n"
	for patch, want := range map[string]string{
		"--- x.go.orig\t2026-01-01\n+++ x.go\t2026-01-02\n" + changed:                       "modified x.go",
		"--- a/d/x.go\n+++ b/d/x.go\n" + changed:                                            "modified d/x.go",
		"--- d/x.go\n+++ d/x.go\n" + changed:                                                "modified d/x.go",
		"--- d/x.go.orig\n+++ d/x.go\n" + changed:                                           "modified d/x.go",
		"diff -ru old/d/x y new/d/x y\n--- \"old/d/x y\"\t1\n+++ \"new/d/x y\"\n" + changed: "modified d/x y",
		"--- /tmp/old/x\n+++ /tmp/new/x\n" + changed:                                        "modified x",
		"--- ../../x\n+++ ../../x\n" + changed:                                              "modified x",
		"--- old/x\t1970-01-01 00:00:00\n+++ new/x\t2026-01-01\n" + added:                   "added x",
		"--- /dev/null\n+++ b/x\n" + added:                                                  "added x",
		"--- a/x\n+++ /dev/null\n" + removed:                                                "deleted x",
		"--- a/x\n+++ /dev/null\n" + changed:                                                "modified x",
		"Binary files old/x.png and new/x.png differ\n":                                     "modified x.png",
	} {
		if f := parse(t, patch)[0]; fmt.Sprint(f.Change, " ", f.Path) != want {
			t.Errorf("%q reads as %s %s, want %s", patch, f.Change, f.Path, want)
		}
	}
}

func TestCarriageReturnsOfAFileAreKept(t *testing.T) {
	if got := parse(t, "--- x\n+++ x\n@@ -1 +1 @@\n-a\n+a\r\n")[0].Hunks[0].Lines[1].Text; got != "a\r" {
		t.Errorf("the added line is %q", got)
	}
}

var broken = map[string]string{
	"":                      "holds no change",
	"hello\n":               "holds no change",
	"@@ -1 +1 @@\n-a\n+b\n": "no --- and +++",
	"--- x\n+++ x\n@@ -1,2 +1,2 @@\n-a\n+b\n":                                "ends in the middle",
	"--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n+hidden\n":                           "line 6 of the patch",
	"--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n\n+hidden\n":                         "more lines than",
	"--- x\n+++ x\n@@ -1 +1 @@\n-a\n-b\n":                                    "do not add up",
	"--- x\n+++ x\n@@ nonsense\n":                                            "cannot be read",
	"--- x\n+++ x\n@@ -0,1 +1 @@\n-a\n+b\n":                                  "before line 1",
	"--- x\n+++ x\n@@ -9 +9 @@\n-a\n+b\n@@ -1 +1 @@\n-a\n+b\n":               "out of order",
	"--- x\n+++ x\n@@ -999999999 +1 @@\n-a\n+b\n":                            "limit",
	"--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n--- y\n+++ y\n":                      "more lines than",
	"--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n--- x\n+++ x\n@@ -1 +1 @@\n-z\n+b\n": "does not follow",
	"diff --git a/x b/x\nindex 1234567..89abcde 100644\n":                    "cut short",
	"diff --git a/x b/x\nnew file mode 100644\nindex 0000000..89abcde\n":     "cut short",
	"diff --cc x\n": "combined diff",
}

func TestBrokenPatchesAreRefused(t *testing.T) {
	for patch, want := range broken {
		if _, _, err := diff.Parse(strings.NewReader(patch)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", patch, err, want)
		}
	}
}

func TestSeriesComesOutAsItsNetChange(t *testing.T) {
	text := strings.Repeat("same\n", 20)
	r := gitrepo.Change(t, map[string]string{"a": "first\n" + text + "last\n"}, map[string]string{"a": "draft\n" + text + "last\n", "passing": "p\n", "new": "1\n"})
	r.Remove("a")
	r.Remove("passing")
	r.Write("b", "final\n"+text+"end\n")
	r.Write("new", "1\n2\n")
	r.Commit("second")
	var got []string
	for _, f := range parse(t, r.Git("format-patch", "--stdout", "main")) {
		added, removed := f.Count()
		got = append(got, fmt.Sprintf("%s %s>%s +%d -%d", f.Change, f.OldPath, f.Path, added, removed))
	}
	if want := "[renamed a>b +2 -2 added >new +2 -0]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// versions draws a text and edits of it, each of the one before.
func versions(t *rapid.T, n int) (texts [][]byte) {
	line := rapid.SampledFrom(strings.Split("a b c d e f g h i j k l m n o p  -- ++ @@ \\", " "))
	lines := rapid.SliceOfN(line, 0, 40).Draw(t, "lines")
	for range n {
		texts = append(texts, []byte(strings.Join(lines, "\n")+rapid.SampledFrom([]string{"\n", "\n", ""}).Draw(t, "end")))
		at := rapid.IntRange(0, len(lines)).Draw(t, "at")
		rest := lines[min(at+rapid.IntRange(0, 3).Draw(t, "removed"), len(lines)):]
		lines = append(append(lines[:at:at], rapid.SliceOfN(line, 0, 3).Draw(t, "added")...), rest...)
	}
	return texts
}

func TestHunksLeadFromOneTextToTheOther(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		texts := versions(t, 4)
		first, last := texts[0], texts[3]
		var series []byte
		for i := range 3 {
			series = append(series, diff.Format(&diff.File{Path: "f", Hunks: diff.Compare(texts[i], texts[i+1])})...)
		}
		ways := map[string][]diff.Hunk{"Compare": diff.Compare(first, last), "Between": diff.Between(first, last)}
		if len(series) > 0 {
			ways["a series"] = parse(t, string(series))[0].Hunks
		}
		for way, hunks := range ways {
			if got, ok := diff.Apply(first, hunks); !ok || !bytes.Equal(got, last) {
				t.Fatalf("%s makes %q, want %q", way, got, last)
			}
			if got, ok := diff.Apply(last, diff.Reverse(hunks)); !ok || !bytes.Equal(got, first) {
				t.Fatalf("%s undone makes %q, want %q", way, got, first)
			}
			after := strings.Split(string(last), "\n")
			for i, line := range strings.Split(strings.TrimSuffix(string(first), "\n"), "\n") {
				if n, kept := diff.Follow(hunks, i+1); kept && len(first) > 0 && after[n-1] != line {
					t.Fatalf("%s takes line %d (%q) to %d (%q)", way, i+1, line, n, after[n-1])
				}
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for patch := range broken {
		f.Add(patch)
	}
	f.Add("diff --git \"a/\\303\" \"b/\\303\"\nold mode 100644\nnew mode 100755\n--- x\n+++ x\n@@ -1,2 +1 @@ f\n a\n-b\n\\ No newline\n")
	f.Add("diff --git a/x b/y\nrename from x\nrename to y\n")
	f.Fuzz(func(t *testing.T, patch string) {
		files, _, _ := diff.Parse(strings.NewReader(patch))
		for _, file := range files {
			if strings.HasPrefix(file.Path, "/") || strings.Contains("/"+file.Path+"/", "/../") || file.Path == "" {
				t.Fatalf("the path %q is not confined", file.Path)
			}
			if len(file.Hunks) == 0 {
				continue
			}
			again, err := diff.Sections(string(diff.Format(file)))
			if err != nil || len(again) != 1 || !reflect.DeepEqual(again[0].Hunks[0].Lines, file.Hunks[0].Lines) {
				t.Fatalf("%q does not survive being written: %v", diff.Format(file), err)
			}
		}
	})
}
