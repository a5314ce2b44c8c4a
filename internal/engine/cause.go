package engine

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
)

// cite makes a finding name the hunk that causes it: the one that its claim gives, else
// the nearest in its own file, else the likeliest of its part. That last is a
// guess, so all the part's files stay suspects, and reverting one resolves nothing.
func (p *Pass) cite(pt *part, f *review.Finding) {
	f.Suspects = nil
	places := cited(f.Claim)
	given := slices.IndexFunc(places, func(at review.Location) bool { return p.inDiff(at) })
	h, distance := pt.nearest(f.Location)
	switch {
	case given >= 0:
		if f.Cause == nil && !p.inDiff(f.Location) {
			f.Cause = &places[given]
		}
	case distance < math.MaxInt:
		f.Cause = &review.Location{Path: h.Path, Line: h.Start, EndLine: h.End, Side: review.Head}
	default:
		files := pt.Files
		if pt.ID == overview || pt.ID == facts {
			files = p.snap.Files
		}
		for _, file := range files {
			f.Suspects = append(f.Suspects, file.Path)
		}
		f.Cause = cmp.Or(likeliestCause(files, f.Claim), f.Cause)
	}
	p.stamp(f)
}

// likeliestCause is the changed line that shares the most names with a claim, or nil where there is no changed line.
func likeliestCause(files []*diff.File, c review.Claim) *review.Location {
	named := map[string]bool{}
	for _, name := range namesIn(c.Quote + " " + c.Title + " " + c.Body) {
		named[name] = true
	}
	var best *review.Location
	most := -1
	for _, file := range files {
		for _, h := range file.Hunks {
			for _, l := range h.Lines {
				if l.Op == diff.Keep {
					continue
				}
				// Longer names say more than short ones.
				shared := len(strings.Join(slices.DeleteFunc(namesIn(l.Text), func(name string) bool { return !named[name] }), ""))
				if shared <= most {
					continue
				}
				most, best = shared, &review.Location{Path: file.Path, Line: l.New, Side: review.Head, Quote: frame.Clip(strings.TrimSpace(l.Text), excerptLineBytes)}
				if l.Op == diff.Remove {
					best.Line, best.Side = l.Old, review.Base
				}
			}
		}
	}
	return best
}

func namesIn(text string) []string {
	names := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(names)
	return slices.Compact(names)
}
