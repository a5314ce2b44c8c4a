package engine

import (
	"cmp"
	"slices"

	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
)

// fold shows as one the findings that a verifier called the same, and those that
// different parts raised alike. Each keeps its own record and ruling.
func fold(findings []review.Finding, rules review.Rules) {
	// Without merges, Derive gives each finding its own status.
	into := map[string]string{}
	for i := range findings {
		into[findings[i].ID], findings[i].MergedInto = findings[i].MergedInto, ""
	}
	review.Derive(findings, rules)
	byID, byPath := map[string]*review.Finding{}, map[string][]*review.Finding{}
	for i := range findings {
		f := &findings[i]
		byID[f.ID], byPath[f.Path] = f, append(byPath[f.Path], f)
	}
	for id, target := range into {
		// An earlier run's merge lasts while the two fare alike.
		if f, other := byID[id], byID[target]; other != nil && (f.First == nil || other.Status == review.Dismissed || alike(f, other)) {
			f.MergedInto = target
		}
	}
	root := func(f *review.Finding) *review.Finding {
		for range findings {
			if f.MergedInto == "" {
				break
			}
			f = byID[f.MergedInto]
		}
		return f
	}
	join := func(a, b *review.Finding) {
		if a, b = root(a), root(b); a != b && alike(a, b) {
			if showsFirst(a, b) > 0 {
				a, b = b, a
			}
			b.MergedInto = a.ID
		}
	}
	for i := range findings {
		if f := &findings[i]; f.Ruling != nil && byID[f.Ruling.SameAs] != nil && !rules.NoDedup {
			join(f, byID[f.Ruling.SameAs])
		}
	}
	for _, same := range byPath {
		if !slices.ContainsFunc(same, func(f *review.Finding) bool { return f.Shard != same[0].Shard }) {
			continue
		}
		items := make([]match.Item, len(same))
		for i, f := range same {
			items[i] = itemsOf(f)[0]
		}
		for _, cluster := range match.Clusters(items, rules.Similarity) {
			for n, i := range cluster {
				for _, j := range cluster[:n] {
					if same[i].Shard != same[j].Shard {
						join(same[i], same[j])
					}
				}
			}
		}
	}
}

func alike(a, b *review.Finding) bool {
	return a.OutOfScope == b.OutOfScope && (a.Status == b.Status || (a.Status.Open() && b.Status.Open()))
}

// showsFirst prefers the finding whose id people already know.
func showsFirst(a, b *review.Finding) int {
	rank := func(f *review.Finding) int {
		return slices.Index([]bool{f.First != nil, f.Fact, len(f.Suspects) == 0 && f.Shard != overview, true}, true)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), byPlace(*a, *b))
}

func byPlace(a, b review.Finding) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.ID, b.ID))
}
