package evidence

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	base = review.Base
	// minScore is the score below which a lead is not worth its bytes, even with room to spare.
	minScore = 10
	// headingBytes is what the prompt spends on introducing a piece.
	headingBytes = 48
	// maxWhys is how many reasons one piece gives.
	maxWhys = 3
)

// page records which lines of which files are shown.
type page struct{ sheets map[sheetKey]*sheet }

type sheetKey struct {
	path string
	side review.Side
}

func (p *page) sheet(f *graph.File) *sheet {
	key := sheetKey{f.Path, f.Side}
	if p.sheets[key] == nil {
		p.sheets[key] = &sheet{file: f, states: make([]state, f.Lines()+2)}
	}
	return p.sheets[key]
}

// fill takes the leads in order of score for as long as they fit.
func (g *gathering) fill() *page {
	slices.SortStableFunc(g.leads, func(a, b lead) int { return cmp.Compare(b.score, a.score) })
	p := &page{sheets: map[sheetKey]*sheet{}}
	for _, s := range g.sources {
		for _, hunk := range s.Hunks {
			for _, line := range hunk.Lines {
				p.cover(s.head, line.New)
				p.cover(s.base, line.Old)
			}
		}
	}
	room := g.budget
	var left []lead
	for _, l := range g.leads {
		sheet := p.sheet(l.file)
		cost := sheet.cost(l.parts)
		if cost > room || l.score < minScore {
			left = append(left, l)
			continue
		}
		room -= cost
		if sheet.show(l) {
			g.notes.add(longLine, l.file.Path)
		}
	}
	for _, l := range left {
		if l.subject != "" && p.sheet(l.file).cost(l.parts) > 0 {
			g.notes.add(l.topic, l.subject)
		}
	}
	return p
}

func (p *page) cover(f *graph.File, line int) {
	if f != nil && line > 0 && line <= f.Lines() {
		p.sheet(f).states[line] = inDiff
	}
}

// pieces lists the shown lines, with the head of each file before its base.
func (p *page) pieces() []Piece {
	var pieces []Piece
	for _, key := range slices.SortedFunc(maps.Keys(p.sheets), func(a, b sheetKey) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(b.side, a.side))
	}) {
		sheet := p.sheets[key]
		for _, run := range sheet.runs() {
			pieces = append(pieces, Piece{Span: review.Span{Path: key.path, Side: key.side, Start: run.start, End: run.end, Why: sheet.why(run)}})
		}
	}
	return pieces
}

// unshown returns the surroundings of the edits to code that have some, and got none of them shown.
func (p *page) unshown(sources []*source) []review.Span {
	var spans []review.Span
	for _, s := range sources {
		if s.head == nil || !graph.IsCode(s.Path) {
			continue
		}
		sheet := p.sheet(s.head)
		for _, e := range s.edits {
			near := e.added.widen(nearbyLines).within(whole(s.head))
			if !s.needsSurroundings(e) || near.count() == 0 || sheet.cost([]lines{near}) == 0 || slices.Contains(sheet.states[near.start:near.end+1], shown) {
				continue
			}
			near = e.added.widen(windowLines / 2).within(whole(s.head))
			if last := len(spans) - 1; last >= 0 && spans[last].Path == s.Path && spans[last].End >= near.start-1 {
				spans[last].End = near.end
			} else {
				spans = append(spans, review.Span{Path: s.Path, Side: review.Head, Start: near.start, End: near.end, Why: "around the change"})
			}
		}
	}
	return spans
}
