package snapshot_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

func TestAwkwardFiles(t *testing.T) {
	r := gitrepo.Change(t, files{"crlf": "a\r\nb\r\n", "open": "a", "old name": numbered("r", 9), "run": "x\n", "turns": "was text\n", "edited old": numbered("e", 9)}, nil)
	names := []string{"-dash", "back\\slash", "h\u00e9llo", "latin\xe9", "new\nline", "quo\"te", "tab\there", "with b/space", "z trailing "}
	want := []string{"crlf +1 -1", "edited old > edited \"new\" +1 -0", "latin1 +1 -0", "lfs.bin: Git LFS pointer", "link +1 -0", "old name > moved +0 -0", "open +2 -1", "run +0 -0", "turns +1 -1", "void +0 -0"}
	for _, name := range names {
		r.Write(name, name[:2]+"\n")
		want = append(want, name+" +1 -0")
	}
	target := func(entry string) string { return entry[strings.Index(entry, "> ")+1:] }
	slices.SortFunc(want, func(a, b string) int {
		return strings.Compare(strings.TrimSpace(target(a)), strings.TrimSpace(target(b)))
	})
	r.Write("crlf", "a\r\nc\r\n")
	r.Write("open", "a\nb")
	r.Write("latin1", "caf\xe9\n")
	r.Write("void", "")
	r.Write("lfs.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:"+strings.Repeat("ab", 32)+"\nsize 12\n")
	r.Git("mv", "old name", "moved")
	r.Remove("edited old")
	r.Write(`edited "new"`, numbered("e", 10))
	r.Remove("turns")
	outside := filepath.Join(t.TempDir(), "key")
	check(t, os.WriteFile(outside, []byte("never read\n"), 0o600))
	check(t, os.Symlink(outside, filepath.Join(r.Dir, "link")))
	check(t, os.Symlink("run", filepath.Join(r.Dir, "turns")))
	check(t, os.Chmod(filepath.Join(r.Dir, "run"), 0o755))
	check(t, syscall.Mkfifo(filepath.Join(r.Dir, "pipe"), 0o600))

	s := freeze(t, r, snapshot.Options{})
	wantFiles(t, s, want...)
	wantText(t, s, review.Head, "crlf", "a\nc")
	wantText(t, s, review.Head, "latin1", "café")
	wantText(t, s, review.Head, "link", outside)
	r.Commit("all")
	if committed := freeze(t, r, snapshot.Options{}); committed.Head != s.Head {
		t.Errorf("git makes the tree %s of the worktree, and we made %s", committed.Head, s.Head)
	}
	patch := r.Git("diff", "main") + "\n"
	wantFiles(t, freeze(t, r.At(t.TempDir()), snapshot.Options{Patch: strings.NewReader(patch)}), want...)
}

// Whatever is done to a worktree and its index, the head is the tree that git add -A would make.
func TestHeadIsWhatGitWouldCommit(t *testing.T) {
	r := gitrepo.Change(t, files{"a": "1\n", "b/a": "2\n", "b/b/a": "3\n", "b.c": "4\n"}, nil)
	seeded.Check(t, func(rt *rapid.T) {
		for range rapid.IntRange(1, 3).Draw(rt, "edits") {
			path := rapid.SampledFrom([]string{"a", "a/a", "b", "b/a", "b/b", "b/b/a", "b.c", "b-"}).Draw(rt, "path")
			switch rapid.IntRange(0, 5).Draw(rt, "edit") {
			case 0:
				_ = os.RemoveAll(filepath.Join(r.Dir, path))
			case 1:
				_, _ = r.Try("add", "-A", path)
			case 2:
				_, _ = r.Try("add", "--intent-to-add", path)
			case 3:
				_, _ = r.Try("rm", "-rqf", "--cached", path)
			default:
				for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
					_ = syscall.Unlink(filepath.Join(r.Dir, dir))
				}
				r.Remove(path)
				r.Write(path, rapid.SampledFrom([]string{"1\n", "2\n", ""}).Draw(rt, "text"))
			}
		}
		s, err := snapshot.Freeze(t.Context(), snapshot.Options{Dir: r.Dir, Env: r.Env})
		if err != nil {
			rt.Fatal(err)
		}
		defer s.Close()
		oracle := r.At(r.Dir)
		oracle.Env = append(slices.Clone(r.Env), "GIT_INDEX_FILE="+filepath.Join(t.TempDir(), "index"))
		oracle.Git("add", "-A")
		if want := oracle.Git("write-tree"); s.Head != want {
			rt.Fatalf("the head is %s, want %s, after\n%s", s.Head, want, r.Git("status", "--porcelain=v2"))
		}
	})
}

