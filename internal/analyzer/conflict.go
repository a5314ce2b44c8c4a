package analyzer

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// markerSize is the length of git's markers, unless an attribute makes them longer.
const markerSize = 7

func conflictMarkers(_ context.Context, snap *snapshot.Snapshot, _ *graph.Graph) ([]review.Claim, error) {
	var claims []review.Claim
	for _, f := range snap.Files {
		for _, l := range conflicts(f) {
			c := review.Claim{
				Location: at(f.Path, l.New, l.Text),
				Title:    "Unresolved merge conflict marker",
				Body:     fmt.Sprintf("Line %d is a conflict marker that a merge or rebase left in the file.", l.New),
				Fix:      "Keep the right side of the conflict, or combine both, and delete the marker lines.",
				Severity: review.High, Confidence: "high", Category: "correctness",
			}
			if quoted(snap, f.Path, l.New) {
				c.Body += " It stands in a code block or in test data, so it may be meant."
				c.Severity, c.Confidence = review.Medium, "low"
			}
			claims = append(claims, c)
		}
	}
	return claims, nil
}

// conflicts returns the first added marker of each conflict. The middle marker
// never counts: it is also a heading's underline, and a separator.
func conflicts(f *diff.File) []diff.Line {
	var (
		found []diff.Line
		// open is the opening marker that awaits its closing one.
		open *diff.Line
	)
	for l := range added(f) {
		if size, labelled := marker(l.Text, '<'); size > 0 {
			if open = &l; size == markerSize && labelled {
				found = append(found, l)
			}
		} else if size, labelled := marker(l.Text, '>'); size > 0 {
			// A bare or long marker may be an ornament, unless it has its match.
			if open == nil && size == markerSize && labelled {
				found = append(found, l)
			} else if open != nil && !slices.Contains(found, *open) && divided(f, *open, l, size) {
				found = append(found, *open)
			}
			open = nil
		}
	}
	return found
}

// marker returns the length of the marker that a line is, or zero, and whether a name follows it.
func marker(text string, sign byte) (size int, labelled bool) {
	if text == "" || text[0] != sign {
		return 0, false
	}
	rest := strings.TrimLeft(text, text[:1])
	size, label := len(text)-len(rest), strings.TrimSpace(rest)
	if size < markerSize || label != "" && rest[0] != ' ' || strings.HasSuffix(label, "<<") || strings.HasSuffix(label, ">>") {
		return 0, false
	}
	return size, label != ""
}

// divided reports whether two markers of one size have a middle marker between them.
func divided(f *diff.File, open, end diff.Line, size int) bool {
	if opening, _ := marker(open.Text, '<'); opening != size {
		return false
	}
	for l := range added(f) {
		if open.New < l.New && l.New < end.New && strings.TrimSpace(l.Text) == strings.Repeat("=", size) {
			return true
		}
	}
	return false
}

// quoted reports whether a line is where conflicts are shown on purpose: in test
// data, or in a fenced block of a Markdown file.
func quoted(snap *snapshot.Snapshot, name string, line int) bool {
	if isTestData(name) {
		return true
	}
	if !slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name))) || line == 1 {
		return false
	}
	above, _ := snap.Lines(review.Head, name, 1, line-1) // Without the file, the marker counts.
	fenced := false
	for _, text := range above {
		if text = strings.TrimSpace(text); strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
			fenced = !fenced
		}
	}
	return fenced
}

// isTestData reports whether a file is input for tests, which is often broken on purpose.
func isTestData(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path.Dir(name)), "/"), func(folder string) bool {
		return slices.Contains([]string{"testdata", "test-data", "test_data", "fixtures", "__fixtures__", "__snapshots__"}, folder)
	})
}
