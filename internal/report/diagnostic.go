package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// diagnostic is an open finding as the formats for CI need it.
type diagnostic struct {
	Entry
	// rule is the lens or analyzer that the finding is filed under.
	rule string
	// first and last are lines of the head, or 0 where the finding has none there.
	first, last int
	fingerprint string
}

// diagnostics lists the open findings. A fingerprint comes from the file and the
// code that a finding first cited, so it holds when lines move or the wording
// changes, also on a machine with no stored runs.
func diagnostics(rec *review.Record) []diagnostic {
	entries := Entries(rec)
	all := make([]diagnostic, len(entries))
	twins := map[string][]*diagnostic{}
	for i, e := range entries {
		d := &all[i]
		d.Entry, d.rule = e, review.Generalist
		if len(e.RaisedBy) > 0 && !slices.ContainsFunc(e.RaisedBy, func(s review.Source) bool { return s.Lens == review.Generalist }) {
			d.rule = cmp.Or(e.RaisedBy[0].Lens, d.rule)
		}
		if e.Side != review.Base && e.Line > 0 {
			d.first, d.last = e.Line, e.Last()
		}
		origin := d.origin()
		key := review.Hash(origin.Path, strings.Join(strings.Fields(cmp.Or(origin.Quote, origin.Title)), ""))
		twins[key] = append(twins[key], d)
	}
	for key, same := range twins {
		// Findings that earlier runs knew keep their numbers.
		slices.SortFunc(same, func(a, b *diagnostic) int {
			return cmp.Or(cmp.Compare(isNew(a), isNew(b)),
				cmp.Compare(a.origin().Line, b.origin().Line), cmp.Compare(a.origin().Title, b.origin().Title), cmp.Compare(a.ID, b.ID))
		})
		for n, d := range same {
			d.fingerprint = review.Hash(key, fmt.Sprint(n))[:32]
		}
	}
	return slices.DeleteFunc(all, func(d diagnostic) bool { return !d.Status.Open() })
}

func isNew(d *diagnostic) int {
	if d.Since == review.New {
		return 1
	}
	return 0
}

func (d *diagnostic) origin() *review.Claim { return cmp.Or(d.First, &d.Claim) }

// level is error for what blocks, and otherwise warning or the format's word for a note.
func (d *diagnostic) level(note string) string {
	switch {
	case d.Blocks:
		return "error"
	case d.Severity == review.Low:
		return note
	}
	return "warning"
}

// text is all but the title, as plain text.
func (d *diagnostic) text() string {
	parts := []string{d.Body, d.Why}
	if d.Fix != "" {
		parts = append(parts, "Fix: "+d.Fix)
	}
	if d.Side == review.Base {
		parts = append(parts, "The cited code was removed: "+d.Place())
	}
	parts = append(parts, fmt.Sprintf("Finding %s: %s, %s.", d.ID, d.Severity, strings.Join(d.Tags(), ", ")))
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "\n\n")
}
