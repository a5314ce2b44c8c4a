package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Ignore makes the ignore file's entry for a stored finding. It covers each of the
// finding's sources, and those of the findings that it shows, at the place that each cited.
func Ignore(ctx context.Context, st *store.Store, f review.Finding, reason string) (review.Ignored, error) {
	shown, err := st.MergedInto(ctx, f.RunID, f.ID)
	if err != nil {
		return review.Ignored{}, err
	}
	var all []review.Wording
	for _, source := range append([]review.Finding{f}, shown...) {
		text, err := st.Blob(ctx, source.Blob)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return review.Ignored{}, err
		}
		lines := strings.Split(string(text), "\n")
		claims := []review.Claim{source.Claim}
		for i, c := range source.Candidates {
			c.Line, c.Quote = sourceLine(&source, i), cmp.Or(c.Quote, source.Quote)
			claims = append(claims, c.Claim)
		}
		for _, c := range claims {
			w := review.Wording{Path: source.Path, Spot: match.Pin(lines, c.Quote, c.Line), Quote: c.Quote, Title: c.Title, Body: c.Body}
			if source.Side == review.Base {
				w.Side = review.Base
			}
			if !slices.Contains(all, w) {
				all = append(all, w)
			}
		}
	}
	return review.Ignored{ID: f.ID, Path: f.Path, Spot: all[0].Spot, Quote: f.Quote, Title: f.Title, Body: f.Body, Reason: reason, Also: all[1:]}, nil
}

// ignoreFile is the ignore file as it bears on one snapshot.
type ignoreFile struct {
	byID map[string]*review.Suppression
	// byPath places a file's entries when they are first asked for. An item's ID is its entry's.
	byPath map[string]func() []match.Item
}

func (p *Pass) readIgnored() ignoreFile {
	file := ignoreFile{map[string]*review.Suppression{}, map[string]func() []match.Item{}}
	type owned struct {
		id string
		review.Wording
	}
	byPath := map[string][]owned{}
	for _, entry := range p.req.Ignored {
		file.byID[entry.ID] = &review.Suppression{SameAs: entry.ID, Ignored: true, Reason: entry.Reason}
		for _, w := range entry.Wordings() {
			if p.snap.File(w.Path) != nil && p.snap.BlobID(review.Head, w.Path) == "" {
				w.Path = p.trail.renamed(review.Location{Path: w.Path, Quote: w.Quote}, "")
			}
			byPath[w.Path] = append(byPath[w.Path], owned{entry.ID, w})
		}
	}
	for path, wordings := range byPath {
		file.byPath[path] = sync.OnceValue(func() (items []match.Item) {
			head, _ := p.lines(review.Head, path)
			base, _ := p.lines(review.Base, path)
			for _, w := range wordings {
				item := placeWording(w.Wording, base, head)
				item.ID = w.id
				items = append(items, item)
			}
			return items
		})
	}
	return file
}

// placeWording gives an entry the one place that it covers in a file. Where it fits the base as well as
// the head, it follows the diff, so that a copy which the change pastes beside it is not taken for it.
func placeWording(w review.Wording, base, head []string) match.Item {
	item := match.Item{Path: w.Path, Line: w.Line, Quote: w.Quote, Title: w.Title, Body: w.Body}
	if strings.TrimSpace(w.Quote) == "" {
		return item
	}
	inHead, headFit := match.Seek(head, w.Quote, w.Spot)
	inBase, baseFit := match.Seek(base, w.Quote, w.Spot)
	if inBase > 0 && slices.Compare(baseFit, headFit) >= 0 {
		at, _ := findQuote(match.NewText(base), review.Location{Line: inBase, Quote: w.Quote}, review.Base)
		at, fate := followLines(at, diff.Between(joinLines(base), joinLines(head)), head, false)
		if inHead = at.Line; fate == removed {
			inHead = 0
		}
	} else if inHead == 0 {
		inHead = match.SeekRewrite(head, w.Spot, 1+strings.Count(strings.TrimSpace(w.Quote), "\n"))
	}
	// An entry on code that the change removes has its place in the base.
	if w.Side == review.Base {
		inHead = inBase
	}
	item.Line, item.Anchored, item.Gone = inHead, inHead > 0, inHead == 0
	return item
}
