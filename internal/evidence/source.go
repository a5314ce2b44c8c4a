package evidence

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// lines is a range of line numbers, with both ends. It is empty where end < start.
type lines struct{ start, end int }

func (l lines) count() int { return max(l.end-l.start+1, 0) }

func (l lines) widen(by int) lines { return lines{l.start - by, l.end + by} }

func (l lines) within(outer lines) lines {
	return lines{max(l.start, outer.start), min(l.end, outer.end)}
}

func linesOf(d graph.Definition) lines { return lines{d.Start, d.End} }

func whole(f *graph.File) lines { return lines{1, f.Lines()} }

// source is a changed file of the shard. Its head or base is nil where that side is missing or not needed.
type source struct {
	*diff.File
	head, base *graph.File
	// err says why the head could not be read.
	err   error
	edits []edit
	// weight lowers all leads from tests, data and prose.
	weight float64
}

// edit is one run of changed lines. An empty side starts where the other's lines would go.
type edit struct{ added, removed lines }

// read outlines the shard's files, all at once, and notes each that has no outline.
func (g *gathering) read() {
	var sources []*source
	var reading sync.WaitGroup
	for _, f := range g.shard.Files {
		if !graph.IsRegular(f) {
			continue
		}
		s := &source{File: f, edits: editsOf(f), weight: weightOf(f.Path)}
		sources = append(sources, s)
		if f.Change != diff.Deleted {
			reading.Go(func() { s.head, s.err = g.graph.File(review.Head, f.Path) })
		}
		if slices.ContainsFunc(s.edits, func(e edit) bool { return e.removed.count() > 0 }) {
			// Without its base, as in a bare patch, a file still has the head's evidence.
			reading.Go(func() { s.base, _ = g.graph.File(review.Base, f.BasePath()) })
		}
	}
	reading.Wait()
	for _, s := range sources {
		switch {
		case errors.Is(s.err, snapshot.ErrTooLarge):
			g.notes.add(tooLarge, s.Path)
			continue
		case s.err != nil:
			g.notes.add(unavailable, s.Path)
			continue
		case s.head != nil && s.head.Limit != "":
			g.notes.add(unparsed, s.Path+" ("+s.head.Limit+")")
		}
		if folder := g.graph.Reach(s.Path); folder != "" && s.head != nil {
			g.notes.add(confined, folder)
		}
		g.sources = append(g.sources, s)
	}
}

func weightOf(path string) float64 {
	switch {
	case !graph.IsCode(path):
		return 0.3
	case graph.IsTest(path):
		return 0.5
	}
	return 1
}

// needsSurroundings is false for an edit to imports and blank lines alone, which the diff explains.
func (s *source) needsSurroundings(e edit) bool {
	onlyImports := func(f *graph.File, changed lines) bool {
		for line := changed.start; line <= changed.end; line++ {
			if f == nil || line > f.Lines() || !f.IsImport(line) && !f.Blank(line) {
				return false
			}
		}
		return true
	}
	return s.head != nil && (!onlyImports(s.head, e.added) || !onlyImports(s.base, e.removed))
}

func editsOf(f *diff.File) []edit {
	var edits []edit
	for _, hunk := range f.Hunks {
		old, current := hunk.OldStart, hunk.NewStart
		inEdit := false
		for _, line := range hunk.Lines {
			old, current = cmp.Or(line.Old, old), cmp.Or(line.New, current)
			if line.Op != diff.Keep && !inEdit {
				edits = append(edits, edit{lines{current, current - 1}, lines{old, old - 1}})
			}
			inEdit = line.Op != diff.Keep
			switch line.Op {
			case diff.Add:
				edits[len(edits)-1].added.end = current
			case diff.Remove:
				edits[len(edits)-1].removed.end = old
			}
			old, current = max(old, line.Old+1), max(current, line.New+1)
		}
	}
	return edits
}
