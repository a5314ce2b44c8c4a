package engine

import (
	"cmp"
	"strings"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// Bounds of the excerpt that a finding keeps.
const (
	excerptMargin    = 3
	excerptLines     = 24
	excerptLineBytes = 400
)

// Move puts a finding where somebody says it belongs. Outside the change, it still
// names its cause, or the next run would take it for reverted.
func (p *Pass) Move(f *review.Finding, to review.Location) {
	from := f.Location
	if f.Location, f.Warnings = p.locate(to); f.Cause == nil && !p.inDiff(f.Location) && p.snap.File(from.Path) != nil {
		f.Cause = &from
	}
	f.Anchor, f.Removed, f.Pinned = review.Active, false, true
	anchor(p.snap, f)
}

// anchor records which file a finding's lines refer to, and the code around them.
func anchor(snap *snapshot.Snapshot, f *review.Finding) {
	side := cmp.Or(f.Side, review.Head)
	name := nameOn(snap, side, f.Path)
	f.Blob, f.Excerpt = snap.BlobID(side, name), nil
	if f.Line == 0 {
		return
	}
	start := max(1, f.Line-excerptMargin)
	lines, err := snap.Lines(side, name, start, min(f.Last()+excerptMargin, start+excerptLines-1))
	if err != nil || len(lines) == 0 {
		return
	}
	f.Excerpt = &review.Excerpt{Start: start}
	for _, line := range lines {
		f.Excerpt.Lines = append(f.Excerpt.Lines, frame.Clip(line, excerptLineBytes))
	}
}

// stamp records that this run judges the finding, and against which base.
func (p *Pass) stamp(f *review.Finding) {
	f.SeenIn, f.Bases, f.OutOfScope = scopeOf(p.snap.Snapshot), map[string]string{}, false
	for _, name := range f.Paths() {
		if file := p.snap.File(name); file != nil {
			f.Bases[name] = file.OldBlob
		}
	}
}

func scopeOf(s review.Snapshot) string {
	return strings.Join(append([]string{string(s.Scope)}, s.Paths...), " ")
}

func joinLines(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }
