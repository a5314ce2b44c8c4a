package eval

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
)

func sortedFiles(changed git.Patches) []*diff.File {
	return slices.SortedFunc(maps.Values(changed), func(a, b *diff.File) int { return cmp.Compare(a.Path, b.Path) })
}

// size counts added and removed lines.
func size(files []*diff.File) (lines int) {
	for _, f := range files {
		added, removed := f.Count()
		lines += added + removed
	}
	return lines
}

// texts is the set of the files' added, or removed, lines without their spacing.
func texts(op diff.Op, files ...*diff.File) map[string]bool {
	set := map[string]bool{}
	for _, f := range files {
		for _, h := range f.Hunks {
			for _, l := range h.Lines {
				if l.Op == op {
					set[squeeze(l.Text)] = true
				}
			}
		}
	}
	return set
}

func squeeze(line string) string { return strings.Join(strings.Fields(line), "") }

// ranges joins single lines that lie close together. Each range quotes its first line.
func ranges(lines []review.Location) (joined []review.Location) {
	slices.SortStableFunc(lines, func(a, b review.Location) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	for _, l := range lines {
		n := len(joined) - 1
		switch {
		case n < 0 || !near(joined[n], l):
			joined = append(joined, l)
		case l.Line > joined[n].Line:
			joined[n].EndLine = l.Line
		default:
			joined[n].Quote = cmp.Or(joined[n].Quote, l.Quote)
		}
	}
	return joined
}

// slack is how many lines a finding may lie from a defect's place.
const slack = 3

// near reports whether a location is at a place. A place with no line is its whole file.
func near(place, at review.Location) bool {
	return place.Path == at.Path && (place.Line == 0 || at.Line > 0 && at.Line <= place.Last()+slack && at.Last() >= place.Line-slack)
}