func TestStatesOfARepository(t *testing.T) {
	clone := func(t *testing.T, r *gitrepo.Repo, options ...string) *gitrepo.Repo {
		dir := t.TempDir()
		r.Git(slices.Concat([]string{"clone", "-q"}, options, []string{"file://" + r.Dir, dir})...)
		return r.At(dir)
	}
	same := func(steps ...string) func(*testing.T, *gitrepo.Repo) *gitrepo.Repo {
		return func(_ *testing.T, r *gitrepo.Repo) *gitrepo.Repo {
			for _, step := range steps {
				r.Git(strings.Fields(step)...)
			}
			return r
		}
	}
	for name, prepare := range map[string]func(*testing.T, *gitrepo.Repo) *gitrepo.Repo{
		"plain":                same(),
		"detached HEAD":        same("checkout -q --detach"),
		"master":               same("branch -m main master"),
		"trunk":                same("branch -m main trunk"),
		"a tag called main":    same("tag main change"),
		"split index":          same("update-index --split-index"),
		"replaced commit":      same("replace change main"),
		"sparse checkout":      same("sparse-checkout set --cone dir"),
		"sparse index":         same("sparse-checkout set --cone --sparse-index dir"),
		"untracked not shown":  same("config status.showUntrackedFiles no"),
		"user's diff settings": same("config diff.noprefix true", "config color.ui always", "config color.diff always", "config diff.context 0", "config diff.renames false", "config diff.relative true", "config diff.external false", "config diff.mnemonicPrefix true", "config diff.suppressBlankEmpty true", "config core.bigFileThreshold 1", "config core.abbrev 4", "config diff.orderFile missing", "config diff.interHunkContext 99"),
		"subfolder":            func(_ *testing.T, r *gitrepo.Repo) *gitrepo.Repo { return r.At(filepath.Join(r.Dir, "dir")) },
		"linked worktree": func(t *testing.T, r *gitrepo.Repo) *gitrepo.Repo {
			dir := t.TempDir()
			r.Git("worktree", "add", "-q", "-b", "linked", dir)
			return r.At(dir)
		},
		"in a hook": func(_ *testing.T, r *gitrepo.Repo) *gitrepo.Repo {
			r.Env = append(r.Env, "GIT_DIR=.git", "GIT_INDEX_FILE=.git/index", "GIT_DIFF_OPTS=-u0")
			return r
		},
		"remote's default branch over a stale main": func(t *testing.T, r *gitrepo.Repo) *gitrepo.Repo {
			r.Git("branch", "-m", "main", "develop")
			r.Git("checkout", "-q", "develop")
			c := clone(t, r)
			c.Git("checkout", "-q", "change")
			c.Git("branch", "main", c.Git("commit-tree", "-m", "stale", "HEAD:dir"))
			return c
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := prepare(t, gitrepo.Change(t, files{"dir/a": "1\n\n2\n", "out/b": "b\n", "out/c": "c\n"}, files{"dir/a": "1\n\n3\n", "out/b": "B\n"}))
			r.At(r.Git("rev-parse", "--show-toplevel")).Write("dir/new", "n\n")
			gitDir := r.Git("rev-parse", "--path-format=absolute", "--git-common-dir")
			before := fingerprint(t, filepath.Join(gitDir, "objects"))
			s := freeze(t, r, snapshot.Options{})
			want := "diff --git a/dir/a b/dir/a\n--- a/dir/a\n+++ b/dir/a\n@@ -1,3 +1,3 @@\n 1\n \n-2\n+3\n" +
				"diff --git a/dir/new b/dir/new\nnew file mode 100644\n--- /dev/null\n+++ b/dir/new\n@@ -0,0 +1,1 @@\n+n\n" +
				"diff --git a/out/b b/out/b\n--- a/out/b\n+++ b/out/b\n@@ -1,1 +1,1 @@\n-b\n+B\n"
			if got := string(s.Patch()); got != want {
				t.Errorf("the patch is\n%s", got)
			}
			wantText(t, s, review.Head, "out/c", "c")
			wantFiles(t, freeze(t, r, snapshot.Options{Staged: true}))
			if !slices.Equal(before, fingerprint(t, filepath.Join(gitDir, "objects"))) {
				t.Error("the user's objects were touched")
			}
		})
	}

	t.Run("shallow clone", func(t *testing.T) {
		r := gitrepo.Change(t, files{"a": "1\n"}, files{"a": "2\n"})
		r.Commit("one more")
		c := clone(t, r, "--depth=1", "--no-single-branch")
		refused(t, c, snapshot.Options{Base: "main"}, "git fetch --unshallow")
		refused(t, c, snapshot.Options{Revision: "HEAD"}, "git fetch --unshallow")
		c.Git("fetch", "-q", "--unshallow")
		wantFiles(t, freeze(t, c, snapshot.Options{Base: "main"}), "a +1 -1")
	})
	t.Run("clone of the change alone", func(t *testing.T) {
		c := clone(t, gitrepo.Change(t, files{"a": "1\n"}, files{"a": "2\n"}), "--depth=1")
		c.Git("remote", "set-head", "origin", "--delete")
		refused(t, c, snapshot.Options{}, "git fetch --unshallow")
	})
	t.Run("partial clone", func(t *testing.T) {
		r := gitrepo.Change(t, files{"a": "1\n"}, files{"a": "2\n"})
		r.Git("config", "uploadpack.allowFilter", "true")
		c := clone(t, r, "--filter=blob:none")
		before := fingerprint(t, filepath.Join(c.Dir, ".git"))
		refused(t, c, snapshot.Options{Base: "main"}, "git fetch --refetch --no-filter")
		if !slices.Equal(before, fingerprint(t, filepath.Join(c.Dir, ".git"))) {
			t.Error("objects were fetched")
		}
		c.Git("fetch", "-q", "--refetch", "--no-filter")
		wantFiles(t, freeze(t, c, snapshot.Options{Base: "main"}), "a +1 -1")
	})
	t.Run("bare", func(t *testing.T) {
		c := clone(t, gitrepo.Change(t, files{"a": "1\n", ".gitattributes": "b linguist-generated\n"}, files{"a": "2\n", "b": "3\n"}), "--bare")
		wantFiles(t, freeze(t, c, snapshot.Options{Range: "main...change"}), "a +1 -1", "b: generated")
		refused(t, c, snapshot.Options{}, "no worktree")
	})
}

