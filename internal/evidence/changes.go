package evidence

import (
	"cmp"
	"slices"

	"github.com/tribunal-review/tribunal/internal/graph"
)

// maxChanges is how many of a shard's changed definitions are followed to their users.
const maxChanges = 40

// change is a definition that the shard edits, adds or removes.
type change struct {
	graph.Symbol
	// weight is highest where users may have to change too.
	weight float64
	// called is set for a function, and for a type whose constructor changed.
	called bool
}

// changesIn returns each changed definition once, as the head has it if it still does, the weightiest first.
func changesIn(sources []*source) []change {
	var changes []change
	for _, s := range sources {
		byTitle := map[string]int{}
		add := func(f *graph.File, changed lines) {
			for _, d := range touched(f, changed) {
				c := newChange(graph.Symbol{File: f, Definition: d}, changed, s.weight)
				if at, known := byTitle[c.Title()]; known {
					changes[at].weight, changes[at].called = max(changes[at].weight, c.weight), changes[at].called || c.called
					continue
				}
				byTitle[c.Title()] = len(changes)
				changes = append(changes, c)
			}
		}
		for _, e := range s.edits {
			if s.head != nil {
				add(s.head, e.added)
			}
		}
		for _, e := range s.edits {
			if s.base != nil && e.removed.count() > 0 {
				add(s.base, e.removed)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(b.weight, a.weight) })
	return changes
}

// newChange weighs a changed signature most, and an edit somewhere inside a type least.
func newChange(s graph.Symbol, changed lines, weight float64) change {
	c := change{s, 0.85 * weight, s.Kind.Callable()}
	if changed.start <= s.Line && s.Line <= changed.end {
		c.weight = weight
	} else if s.Kind == graph.Type || s.Kind == graph.Scope {
		c.weight = 0.7 * weight
	}
	if constructed, ok := s.Constructs(); ok {
		c.Symbol = constructed
	}
	return c
}

// touched returns the definitions around an edit that other code can notice:
// the enclosing ones, fields and variables, and the function or interface around those.
func touched(f *graph.File, changed lines) []graph.Definition {
	found := enclosing(f, changed)
	for _, inner := range slices.Clone(found) {
		for d := range f.Around(inner.Line) {
			if inner.Local && d.Kind.Callable() && !d.Local || d.Kind == graph.Interface && d.Name == inner.Owner {
				found = append(found, *d)
			}
		}
	}
	for line := changed.start; line <= changed.end; line++ {
		for d := range f.Around(line) {
			if (d.Kind == graph.Field || d.Kind == graph.Variable) && line == max(d.Line, changed.start) {
				found = append(found, *d)
			}
		}
	}
	return found
}

// enclosing returns the definitions that an edit's lines lie in. One that only
// borders on an insertion or a removal is not among them.
func enclosing(f *graph.File, changed lines) []graph.Definition {
	if changed.count() == 0 {
		for _, d := range slices.Backward(slices.Collect(f.Around(changed.start))) {
			if d.Start < changed.start && d.Kind != graph.Field {
				return []graph.Definition{*d}
			}
		}
		// A body with no closing line ends just above what was removed from it.
		if d, ok := f.Enclosing(changed.start - 1); ok && d.Kind.Callable() && f.Bytes(d.End, d.End) > len("    }\r\n") {
			return []graph.Definition{d}
		}
		return nil
	}
	var found []graph.Definition
	seen := map[int]bool{}
	changed = changed.within(whole(f))
	for line := changed.start; line <= changed.end; line++ {
		d, ok := f.Enclosing(line)
		if ok && !f.Blank(line) && !seen[d.Line] {
			seen[d.Line] = true
			found = append(found, d)
		}
	}
	return found
}
