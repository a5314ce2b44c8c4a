package engine

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
)

// memory is what a part's claims are compared with.
type memory struct {
	threshold float64
	// existing are the part's findings in this run so far.
	existing []review.Finding
	// hidden gives, by finding id, the dismissal or ignore entry that covers it.
	hidden map[string]*review.Suppression
	// items holds, by path, the claims of every finding and ignore entry. An item's ID is its owner's.
	items map[string][]match.Item
}

// memory indexes a part's own findings, and those of the others and the ignore entries that can bear on its claims.
func (p *Pass) memory(pt *part, claims []placed, existing []review.Finding, state *view) *memory {
	m := &memory{
		threshold: p.rec.Run.Rules.Similarity, existing: existing,
		hidden: map[string]*review.Suppression{}, items: map[string][]match.Item{},
	}
	findings, ignored := bearing(pt, claims, existing, state), p.ignored()
	byID, paths := map[string]*review.Finding{}, map[string]bool{}
	for i := range claims {
		paths[claims[i].located.Path] = true
	}
	for i := range findings {
		f := &findings[i]
		byID[f.ID], paths[f.Path] = f, true
		for _, id := range append(restsOn(f), f.ID) {
			m.hidden[id] = ignored.byID[id]
		}
	}
	for path := range paths {
		if ignored.byPath[path] == nil {
			continue
		}
		for _, item := range ignored.byPath[path]() {
			// The review that the entry came from has followed its code through every edit.
			if f := byID[item.ID]; f != nil && f.Path == path && f.Quote == item.Quote && f.Anchor != review.Stale && found(f.Warnings) && !f.OutOfScope {
				item.Line, item.Anchored, item.Gone = f.Line, true, false
			}
			m.hidden[item.ID], m.items[path] = ignored.byID[item.ID], append(m.items[path], item)
		}
	}
	for i := range findings {
		if f := &findings[i]; f.Triage.Dismissed != nil && m.hidden[f.ID] == nil {
			m.hidden[f.ID] = &review.Suppression{SameAs: f.ID, Reason: string(f.Triage.Dismissed.Reason)}
		}
	}
	for i := range findings {
		f := &findings[i]
		switch {
		case m.hidden[f.ID] != nil:
		case m.hidden[f.MergedInto] != nil:
			m.hidden[f.ID] = m.hidden[f.MergedInto]
		case f.Suppressed != nil && (m.hidden[f.Suppressed.SameAs] != nil || f.Suppressed.SameAs == ""):
			m.hidden[f.ID] = f.Suppressed
		default:
			m.hidden[f.ID] = m.ignoring(f)
		}
	}
	for i := range findings {
		f := &findings[i]
		items := itemsOf
		if m.hidden[f.ID] != nil {
			items = p.everyItem
		}
		for _, item := range items(f) {
			// Rewritten code has one place too. Its old text elsewhere in the file is another occurrence.
			item.Anchored = item.Anchored || f.Anchor == review.Stale && found(f.Warnings) && item.Line > 0 && !f.OutOfScope
			m.items[f.Path] = append(m.items[f.Path], item)
		}
	}
	return m
}

// bearing lists a part's findings, other parts' in the files of its claims, and those whose dismissal would cover any of them.
func bearing(pt *part, claims []placed, existing []review.Finding, state *view) []review.Finding {
	findings, listed := slices.Clone(existing), map[string]bool{}
	add := func(f *review.Finding) {
		if f != nil && f.Shard != pt.ID && !listed[f.ID] {
			findings, listed[f.ID] = append(findings, *f), true
		}
	}
	for i := range claims {
		for _, f := range state.byPath[claims[i].located.Path] {
			add(f)
		}
	}
	for i := 0; i < len(findings); i++ {
		for _, id := range restsOn(&findings[i]) {
			add(state.byID[id])
		}
	}
	return findings
}

// restsOn names the finding that shows this one, and the finding or ignore entry that it repeats.
func restsOn(f *review.Finding) (ids []string) {
	if f.MergedInto != "" {
		ids = append(ids, f.MergedInto)
	}
	if f.Suppressed != nil && f.Suppressed.SameAs != "" {
		ids = append(ids, f.Suppressed.SameAs)
	}
	return ids
}

// ignoring returns the ignore entry that each of a finding's claims repeats, if there is one.
// It is called while the index holds nothing but those entries.
func (m *memory) ignoring(f *review.Finding) *review.Suppression {
	var entry *review.Suppression
	for _, item := range itemsOf(f) {
		if entry = m.hiderOf(item); entry == nil {
			return nil
		}
	}
	return entry
}

// hiderOf returns what hides a claim: the dismissed or ignored thing that it is
// most like, if it passes the strictest test and nothing open is a better match.
func (m *memory) hiderOf(item match.Item) *review.Suppression {
	among := m.items[item.Path]
	if !slices.ContainsFunc(among, func(it match.Item) bool { return m.hidden[it.ID] != nil }) {
		return nil
	}
	best, _ := match.Best(item, among, match.Suppressing, m.threshold)
	if best < 0 {
		return nil
	}
	return m.hidden[among[best].ID]
}

// suppress labels the findings that a dismissal or the ignore file covers. They need no ruling.
func (p *Pass) suppress(findings []review.Finding, m *memory) {
	for i := range findings {
		f := &findings[i]
		hider := m.hidden[f.ID]
		if f.Suppressed = hider; hider != nil && hider.SameAs == f.ID && !hider.Ignored {
			f.Suppressed = nil
		}
		if hider != nil && !p.rec.Run.Rules.NoSuppress {
			f.Owed = false
		}
	}
}
