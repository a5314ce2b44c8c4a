package config

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

func TestSavePanelKeepsTheRest(t *testing.T) {
	dir := t.TempDir()
	if err := SavePanel(dir, []string{"a/b"}, 0); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, RepositoryFile)
	if err := os.WriteFile(path, []byte("# ours\nmodels:\n- old/one\n- old/two\n\n# strict\nfail_on: low"), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := SavePanel(dir, []string{"a/b:high", "c/*"}, 3); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(path)
		if want := "# ours\nmodels:\n  - a/b:high\n  - c/*\n\n# strict\nfail_on: low\nmin_vendors: 3\n"; string(got) != want {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestWritesFollowNoLinkOutOfTheWorktree(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(dir, ".tribunal")); err != nil {
		t.Fatal(err)
	}
	err := SavePanel(dir, []string{"a/b"}, 0)
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("wrote %v; error %v", written, err)
	}
}

func TestIgnoreAddsEachIDOnce(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if _, err := Ignore(dir, review.Ignored{ID: strconv.Itoa(i % 10), Path: "a.go", Title: "t"}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if entries, err := Ignored(os.DirFS(dir)); err != nil || len(entries) != 10 {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestBadIgnoreFiles(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\n<<<<<<< ours":            "line 3",
		`{"version": 2, "rules": []}`:  "unknown version 2",
		`{"finding": []}`:              `unknown field "finding"`,
		`{"findings": [{"id": "a"}]}`:  "findings.0: an entry needs",
		`{"findings": []} {"more": 1}`: "text follows",
		strings.Repeat("{}", 100_001):  "more than the limit",
	} {
		if _, err := parseIgnored([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
