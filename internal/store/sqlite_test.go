package store

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

const writerDir = "STORE_TEST_WRITER"

// writeForever is the child of TestKilledWriters. It prints each id once its mark is stored.
func writeForever(t *testing.T, dir string) {
	s := open(t, Options{Dir: dir})
	for {
		id := NewID()
		addRun(t, s, "v", finding(id, review.High, "t"))
		must(s.Mark(t.Context(), "v", []review.Mark{{FindingID: id, Action: review.Want}}))
		fmt.Println(id)
	}
}

func TestKilledWriters(t *testing.T) {
	if dir := os.Getenv(writerDir); dir != "" {
		writeForever(t, dir)
	}
	dir := filepath.Join(t.TempDir(), "fresh")
	var confirmed []string
	for round := range 8 {
		var children [2]*exec.Cmd
		var outputs [2]*bufio.Scanner
		for i := range children {
			children[i] = exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledWriters$")
			children[i].Env = []string{writerDir + "=" + dir}
			outputs[i] = bufio.NewScanner(must(children[i].StdoutPipe()))
			check(t, children[i].Start())
		}
		for i, child := range children {
			for lines := 0; outputs[i].Scan(); lines++ {
				confirmed = append(confirmed, outputs[i].Text())
				if lines == round {
					time.Sleep(time.Duration(round) * 300 * time.Microsecond)
					check(t, child.Process.Kill())
				}
			}
			if err := child.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
				t.Fatalf("a writer ended by itself: %v", err)
			}
		}
	}
	s := open(t, Options{Dir: dir})
	for _, id := range confirmed {
		equal(t, "mark on "+id, must(s.Finding(t.Context(), id)).Triage.FollowUp, review.Wanted)
	}
	equal(t, "integrity", must(value[string](s.look(t.Context()), `PRAGMA integrity_check`)), "ok")
}

func TestFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	addRun(t, open(t, Options{Dir: dir}), "v")
	files := must(filepath.Glob(dir + "/*"))
	equal(t, "files", len(files), 3)
	for _, path := range append(files, dir) {
		equal(t, path, must(os.Stat(path)).Mode().Perm()&0o077, os.FileMode(0))
	}
}

func TestAStoreOfAnotherSchemaIsRefusedAndUntouched(t *testing.T) {
	for version, cause := range map[int]string{999: ErrNewer.Error(), oldestVersion - 1: "unreleased build"} {
		o := Options{Dir: t.TempDir()}
		s := must(Open(t.Context(), o))
		check(t, s.write(t.Context(), func(t *tx) error { return t.exec(`UPDATE schema_version SET version = ?`, version) }))
		check(t, s.Close())
		before := must(os.ReadFile(filepath.Join(o.Dir, FileName)))
		if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("schema %d gives %v", version, err)
		}
		equal(t, "same bytes", bytes.Equal(before, must(os.ReadFile(filepath.Join(o.Dir, FileName)))), true)
	}
}

func BenchmarkOpen(b *testing.B) {
	existing := b.TempDir()
	for name, dir := range map[string]func() string{"empty": b.TempDir, "existing": func() string { return existing }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, must(Open(b.Context(), Options{Dir: dir()})).Close())
			}
		})
	}
}

// BenchmarkLargeRun is the store's share of a run with 300 assignments and 300 files.
func BenchmarkLargeRun(b *testing.B) {
	ctx := b.Context()
	for b.Loop() {
		s := must(Open(ctx, Options{Dir: b.TempDir()}))
		runID := addRun(b, s, "v").Run.ID
		r := must(s.Amend(ctx, runID, func(r *review.Record) error { r.Assignments = make([]review.Assignment, 300); return nil }))
		blobs := map[string][]byte{}
		for _, a := range r.Assignments {
			blobs[a.ID] = make([]byte, 20_000)
			a = must(s.Claim(ctx, a.ID, "me", time.Minute))
			must(s.Results(ctx, a.ID))
			a.Status = review.Complete
			check(b, s.Finish(ctx, Finished{Assignment: a, Trace: &review.Trace{}, Results: map[string]review.Result{a.ID: {}}}))
		}
		check(b, s.PutBlobs(ctx, runID, blobs))
		check(b, s.Close())
	}
}

func TestPruningGivesSpaceBack(t *testing.T) {
	o := Options{Dir: t.TempDir()}
	s := must(Open(t.Context(), o))
	check(t, s.PutBlobs(t.Context(), addRun(t, s, "v").Run.ID, map[string][]byte{"large": make([]byte, 4<<20)}))
	addRun(t, s, "v")
	must(s.Prune(t.Context(), 1))
	check(t, s.Close())
	if size := must(os.Stat(filepath.Join(o.Dir, FileName))).Size(); size > 1<<20 {
		t.Errorf("the file still holds %d bytes", size)
	}
}
