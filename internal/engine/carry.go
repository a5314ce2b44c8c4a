package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
)

// idLength is the number of hex digits in a finding's id.
const idLength = 12

// carry turns groups into findings. A group that repeats a known finding takes
// its id and history; a known finding that nobody repeats stays as it was.
func (p *Pass) carry(pt *part, groups []group, m *memory, state *view) []review.Finding {
	known := slices.Clone(m.existing)
	taken := map[string]bool{}
	for _, f := range known {
		taken[f.ID] = true
	}
	for _, g := range groups {
		for _, f := range p.past.closed[g.claims[0].located.Path] {
			if !taken[f.ID] && p.opening.byID[f.ID] == nil && p.homeOf(&f) == pt {
				taken[f.ID] = true
				known = append(known, p.reopen(f))
			}
		}
	}

	pairs := p.pair(groups, known, m)
	var findings []review.Finding
	repeated := map[string]bool{}
	for i, g := range groups {
		var f review.Finding
		if k, ok := pairs[i]; ok {
			f = known[k]
		} else {
			f = review.Finding{ID: p.newID(pt, g, taken), ReviewID: p.rec.Run.ReviewID, RunID: p.rec.Run.ID, Anchor: review.Active}
		}
		_, old := pairs[i]
		p.raise(pt, &f, g, old, state.in[""])
		m.hidden[f.ID], repeated[f.ID] = g.hider, true
		findings = append(findings, f)
	}
	for _, f := range m.existing {
		// A finding whose candidates were all withdrawn goes, unless an earlier run had it.
		if !repeated[f.ID] && f.First != nil {
			f.Carried = true
			closeFact(&f, state.in[""])
			findings = append(findings, f)
		}
	}
	return findings
}

// reopen readies a rejected or resolved finding for being raised again.
func (p *Pass) reopen(earlier review.Finding) review.Finding {
	f := p.inherit(earlier)
	f.Carried, f.Ruling, f.MergedInto, f.Anchor = true, nil, "", review.Stale
	if earlier.Status == review.Resolved {
		f.Origin = review.Regression
		if !f.Fact && earlier.Ruling != nil && earlier.Ruling.By != review.ByCode && !earlier.Carried {
			// It was raised when it was resolved too, so nothing has come back yet.
			f.Origin = ""
		}
		f.ConfirmedIn = nil
	}
	return f
}

// pair matches groups with known findings one to one, best first.
func (p *Pass) pair(groups []group, known []review.Finding, m *memory) map[int]int {
	type offer struct {
		group, known, distance int
		score                  float64
	}
	// Claims in other files cannot repeat a finding, unless one of them was rewritten or the finding was moved.
	byPath, bySlot := map[string][]int{}, map[review.Slot][]int{}
	for i, g := range groups {
		for _, c := range g.claims {
			byPath[c.located.Path], bySlot[c.Slot()] = append(byPath[c.located.Path], i), append(bySlot[c.Slot()], i)
		}
	}
	var offers []offer
	for k := range known {
		f := &known[k]
		var items []match.Item
		near := slices.Clone(byPath[f.Path])
		for _, c := range f.Candidates {
			near = append(near, bySlot[c.Slot()]...)
		}
		slices.Sort(near)
		for _, i := range slices.Compact(near) {
			g := groups[i]
			if items == nil {
				items = p.everyItem(f)
			}
			if hider := m.hidden[f.ID]; hider != nil && (g.hider == nil || g.hider.SameAs != hider.SameAs) {
				continue
			}
			if score := g.likeness(f, items, m.threshold); score > 0 {
				line := g.claims[0].located.Line
				if items[0].Anchored && line == f.Line {
					// The finding whose code this still is beats a mended neighbour that was worded more alike.
					score++
				}
				offers = append(offers, offer{i, k, max(line-f.Line, f.Line-line), score})
			}
		}
	}
	slices.SortFunc(offers, func(a, b offer) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.distance, b.distance),
			cmp.Compare(known[a.known].ID, known[b.known].ID), cmp.Compare(a.group, b.group))
	})
	pairs, used := map[int]int{}, map[int]bool{}
	for _, o := range offers {
		if _, done := pairs[o.group]; !done && !used[o.known] {
			pairs[o.group], used[o.known] = o.known, true
		}
	}
	return pairs
}

// likeness is zero unless the group is that finding again. Sharing a candidate beats any likeness of text.
func (g group) likeness(f *review.Finding, items []match.Item, threshold float64) (best float64) {
	for _, c := range g.claims {
		for _, had := range f.Candidates {
			if had.AssignmentID == c.AssignmentID && had.Index == c.Index {
				return 1000
			}
		}
		if c.located.Path != f.Path || c.Fact != f.Fact {
			continue
		}
		if i, score := match.Best(c.item(), items, match.Carrying, threshold); i >= 0 {
			best = max(best, score)
		}
	}
	return best
}

