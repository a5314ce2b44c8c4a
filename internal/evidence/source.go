package evidence

import (
	"cmp"
	"errors"
	"slices"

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
	edits      []edit
	// weight lowers all leads from tests, data and prose.
	weight float64
}

// edit is one run of changed lines. An empty side starts where the other's lines would go.
type edit struct{ added, removed lines }

func (g *gathering) read(f *diff.File) {
	if !graph.IsRegular(f) {
		return
	}
	s := &source{File: f, edits: editsOf(f), weight: 1}
	switch {
	case !graph.IsCode(f.Path):
		s.weight = 0.3
	case graph.IsTest(f.Path):
		s.weight = 0.5
	}
	if f.Change != diff.Deleted {
		var err error
		switch s.head, err = g.graph.File(review.Head, f.Path); {
		case errors.Is(err, snapshot.ErrTooLarge):
			g.notes.add(tooLarge, f.Path)
		case err != nil:
			g.notes.add(unavailable, f.Path)
		case s.head.Limit != "":
			g.notes.add(unparsed, f.Path+" ("+s.head.Limit+")")
		}
		if err != nil {
			return
		}
		if folder := g.graph.Reach(f.Path); folder != "" {
			g.notes.add(confined, folder)
		}
	}
	if slices.ContainsFunc(s.edits, func(e edit) bool { return e.removed.count() > 0 }) {
		// Without its base, as in a bare patch, a file still has the head's evidence.
		s.base, _ = g.graph.File(review.Base, f.BasePath())
	}
	g.sources = append(g.sources, s)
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
