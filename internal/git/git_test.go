package git_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/git"
)

func open(t *testing.T, r *gitrepo.Repo) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), r.Dir, r.Env)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func TestOpen(t *testing.T) {
	r := gitrepo.Change(t, map[string]string{"a/b/c": "1\n"}, nil)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(filepath.Join(r.Dir, "a/b"), link); err != nil {
		t.Fatal(err)
	}
	if repo := open(t, r.At(link)); repo.Root != r.Dir || repo.Prefix != "a/b/" || repo.CommonDir != filepath.Join(r.Dir, ".git") {
		t.Errorf("opened %+v", repo)
	}
	if _, err := git.Open(t.Context(), t.TempDir(), r.Env); !errors.Is(err, git.ErrNoRepository) {
		t.Errorf("an empty folder gives %v", err)
	}
}

func TestFSHoldsARevisionsRegularFiles(t *testing.T) {
	r := gitrepo.Change(t, nil, map[string]string{".tribunal/config.yaml": "old\n", ".tribunal/lenses/a.md": "a\n"})
	r.Write(".tribunal/config.yaml", "new\n")
	files, err := open(t, r).FS(t.Context(), "HEAD")
	if err == nil {
		err = fstest.TestFS(files, ".tribunal/config.yaml", ".tribunal/lenses/a.md")
	}
	if err != nil {
		t.Fatal(err)
	}
	if data, err := open(t, r).ReadFile(t.Context(), "HEAD", ".tribunal/config.yaml"); string(data) != "old\n" {
		t.Errorf("read %q, %v", data, err)
	}
	if _, err := fs.ReadFile(files, "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gives %v", err)
	}
}

// Policy that passed for absent would loosen a review without a word.
func TestFSRefusesALinkAndAWayThroughOne(t *testing.T) {
	r := gitrepo.Change(t, nil, map[string]string{"policy/config.yaml": "a\n"})
	if err := errors.Join(os.Symlink("policy", filepath.Join(r.Dir, "folder")), os.Symlink("config.yaml", filepath.Join(r.Dir, "policy/file"))); err != nil {
		t.Fatal(err)
	}
	r.Commit("links")
	for _, name := range []string{"folder/config.yaml", "policy/file"} {
		if _, err := open(t, r).ReadFile(t.Context(), "HEAD", name); err == nil || !strings.Contains(err.Error(), "symbolic link") {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestRemoteURLPrefersOrigin(t *testing.T) {
	r := gitrepo.New(t)
	for _, step := range [][2]string{{"", ""}, {"fork", "/fork"}, {"origin", "/origin"}} {
		if step[0] != "" {
			r.Git("remote", "add", step[0], step[1])
		}
		if got, err := open(t, r).RemoteURL(t.Context()); got != step[1] || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, step[1])
		}
	}
}

func TestFurtherObjectFolders(t *testing.T) {
	repo := open(t, gitrepo.New(t))
	dir := filepath.Join(t.TempDir(), `odd: "name"`)
	id, err := repo.Writer(dir).Blob([]byte("text"))
	if err != nil {
		t.Fatal(err)
	}
	with, without := repo.WithObjects(dir, t.TempDir()).Reader(), repo.Reader()
	defer with.Close()
	defer without.Close()
	if object, err := with.Read(id); string(object.Data) != "text" {
		t.Errorf("read %q, %v", object.Data, err)
	}
	if _, err := without.Read(id); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the repository itself gives %v", err)
	}
}
