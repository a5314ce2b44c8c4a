package cli

import (
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

func TestFindingsTakePathsAndLensesAsAReviewDoes(t *testing.T) {
	f := review.Finding{RaisedBy: []review.Source{{Lens: "general"}, {Lens: "language/python"}}}
	f.Path = "api/a.py"
	for _, c := range []struct {
		path, lens string
		kept       bool
	}{
		{"*.py", "Python", true}, {"api/", "language", true}, {"api/a.py", "language/python", true},
		{"*.go", "general", false}, {"api", "go", false},
	} {
		if o := (findingsOptions{path: []string{c.path}, lenses: []string{c.lens}}); o.keeps(f) != c.kept {
			t.Errorf("--path %s --lens %s: kept is not %v", c.path, c.lens, c.kept)
		}
	}
}
