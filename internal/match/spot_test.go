package match

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
)

func TestASpotKeepsToItsOccurrence(t *testing.T) {
	const quote = "f.Close()"
	seeded.Check(t, func(t *rapid.T) {
		var lines []string
		var starts []int
		for i := range rapid.IntRange(2, 5).Draw(t, "occurrences") {
			for j := range rapid.IntRange(1, 8).Draw(t, "gap") {
				lines = append(lines, fmt.Sprintf("step(%d, %d)", i, j))
			}
			lines = append(lines, quote)
			starts = append(starts, len(lines))
		}
		line := rapid.SampledFrom(starts).Draw(t, "pinned")
		spot := Pin(lines, quote, line)
		for i := range rapid.IntRange(0, 40).Draw(t, "insertions") {
			at := rapid.IntRange(0, len(lines)).Draw(t, "at")
			if lines = slices.Insert(lines, at, fmt.Sprintf("added(%d)", i)); at < line {
				line++
			}
		}
		if got, _ := Seek(lines, quote, spot); got != line {
			t.Fatalf("found on line %d, not %d, of %q", got, line, lines)
		}
		if got, _ := Seek(slices.Delete(lines, line-1, line), quote, spot); got != 0 {
			t.Fatalf("once removed, it passed to line %d of %q", got, lines)
		}
	})
}

func TestASpotWithNoLineCoversOnlyAQuoteThatIsAlone(t *testing.T) {
	alone, _ := Seek([]string{"a()", "f()"}, "f()", review.Spot{})
	if twice, _ := Seek([]string{"f()", "f()"}, "f()", review.Spot{}); alone != 2 || twice != 0 {
		t.Errorf("lines %d and %d", alone, twice)
	}
}
