// Package analyzer holds the reviewers that need no model. Their claims are
// mostly facts, which no verifier checks, so only what is certain is high.
package analyzer

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// Analyzer looks at a whole snapshot.
type Analyzer struct {
	// Name is the lens under which its claims are reported.
	Name string
	// Facts says that its claims need no verifier.
	Facts bool
	// Run returns ErrNotApplicable, a Skip, or an error that makes the run incomplete.
	Run func(context.Context, *snapshot.Snapshot, *graph.Graph) ([]review.Claim, error)
}

// ErrNotApplicable says that the change holds nothing of the analyzer's kind.
var ErrNotApplicable = errors.New("no changed file is of its kind")

// Skip is the error of an analyzer that has work but not the means. It leaves no gap.
type Skip struct{ Reason string }

func (s Skip) Error() string { return s.Reason }

// Builtin returns the analyzers that are always on. Linters are looked for in PATH.
func Builtin(getenv func(string) string) []Analyzer {
	return []Analyzer{
		{"secrets", true, secrets},
		{"conflict-markers", true, conflictMarkers},
		{"syntax", true, func(ctx context.Context, _ *snapshot.Snapshot, g *graph.Graph) ([]review.Claim, error) {
			return g.NewSyntaxErrors(ctx)
		}},
		{"references", true, func(ctx context.Context, _ *snapshot.Snapshot, g *graph.Graph) ([]review.Claim, error) {
			return g.DanglingReferences(ctx)
		}},
		shellCheck().analyzer(getenv),
		actionlint().analyzer(getenv),
	}
}

// added yields the lines that a change adds to a file. Their text is masked.
func added(f *diff.File) iter.Seq[diff.Line] {
	return func(yield func(diff.Line) bool) {
		for _, h := range f.Hunks {
			for _, l := range h.Lines {
				if l.Op == diff.Add && !yield(l) {
					return
				}
			}
		}
	}
}

// addedLines holds the text of a file's added lines by number.
type addedLines map[int]string

func addedTo(f *diff.File) addedLines {
	lines := addedLines{}
	for l := range added(f) {
		lines[l.New] = l.Text
	}
	return lines
}

// first returns the first added line in a range.
func (a addedLines) first(start, end int) (line int, ok bool) {
	if _, ok := a[start]; ok || end <= start {
		return start, ok
	}
	for n := range a {
		if start <= n && n <= end && (!ok || n < line) {
			line, ok = n, true
		}
	}
	return line, ok
}

// at locates a claim on a line of the head, quoting at most the start of a minified one.
func at(path string, line int, text string) review.Location {
	return review.Location{Path: path, Line: line, Side: review.Head, Quote: fmt.Sprintf("%.300s", strings.TrimSpace(text))}
}