func TestBeforeTheFirstCommit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := gitrepo.New(t, "--object-format="+format)
		wantFiles(t, freeze(t, r, snapshot.Options{}))
		r.Write("staged", "1\n")
		r.Write("dir/untracked", "2\n")
		r.Git("add", "staged")
		wantFiles(t, freeze(t, r, snapshot.Options{}), "dir/untracked +1 -0", "staged +1 -0")
		wantFiles(t, freeze(t, r, snapshot.Options{Staged: true}), "staged +1 -0")
	}
}

func TestNoBaseBranch(t *testing.T) {
	r := gitrepo.Change(t, nil, files{"a": "1\n"})
	r.Git("branch", "-m", "main", "other")
	refused(t, r, snapshot.Options{}, "name one with --base")
	r.Git("checkout", "-q", "--orphan", "unrelated")
	r.Commit("root")
	refused(t, r, snapshot.Options{Base: "other"}, "share no history")
}

func TestMergeInProgress(t *testing.T) {
	r := gitrepo.Change(t, files{"a": "1\n"}, files{"a": "ours\n"})
	r.Git("checkout", "-q", "main")
	r.Write("a", "theirs\n")
	r.Write("from-main", "m\n")
	r.Commit("theirs")
	r.Git("checkout", "-q", "change")
	if _, err := r.Try("merge", "main"); err == nil {
		t.Fatal("the merge should conflict")
	}
	s := freeze(t, r, snapshot.Options{})
	wantText(t, s, review.Head, "a", "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main")
	wantFiles(t, s, "a +4 -0")
	refused(t, r, snapshot.Options{Staged: true}, "unresolved merge conflict")
}

