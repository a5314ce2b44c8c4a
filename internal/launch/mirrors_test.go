package launch

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/git"
)

func TestPruningKeepsOnlyWhatWasLatelyFetched(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	repo := gitrepo.New(t)
	commit := func(text string) string {
		repo.Write("a.txt", text)
		return repo.Commit(text)
	}
	base, abandoned := commit("base"), commit("abandoned")
	repo.Git("checkout", "-q", "-b", "other", base)
	head := commit("head")
	site, err := Locate(t.Context(), Options{Dir: t.TempDir(), Environ: append(repo.Env, "TRIBUNAL_STATE="+t.TempDir())})
	must(err)
	dir, err := site.folderFor(mirrorFolder, "shop")
	must(err)
	aside, err := site.folderFor(fetchedFolder, "shop")
	must(err)
	mirror, err := git.Mirror(t.Context(), dir, repo.Env)
	must(err)
	from := source{mirror, repo.Dir}
	must(from.get(t.Context(), true, base, abandoned))

	prune := func(days, want int) {
		t.Helper()
		removed, err := PruneFetched(t.Context(), site.StateDir(), repo.Env, time.Now().AddDate(0, 0, days))
		if must(err); removed != want {
			t.Fatalf("after %d days, %d folders went, want %d", days, removed, want)
		}
	}
	if prune(0, 0); !from.holds(t.Context(), []string{abandoned}) {
		t.Error("today's commit is gone")
	}
	must(from.get(t.Context(), true, head, head))
	must(keepFetched(t.Context(), mirror, []string{head}, time.Now().AddDate(0, 0, 5)))
	prune(9, 1)
	if _, err := os.Stat(aside); err == nil || from.holds(t.Context(), []string{abandoned}) || !from.holds(t.Context(), []string{base, head}) {
		t.Error("want the idle folder and the abandoned commit gone, and the head whole")
	}

	fetching, err := os.Open(dir)
	must(err)
	must(syscall.Flock(int(fetching.Fd()), syscall.LOCK_EX))
	prune(14, 0)
	must(fetching.Close())
	prune(14, 1)
	if left, _ := os.ReadDir(filepath.Dir(dir)); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
