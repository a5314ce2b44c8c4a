package graph

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	// maxRemoved is how many removed definitions are checked, and maxDanglingFiles how many files are parsed for each.
	maxRemoved       = 500
	maxDanglingFiles = 50
	maxRelated       = 5
)

// removal is a definition of the base that its file no longer has.
type removal struct {
	Symbol
	changed *diff.File
	// now is the file at the head, or nil where it was deleted.
	now *File
}

// DanglingReferences reports removed or renamed definitions that the head still
// names. It speaks only where the language's own rules leave the name no other
// meaning: a Go package's names, what Python, JavaScript, TypeScript and Rust
// import from a file, and Java's static members.
func (g *Graph) DanglingReferences(ctx context.Context) ([]review.Claim, error) {
	var mu sync.Mutex
	byFile := map[*diff.File][]removal{}
	if _, err := g.eachChanged(ctx, func(changed *diff.File) ([]review.Claim, error) {
		removed := g.removals(changed)
		mu.Lock()
		defer mu.Unlock()
		byFile[changed] = removed
		return nil, nil
	}); err != nil {
		return nil, err
	}
	var removed []removal
	for _, changed := range g.snap.Files {
		removed = append(removed, byFile[changed]...)
	}
	if len(removed) == 0 || len(g.Paths()) == 0 {
		return nil, nil
	}
	removed = removed[:min(len(removed), maxRemoved)]
	query := g.NewQuery()
	for _, r := range removed {
		query.AddSymbol(r.Symbol)
	}
	hits, err := query.Search(ctx)
	if err != nil {
		return nil, err
	}
	var claims []review.Claim
	for _, r := range removed {
		if uses := hits.dangling(r); len(uses) > 0 {
			claims = append(claims, g.danglingClaim(r, uses))
		}
	}
	return claims, ctx.Err()
}

func (g *Graph) removals(changed *diff.File) []removal {
	l := languageOf(changed.Path)
	checked := l.has(mustImport) || l.name == "Rust" || l.name == "Java"
	moved := changed.Change == diff.Renamed && (!l.isGo() || folderOf(changed.Path) != folderOf(changed.OldPath))
	if !checked || moved || changed.Excluded != "" && changed.Change == diff.Deleted || !mayRemoveDefinition(changed) {
		return nil
	}
	base, err := g.File(review.Base, changed.BasePath())
	if err != nil || base.fault() != nil || base.language != l {
		return nil
	}
	var now *File
	if changed.Change != diff.Deleted {
		if now, err = g.File(review.Head, changed.Path); err != nil || !now.Parsed() || now.fault() != nil {
			return nil
		}
	}
	var removed []removal
	for _, d := range base.Definitions {
		isMember := d.Owner != ""
		if d.Local || d.Kind == Scope || d.Name == "default" || isMember != (l.name == "Java") {
			continue
		}
		again := slices.ContainsFunc(removed, func(r removal) bool { return r.Name == d.Name })
		if !again && (now == nil || !slices.ContainsFunc(now.Named(d.Name), func(kept Definition) bool { return kept.Owner == d.Owner })) {
			removed = append(removed, removal{Symbol{base, d}, changed, now})
		}
	}
	return removed
}

// mayRemoveDefinition judges from the diff alone, so that most files need no parsing.
func mayRemoveDefinition(changed *diff.File) bool {
	defined := map[string]int{}
	signs := map[diff.Op]int{diff.Remove: 1, diff.Add: -1}
	for _, hunk := range changed.Hunks {
		for _, line := range hunk.Lines {
			if line.Op == diff.Keep {
				continue
			}
			text := []byte(line.Text[:min(len(line.Text), maxLookAround)])
			for start, end := range words(text) {
				if like := likenessAt(text, start, end); like == likeDefinition || like == likeField && IsName(line.Text[start:end]) {
					defined[line.Text[start:end]] += signs[line.Op] * int(like)
				}
			}
		}
	}
	return slices.Max(append(slices.Collect(maps.Values(defined)), 0)) > 0
}

// dangling returns the uses that certainly mean a removed definition.
func (h *Hits) dangling(r removal) []Site {
	hits := h.of(r.File.Path, r.Name)
	if len(hits) == 0 {
		return nil
	}
	find := h.graph.importedUses
	switch {
	case r.File.language.isGo():
		if !h.goneFromPackage(r, hits) {
			return nil
		}
		find = h.graph.goUses
	case r.now != nil && !r.goneFromFile():
		return nil
	}
	var sites []Site
	companions := h.holding(r.companions()...)
	for _, f := range h.best(hits, maxDanglingFiles, func(found hit, file *searched) int {
		distance := Distance(r.File.Path, file.path)
		if companions(found) == 0 && distance > 0 && !strings.Contains(stemOf(r.File.Path), "-") || isSample(file.path) {
			return -1
		}
		return max(20-distance, 0)
	}) {
		if f.Parsed() && f.fault() == nil {
			for _, use := range find(r, f) {
				sites = append(sites, Site{f, use, Certain})
			}
		}
	}
	return sites
}

func (g *Graph) danglingClaim(r removal, uses []Site) review.Claim {
	removed := g.locate(review.Base, r.File.Path, r.Line)
	removed.Path = r.changed.Path
	first := uses[0]
	claim := review.Claim{
		Location: g.locate(review.Head, first.File.Path, first.Line),
		Title:    fmt.Sprintf("%s is removed but still used", r.Title()),
		Body:     fmt.Sprintf("The change removes or renames %s in %s, and %s:%d still refers to it.", r.Title(), r.changed.Path, first.File.Path, first.Line),
		Fix:      fmt.Sprintf("Update or remove each use of %s, or keep its definition.", r.Name),
		Severity: review.High, Confidence: "high", Category: "correctness", Kind: review.Breaks,
		Cause: &removed, Related: []review.Location{removed},
	}
	for _, other := range uses[1:min(len(uses), 1+maxRelated)] {
		claim.Related = append(claim.Related, g.locate(review.Head, other.File.Path, other.Line))
	}
	return claim
}
