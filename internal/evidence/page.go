package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

const (
	base = review.Base
	// minScore is the score below which a lead is not worth its bytes, even with room to spare.
	minScore = 10
	// headingBytes is what the prompt spends on introducing a piece.
	headingBytes = 48
	// maxLineBytes keeps minified and generated lines out.
	maxLineBytes = 1000
	// maxWhys is how many reasons one piece gives.
	maxWhys = 3
)

// The states of a line. A positive state is one more than the index of the lead that shows it.
const (
	free    = 0
	inDiff  = -1
	tooLong = -2
)

// page records which lines are shown, and for which lead.
type page struct {
	leads  []lead
	sheets map[sheetKey]*sheet
}

type sheetKey struct {
	path string
	side review.Side
}

type sheet struct {
	file *graph.File
	// states is indexed by line number.
	states []int32
}

func (p *page) sheet(f *graph.File) *sheet {
	key := sheetKey{f.Path, f.Side}
	if p.sheets[key] == nil {
		p.sheets[key] = &sheet{f, make([]int32, f.Lines()+2)}
	}
	return p.sheets[key]
}

// fill takes the leads in order of score for as long as they fit.
func (g *gathering) fill() *page {
	slices.SortStableFunc(g.leads, func(a, b lead) int { return cmp.Compare(b.score, a.score) })
	p := &page{leads: g.leads, sheets: map[sheetKey]*sheet{}}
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
	for i, l := range g.leads {
		sheet := p.sheet(l.file)
		cost := sheet.cost(l.parts)
		if cost > room || l.score < minScore {
			left = append(left, l)
			continue
		}
		room -= cost
		if sheet.show(l.parts, int32(i+1)) {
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

// cost is the size of the lines that are not shown yet. It is zero if they are all blank.
func (s *sheet) cost(parts []lines) int {
	cost, blank := 0, true
	for _, part := range parts {
		part = part.within(whole(s.file))
		for line := part.start; line <= part.end; line++ {
			if size := s.file.Bytes(line, line); s.states[line] == free && size <= maxLineBytes {
				cost += size
				blank = blank && s.file.Blank(line)
			}
		}
		if part.count() > 0 && s.states[part.start-1] <= free && s.states[part.start] == free && s.states[part.end+1] <= free {
			cost += headingBytes
		}
	}
	if blank {
		return 0
	}
	return cost
}

// show reports whether it had to leave out a very long line.
func (s *sheet) show(parts []lines, state int32) (skipped bool) {
	for _, part := range parts {
		part = part.within(whole(s.file))
		for line := part.start; line <= part.end; line++ {
			switch {
			case s.states[line] != free:
			case s.file.Bytes(line, line) > maxLineBytes:
				s.states[line], skipped = tooLong, true
			default:
				s.states[line] = state
			}
		}
	}
	return skipped
}

// runs returns the runs of shown lines. Blank lines join the runs on both sides of them, and make none alone.
func (s *sheet) runs() []lines {
	var runs []lines
	joins := false
	for line := 1; line <= s.file.Lines(); line++ {
		switch state, last := s.states[line], len(runs)-1; {
		case state >= free && s.file.Blank(line):
			if joins && state > free && runs[last].end == line-1 {
				runs[last].end = line
			}
		case state <= free:
			joins = false
		case joins:
			runs[last].end = line
		default:
			start := line
			for s.states[start-1] > free {
				start--
			}
			runs, joins = append(runs, lines{start, line}), true
		}
	}
	return runs
}

// pieces reads the shown lines, masked, with the head of each file before its base.
func (p *page) pieces(snap *snapshot.Snapshot) ([]Piece, error) {
	var pieces []Piece
	for _, key := range slices.SortedFunc(maps.Keys(p.sheets), func(a, b sheetKey) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(b.side, a.side))
	}) {
		sheet := p.sheets[key]
		for _, run := range sheet.runs() {
			text, err := snap.Lines(key.side, key.path, run.start, run.end)
			if err != nil {
				return nil, fmt.Errorf("read evidence from %s: %w", key.path, err)
			}
			span := review.Span{Path: key.path, Side: key.side, Start: run.start, End: run.start + len(text) - 1, Why: p.why(sheet.states[run.start : run.end+1])}
			if len(text) > 0 {
				pieces = append(pieces, Piece{span, text})
			}
		}
	}
	return pieces, nil
}

// why gives the reasons of the best leads among a run's lines.
func (p *page) why(states []int32) string {
	var whys []string
	for _, state := range slices.Compact(slices.Sorted(slices.Values(states))) {
		if state <= free || len(whys) == maxWhys {
			continue
		}
		why := p.leads[state-1].why
		// Shared names are a reason only where there is no better one.
		isWeak := strings.HasPrefix(why, "uses ") || strings.HasSuffix(why, " the change") && !strings.HasPrefix(why, "enclosing")
		if !slices.Contains(whys, why) && (len(whys) == 0 || !isWeak) {
			whys = append(whys, why)
		}
	}
	return strings.Join(whys, "; ")
}

// unshown returns the surroundings of the edits that have some, and got none of them shown.
func (p *page) unshown(sources []*source) []review.Span {
	var spans []review.Span
	for _, s := range sources {
		if s.head == nil {
			continue
		}
		sheet := p.sheet(s.head)
		for _, e := range s.edits {
			near := e.added.widen(nearbyLines).within(whole(s.head))
			if near.count() == 0 || sheet.cost([]lines{near}) == 0 || slices.Max(sheet.states[near.start:near.end+1]) > free {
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
