package snapshot_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

func patchOf(text string) snapshot.Options { return snapshot.Options{Patch: strings.NewReader(text)} }

const tailPatch = "--- a/dir/a\n+++ b/dir/a\n@@ -8,2 +8,3 @@\n a line 8\n a line 9\n+a line 10\n"

func TestPatchInARepository(t *testing.T) {
	before, after := numbered("a", 9), numbered("a", 10)
	for name, worktree := range map[string]string{"applied": after, "not yet applied": before} {
		t.Run(name, func(t *testing.T) {
			r := gitrepo.Change(t, files{"dir/a": worktree, "other": "o\n"}, nil)
			sub := patchOf(strings.ReplaceAll(tailPatch, "dir/", ""))
			for _, s := range []*snapshot.Snapshot{freeze(t, r, patchOf(tailPatch)), freeze(t, r.At(filepath.Join(r.Dir, "dir")), sub)} {
				wantText(t, s, review.Head, "dir/a", strings.TrimSpace(after))
				wantText(t, s, review.Base, "dir/a", strings.TrimSpace(before))
				wantText(t, s, review.Head, "other", "o")
				if _, err := s.Log(t.Context(), "", 1); !errors.Is(err, snapshot.ErrNoHistory) {
					t.Errorf("a patch has history: %v", err)
				}
			}
		})
	}
	t.Run("unrelated", func(t *testing.T) {
		s := freeze(t, gitrepo.Change(t, files{"dir/a": numbered("z", 12), "other": "o\n"}, nil), patchOf(tailPatch))
		wantText(t, s, review.Head, "dir/a", "\n\n\n\n\n\n\na line 8\na line 9\na line 10")
		if !s.Partial(review.Head, "dir/a") || s.BlobID(review.Head, "other") != "" {
			t.Error("the repository's files were taken for the patch's")
		}
	})
	t.Run("removes the last lines", func(t *testing.T) {
		r := gitrepo.Change(t, files{"dir/a": after}, nil)
		s := freeze(t, r, patchOf("--- a/dir/a\n+++ b/dir/a\n@@ -9,2 +9 @@\n a line 9\n-a line 10\n"))
		wantText(t, s, review.Head, "dir/a", strings.TrimSpace(before))
	})
	t.Run("only adds files", func(t *testing.T) {
		r := gitrepo.Change(t, files{"other": "o\n"}, files{"new": "n\n"})
		s := freeze(t, r, patchOf(r.Git("format-patch", "--stdout", "main")+"\n"))
		wantFiles(t, s, "new +1 -0")
		if got := s.Messages(t.Context()); got != "change" {
			t.Errorf("the messages are %q", got)
		}
		wantText(t, s, review.Head, "other", "o")
	})
	t.Run("copies credentials to a harmless name", func(t *testing.T) {
		r := gitrepo.Change(t, nil, nil)
		r.Write(".env", "PASS=hunter2\n")
		s := freeze(t, r, patchOf("diff --git a/.env b/notes\ncopy from .env\ncopy to notes\n"))
		wantText(t, s, review.Head, "notes", "PASS=[masked:env-value]")
		wantNoLeak(t, s, "hunter2")
	})
}

func TestContextRoot(t *testing.T) {
	r := gitrepo.New(t).At(t.TempDir())
	r.Write("outside", "never read\n")
	r.Write("root/dir/a", numbered("a", 10))
	r.Write("root/other", "o\n")
	r.Write("root/edited", "e\n")
	r.Write("root/.env", "PASS=never read\n")
	r.Write("root/sub/.git/config", "never read\n")
	for link, target := range (files{"inner": "other", "leaves": "../outside", "absolute": filepath.Join(r.Dir, "outside"), "up": "..", "env": ".env", "config": "sub/.git/config"}) {
		check(t, os.Symlink(target, filepath.Join(r.Dir, "root", link)))
	}
	o := patchOf(tailPatch + "--- a/../outside\n+++ b/../outside\n@@ -1,0 +2 @@\n+x\n--- a/leaves\n+++ b/leaves\n@@ -1,0 +2 @@\n+x\n")
	o.ContextRoot = "root"
	s := freeze(t, r, o)
	wantText(t, s, review.Base, "dir/a", strings.TrimSpace(numbered("a", 9)))
	wantText(t, s, review.Head, "inner", "o")
	for _, path := range []string{"../outside", filepath.Join(r.Dir, "outside"), "absolute", "up/outside"} {
		if _, err := s.Raw(review.Head, path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading %s gives %v", path, err)
		}
	}
	r.Write("root/edited", "edited during the run\n")
	if data, err := s.Raw(review.Head, "edited"); err == nil {
		t.Errorf("an edit during the run shows: %q", data)
	}
	r.Remove("root/edited")
	o.Patch = strings.NewReader(tailPatch)
	wantNoLeak(t, freeze(t, r, o), "never read")

	o.Patch, o.ContextRoot = strings.NewReader(tailPatch), "missing"
	refused(t, r, o, "--context-root")
}

func TestBarePatch(t *testing.T) {
	nowhere := gitrepo.New(t).At(t.TempDir())
	o := patchOf(tailPatch + "--- /dev/null\n+++ b/yarn.lock\n@@ -0,0 +1 @@\n+x\nOnly in new/docs: notes.txt\n")
	s := freeze(t, nowhere, o)
	wantFiles(t, s, "dir/a +1 -0", "new/docs/notes.txt: the patch names it without its content; make the patch with diff -ruN", "yarn.lock: lockfile")
	if s.Base != "" || s.Head == freeze(t, nowhere, patchOf(tailPatch)).Head {
		t.Errorf("the snapshot is %+v", s.Snapshot)
	}
	refused(t, nowhere, patchOf(""), "holds no change")
	refused(t, nowhere, patchOf("a letter, not a patch\n"), "holds no change")
}