// newID derives an id from the claim, so that it does not depend on the order of
// work. A claim about another part's code also depends on the part that raised it.
// An id in the ignore file is hidden wherever it turns up, so only a claim that repeats that entry gets it.
func (p *Pass) newID(pt *part, g group, taken map[string]bool) string {
	id, c := "", g.claims[0].located
	if p.home(review.Claim{Location: c.Location}) != pt {
		id = pt.ID
	}
	for {
		id = review.Hash(id, p.rec.Run.ReviewID, c.Path, strconv.Itoa(c.Line), c.Quote, c.Title)[:idLength]
		if !taken[id] && p.past.byID[id] == nil && (p.ignored().byID[id] == nil || g.hider != nil && g.hider.SameAs == id) {
			taken[id] = true
			return id
		}
	}
}

// raise writes a group's claims into its finding. New claims are owed a new ruling.
func (p *Pass) raise(pt *part, f *review.Finding, g group, known bool, spanning []review.Assignment) {
	lead, before := g.claims[0], claimsHash(f)
	pinned, settled := f.Location, known && (!f.Carried || f.Verifying != "")
	f.Claim, f.Fact, f.Carried, f.Shard = lead.located, lead.Fact, false, pt.ID
	if f.Pinned {
		f.Location = pinned
	} else if f.Warnings = lead.warnings; f.Anchor == review.Stale {
		f.Anchor, f.Removed = review.Moved, false
		if f.Line == pinned.Line {
			f.Anchor = review.Active
		}
	}
	if lead.Curation != (review.Curation{}) {
		f.Curation = lead.Curation
	}
	if lead.Reviewer != review.Builtin && slices.ContainsFunc(spanning, func(a review.Assignment) bool { return a.ID == lead.AssignmentID }) {
		f.Label = fmt.Sprintf("%s-%d", strings.ToUpper(cmp.Or(lead.Lens, lead.Reviewer)), lead.Index)
	}
	f.Candidates = nil
	for _, c := range g.claims {
		f.Candidates = append(f.Candidates, c.Candidate)
	}
	p.weigh(f)
	anchor(p.snap, f)
	p.cite(pt, f)
	if !known {
		f.Origin = p.origin(pt, f)
	}
	if settled && before == claimsHash(f) {
		return
	}
	if f.Fact || (f.Ruling != nil && f.Ruling.Ruling == review.Absent) {
		f.Ruling = nil
	}
	f.Owed, f.Verifying = p.verifies() && !f.Fact, ""
	if lead.Reviewer == review.Person {
		f.Ruling, f.Owed = &review.Ruling{ID: f.ID, Ruling: review.Present, By: review.Person, Reason: "Written by a person."}, false
	}
}

// weigh sets the claimed severity: the highest of the claims that meet their lens's bar.
func (p *Pass) weigh(f *review.Finding) {
	f.Claimed, f.Lowered = "", ""
	for _, c := range f.Candidates {
		severity := cmp.Or(c.Severity, review.Medium)
		if l, _ := p.lens(c.Lens); l.Practice {
			if why := lens.Bar(l, []review.Claim{c.Claim}); why != "" {
				f.Lowered = why
				continue
			}
		}
		if severity.Rank() > f.Claimed.Rank() {
			f.Claimed = severity
		}
	}
	if f.Claimed != "" {
		f.Lowered = ""
	} else {
		f.Claimed = f.Candidates[0].Severity
	}
	// A milder repeat lowers nothing: only a verifier may.
	if stood := p.past.severity[f.ID]; stood.Rank() > f.Claimed.Rank() || (stood != "" && f.Lowered != "") {
		f.Claimed, f.Lowered = stood, ""
	}
}

func claimsHash(f *review.Finding) string {
	parts := []string{f.Path, f.Quote}
	for _, c := range claimsOf(f) {
		parts = append(parts, c.Title, c.Body, string(c.Severity))
	}
	return review.Hash(parts...)
}

// closeFact resolves an analyzer's earlier finding once that analyzer has run and not raised it.
func closeFact(f *review.Finding, assignments []review.Assignment) {
	if !f.Fact || f.OutOfScope || f.Ruling != nil {
		return
	}
	for _, a := range assignments {
		if a.Status == review.Complete && slices.Contains(f.RaisedBy, review.Source{Reviewer: a.Reviewer, Lens: a.Lens}) {
			f.Stood = true
			f.Ruling = &review.Ruling{ID: f.ID, Ruling: review.Absent, By: review.ByCode, Reason: "The analyzer no longer reports it."}
		}
	}
}
