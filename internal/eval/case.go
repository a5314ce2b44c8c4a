// Package eval measures review quality. It mines cases with known defects from a
// repository's history, reviews them with the real pipeline, scores what came of
// that, and compares two such evaluations.
package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Case is one change, with what is known to be wrong in it.
type Case struct {
	ID string `json:"id"`
	Change
	// Defects are what a review should find. A case has some, or is Clean.
	Defects []Defect `json:"defects,omitempty"`
	// Clean says that the change is correct, so any finding is a false alarm.
	Clean bool `json:"clean,omitempty"`
}

// Change is all that a case's reviewers may learn: a commit of a repository, or files given in full.
type Change struct {
	// Repository is the folder that has Commit. Empty means the working directory.
	Repository string `json:"repository,omitempty"`
	Commit     string `json:"commit,omitempty"`

	// Base and Head hold every file of their side, by path. Message is the head's commit message.
	Base    map[string]string `json:"base,omitempty"`
	Head    map[string]string `json:"head,omitempty"`
	Message string            `json:"message,omitempty"`
}

// Defect is a known defect. Its places are lines of the head; line 0 is the whole file.
type Defect struct {
	review.Location
	// Related are other places at which a finding may fairly point.
	Related []review.Location `json:"related,omitempty"`
	// Title and Body say what is wrong. With neither, a finding matches by place alone.
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	Fix   *Fix   `json:"fix,omitempty"`
}

// Fix is the later commit that showed a defect to be one.
type Fix struct {
	// Kind is "fix" or "revert".
	Kind    string `json:"kind"`
	Commit  string `json:"commit"`
	Message string `json:"message"`
	// Diff is what a fix did to the source. Only people and the match judge see it.
	Diff string `json:"diff,omitempty"`
}

func (d Defect) places() []review.Location {
	return append([]review.Location{d.Location}, d.Related...)
}

// ParseCases reads JSON Lines. One unsound case fails them all, before anything is spent.
func ParseCases(text []byte) ([]Case, error) {
	var cases []Case
	lineOf := map[string]int{}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c, err := parseCase(line)
		if err == nil && lineOf[c.ID] > 0 {
			err = fmt.Errorf("line %d has the id %q too", lineOf[c.ID], c.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		cases, lineOf[c.ID] = append(cases, c), number
	}
	if len(cases) == 0 {
		return nil, errors.New("there is no case in it")
	}
	return cases, nil
}

// MaxItems is the most objects, or items of lists, on one line of cases.
const MaxItems = 10000

func parseCase(line []byte) (c Case, err error) {
	if text := bytes.TrimSpace(line); !bytes.HasPrefix(text, []byte("{")) || !bytes.HasSuffix(text, []byte("}")) {
		return c, errors.New("it is not one whole JSON object; write one case a line, as `jq -c` does")
	}
	if err := textfile.CheckJSON(line, MaxItems); err != nil {
		return c, err
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return c, err
	}
	switch {
	case len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0:
		return c, errors.New("there is text after the case; write one case a line")
	case strings.TrimSpace(c.ID) == "":
		return c, errors.New(`the case has no "id"`)
	case c.Clean == (len(c.Defects) > 0):
		return c, errors.New(`a case needs either "defects" or "clean": true`)
	}
	for i, d := range c.Defects {
		for _, at := range d.places() {
			if !isFilePath(at.Path) || at.Line < 0 || at.Side == review.Base {
				return c, fmt.Errorf(`defect %d needs a "path" from the repository's root, and a "line" of the head`, i+1)
			}
		}
	}
	return c, c.check()
}

func (c Change) check() error {
	switch inline := len(c.Base)+len(c.Head) > 0; {
	case inline && (c.Commit != "" || c.Repository != ""), !inline && c.Commit == "":
		return errors.New(`a case needs either a "commit", or files in "base" and "head"`)
	case !inline && (len(c.Commit) < 7 || strings.Trim(strings.ToLower(c.Commit), "0123456789abcdef") != ""):
		return fmt.Errorf("the commit %q is no commit id; a name could move", c.Commit)
	}
	for _, files := range []map[string]string{c.Base, c.Head} {
		for path := range files {
			if !isFilePath(path) {
				return fmt.Errorf("%q is no path of a file inside a repository", path)
			}
		}
	}
	return nil
}

func isFilePath(path string) bool {
	return fs.ValidPath(path) && path != "." && !strings.Contains(path, "\x00") &&
		!slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
}

// digest identifies a value by its JSON.
func digest(values ...any) string {
	text, err := json.Marshal(values)
	if err != nil {
		panic(err)
	}
	return review.Hash(string(text))[:16]
}

// digest identifies the change wherever its repository lies.
func (c Change) digest() string {
	c.Repository = ""
	return digest(c)
}
