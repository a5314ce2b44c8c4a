package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
)

// HunkQuery is the input of list_hunks.
type HunkQuery struct {
	RunName
	Path  string `json:"path,omitempty" doc:"Only this file."`
	Since string `json:"since,omitempty" doc:"Another run of the review. Its head takes the place of the base."`
	Lines int    `json:"lines,omitempty" minimum:"1" maximum:"100000" doc:"Files come with their hunks until so many lines are given. Default 2,000."`
}

// HunkList is the change, file by file.
type HunkList struct {
	Files []FileHunks `json:"files"`
}

// FileHunks is one changed file, with secrets masked.
type FileHunks struct {
	review.File
	Hunks    []Hunk `json:"hunks"`
	Deferred bool   `json:"deferred,omitempty" doc:"Its hunks are left out: ask for them by path."`
}

// Hunk is one run of changed lines, and who read it.
type Hunk struct {
	BaseBefore int      `json:"base_before" doc:"How many lines of the base come before it."`
	HeadBefore int      `json:"head_before" doc:"How many lines of the head come before it."`
	Heading    string   `json:"heading,omitempty"`
	Lines      []string `json:"lines" doc:"Each starts with +, - or a space."`
	Readers    []string `json:"readers" doc:"The reviewers that covered all of it."`
}

func listHunks(ctx context.Context, c *Call, in HunkQuery) (HunkList, error) {
	out := HunkList{Files: []FileHunks{}}
	var r review.Record
	var errs [3]error
	r.Run, errs[0] = c.Store.Run(ctx, c.Place.RunID)
	r.Plan, errs[1] = c.Store.Plan(ctx, c.Place.RunID)
	r.Assignments, errs[2] = c.Store.Assignments(ctx, c.Place.RunID)
	if err := cmp.Or(errs[:]...); err != nil {
		return out, err
	}
	wanted := func(f review.File) bool { return in.Path == "" || f.Path == in.Path }
	changes, err := c.changes(ctx, r.Plan, wanted)
	if err == nil && in.Since != "" {
		changes, err = c.changesSince(ctx, in.Since, r.Plan, changes, wanted)
	}
	if err == nil && in.Path != "" && len(changes) == 0 {
		err = notFound("the change does not touch %q", in.Path)
	}
	readers, room := r.Readers(), cmp.Or(in.Lines, 2000)
	for _, change := range changes {
		file := FileHunks{File: change.File, Hunks: []Hunk{}}
		for _, h := range change.hunks {
			room -= len(h.Lines)
		}
		if file.Deferred = room < 0 && in.Path == ""; !file.Deferred {
			for _, h := range change.hunks {
				file.Hunks = append(file.Hunks, showHunk(h, hunkReaders(r.Plan.Ledger, readers, file.Path, h)))
			}
		}
		out.Files = append(out.Files, file)
	}
	return out, err
}

func showHunk(h diff.Hunk, readers []string) Hunk {
	shown := Hunk{Heading: h.Heading, Readers: readers}
	shown.BaseBefore, shown.HeadBefore = h.Before()
	for _, l := range h.Lines {
		shown.Lines = append(shown.Lines, string(rune(l.Op))+strings.TrimSuffix(l.Text, "\r"))
	}
	return shown
}

// hunkReaders names who read every part of the ledger that the hunk overlaps.
func hunkReaders(ledger []review.Hunk, byShard map[string][]string, path string, h diff.Hunk) []string {
	readers, first := []string{}, true
	for _, part := range ledger {
		if part.Path != path || part.End < h.NewStart || part.Start > h.NewStart+max(h.NewLines-1, 0) {
			continue
		}
		if first {
			readers, first = append(readers, byShard[part.Shard]...), false
		}
		readers = slices.DeleteFunc(readers, func(name string) bool { return !slices.Contains(byShard[part.Shard], name) })
	}
	return readers
}

type fileChange struct {
	review.File
	hunks []diff.Hunk
}

// changes reads the stored patch, so it needs no repository.
func (c *Call) changes(ctx context.Context, plan *review.Plan, wanted func(review.File) bool) (changes []fileChange, err error) {
	var files []*diff.File
	if plan.PatchBlob != "" {
		if files, err = snapshot.ReadPatch(plan.PatchBlob, func(id string) ([]byte, error) { return c.Store.Blob(ctx, id) }); err != nil {
			return nil, err
		}
	}
	hunks := make(map[string][]diff.Hunk, len(files))
	for _, f := range files {
		hunks[f.Path] = append(hunks[f.Path], f.Hunks...)
	}
	for _, f := range plan.Files {
		if wanted(f) {
			changes = append(changes, fileChange{f, hunks[f.Path]})
		}
	}
	return changes, nil
}

// changesSince compares the two runs' heads. A file of which a version was not
// stored keeps its whole change, so that nothing new is hidden.
func (c *Call) changesSince(ctx context.Context, runID string, plan *review.Plan, whole []fileChange, wanted func(review.File) bool) ([]fileChange, error) {
	if place, err := c.Store.Locate(ctx, store.KindRun, runID); err != nil || place.ReviewID != c.Place.ReviewID {
		return nil, Invalid("since: the review has no run %q", runID)
	}
	earlier, err := c.Store.Plan(ctx, runID)
	if err != nil {
		return nil, err
	}
	then, now := map[string]review.File{}, map[string]bool{}
	for _, f := range plan.Files {
		now[f.Path], now[f.OldPath] = true, true
	}
	for _, f := range earlier.Files {
		then[f.Path] = f
		if wanted(f) && !now[f.Path] {
			// Its change has been taken back.
			whole = append(whole, fileChange{File: review.File{Path: f.Path, Change: string(diff.Modified), HeadBlob: f.BaseBlob, Excluded: f.Excluded}})
		}
	}
	var changes []fileChange
	for _, change := range whole {
		old, known := then[change.Path]
		if known && old.HeadBlob == change.HeadBlob && (old.HeadBlob != "" || old.Change == string(diff.Deleted)) {
			continue
		}
		if known && cmp.Or(old.HeadBlob, change.HeadBlob) != "" {
			if err := c.compare(ctx, old.HeadBlob, &change); err != nil && !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b fileChange) int { return cmp.Compare(a.Path, b.Path) })
	return changes, nil
}

// compare makes the change lead from a stored blob to the file's head.
func (c *Call) compare(ctx context.Context, from string, change *fileChange) (err error) {
	var texts [2][]byte
	for i, id := range []string{from, change.HeadBlob} {
		if id == "" {
			continue
		}
		if texts[i], err = c.Store.Blob(ctx, id); err != nil {
			return err
		}
	}
	change.hunks, change.BaseBlob, change.Change = diff.Compare(texts[0], texts[1]), from, string(diff.Modified)
	change.Added, change.Removed = (&diff.File{Hunks: change.hunks}).Count()
	if from == "" {
		change.Change = string(diff.Added)
	} else if change.HeadBlob == "" {
		change.Change = string(diff.Deleted)
	}
	return nil
}
