package store

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Bounds of what is searchable in one text.
const (
	maxWordBytes = 100
	maxWords     = 50_000
)

// words returns a text's distinct words in lower case, sorted.
func words(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range all {
		if len(word) > maxWordBytes {
			all[i] = strings.ToValidUTF8(word[:maxWordBytes], "")
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)
	return all[:min(len(all), maxWords)]
}

// prefixes cuts each word of a query back to its stem, so "leaks" finds "leaking".
func prefixes(query string) []string {
	all := words(query)
	for i, word := range all {
		env := snowballstem.NewEnv(word)
		english.Stem(env)
		stem := env.Current()
		// A stem may end in a letter that some forms lack: "queri" for "query".
		if !strings.HasPrefix(word, stem) || (stem != word && strings.HasSuffix(stem, "i")) {
			stem = stem[:len(stem)-1]
		}
		if len(stem) >= 3 && strings.HasPrefix(word, stem) {
			all[i] = stem
		}
	}
	return all
}

func findingText(f *review.Finding) string {
	parts := []string{f.ID, f.Label, f.Path, f.Title, f.Body, f.Why, f.Fix, f.Quote, f.Category, f.FixGroup}
	for _, c := range f.Candidates {
		parts = append(parts, c.Title, c.Body)
	}
	return strings.Join(parts, " ")
}

func (t *tx) index(runID, subject, text string) error {
	if text == "" {
		return nil
	}
	return t.exec(`INSERT INTO texts (run_id, subject, words) VALUES (?, ?, ?)`, runID, subject, " "+strings.Join(words(text), " "))
}

func (t *tx) unindex(runID, subject string) error {
	return t.exec(`DELETE FROM texts WHERE run_id = ? AND subject = ?`, runID, subject)
}

// matching selects the subjects, in some runs, that have a word starting with each
// word of the query. It scans those runs' words. A full-text index over the whole
// store was slower, since a common prefix costs there as much as all runs have of it.
func matching(runs clauses, query string) (string, []any) {
	c := clauses{slices.Clone(runs.sql), slices.Clone(runs.args)}
	prefixes := prefixes(query)
	if len(prefixes) == 0 {
		c.add("1 = 0")
	}
	for _, prefix := range prefixes {
		// A word holds no character that LIKE treats specially.
		c.add("words LIKE ?", "% "+prefix+"%")
	}
	return `SELECT subject FROM texts` + c.where(), c.args
}
