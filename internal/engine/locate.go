package engine

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// placed is a candidate, and its claim with each location found in the snapshot.
type placed struct {
	review.Candidate
	located  review.Claim
	warnings []string
}

// locateAll places the candidates of some assignments.
func (p *Pass) locateAll(ctx context.Context, assignments []review.Assignment) ([]placed, error) {
	var ids []string
	for _, a := range assignments {
		ids = append(ids, a.ID)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	candidates, err := p.store.Candidates(ctx, p.rec.Run.ID, ids...)
	return p.placeAll(candidates), err
}

func (p *Pass) placeAll(candidates []review.Candidate) []placed {
	claims := make([]placed, len(candidates))
	for i, c := range candidates {
		c.Claim = p.maskedClaim(c.Claim)
		claims[i] = p.place(c)
	}
	return claims
}

// looseClaims places the candidates of assignments that span the whole change, and sorts them into parts.
func (p *Pass) looseClaims(ctx context.Context, state *view) (map[string][]placed, error) {
	claims, err := p.locateAll(ctx, state.finders(""))
	byPart := map[string][]placed{}
	for _, c := range claims {
		id := p.partOf(c)
		byPart[id] = append(byPart[id], c)
	}
	return byPart, err
}

// partOf names the part for a claim of an assignment that spans the whole change.
func (p *Pass) partOf(c placed) string {
	if c.Fact {
		return facts
	}
	return cmp.Or(p.home(c.located), p.byID[overview]).ID
}

func (p *Pass) place(c review.Candidate) placed {
	out := placed{Candidate: c, located: c.Claim}
	out.located.Kind = cmp.Or(c.Kind, review.Defect)
	out.located.Location, out.warnings = p.locate(c.Location)
	out.located.Related = nil
	for _, at := range c.Related {
		at, _ = p.locate(at)
		out.located.Related = append(out.located.Related, at)
	}
	if c.Cause != nil {
		at, _ := p.locate(*c.Cause)
		out.located.Cause = &at
	}
	return out
}

// locate finds a location by its quote, nearest the cited line. What cannot be
// found keeps the place that was given, and gets a warning.
func (p *Pass) locate(at review.Location) (review.Location, []string) {
	at.Path = p.resolve(at.Path)
	head, headErr := p.text(review.Head, at.Path)
	inHead, headOK := findQuote(head, at, review.Head)
	if headOK && at.Side != review.Base && p.inDiff(inHead) {
		return inHead, nil
	}
	base, baseErr := p.text(review.Base, at.Path)
	switch {
	case errors.Is(headErr, snapshot.ErrTooLarge):
		return at, []string{review.PathTooLarge}
	case headErr != nil && baseErr != nil:
		return at, []string{review.PathNotFound}
	}

	var warnings []string
	inBase, baseOK := findQuote(base, at, review.Base)
	removed := baseOK && p.inDiff(inBase, diff.Remove)
	switch {
	case removed && (at.Side == review.Base || !headOK || !p.inDiff(inHead)):
		at = inBase
	case headOK:
		at = inHead
	case baseOK:
		at = inBase
	default:
		if at.Side = cmp.Or(at.Side, review.Head); headErr != nil {
			at.Side = review.Base
		}
		lines := map[review.Side][]string{review.Head: head.Lines, review.Base: base.Lines}[at.Side]
		if at.Quote != "" || at.Line > len(lines) {
			warnings = append(warnings, review.QuoteNotFound)
		} else if at.Line > 0 {
			// With a quote, the anchor can follow the code in later runs.
			at.Quote = frame.Clip(strings.Join(lines[at.Line-1:min(at.Last(), at.Line+9, len(lines))], "\n"), 2000)
		}
	}
	if !p.inDiff(at) {
		warnings = append(warnings, review.NotInDiff)
	}
	return at, warnings
}

func findQuote(text *match.Text, at review.Location, side review.Side) (review.Location, bool) {
	if strings.TrimSpace(at.Quote) == "" {
		return at, false
	}
	start, end, ok := text.Locate(at.Quote, at.Line)
	if at.Line == start {
		end = min(max(end, at.EndLine), len(text.Lines))
	}
	at.Side, at.Line, at.EndLine = side, start, 0
	if end > start {
		at.EndLine = end
	}
	return at, ok
}

// resolve turns a path as a reviewer wrote it into the file's name in the head.
func (p *Pass) resolve(written string) string {
	name := strings.TrimPrefix(path.Clean(strings.TrimSpace(written)), "/")
	tries := []string{written, name, strings.TrimPrefix(name, "b/"), strings.TrimPrefix(name, "a/"), strings.ReplaceAll(name, `\`, "/")}
	for _, try := range slices.Compact(tries) {
		if p.snap.BlobID(review.Head, try) != "" {
			return try
		}
		if f := p.snap.File(try); f != nil {
			return f.Path
		}
	}
	var endings []string
	for _, f := range p.snap.Files {
		if strings.HasSuffix(f.Path, "/"+name) || strings.HasSuffix(name, "/"+f.Path) {
			endings = append(endings, f.Path)
		}
	}
	if len(endings) == 1 {
		return endings[0]
	}
	return written
}
