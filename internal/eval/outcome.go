package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
)

// outcome is what is kept of one review. It knows no defect, so relabelling a case costs nothing.
type outcome struct {
	Verdict    review.Verdict
	Incomplete string
	Unread     bool
	Findings   []claimed
	// Spending and Seconds add up every attempt.
	Spending []spending
	Seconds  float64
	// Judged holds the match judge's answers, by a digest of judge and question.
	Judged map[string][]int
}

// claimed is a finding with all that was merged into it.
type claimed struct {
	Finding
	// Places are lines of the head.
	Places []review.Location
	Claims []review.Claim
}

type spending struct {
	Kind review.Task
	review.Source
	Usage   review.Usage
	Seconds float64
}

func claimsOf(record *review.Record, snap *snapshot.Snapshot) []claimed {
	var all []claimed
	for _, f := range record.Shown() {
		c := claimed{Finding: Finding{Path: f.Path, Line: f.Line, Title: f.Title, Severity: f.Severity, Status: f.Status, RaisedBy: f.RaisedBy}}
		for _, part := range record.Findings {
			if part.ID != f.ID && part.MergedInto != f.ID {
				continue
			}
			c.Places = append(append(c.Places, part.Location), part.Related...)
			if part.Cause != nil {
				c.Places = append(c.Places, *part.Cause)
			}
			for _, candidate := range part.Candidates {
				c.Claims = append(c.Claims, candidate.Claim)
			}
		}
		for i, at := range c.Places {
			if file := snap.File(at.Path); file != nil && at.Side == review.Base && at.Line > 0 {
				first, _ := diff.Follow(file.Hunks, at.Line)
				last, _ := diff.Follow(file.Hunks, at.Last())
				c.Places[i] = review.Location{Path: file.Path, Line: max(first, 1), EndLine: last}
			}
		}
		all = append(all, c)
	}
	return all
}

func (o *outcome) addSpending(ctx context.Context, st *store.Store) error {
	runs, err := st.Runs(ctx, store.RunFilter{})
	if err != nil {
		return err
	}
	for _, run := range runs {
		assignments, err := st.Assignments(ctx, run.ID)
		if err != nil {
			return err
		}
		// A run that was killed has no end of its own.
		ends := []time.Time{run.Started, run.Ended}
		for _, a := range assignments {
			ends = append(ends, a.Ended)
			if a.Reviewer != review.Builtin && a.Status != review.Skipped {
				a.Usage.Reused = 0
				o.Spending = append(o.Spending, spending{a.Kind, review.Source{Reviewer: a.Reviewer, Lens: a.Lens}, a.Usage, report.Seconds(a.Started, a.Ended)})
			}
		}
		o.Seconds += report.Seconds(run.Started, slices.MaxFunc(ends, time.Time.Compare))
	}
	return nil
}

func (o *outcome) usage() (sum review.Usage) {
	for _, s := range o.Spending {
		sum.Add(s.Usage)
	}
	return sum
}

// A trial has a folder with its store until its review is complete, and from then on one file.

// loadOutcome returns nil where the trial has no complete review.
func loadOutcome(dir string, discard bool) (o *outcome, err error) {
	if discard {
		return nil, errors.Join(os.RemoveAll(dir), os.RemoveAll(dir+".json"))
	}
	text, err := os.ReadFile(dir + ".json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &o)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s.json: %w; delete it to review the case again", dir, err)
	}
	return o, nil
}

func (o *outcome) save(dir string) error {
	text, err := json.Marshal(o)
	if err != nil {
		return err
	}
	if err := os.WriteFile(dir+".new", text, 0o600); err != nil {
		return err
	}
	if err := os.Rename(dir+".new", dir+".json"); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// lockFolder keeps two evaluations from paying for the same reviews. The lock ends with the process.
func lockFolder(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.Create(filepath.Join(dir, "lock"))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("another evaluation of the same setup holds %s; wait for it to end: %w", dir, err)
	}
	return func() { _ = f.Close() }, nil
}
