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

// memory indexes a part's own findings, those of the others that can bear on its claims, and the ignore file.
func (p *Pass) memory(pt *part, claims []placed, existing, all []review.Finding) *memory {
	m := &memory{
		threshold: p.rec.Run.Rules.Similarity, existing: existing,
		hidden: map[string]*review.Suppression{}, items: map[string][]match.Item{},
	}
	findings := slices.Clone(existing)
	claimed := map[string]bool{}
	for i := range claims {
		claimed[claims[i].located.Path] = true
	}
	for i := range all {
		if f := &all[i]; f.Shard != pt.ID && (claimed[f.Path] || f.Triage.Dismissed != nil || f.Suppressed != nil || f.MergedInto != "") {
			findings = append(findings, *f)
		}
	}
	for _, entry := range p.req.Ignored {
		m.hidden[entry.ID] = &review.Suppression{SameAs: entry.ID, Ignored: true, Reason: entry.Reason}
		for _, w := range slices.Concat([]review.Wording{{Path: entry.Path, Quote: entry.Quote, Title: entry.Title, Body: entry.Body}}, entry.Also) {
			if p.snap.File(w.Path) != nil && p.snap.BlobID(review.Head, w.Path) == "" {
				w.Path = renamed(p.snap, review.Location{Path: w.Path, Quote: w.Quote})
			}
			m.items[w.Path] = append(m.items[w.Path], match.Item{ID: entry.ID, Path: w.Path, Quote: w.Quote, Title: w.Title, Body: w.Body})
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
		m.items[f.Path] = append(m.items[f.Path], items(f)...)
	}
	return m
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
