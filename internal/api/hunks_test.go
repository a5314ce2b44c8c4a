package api

import (
	"slices"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
)

func TestEachFileGetsItsOwnHunksWhateverItsName(t *testing.T) {
	t.Parallel()
	const moved = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n"
	added := map[string]string{"a.txt": "diff --git a/z.txt b/z.txt", "a b/c.txt": "spaced", `say "é".txt`: "quoted", "z.txt": "last"}
	head := map[string]string{"old.txt": "", "new.txt": moved + "renamed\n"}
	for path, line := range added {
		head[path] = line + "\n"
	}
	added["new.txt"] = "renamed"
	w := serveRepository(t, gitrepo.Change(t, map[string]string{"old.txt": moved}, head), withoutPanel)
	run := call[StartedRun](w, w.person, "start_run", fields{}).ID
	for path, line := range added {
		files := call[HunkList](w, w.person, "list_hunks", fields{"run_id": run, "path": path}).Files
		if len(files) != 1 || len(files[0].Hunks) != 1 || !slices.Contains(files[0].Hunks[0].Lines, "+"+line) {
			t.Errorf("%s: %+v", path, files)
		}
	}
	for i, f := range call[HunkList](w, w.person, "list_hunks", fields{"run_id": run, "lines": 2}).Files {
		if f.Deferred != (i >= 2) || f.Deferred != (len(f.Hunks) == 0) {
			t.Errorf("with room for two lines, file %d is %+v", i, f)
		}
	}
}
