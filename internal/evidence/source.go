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
			if line.Op == diff.Add {
				edits[len(edits)-1].added.end = current
			} else if line.Op == diff.Remove {
				edits[len(edits)-1].removed.end = old
			}
			old, current = max(old, line.Old+1), max(current, line.New+1)
		}
	}
	return edits
}

// enclosing returns the definitions that an edit's lines lie in. One that only
// borders on an insertion or a removal is not among them.
func enclosing(f *graph.File, changed lines) []graph.Definition {
	if changed.count() == 0 {
		for _, d := range slices.Backward(f.Around(changed.start)) {
			if d.Start < changed.start && d.Kind != graph.Field {
				return []graph.Definition{d}
			}
		}
		// A body with no closing line ends just above what was removed from it.
		if d, ok := f.Enclosing(changed.start - 1); ok && d.Kind.Callable() && f.Bytes(d.End, d.End) > len("    }\r\n") {
			return []graph.Definition{d}
		}
		return nil
	}
	var found []graph.Definition
	changed = changed.within(whole(f))
	for line := changed.start; line <= changed.end; line++ {
		d, ok := f.Enclosing(line)
		if ok && !f.Blank(line) && !slices.ContainsFunc(found, func(known graph.Definition) bool { return known.Line == d.Line }) {
			found = append(found, d)
		}
	}
	return found
}

// change is a definition that the shard edits, adds or removes.
type change struct {
	graph.Symbol
	// weight is highest where users may have to change too.
	weight float64
	// called is set for a function, and for a type whose constructor changed.
	called bool
}

// maxChanges is how many of a shard's changed definitions are followed to their users.
const maxChanges = 40

func changesIn(sources []*source) []change {
	var changes []change
	add := func(s *source, f *graph.File, changed lines) {
		touched := enclosing(f, changed)
		for _, d := range f.Definitions {
			isOwnLine := (d.Kind == graph.Field || d.Kind == graph.Variable) && changed.within(lines{d.Line, d.End}).count() > 0
			holdsLocal := d.Kind.Callable() && !d.Local && slices.ContainsFunc(touched, func(t graph.Definition) bool { return t.Local && d.Start <= t.Line && t.Line <= d.End })
			holdsMember := d.Kind == graph.Interface && slices.ContainsFunc(touched, func(t graph.Definition) bool { return t.Owner == d.Name })
			if isOwnLine || holdsLocal || holdsMember {
				touched = append(touched, d)
			}
		}
		for _, d := range touched {
			c := change{graph.Symbol{File: f, Definition: d}, 0.85 * s.weight, d.Kind.Callable()}
			if changed.start <= d.Line && d.Line <= changed.end {
				c.weight = s.weight
			} else if d.Kind == graph.Type || d.Kind == graph.Scope {
				c.weight = 0.7 * s.weight
			}
			if constructed, ok := c.Constructs(); ok {
				c.Symbol = constructed
			}
			at := slices.IndexFunc(changes, func(known change) bool {
				return known.Title() == c.Title() && (known.File == s.head || known.File == s.base)
			})
			if at < 0 {
				changes = append(changes, c)
			} else {
				changes[at].weight, changes[at].called = max(changes[at].weight, c.weight), changes[at].called || c.called
			}
		}
	}
	for _, s := range sources {
		for _, e := range s.edits {
			if s.head != nil {
				add(s, s.head, e.added)
			}
		}
		for _, e := range s.edits {
			if s.base != nil && e.removed.count() > 0 {
				add(s, s.base, e.removed)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(b.weight, a.weight) })
	return changes
}
