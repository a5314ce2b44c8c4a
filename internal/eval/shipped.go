package eval

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/tribunal-review/tribunal/internal/review"
)

// cases/README.md describes these files.
//
//go:embed cases/*.txtar
var shippedFiles embed.FS

// Shipped returns the cases that come with tribunal, each followed by its correct twin.
func Shipped() ([]Case, error) {
	pairs, err := shippedPairs()
	var cases []Case
	for _, p := range pairs {
		cases = append(cases, p.faulty, p.twin)
	}
	return cases, err
}

// pair is one change made twice: with a defect, and correctly.
type pair struct {
	faulty, twin Case
	// needs is unchanged code without which the defect cannot be told.
	needs []review.Location
}

func shippedPairs() ([]pair, error) {
	names, err := fs.Glob(shippedFiles, "cases/*.txtar")
	if err != nil {
		return nil, err
	}
	pairs := make([]pair, len(names))
	for i, name := range names {
		text, err := shippedFiles.ReadFile(name)
		if err == nil {
			pairs[i], err = parsePair(strings.TrimSuffix(path.Base(name), ".txtar"), txtar.Parse(text))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return pairs, nil
}

func parsePair(id string, archive *txtar.Archive) (pair, error) {
	base, faulty, twin := version(archive, "b"), version(archive, "d"), version(archive, "t")
	text, places := map[string]string{}, map[string][]review.Location{}
	for line := range strings.Lines(string(archive.Comment)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "message", "title", "body":
			text[key] = value
		case "at", "needs":
			name, quote, _ := strings.Cut(value, ": ")
			if n := strings.Count(faulty[name], quote); n != 1 {
				return pair{}, fmt.Errorf("%s holds %q %d times, not once", name, quote, n)
			}
			before, _, _ := strings.Cut(faulty[name], quote)
			places[key] = append(places[key], review.Location{Path: name, Line: 1 + strings.Count(before, "\n"), Quote: quote})
		default:
			return pair{}, fmt.Errorf("unknown header %q", key)
		}
	}
	at := places["at"]
	if len(at) == 0 || len(text) != 3 {
		return pair{}, fmt.Errorf("the header needs message, title, body and at")
	}
	defect := Defect{Location: at[0], Related: slices.Clip(at[1:]), Title: text["title"], Body: text["body"]}
	return pair{
		faulty: Case{ID: id, Change: Change{Base: base, Head: faulty, Message: text["message"]}, Defects: []Defect{defect}},
		twin:   Case{ID: id + "-twin", Change: Change{Base: base, Head: twin, Message: text["message"]}, Clean: true},
		needs:  places["needs"],
	}, nil
}

// version gives the files with the lines that are unmarked or marked with the letter.
func version(archive *txtar.Archive, letter string) map[string]string {
	files := map[string]string{}
	for _, f := range archive.Files {
		for line := range strings.Lines(string(f.Data)) {
			letters, rest, cut := strings.Cut(line, "|")
			if !cut || letters == "" || strings.Trim(letters, "bdt") != "" {
				files[f.Name] += line
			} else if strings.Contains(letters, letter) {
				files[f.Name] += rest
			}
		}
	}
	return files
}
