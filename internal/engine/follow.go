package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Refresh follows the findings' anchors to a newer snapshot, in place.
func Refresh(ctx context.Context, st *store.Store, findings []review.Finding, newer *snapshot.Snapshot) {
	t := newTrail(st, newer)
	for i := range findings {
		t.follow(ctx, &findings[i])
	}
}

// trail follows earlier findings into one snapshot.
type trail struct {
	store *store.Store
	snap  *snapshot.Snapshot
	// newFiles are those that a file which the head lacks may have become.
	newFiles func() []newFile
	// last is the file that was followed last: findings come file by file, from one goroutine.
	last edit
}

// edit is how one version of a file became the snapshot's. Without the old version it has no hunks.
type edit struct {
	blob  string
	file  sideFile
	known bool
	hunks []diff.Hunk
}

type newFile struct {
	path, blob string
	text       func() *match.Text
}

func newTrail(st *store.Store, snap *snapshot.Snapshot) *trail {
	return &trail{store: st, snap: snap, newFiles: sync.OnceValue(func() (files []newFile) {
		for _, f := range snap.Files {
			if f.Excluded == "" && (f.Change == diff.Added || f.Change == diff.Renamed) {
				files = append(files, newFile{f.Path, snap.BlobID(review.Head, f.Path), sync.OnceValue(func() *match.Text {
					lines, _ := snap.Lines(review.Head, f.Path, 1, 0)
					return match.NewText(lines)
				})})
			}
		}
		return files
	})}
}

// follow moves an earlier finding's locations to where their code is now.
func (t *trail) follow(ctx context.Context, f *review.Finding) {
	snap := t.snap
	f.Related = slices.Clone(f.Related)
	for i := range f.Related {
		f.Related[i] = t.followLocation(f.Related[i])
	}
	if f.Cause != nil {
		f.Cause = new(t.followLocation(*f.Cause))
	}
	side := cmp.Or(f.Side, review.Head)
	if f.Blob != "" && f.Blob == snap.BlobID(side, nameOn(snap, side, f.Path)) {
		if f.Anchor != review.Stale {
			f.Anchor = review.Active
		}
		return
	}
	at, fate := t.followFinding(ctx, f)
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
func (t *trail) followFinding(ctx context.Context, f *review.Finding) (review.Location, fate) {
	at, lines, ok := t.reread(f.Location, f.Blob)
	if file := (sideFile{at.Side, at.Path}); t.last.blob != f.Blob || t.last.file != file {
		t.last = edit{blob: f.Blob, file: file}
		if old, err := t.store.Blob(ctx, f.Blob); err == nil {
			t.last.known, t.last.hunks = true, diff.Between(old, joinLines(lines))
		}
	}
	switch {
	case !ok:
		return at, removed
	case len(lines) == 0:
		return shift(at, min(at.Line, 1)), removed
	case at.Line == 0:
		return at, stays
	case t.last.known:
		return followLines(at, t.last.hunks, lines, f.Anchor == review.Stale)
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
func (t *trail) followLocation(at review.Location) review.Location {
	at, lines, ok := t.reread(at, "")
	if ok && at.Line > 0 {
		at, _ = followQuote(at, lines)
	}
	return at
}

// reread gives a location its file's present name, and returns that file.
func (t *trail) reread(at review.Location, blob string) (_ review.Location, lines []string, ok bool) {
	snap, side := t.snap, cmp.Or(at.Side, review.Head)
	if snap.BlobID(review.Head, at.Path) == "" {
		at.Path = t.renamed(at, blob)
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

// followLines follows a location through hunks to new lines. Where its code is gone, it
// returns the nearest place left. A stale location is such a place: its code can only come back.
func followLines(at review.Location, hunks []diff.Hunk, lines []string, stale bool) (review.Location, fate) {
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

// renamed gives the new name of a file that the head lacks: the one that git reports,
// else that of the only new file which is the blob, if that is given, or holds the quote.
func (t *trail) renamed(at review.Location, blob string) string {
	if f := t.snap.File(at.Path); f != nil && (f.Change == diff.Renamed || at.Side == review.Base) {
		return f.Path
	}
	var same, holders []string
	for _, f := range t.newFiles() {
		if f.blob == blob {
			same = append(same, f.path)
		}
	}
	if len(same) == 1 {
		return same[0]
	}
	for _, f := range t.newFiles() {
		if at.Quote == "" || len(holders) > 1 {
			break
		}
		if _, _, ok := f.text().Locate(at.Quote, at.Line); ok {
			holders = append(holders, f.path)
		}
	}
	if len(holders) == 1 {
		return holders[0]
	}
	return at.Path
}
