package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Refresh follows the findings' anchors to a newer snapshot, in place.
func Refresh(ctx context.Context, st *store.Store, findings []review.Finding, newer *snapshot.Snapshot) {
	for i := range findings {
		follow(ctx, st, newer, &findings[i])
	}
}

// follow moves an earlier finding's locations to where their code is now.
func follow(ctx context.Context, st *store.Store, snap *snapshot.Snapshot, f *review.Finding) {
	f.Related = slices.Clone(f.Related)
	for i := range f.Related {
		f.Related[i] = followLocation(snap, f.Related[i])
	}
	if f.Cause != nil {
		f.Cause = new(followLocation(snap, *f.Cause))
	}
	side := cmp.Or(f.Side, review.Head)
	if f.Blob != "" && f.Blob == snap.BlobID(side, nameOn(snap, side, f.Path)) {
		if f.Anchor != review.Stale {
			f.Anchor = review.Active
		}
		return
	}
	at, fate := followFinding(ctx, st, snap, f)
	switch {
	case fate != stays:
		f.Anchor = review.Stale
	case at.Path != f.Path || at.Line != f.Line:
		f.Anchor = review.Moved
	default:
		f.Anchor = review.Active
	}
	f.Location, f.Removed = at, fate == removed || f.Removed && fate != stays
	anchor(snap, f)
}

// fate is what became of some code.
type fate int

const (
	stays fate = iota
	rewritten
	// removed: nothing took its place.
	removed
)

// followFinding finds a finding's own code in a snapshot: through the edits where the
// old file is stored, else by what its excerpt shows around it, else by its quote alone.
func followFinding(ctx context.Context, st *store.Store, snap *snapshot.Snapshot, f *review.Finding) (review.Location, fate) {
	at, lines, ok := reread(snap, f.Location)
	old, _ := st.Blob(ctx, f.Blob)
	switch {
	case !ok:
		return at, removed
	case len(lines) == 0:
		return shift(at, min(at.Line, 1)), removed
	case at.Line == 0:
		return at, stays
	case old != nil:
		return followLines(at, old, lines, f.Anchor == review.Stale)
	case f.Excerpt != nil && f.Anchor != review.Stale:
		spot := match.PinLines(f.Excerpt.Lines, at.Line-f.Excerpt.Start+1, at.Last()-f.Excerpt.Start+1)
		spot.Line = at.Line
		if line, _ := match.Seek(lines, at.Quote, spot); line > 0 {
			return shift(at, line), stays
		}
	}
	return followQuote(at, lines)
}

// followLocation finds a location in a snapshot by its quote.
func followLocation(snap *snapshot.Snapshot, at review.Location) review.Location {
	at, lines, ok := reread(snap, at)
	if ok && at.Line > 0 {
		at, _ = followQuote(at, lines)
	}
	return at
}

// reread gives a location its file's present name, and returns that file.
func reread(snap *snapshot.Snapshot, at review.Location) (_ review.Location, lines []string, ok bool) {
	side := cmp.Or(at.Side, review.Head)
	if snap.BlobID(review.Head, at.Path) == "" {
		at.Path = renamed(snap, at)
	}
	lines, err := snap.Lines(side, nameOn(snap, side, at.Path), 1, 0)
	return at, lines, err == nil
}

func followQuote(at review.Location, lines []string) (review.Location, fate) {
	if start, _, ok := match.Locate(lines, at.Quote, at.Line); ok {
		return shift(at, start), stays
	}
	if at = shift(at, max(1, min(at.Line, len(lines)))); at.Quote == "" {
		return at, stays
	}
	return at, rewritten
}

// followLines follows a location from an old text to new lines. Where its code is gone, it
// returns the nearest place left. A stale location is such a place: its code can only come back.
func followLines(at review.Location, old []byte, lines []string, stale bool) (review.Location, fate) {
	hunks := diff.Between(old, joinLines(lines))
	near, kept := diff.Follow(hunks, at.Line)
	last, lastKept := diff.Follow(hunks, at.Last())
	if !stale && kept && lastKept && last-near == at.Last()-at.Line && !touches(hunks, near+1, last-1) {
		return shift(at, near), stays
	}
	written := func(first, last int) bool {
		return slices.ContainsFunc(hunks, func(h diff.Hunk) bool { return h.NewLines > 0 && touches([]diff.Hunk{h}, first, last) })
	}
	best := 0
	for _, now := range match.Occurrences(lines, at.Quote) {
		// Lines that were there before are another occurrence, not this one moved.
		same := written(now.Start, now.End) || kept && now.Start == near
		if same && (best == 0 || max(now.Start-near, near-now.Start) < max(best-near, near-best)) {
			best = now.Start
		}
	}
	at = shift(at, cmp.Or(best, max(1, min(near, len(lines)))))
	switch {
	case best > 0:
		return at, stays
	case kept || written(near, near):
		return at, rewritten
	}
	return at, removed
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
