package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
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
	f.Anchor, f.Pinned = review.Active, true
	anchor(p.snap, f)
}

// Refresh follows the findings' anchors to a newer snapshot, in place.
func Refresh(ctx context.Context, st *store.Store, findings []review.Finding, newer *snapshot.Snapshot) {
	for i := range findings {
		follow(ctx, st, newer, &findings[i])
	}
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

// follow moves an earlier finding's locations to where their code is now.
func follow(ctx context.Context, st *store.Store, snap *snapshot.Snapshot, f *review.Finding) {
	f.Related = slices.Clone(f.Related)
	for i := range f.Related {
		f.Related[i], _ = followLocation(snap, f.Related[i], nil)
	}
	if f.Cause != nil {
		cause, _ := followLocation(snap, *f.Cause, nil)
		f.Cause = &cause
	}
	side := cmp.Or(f.Side, review.Head)
	if f.Blob != "" && f.Blob == snap.BlobID(side, nameOn(snap, side, f.Path)) {
		if f.Anchor != review.Stale {
			f.Anchor = review.Active
		}
		return
	}
	// Without the old text, the quote alone places the finding.
	old, _ := st.Blob(ctx, f.Blob)
	if f.Anchor == review.Stale {
		old = nil
	}
	at, found := followLocation(snap, f.Location, old)
	switch {
	case !found:
		f.Anchor = review.Stale
	case at.Path != f.Path || at.Line != f.Line:
		f.Anchor = review.Moved
	default:
		f.Anchor = review.Active
	}
	f.Location = at
	anchor(snap, f)
}

// followLocation finds a location's code in a snapshot. Where the code is gone,
// it returns the nearest place left.
func followLocation(snap *snapshot.Snapshot, at review.Location, old []byte) (review.Location, bool) {
	side := cmp.Or(at.Side, review.Head)
	if snap.BlobID(review.Head, at.Path) == "" {
		at.Path = renamed(snap, at)
	}
	lines, err := snap.Lines(side, nameOn(snap, side, at.Path), 1, 0)
	if err != nil || at.Line == 0 {
		return at, err == nil
	}
	span, near := at.Last()-at.Line, at.Line
	written := func(int) bool { return true }
	if old != nil {
		hunks := diff.Between(old, joinLines(lines))
		var kept bool
		near, kept = diff.Follow(hunks, at.Line)
		if last, lastKept := diff.Follow(hunks, at.Last()); kept && lastKept && last == near+span && !touches(hunks, near+1, last-1) {
			return shift(at, near), true
		}
		// A line that was there before is another occurrence, not this one moved.
		written = func(line int) bool { return line == near || touches(hunks, line, line) }
	}
	if start, _, ok := match.Locate(lines, at.Quote, near); ok && written(start) {
		return shift(at, start), true
	}
	return shift(at, max(1, min(near, len(lines)))), old == nil && at.Quote == ""
}

// touches reports whether hunks add a line from first to last, or remove one between them.
func touches(hunks []diff.Hunk, first, last int) bool {
	return first <= last && slices.ContainsFunc(hunks, func(h diff.Hunk) bool {
		return h.NewStart <= last && h.NewStart+max(h.NewLines, 1) > first
	})
}

func shift(at review.Location, line int) review.Location {
	if at.EndLine > 0 {
		at.EndLine += line - at.Line
	}
	at.Line = line
	return at
}

// renamed gives the new name of a file that the head lacks: the one that git
// reports, else that of the only new file which holds the quote.
func renamed(snap *snapshot.Snapshot, at review.Location) string {
	if f := snap.File(at.Path); f != nil && (f.Change == diff.Renamed || at.Side == review.Base) {
		return f.Path
	}
	var holders []string
	for _, f := range snap.Files {
		if at.Quote == "" || f.Excluded != "" || (f.Change != diff.Added && f.Change != diff.Renamed) {
			continue
		}
		if lines, err := snap.Lines(review.Head, f.Path, 1, 0); err == nil {
			if _, _, ok := match.Locate(lines, at.Quote, at.Line); ok {
				holders = append(holders, f.Path)
			}
		}
	}
	if len(holders) == 1 {
		return holders[0]
	}
	return at.Path
}

func joinLines(lines []string) []byte { return []byte(strings.Join(lines, "\n") + "\n") }
