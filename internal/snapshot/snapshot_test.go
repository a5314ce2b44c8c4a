package snapshot_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

type files = map[string]string

func tryFreeze(t *testing.T, r *gitrepo.Repo, o snapshot.Options) (*snapshot.Snapshot, error) {
	o.Dir, o.Env = r.Dir, r.Env
	s, err := snapshot.Freeze(t.Context(), o)
	if err == nil {
		t.Cleanup(func() { check(t, s.Close()) })
	}
	return s, err
}

func freeze(t *testing.T, r *gitrepo.Repo, o snapshot.Options) *snapshot.Snapshot {
	t.Helper()
	s, err := tryFreeze(t, r, o)
	check(t, err)
	return s
}

func refused(t *testing.T, r *gitrepo.Repo, o snapshot.Options, want string) {
	t.Helper()
	if _, err := tryFreeze(t, r, o); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFiles compares the changed files, each as "path +added -removed" or "path: reason".
func wantFiles(t *testing.T, s *snapshot.Snapshot, want ...string) {
	t.Helper()
	var got []string
	for _, f := range s.Ledger() {
		if f.OldPath != "" {
			f.Path = f.OldPath + " > " + f.Path
		}
		if f.Excluded != "" {
			got = append(got, f.Path+": "+f.Excluded)
		} else {
			got = append(got, fmt.Sprintf("%s +%d -%d", f.Path, f.Added, f.Removed))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("files:\n got %q\nwant %q", got, want)
	}
}

func wantText(t *testing.T, s *snapshot.Snapshot, side review.Side, path, want string) {
	t.Helper()
	lines, err := s.Lines(side, path, 1, 0)
	if got := strings.Join(lines, "\n"); err != nil || got != want {
		t.Errorf("%s of %s is %q, %v; want %q", side, path, got, err, want)
	}
}

func numbered(name string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%s line %d\n", name, i+1)
	}
	return text.String()
}

// fingerprint covers the name, content and time of every file in a folder.
func fingerprint(t *testing.T, dir string) (prints []string) {
	check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		info, _ := d.Info()
		data, err := os.ReadFile(path)
		prints = append(prints, fmt.Sprintf("%s %x %s", path, sha256.Sum256(data), info.ModTime()))
		return err
	}))
	return prints
}

func TestWorktreeHoldsAllFourKindsOfWork(t *testing.T) {
	r := gitrepo.Change(t, files{"staged": "a\n", "unstaged": "a\n", "gone": "g\n", ".gitignore": "*.log\n"}, files{"committed": "c\n"})
	r.Git("checkout", "-q", "main")
	r.Write("later-on-main", "m\n")
	r.Commit("main moves on")
	r.Git("checkout", "-q", "change")
	r.Write("staged", "b\n")
	r.Git("add", "staged")
	r.Write("unstaged", "c\n")
	r.Write("new/untracked", "u\n")
	r.Write("copy-of-stored-blob", "a\n")
	r.Write("ignored.log", "i\n")
	r.Remove("gone")
	before := fingerprint(t, filepath.Join(r.Dir, ".git"))

	s := freeze(t, r, snapshot.Options{StateDir: t.TempDir()})
	wantFiles(t, s, "committed +1 -0", "copy-of-stored-blob +1 -0", "gone +0 -1", "new/untracked +1 -0", "staged +1 -1", "unstaged +1 -1")
	wantFiles(t, freeze(t, r, snapshot.Options{Staged: true}), "staged +1 -1")
	if s.Branch != "change" || s.HeadCommit != "" || s.Messages(t.Context()) != "change" {
		t.Errorf("snapshot is %+v with messages %q", s.Snapshot, s.Messages(t.Context()))
	}
	if after := fingerprint(t, filepath.Join(r.Dir, ".git")); !slices.Equal(before, after) {
		t.Errorf("the git folder changed:\n%q\n%q", before, after)
	}

	r.Write("unstaged", "edited during the run\n")
	wantText(t, s, review.Head, "unstaged", "c")
	wantText(t, s, review.Base, "gone", "g")
}

func TestScopes(t *testing.T) {
	r := gitrepo.Change(t, files{"a": "1\n"}, files{"b": "2\n"})
	r.Git("checkout", "-q", "main")
	r.Write("c", "3\n")
	r.Commit("on main")
	r.Git("checkout", "-q", "-b", "merged")
	r.Git("merge", "-q", "--no-edit", "change")

	wantFiles(t, freeze(t, r, snapshot.Options{Range: "main...change"}), "b +1 -0")
	wantFiles(t, freeze(t, r, snapshot.Options{Range: "main..change"}), "b +1 -0", "c +0 -1")
	wantFiles(t, freeze(t, r, snapshot.Options{Range: "change.."}), "c +1 -0")
	wantFiles(t, freeze(t, r, snapshot.Options{Revision: "HEAD"}), "b +1 -0")
	wantFiles(t, freeze(t, r, snapshot.Options{Revision: "main~1"}), "a +1 -0")
	wantFiles(t, freeze(t, r, snapshot.Options{Base: "HEAD"}))
	for o, want := range map[*snapshot.Options]string{{Range: "main..change"}: "change", {Revision: "HEAD"}: "merged", {Revision: "HEAD~1"}: "", {Staged: true}: "merged"} {
		if got := freeze(t, r, *o).Branch; got != want {
			t.Errorf("%+v is on branch %q, want %q", *o, got, want)
		}
	}

	planted := filepath.Join(t.TempDir(), "planted")
	refused(t, r, snapshot.Options{Base: "--output=" + planted}, "is not a commit")
	refused(t, r, snapshot.Options{Revision: "--all"}, "is not a commit")
	refused(t, r, snapshot.Options{Revision: "^main"}, "is not a commit")
	refused(t, r, snapshot.Options{Range: "--output=" + planted + "..main"}, "is not a commit")
	refused(t, r, snapshot.Options{Range: "main"}, "A..B")
	refused(t, r, snapshot.Options{Staged: true, Range: "a..b"}, "--range and --staged exclude each other")
	refused(t, r, snapshot.Options{ContextRoot: "."}, "use it with --patch")
	refused(t, r.At(t.TempDir()), snapshot.Options{}, "not in a git repository")
	if _, err := os.Stat(planted); err == nil {
		t.Error("a ref was read as an option")
	}
}

func TestPaths(t *testing.T) {
	r := gitrepo.Change(t, nil, files{"a.go": "1\n", "web/b.go": "2\n", "web/c.ts": "3\n", "web/deep/d.go": "4\n", "x/web/e": "5\n", "x/[id].ts": "6\n"})
	for _, c := range []struct{ dir, globs, want string }{
		{"", "web", "web/b.go web/c.ts web/deep/d.go"},
		{"", "./web/deep/", "web/deep/d.go"},
		{"", "*.go", "a.go web/b.go web/deep/d.go"},
		{"", "web/*.go", "web/b.go"},
		{"", "**/*.ts,a.go", "a.go web/c.ts x/[id].ts"},
		{"", "x/[id].ts", "x/[id].ts"},
		{"", filepath.Join(r.Dir, "web/deep"), "web/deep/d.go"},
		{"", "nothing", ""},
		{"web", "*.go", "web/b.go web/deep/d.go"},
		{"web", ".", "web/b.go web/c.ts web/deep/d.go"},
		{"web", "c.ts,../a.go", "a.go web/c.ts"},
		{"web", "/x/web", "x/web/e"},
		{"web", "web/deep/**", "web/deep/d.go"},
	} {
		var got []string
		for _, f := range freeze(t, r.At(filepath.Join(r.Dir, c.dir)), snapshot.Options{Paths: strings.Split(c.globs, ",")}).Files {
			got = append(got, f.Path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("--paths %s in %q gives %q, want %q", c.globs, c.dir, got, c.want)
		}
	}
	refused(t, r, snapshot.Options{Paths: []string{"../elsewhere"}}, "leads out of the repository")
	refused(t, r, snapshot.Options{Paths: []string{"a["}}, "not a valid glob")
}

func TestStoredSnapshot(t *testing.T) {
	r := gitrepo.Change(t, files{"a": numbered("a", 9), "other": "o\n"}, files{"go.sum": "sum\n", "logo.png": "\x00"})
	r.Write("a", numbered("a", 9)+"more\n")
	state := t.TempDir()
	first, err := snapshot.Freeze(t.Context(), snapshot.Options{Dir: r.Dir, Env: r.Env, StateDir: state})
	check(t, err)
	again := freeze(t, r, snapshot.Options{StateDir: t.TempDir()})
	if first.Head != again.Head {
		t.Errorf("equal worktrees have the heads %s and %s", first.Head, again.Head)
	}
	prune := func(keep bool, want int) {
		t.Helper()
		if n, err := snapshot.Prune(state, func(string) bool { return keep }); n != want || err != nil {
			t.Errorf("Prune removed %d, %v; want %d", n, err, want)
		}
	}
	twin, err := snapshot.Freeze(t.Context(), snapshot.Options{Dir: r.Dir, Env: r.Env, StateDir: state})
	check(t, err)
	check(t, twin.Close())
	prune(false, 0)
	check(t, first.Close())
	prune(true, 0)
	r.Write("a", "later\n")

	patchID := review.Hash(string(first.Patch()))
	open := func() *snapshot.Snapshot {
		s, err := snapshot.Open(t.Context(), snapshot.Stored{
			Snapshot: first.Snapshot, Plan: &review.Plan{Files: first.Ledger(), PatchBlob: patchID}, Dir: r.Dir, Env: r.Env, StateDir: state,
			Blob: func(id string) ([]byte, error) {
				if id == patchID {
					return first.Patch(), nil
				}
				return nil, fs.ErrNotExist
			},
		})
		check(t, err)
		t.Cleanup(func() { check(t, s.Close()) })
		wantFiles(t, s, "a +1 -0", "go.sum: lockfile", "logo.png: binary")
		if string(diff.Format(s.Files...)) != string(first.Patch()) {
			t.Errorf("the patch changed:\n%s", s.Patch())
		}
		return s
	}
	fromGit := open()
	wantText(t, fromGit, review.Head, "other", "o")
	wantText(t, fromGit, review.Head, "a", numbered("a", 9)+"more")
	check(t, fromGit.Close())
	prune(false, 1)
	wantText(t, open(), review.Head, "a", "\n\n\n\n\n\na line 7\na line 8\na line 9\nmore")
}

func TestStateFolderThatCannotBeWritten(t *testing.T) {
	r := gitrepo.Change(t, nil, nil)
	r.Write("a", "1\n")
	wantFiles(t, freeze(t, r, snapshot.Options{StateDir: filepath.Join(r.Dir, "a", "state")}), "a +1 -0")
}
