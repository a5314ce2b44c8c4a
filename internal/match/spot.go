package match

import (
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	// spotLines is how many lines on each side of a quote a spot remembers.
	spotLines = 5
	// spotReach is how many lines from the quote those are looked for later.
	spotReach = 200
	// printLength is the number of hex digits that stand for a line.
	printLength = 6
)

// Pin describes the occurrence of a quote nearest a line, so that Seek can tell
// it from the others in another version of the file.
func Pin(lines []string, quote string, near int) review.Spot {
	start, end, ok := Locate(lines, quote, near)
	if !ok {
		return review.Spot{Line: near}
	}
	spot := PinLines(lines, start, end)
	if all := Occurrences(lines, quote); len(all) > 1 {
		spot.Occurrence, spot.Occurrences = 1+slices.Index(all, Extent{start, end}), len(all)
	}
	return spot
}

// PinLines is Pin for an excerpt, which cannot say how often its file holds the code.
func PinLines(lines []string, start, end int) review.Spot {
	above, below := around(fingerprints(lines), Extent{start, end}, spotLines)
	return review.Spot{Line: start, Above: strings.Join(above, " "), Below: strings.Join(below, " ")}
}

// Fit is how well an occurrence agrees with a spot. It is compared with slices.Compare.
type Fit []int

// Seek finds the one occurrence of a quote that a spot describes. Code that the
// file held once is wherever it fits best now. Code that it held more often must
// keep its surroundings, or removing one occurrence would pass its spot to the next.
func Seek(lines []string, quote string, spot review.Spot) (line int, fit Fit) {
	all := Occurrences(lines, quote)
	if spot.Line == 0 && len(all) > 1 {
		return 0, nil
	}
	prints, above, below := fingerprints(lines), strings.Fields(spot.Above), strings.Fields(spot.Below)
	for i, at := range all {
		nowAbove, nowBelow := around(prints, at, spotReach)
		keptAbove, driftAbove := kept(above, nowAbove)
		keptBelow, driftBelow := kept(below, nowBelow)
		most := 2*keptAbove >= len(above) && 2*keptBelow >= len(below) || flanked(prints, at, above, below)
		whole := keptAbove+keptBelow == len(above)+len(below)
		if spot.Occurrences > 1 && (!most || len(all) < spot.Occurrences && !whole) {
			continue
		}
		sameRank := len(all) == max(1, spot.Occurrences) && i+1 == max(1, spot.Occurrence)
		this := Fit{keptAbove + keptBelow, count(sameRank), -driftAbove - driftBelow, -max(at.Start-spot.Line, spot.Line-at.Start)}
		if slices.Compare(this, fit) > 0 {
			line, fit = at.Start, this
		}
	}
	return line, fit
}

// SeekRewrite finds the first of the lines, at most so many, that have taken the place of a spot's
// code between its neighbours. It returns 0 unless the file has exactly one such place.
func SeekRewrite(lines []string, spot review.Spot, most int) (line int) {
	prints, above, below := fingerprints(lines), strings.Fields(spot.Above), strings.Fields(spot.Below)
	if len(above)+len(below) == 0 {
		return 0
	}
	for start := 1; start <= len(lines); start++ {
		for end := start; prints[start-1] != "" && end < start+most && end <= len(lines); end++ {
			if flanked(prints, Extent{start, end}, above, below) {
				if line > 0 {
					return 0
				}
				line = start
				break
			}
		}
	}
	return line
}

// flanked reports whether the two lines next to an extent, on each side, are the remembered ones.
func flanked(prints []string, at Extent, above, below []string) bool {
	const near = 2
	nowAbove, nowBelow := around(prints, at, near)
	return slices.Equal(nowAbove, above[:min(near, len(above))]) && slices.Equal(nowBelow, below[:min(near, len(below))])
}

// fingerprints hashes each line without its spacing. A line with no word gets none.
func fingerprints(lines []string) []string {
	prints := make([]string, len(lines))
	for i, line := range lines {
		if strings.ContainsFunc(line, isWordRune) {
			prints[i] = review.Hash(squeeze(line))[:printLength]
		}
	}
	return prints
}

// around lists up to n fingerprints on each side of some lines, the nearest first.
func around(prints []string, at Extent, n int) (above, below []string) {
	for i := min(at.Start-1, len(prints)) - 1; i >= 0 && len(above) < n; i-- {
		if prints[i] != "" {
			above = append(above, prints[i])
		}
	}
	for i := max(at.End, 0); i < len(prints) && len(below) < n; i++ {
		if prints[i] != "" {
			below = append(below, prints[i])
		}
	}
	return above, below
}

// kept counts the remembered lines that are still there, and sums how far they have shifted.
func kept(then, now []string) (n, drift int) {
	for i, line := range then[:min(len(then), spotLines)] {
		if i < len(now) && now[i] == line {
			n++
		} else if j := slices.Index(now, line); j >= 0 {
			n, drift = n+1, drift+max(i-j, j-i)
		}
	}
	return n, drift
}
