package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/evidence"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/shard"
)

// Two parts of a run are not shards of its ledger.
const (
	// overview shows the outline of a change of several shards, for the intent
	// lens. It also takes in findings that belong to no shard.
	overview = "overview"
	// facts holds what the analyzers found.
	facts = "analyzers"
)

// part is a shard with what was gathered for it. Findings are formed and verified part by part.
type part struct {
	shard.Shard
	hunks  []review.Hunk
	packet *evidence.Packet
	// shared is the middle of each of its prompts, and sharedHash its hash.
	shared, sharedHash string
}

// split cuts the snapshot into parts.
func (p *Pass) split(size int) {
	p.parts, p.byID, p.byPath = nil, map[string]*part{}, map[string][]*part{}
	for _, s := range shard.Split(p.snap.Files, size) {
		pt := &part{Shard: s, hunks: s.Ledger()}
		p.parts = append(p.parts, pt)
		for _, path := range s.Paths() {
			p.byPath[path] = append(p.byPath[path], pt)
		}
	}
	p.parts = append(p.parts, &part{Shard: shard.Shard{ID: overview}}, &part{Shard: shard.Shard{ID: facts}})
	for _, pt := range p.parts {
		p.byID[pt.ID] = pt
	}
}

// shards are the parts that the ledger lists.
func (p *Pass) shards() []*part { return p.parts[:len(p.parts)-2] }

// home is the part that a claim belongs to: the one nearest to the changed code that it cites.
func (p *Pass) home(c review.Claim) *part {
	for _, at := range cited(c) {
		var best *part
		least := math.MaxInt
		for _, pt := range p.byPath[at.Path] {
			if _, d := pt.nearest(at); d < least {
				best, least = pt, d
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// cited lists a claim's locations, the likeliest to be changed code first.
func cited(c review.Claim) []review.Location {
	var all []review.Location
	if c.Cause != nil {
		all = append(all, *c.Cause)
	}
	return append(append(all, c.Location), c.Related...)
}

// nearest returns the part's hunk that is closest to a location, and how many
// lines away it is. With no hunk in that file the distance is math.MaxInt.
func (pt *part) nearest(at review.Location) (hunk review.Hunk, distance int) {
	distance = math.MaxInt
	for _, h := range pt.hunks {
		if d := max(h.Start-at.Last(), at.Line-h.End, 0); h.Path == at.Path && d < distance {
			hunk, distance = h, d
		}
	}
	return hunk, distance
}

// inDiff reports whether the diff shows a location's lines. With ops, one of them must have such an op.
func (p *Pass) inDiff(at review.Location, ops ...diff.Op) bool {
	file := p.snap.File(at.Path)
	if file == nil {
		return false
	}
	for _, h := range file.Hunks {
		if at.Side != review.Base && (h.NewStart > at.Last() || h.NewStart+h.NewLines < at.Line) {
			continue
		}
		for _, l := range h.Lines {
			n := l.New
			if at.Side == review.Base {
				n = l.Old
			}
			if n > 0 && n >= at.Line && n <= at.Last() && (len(ops) == 0 || slices.Contains(ops, l.Op)) {
				return true
			}
		}
	}
	return false
}

// outline fills the overview with the first hunks of as many files as fit, then
// with further ones, and notes every changed file.
func (p *Pass) outline(room int) {
	var files []*diff.File
	for _, f := range p.snap.Files {
		if f.Excluded == "" {
			files = append(files, f)
		}
	}
	notes := []string{"This is an outline of a larger change: only some hunks are shown. The changed files are:"}
	ledger := p.snap.Ledger()
	for i, f := range ledger {
		note := fmt.Sprintf("%s (%s, +%d -%d)", f.Path, f.Change, f.Added, f.Removed)
		if len(note)*len(notes) > room/3 {
			notes = append(notes, fmt.Sprintf("and %d more, which the list tool gives", len(ledger)-i))
			break
		}
		notes = append(notes, note)
	}
	room -= min(room/3, 50*len(notes))

	shown := make([]int, len(files))
	for round, grew := 0, true; grew; round++ {
		grew = false
		for i, f := range files {
			if shown[i] == round && round < len(f.Hunks) && hunkBytes(f.Hunks[round]) <= room {
				room -= hunkBytes(f.Hunks[round])
				shown[i], grew = round+1, true
			}
		}
	}
	pt := p.byID[overview]
	pt.Files, pt.packet = nil, &evidence.Packet{Notes: notes}
	for i, f := range files {
		if shown[i] > 0 {
			cut := *f
			cut.Hunks = f.Hunks[:shown[i]]
			pt.Files = append(pt.Files, &cut)
		}
	}
}

// hunkBytes is about what a hunk takes in a prompt, with its heading and line numbers.
func hunkBytes(h diff.Hunk) int {
	n := 100
	for _, l := range h.Lines {
		n += len(l.Text) + 7
	}
	return n
}
