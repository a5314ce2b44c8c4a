package match

import (
	"slices"
	"strings"
)

// How many lines may lie between two claims on one defect.
const (
	// unquotedReach allows for a cited line that no quote has corrected.
	unquotedReach = 10
	// quotedReach allows for one reviewer quoting the cause and another the effect.
	quotedReach = 5
	// movedReach allows for the same code in another version of the file.
	movedReach = 25
)

// apart reports whether two claims are at clearly different places. The same
// words there are the same mistake made twice, which is two findings.
func apart(a, b Item, purpose Purpose) bool {
	switch {
	case a.Path == "" || b.Path == "":
		return false
	case a.Path != b.Path, purpose == Suppressing && (a.Gone && b.Anchored || b.Gone && a.Anchored):
		return true
	}
	gap, lined := distance(a, b), a.Line > 0 && b.Line > 0
	if gap > movedReach {
		return true
	}
	if lined && a.Line == b.Line {
		return false
	}
	oneVersion := purpose == Merging || a.Anchored && b.Anchored
	listedTwice := purpose == Merging && sameReviewer(a, b) && lined
	switch {
	case strings.TrimSpace(a.Quote) == "" || strings.TrimSpace(b.Quote) == "":
		return gap > unquotedReach || listedTwice || purpose != Merging && oneVersion && gap > 0
	case shareCode(a.Quote, b.Quote):
		return oneVersion && gap > 0
	case !lined || listedTwice:
		return true
	case purpose == Merging:
		return gap > quotedReach
	default:
		// Other code is another place, unless the earlier code may have been rewritten.
		return gap > 0 && (purpose == Suppressing || oneVersion || gap > quotedReach)
	}
}

// distance is 0 where the quoted lines overlap or a line is unknown.
func distance(a, b Item) int {
	if a.Line <= 0 || b.Line <= 0 {
		return 0
	}
	if a.Line > b.Line {
		a, b = b, a
	}
	return max(0, b.Line-lastLine(a))
}

func lastLine(item Item) int { return item.Line + strings.Count(strings.TrimSpace(item.Quote), "\n") }

// shareCode reports whether one quote holds the other, or its first line with a
// word: two quotes of one passage that start and end at different lines.
func shareCode(a, b string) bool {
	holds := func(outer, inner string) bool {
		lines := strings.Split(clip(outer), "\n")
		if _, _, ok := Locate(lines, clip(inner), 0); ok {
			return true
		}
		first, _, _ := strings.Cut(strings.TrimSpace(inner), "\n")
		return strings.ContainsFunc(first, isWordRune) && slices.Contains(squeezeAll(lines), squeeze(first))
	}
	return a == b || holds(a, b) || holds(b, a)
}
