// Package gitrepo builds real git repositories for tests.
package gitrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Repo is a repository in a temporary folder.
type Repo struct {
	Dir string
	// Env holds an empty home, a fixed author and date, and a PATH with git alone.
	Env []string
	t   testing.TB
}

// program is looked up once, so that it outlasts a test that clears PATH.
var program = sync.OnceValues(func() (string, error) { return exec.LookPath("git") })

// New makes a repository on the branch main, with no commit. Options go to git init.
func New(t testing.TB, options ...string) *Repo {
	t.Helper()
	git, err := program()
	if err != nil {
		t.Fatal(err)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	if err := os.Symlink(git, filepath.Join(home, "git")); err != nil {
		t.Fatal(err)
	}
	r := &Repo{Dir: dir, t: t, Env: []string{"PATH=" + home, "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		r.Env = append(r.Env, role+"_NAME=Test", role+"_EMAIL=test@example.invalid", role+"_DATE=2026-01-01T00:00:00Z")
	}
	r.Git(append([]string{"init", "-q", "-b", "main", "--template="}, options...)...)
	return r
}

// Change makes a repository with base committed on main, and head on top of it
// on the checked-out branch "change". A file that head does not name stays as it
// is; one that head maps to "" is deleted.
func Change(t testing.TB, base, head map[string]string) *Repo {
	t.Helper()
	r := New(t)
	for path, text := range base {
		r.Write(path, text)
	}
	r.Commit("base")
	r.Git("checkout", "-q", "-b", "change")
	for path, text := range head {
		if text == "" {
			r.Remove(path)
		} else {
			r.Write(path, text)
		}
	}
	r.Commit("change")
	return r
}

// At is the same environment in another folder: a subfolder, clone or linked worktree.
func (r *Repo) At(dir string) *Repo { return &Repo{Dir: dir, Env: r.Env, t: r.t} }

// Write writes a file of the worktree, and the folders above it.
func (r *Repo) Write(path, text string) {
	r.t.Helper()
	path = filepath.Join(r.Dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

// Remove deletes a file or folder of the worktree.
func (r *Repo) Remove(path string) {
	r.t.Helper()
	if err := os.RemoveAll(filepath.Join(r.Dir, path)); err != nil {
		r.t.Fatal(err)
	}
}

// Commit commits the whole worktree and returns the commit's id.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", message)
	return r.Git("rev-parse", "HEAD")
}

// Git runs git and returns its output without the final newline. A failure ends the test.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := r.Try(args...)
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// Try is Git for a command that may fail; its output then includes git's complaint.
func (r *Repo) Try(args ...string) (string, error) {
	git, _ := program()
	cmd := exec.Command(git, append([]string{"-c", "maintenance.auto=false", "-c", "core.fsync=none"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out) + stderr.String(), err
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
