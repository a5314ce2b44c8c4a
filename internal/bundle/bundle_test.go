package bundle

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/sample"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\r\n+b\r\n"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored puts a record into a store, with traces that end in the given text.
func stored(t *testing.T, rec *review.Record, text string) *store.Store {
	t.Helper()
	ctx := t.Context()
	st, err := store.Memory(ctx)
	check(t, err)
	t.Cleanup(func() { st.Close() })
	_, err = st.EnsureReview(ctx, review.Repository{ID: rec.Review.RepositoryID, Name: "shop"}, rec.Review)
	check(t, err)
	var marks []review.Mark
	for _, f := range rec.Findings {
		if m := f.Triage.Dismissed; m != nil {
			marks = append(marks, *m)
		}
	}
	rec.Plan.PatchBlob = "patch"
	_, _, err = st.CreateRun(ctx, rec)
	check(t, err)
	check(t, st.PutBlobs(ctx, rec.Run.ID, map[string][]byte{"patch": []byte(patch)}))
	for i, trace := range map[int]review.Trace{
		0: {Raw: `{"findings": []}` + text, Attempts: 1, Steps: []review.Step{{What: "call", Text: text}}},
		6: {Stderr: "still thinking" + text, Attempts: 2, ExitCode: new(143), TimedOut: true, Missing: []string{"done.json"}, Invalid: []string{"no title" + text}},
	} {
		check(t, st.Finish(ctx, store.Finished{Assignment: rec.Assignments[i], Trace: &trace}))
	}
	_, err = st.Mark(ctx, rec.Review.ID, marks)
	check(t, err)
	return st
}

func written(t *testing.T, rec *review.Record, text string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new", "out")
	check(t, Write(t.Context(), dir, stored(t, rec, text), rec.Run.ID))
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(text)
}

func listing(t *testing.T, dir string) (names []string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestGolden(t *testing.T) {
	dir := written(t, sample.Record(), "")
	_, body, _ := strings.Cut(read(t, dir, IndexFile), "<body>")
	for name, got := range map[string]string{
		"manifest": read(t, dir, ManifestFile), "handoff": read(t, dir, HandoffFile), "index": body,
		"status": read(t, dir, "reviewers/script/status.json"),
	} {
		path := filepath.Join("testdata", name+".golden")
		if *update {
			check(t, os.WriteFile(path, []byte(got), 0o644))
		}
		if got != read(t, path) {
			t.Errorf("%s differs; if that is meant, run with -update:\n%s", path, got)
		}
	}
	for name, want := range map[string]string{
		PatchFile: patch, ".gitignore": "*\n", "reviewers/script/general-s2/stderr.log": "still thinking",
		"reviewers/anthropic-claude-a-high/general-s1/answer.txt": `{"findings": []}`,
	} {
		if got := read(t, dir, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestFindingsComeBack(t *testing.T) {
	got, err := Findings(written(t, sample.Record(), ""))
	check(t, err)
	review.Derive(got, review.Rules{FailOn: review.High})
	want := sample.Record().Findings
	if !slices.EqualFunc(got, want, func(a, b review.Finding) bool {
		return a.ID == b.ID && a.Status == b.Status && a.MergedInto == b.MergedInto && reflect.DeepEqual(a.Claim, b.Claim)
	}) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestFindingsRefusesWhatIsNoBundle(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "not a bundle",
		"{":                             "findings.json",
		`{"schema": 2, "findings": []}`: "schema 1",
		`{"schema": 1}`:                 "findings list",
		`{"schema": 1, "findings": [{"severity": "high"}]}`:            "id",
		`{"schema": 1, "findings": [{"id": "a", "severity": "dire"}]}`: "dire",
		`{"findings": [` + strings.Repeat("0,", maxFindingsItems+1):    "limit of",
	} {
		dir := t.TempDir()
		if text != "" {
			check(t, os.WriteFile(filepath.Join(dir, FindingsFile), []byte(text), 0o644))
		}
		if _, err := Findings(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestASecondBundleReplacesOnlyTheFirst(t *testing.T) {
	dir := written(t, sample.Record(), "")
	mine := []string{"notes.txt", "reviewers/script/notes.txt"}
	for _, name := range mine {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o644))
	}
	var m map[string]any
	check(t, json.Unmarshal([]byte(read(t, dir, ManifestFile)), &m))
	m["files"] = append(m["files"].([]any), "notes.txt", "reviewers/../notes.txt", "reviewers/script/notes.txt")
	forged, _ := json.Marshal(m)
	check(t, os.WriteFile(filepath.Join(dir, ManifestFile), forged, 0o644))

	rec := sample.Record()
	rec.Run.Panel, rec.Assignments[6].Reviewer = nil, "other"
	check(t, Check(dir))
	check(t, Write(t.Context(), dir, stored(t, rec, ""), rec.Run.ID))
	for _, name := range mine {
		if read(t, dir, name) != "mine" {
			t.Errorf("%s changed", name)
		}
	}
	if left := listing(t, filepath.Join(dir, "reviewers/script")); len(left) != 1 {
		t.Errorf("the first bundle left %q", left)
	}
}

func TestOtherFilesAreNeverOverwritten(t *testing.T) {
	st := stored(t, sample.Record(), "")
	for _, name := range topFiles() {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(`{"files": ["`+name+`"]}`), 0o644))
		for _, err := range []error{Check(dir), Write(t.Context(), dir, st, "run2")} {
			if err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if got := listing(t, dir); len(got) != 1 {
			t.Errorf("%s: wrote %q", name, got)
		}
	}
}

func TestLinksLeadNowhere(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	check(t, os.Symlink(outside, filepath.Join(dir, reviewersDir)))
	if err := Write(t.Context(), dir, stored(t, sample.Record(), ""), "run2"); err == nil || len(listing(t, outside)) > 0 {
		t.Errorf("got %v, and outside %q", err, listing(t, outside))
	}
}

func TestHostileNamesAndTextStayInside(t *testing.T) {
	dir := written(t, sample.Tainted("/../../"+sample.Hostile), sample.Hostile)
	safe := regexp.MustCompile(`^([a-z0-9_][a-z0-9._-]*/)*[\w.]+$`)
	for _, name := range listing(t, dir) {
		if !safe.MatchString(name) {
			t.Errorf("unsafe name %q", name)
		}
		if strings.ContainsAny(read(t, dir, name), "\x1b\x00\u202e") {
			t.Errorf("%s holds a control character", name)
		}
	}
	if html := read(t, dir, IndexFile); regexp.MustCompile(`<(script|img|link|iframe)|href="javascript`).MatchString(html) {
		t.Errorf("active content in\n%s", html)
	}
}

func TestFolderNamesDiffer(t *testing.T) {
	taken := folders{}
	var got []string
	for _, wish := range []string{"a/b", "A:B", "a-b-2", "..", "日本"} {
		got = append(got, taken.name("r", wish))
	}
	if want := []string{"r/a-b", "r/a-b-2", "r/a-b-2-2", "r/unnamed", "r/unnamed-2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
