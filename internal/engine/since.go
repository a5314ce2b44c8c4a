package engine

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
)

// removalReach is how many lines from a removal a quote may lie: removed code cannot be quoted.
const removalReach = 2

// mendedAt reports whether a confirmed finding's own code is gone, or the cited
// code was edited since it was confirmed. Without this, enough rounds would wear any finding away.
func (p *Pass) mendedAt(ctx context.Context, f *review.Finding, at review.Location) bool {
	if f.ConfirmedIn.Head == p.snap.Head {
		return false
	}
	if f.Anchor == review.Stale && !f.ConfirmedIn.Adrift {
		return true
	}
	then, exact := p.then(ctx, f.ConfirmedIn, at.Path)
	if at.Side == review.Base {
		// The file is deleted now.
		return len(then) > 0
	}
	if !exact && p.past.showed(f.ID, at, p.snap.BlobID(review.Head, at.Path)) {
		return false
	}
	now, _ := p.lines(review.Head, at.Path)
	before := strings.Split(string(then), "\n")
	return slices.ContainsFunc(diff.Between(then, joinLines(now)), func(h diff.Hunk) bool { return editsCode(h, at, before, now) })
}

// editsCode reports whether a hunk with no context changes more than comments at a location.
func editsCode(h diff.Hunk, at review.Location, before, now []string) bool {
	if !touches([]diff.Hunk{h}, at.Line-removalReach, at.Last()+removalReach) {
		return false
	}
	first, last := h.NewStart, h.NewStart+h.NewLines-1
	if h.NewLines == 0 || match.IsComment(at.Path, now, first, last) {
		return h.OldLines > 0 && !match.IsComment(at.Path, before, h.OldStart, h.OldStart+h.OldLines-1)
	}
	if h.OldLines == 1 && h.NewLines == 1 {
		if tail, ok := strings.CutPrefix(now[first-1], before[h.OldStart-1]); ok && (strings.TrimSpace(tail) == "" || match.QuotesComment(at.Path, now, first, last, tail)) {
			return false
		}
	}
	// Code that was rewritten into fewer lines may have been removed, too.
	return (first <= at.Last() && at.Line <= last) || h.OldLines > h.NewLines
}

// showed reports whether an earlier finding's own record proves that the code at a location was already there.
func (m *past) showed(id string, at review.Location, blob string) bool {
	f := m.byID[id]
	if f == nil || f.Path != at.Path {
		return false
	}
	if f.Excerpt != nil {
		if _, _, ok := match.Locate(f.Excerpt.Lines, at.Quote, 0); ok {
			return true
		}
	}
	return f.Blob != "" && f.Blob == blob
}

// unchanged reports whether the base, and every file that a confirmed finding cites, are as they were then.
func (p *Pass) unchanged(ctx context.Context, f *review.Finding) bool {
	return f.ConfirmedIn.Base == p.snap.Base && !slices.ContainsFunc(f.Paths(), func(name string) bool {
		then, _ := p.then(ctx, f.ConfirmedIn, name)
		now, _ := p.lines(review.Head, name)
		return !bytes.Equal(bytes.TrimSpace(then), bytes.TrimSpace(joinLines(now)))
	})
}

// then is a file's masked text at an earlier sighting, from the store or from
// git. Where neither has it any more, the base stands in, and exact is false.
func (p *Pass) then(ctx context.Context, s *review.Sighting, name string) (text []byte, exact bool) {
	old := nameOn(p.snap, review.Base, name)
	if plan, err := p.store.Plan(ctx, s.RunID); err == nil {
		for _, file := range plan.Files {
			if file.Path != name && file.Path != old {
				continue
			}
			if file.Change == string(diff.Deleted) {
				return nil, true
			}
			if text, err := p.store.Blob(ctx, file.HeadBlob); err == nil {
				return text, true
			}
		}
	}
	for _, tree := range []string{s.Head, s.Base} {
		if text, err := p.snap.RawAt(tree, name); tree != "" && err == nil {
			return []byte(p.req.Masker.Mask(strings.ReplaceAll(string(text), "\r\n", "\n"))), tree == s.Head
		}
	}
	lines, _ := p.lines(review.Base, name)
	return joinLines(lines), false
}
