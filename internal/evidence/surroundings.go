package evidence

import (
	"github.com/tribunal-review/tribunal/internal/graph"
)

const (
	// nearbyLines are shown on each side of every edit before anything else, the diff's own context included.
	nearbyLines = 6
	// windowLines are shown around an edit that lies in no definition, or in a very long one.
	windowLines = 30
	// longLines is the length past which an enclosing definition is clipped.
	longLines = 120
	// maxWholeBytes is the size up to which a changed file is shown whole.
	maxWholeBytes = 16 << 10
)

// leadToSurroundings adds the source around each edit, and small changed files whole.
func (g *gathering) leadToSurroundings() {
	for _, s := range g.sources {
		baseScore := scoreBase * s.weight
		for _, e := range s.edits {
			if s.needsSurroundings(e) {
				g.surround(s, e.added)
			}
			if s.base == nil || e.removed.count() == 0 {
				continue
			}
			// The base repeats lines of the head, so each further one is worth less.
			for _, d := range enclosing(s.base, e.removed) {
				if !d.Kind.HasMembers() || d.End-d.Line < shortLines {
					g.add(lead{file: s.base, parts: clip(d, e.removed, siteLines, shortLines), why: "enclosing " + d.Title() + " before the change", score: baseScore})
					baseScore *= 0.6
				}
			}
		}
		switch {
		case s.head == nil || s.head.Lines() == 0:
		case s.head.Bytes(1, s.head.Lines()) <= maxWholeBytes:
			g.add(lead{file: s.head, parts: []lines{whole(s.head)}, why: "rest of the changed file", weak: true, score: scoreSmallFile * (0.3 + 0.7*s.weight), subject: s.Path, topic: notWholeNoRoom})
		default:
			g.add(lead{file: s.head, parts: []lines{whole(s.head)}, subject: s.Path, topic: notWholeTooLarge})
		}
	}
}

func (g *gathering) surround(s *source, changed lines) {
	const why = "around the change"
	definitions := enclosing(s.head, changed)
	if len(definitions) == 0 {
		g.add(lead{file: s.head, parts: []lines{changed.widen(windowLines / 2)}, why: why, weak: true, score: windowScore(s)})
		g.add(lead{file: s.head, parts: []lines{changed.widen(windowLines)}, why: why, weak: true, score: windowScore(s) * 0.7})
	}
	for _, d := range definitions {
		why := "enclosing " + d.Title()
		score := scoreEnclosing * (0.4 + 0.6*s.weight)
		if d.End-d.Line >= longLines {
			why += ", clipped"
			g.add(lead{file: s.head, parts: clip(d, changed, 3*windowLines, 2*longLines), why: why, score: scoreRemainder * s.weight})
		}
		// The header and the nearest lines go first, so that a tight budget keeps some of each definition.
		g.add(lead{file: s.head, parts: clip(d, changed, 2*nearbyLines, 2*nearbyLines), why: why, score: score + 10})
		if !d.Kind.HasMembers() || d.End-d.Line < longLines {
			g.add(lead{file: s.head, parts: clip(d, changed, windowLines, longLines), why: why, score: score, subject: "the rest of " + d.Title(), topic: noRoom})
		}
	}
	g.add(lead{file: s.head, parts: []lines{changed.widen(nearbyLines)}, why: why, weak: true, score: scoreNearby})
}

// windowScore is high where a window is all that can stand in for an enclosing definition.
func windowScore(s *source) float64 {
	if s.head.Parsed() || !graph.IsCode(s.Path) {
		return scoreSmallFile * s.weight
	}
	return scoreEnclosing * s.weight
}
