package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
)

// group is the claims that make one finding, the lead first.
type group struct {
	claims []placed
	// hider is the dismissal or ignore entry that all of them repeat, if any.
	hider *review.Suppression
}

// merge groups a part's claims by defect. Claims that repeat something dismissed
// are grouped apart from the rest, so that a wrong merge hides nothing new.
func (p *Pass) merge(claims []placed, m *memory) []group {
	slices.SortFunc(claims, leadFirst)
	piles, hiders := map[string][]placed{}, map[string]*review.Suppression{}
	for _, c := range claims {
		key := ""
		if hider := m.hiderOf(c.item()); hider != nil {
			key, hiders["="+hider.SameAs] = "="+hider.SameAs, hider
		}
		piles[key] = append(piles[key], c)
	}
	var groups []group
	for _, key := range slices.Sorted(maps.Keys(piles)) {
		var items []match.Item
		var pile []placed
		for _, c := range piles[key] {
			if c.Fact || c.Reviewer == review.Person {
				groups = append(groups, group{[]placed{c}, hiders[key]})
				continue
			}
			pile, items = append(pile, c), append(items, c.item())
		}
		for _, cluster := range match.Clusters(items, m.threshold) {
			g := group{hider: hiders[key]}
			for _, i := range slices.Sorted(slices.Values(cluster)) {
				g.claims = append(g.claims, pile[i])
			}
			groups = append(groups, g)
		}
	}
	slices.SortFunc(groups, func(a, b group) int { return leadFirst(a.claims[0], b.claims[0]) })
	return groups
}

// leadFirst orders claims by how well each would head a finding, and never by when they came.
func leadFirst(a, b placed) int {
	lost := func(c placed) int { return slices.Index([]bool{found(c.warnings), true}, true) }
	return cmp.Or(
		cmp.Compare(lost(a), lost(b)),
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		cmp.Compare(len(b.Body), len(a.Body)),
		cmp.Compare(a.located.Path, b.located.Path),
		cmp.Compare(a.located.Line, b.located.Line),
		cmp.Compare(a.Title, b.Title),
		cmp.Compare(a.Body, b.Body),
		cmp.Compare(a.Reviewer, b.Reviewer),
		cmp.Compare(a.Lens, b.Lens),
		cmp.Compare(a.Index, b.Index),
	)
}

// found reports whether a location with these warnings was found in its file.
func found(warnings []string) bool {
	return !slices.ContainsFunc(warnings, func(w string) bool { return w != review.NotInDiff })
}

func (c placed) item() match.Item {
	at := c.located.Location
	return match.Item{
		Reviewer: c.Reviewer + "/" + c.Lens, Path: at.Path, Line: at.Line, Quote: at.Quote, Title: c.Title, Body: c.Body,
		Anchored: found(c.warnings) && at.Line > 0,
	}
}

// claimsOf lists what a finding's sources say, each text once, with the claim that first got its id.
func claimsOf(f *review.Finding) []review.Claim {
	var claims []review.Claim
	add := func(c review.Claim) {
		if !slices.ContainsFunc(claims, func(had review.Claim) bool { return had.Title == c.Title && had.Body == c.Body }) {
			claims = append(claims, c)
		}
	}
	for _, c := range f.Candidates {
		add(c.Claim)
	}
	if f.First != nil {
		add(*f.First)
	}
	if len(claims) == 0 {
		add(f.Claim)
	}
	return claims
}

// itemsOf is each of a finding's claims, at the place where the finding is now.
func itemsOf(f *review.Finding) []match.Item {
	var items []match.Item
	for _, c := range claimsOf(f) {
		items = append(items, match.Item{
			ID: f.ID, Path: f.Path, Line: f.Line, Quote: f.Quote, Title: c.Title, Body: c.Body,
			Anchored: found(f.Warnings) && f.Line > 0 && f.Anchor != review.Stale && !f.OutOfScope,
			Gone:     f.Removed,
		})
	}
	return items
}

// everyItem is itemsOf, and each source that cited other lines than the finding, at those lines.
func (p *Pass) everyItem(f *review.Finding) []match.Item {
	items := itemsOf(f)
	for i, c := range f.Candidates {
		if i == 0 || c.Quote == f.Quote && c.Quote != "" {
			continue
		}
		at := review.Location{Path: f.Path, Line: sourceLine(f, i), Side: c.Side, Quote: c.Quote}
		if at, warnings := p.locate(at); at.Line != f.Line || at.Quote != f.Quote {
			items = append(items, match.Item{
				ID: f.ID, Path: f.Path, Line: at.Line, Quote: at.Quote, Title: c.Title, Body: c.Body,
				Anchored: items[0].Anchored && found(warnings), Gone: f.Removed,
			})
		}
	}
	return items
}

// sourceLine is about where one of a finding's candidates lies now. Its quote, if it has one, corrects that.
func sourceLine(f *review.Finding, candidate int) int {
	if c := f.Candidates[candidate]; c.Quote == "" {
		return max(0, f.Line+c.Line-f.Candidates[0].Line)
	}
	return f.Line
}