func TestRepositoriesWithin(t *testing.T) {
	r := gitrepo.Change(t, files{"replaced": "source\n"}, nil)
	r.Remove("replaced")
	inner := map[string]*gitrepo.Repo{}
	for _, name := range []string{"module", "replaced"} {
		r.Git("init", "-q", name)
		inner[name] = r.At(filepath.Join(r.Dir, name))
		inner[name].Commit("one")
	}
	r.Commit("add submodules")
	r.Git("init", "-q", "nested")
	moved := inner["module"].Commit("two")
	s := freeze(t, r, snapshot.Options{})
	wantFiles(t, s, "module: submodule", "nested: a repository of its own", "replaced +0 -1")
	if got := s.File("module").NewBlob; got != moved {
		t.Errorf("the submodule is at %s, want %s", got, moved)
	}
}

func TestLineEndingsAreConvertedAsGitWould(t *testing.T) {
	r := gitrepo.Change(t, files{"lf": "a\nb\n", "crlf": "a\r\nb\r\n"}, nil)
	r.Git("config", "core.autocrlf", "true")
	for _, name := range []string{"lf", "crlf", "new"} {
		r.Write(name, "a\r\nb\r\n"+name+"\r\n")
	}
	s := freeze(t, r, snapshot.Options{})
	wantFiles(t, s, "crlf +1 -0", "lf +1 -0", "new +3 -0")
	r.Commit("all")
	if want := r.Git("rev-parse", "HEAD^{tree}"); s.Head != want {
		t.Errorf("the head is %s, want %s", s.Head, want)
	}
}

func TestEditInTheSameInstantAsTheIndex(t *testing.T) {
	r := gitrepo.Change(t, files{"a": "1\n"}, nil)
	r.Git("config", "core.trustctime", "false")
	path := filepath.Join(r.Dir, "a")
	info, err := os.Stat(path)
	check(t, err)
	r.Write("a", "2\n")
	for _, name := range []string{path, filepath.Join(r.Dir, ".git", "index")} {
		check(t, os.Chtimes(name, info.ModTime(), info.ModTime()))
	}
	wantFiles(t, freeze(t, r, snapshot.Options{}), "a +1 -1")
}

func TestHugeFiles(t *testing.T) {
	r := gitrepo.Change(t, nil, nil)
	grow := func(name string) {
		r.Write(name, "")
		check(t, os.Truncate(filepath.Join(r.Dir, name), 33<<20))
	}
	grow("dump.bin")
	wantFiles(t, freeze(t, r, snapshot.Options{}), "dump.bin: larger than 32 MB")
	r.Remove("dump.bin")
	grow("padded.go")
	r.Commit("pad")
	refused(t, r, snapshot.Options{}, `"padded.go" is source and larger than the limit`)
	wantFiles(t, freeze(t, r, snapshot.Options{Generated: []string{"padded.go"}}), "padded.go: generated")
}
