package engine

import (
	"github.com/tribunal-review/tribunal/internal/review"
)

// view is a run as it stood at one moment, indexed so that a part's work does not grow with the other parts.
type view struct {
	*review.Record
	byID   map[string]*review.Finding
	byPath map[string][]*review.Finding
	// holds names the parts that have findings.
	holds map[string]bool
	// in gives the assignments by part. Those that span the whole change are under "".
	in      map[string][]review.Assignment
	writing writers
}

func newView(rec *review.Record) *view {
	v := &view{
		Record: rec, byID: map[string]*review.Finding{}, byPath: map[string][]*review.Finding{}, holds: map[string]bool{},
		in: map[string][]review.Assignment{}, writing: stillWriting(rec.Assignments),
	}
	for i := range rec.Findings {
		f := &rec.Findings[i]
		v.byID[f.ID], v.byPath[f.Path], v.holds[f.Shard] = f, append(v.byPath[f.Path], f), true
	}
	for _, a := range rec.Assignments {
		v.in[a.Shard] = append(v.in[a.Shard], a)
	}
	return v
}

// finders lists a part's own find assignments, the generalists first.
func (v *view) finders(partID string) []review.Assignment {
	var generalists, others []review.Assignment
	for _, a := range v.in[partID] {
		switch {
		case a.Kind != review.Find:
		case a.Lens == review.Generalist:
			generalists = append(generalists, a)
		default:
			others = append(others, a)
		}
	}
	return append(generalists, others...)
}
