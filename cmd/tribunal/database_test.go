package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/fake/postgres"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

func TestRealPostgreSQLKeepsResultsAndMarks(t *testing.T) {
	database := postgres.Start(t).Database()
	d := newDesk(t, model.Options{})
	d.environ = append(d.environ, "TRIBUNAL_DATABASE_URL="+database)
	d.repo.Write("a.txt", "return None  # BUG(high): the total is never saved\n")
	first := d.review(oneGeneralist...)
	if first.Verdict != review.Blocked {
		t.Fatalf("got %s %q", first.Verdict, first.Reasons)
	}
	if out, err := d.command("dismiss", first.Findings[0].ID, "--as", "waived").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if again := d.review(oneGeneralist...); again.Verdict != review.Clean || again.Usage.Calls != 0 {
		t.Errorf("got %s after %d calls", again.Verdict, again.Usage.Calls)
	}
	if _, err := os.Stat(filepath.Join(d.state, store.FileName)); err == nil {
		t.Error("a SQLite store was made too")
	}
}
