package engine_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// A queue tries again after an error, but takes an incomplete run as the last word.
func TestAStoreThatFailsIsNoReviewersFailure(t *testing.T) {
	b, dir := newBench(t, map[string]string{"pay.py": payBase}, map[string]string{"pay.py": payHead}), t.TempDir()
	var err error
	b.store, err = store.Open(t.Context(), store.Options{Dir: dir})
	must(t, err)
	defer b.store.Close()
	db, err := sql.Open("sqlite", filepath.Join(dir, store.FileName))
	must(t, err)
	defer db.Close()
	alter := func(statement string) {
		_, err := db.ExecContext(t.Context(), statement)
		must(t, err)
	}

	finder := raising("a", byZero)
	runID := b.start(engine.Request{}, finder).Record().Run.ID
	drive := func() (*review.Record, error) {
		pass, err := engine.Resume(t.Context(), b.store, runID, engine.Request{Snapshot: b.freeze(nil), Panel: []worker.Worker{scripted{finder}}})
		must(t, err)
		return pass.Drive(t.Context())
	}
	for _, fault := range [][2]string{
		{`ALTER TABLE results RENAME TO away`, `ALTER TABLE away RENAME TO results`},
		{`CREATE TRIGGER no_ruling BEFORE INSERT ON findings WHEN NEW.confirmed BEGIN SELECT RAISE(ABORT, 'lost'); END`, `DROP TRIGGER no_ruling`},
	} {
		alter(fault[0])
		if rec, err := drive(); err == nil {
			t.Fatalf("after %s, the run ended as %s: %q", fault[0], rec.Run.Verdict, rec.Run.Reasons)
		}
		alter(fault[1])
	}
	rec, err := drive()
	must(t, err)
	expect(t, rec, review.Blocked, "pay.py:8 confirmed new")
}
