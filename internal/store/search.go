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

// matching keeps those of a run's findings that have a word starting with each word
// of the query, or whose assignment's report has. It scans that run's words: a
// full-text index over the whole store pays for a common prefix in all runs.
func (t *tx) matching(runID, query string, ids []string) ([]string, error) {
	prefixes := prefixes(query)
	for i := range prefixes {
		prefixes[i] = " " + prefixes[i]
	}
	hits, err := t.vocabularies.hits(t, runID, func(words string) bool {
		return len(prefixes) > 0 && !slices.ContainsFunc(prefixes, func(prefix string) bool { return !strings.Contains(words, prefix) })
	})
	if err != nil {
		return nil, err
	}
	assignments, err := t.ids(`SELECT id FROM assignments WHERE run_id = ?`, runID)
	if err != nil {
		return nil, err
	}
	// Where a finding matches by its own words, its report need not be looked up.
	missed := func(id string) bool { return !hits[id] }
	if assignments = slices.DeleteFunc(assignments, missed); len(assignments) > 0 && slices.ContainsFunc(ids, missed) {
		var c clauses
		c.add("run_id = ?", runID)
		among(&c, "assignment_id IN %s", assignments)
		reported, err := t.ids(`SELECT finding_id AS id FROM sources`+c.where(), c.args...)
		if err != nil {
			return nil, err
		}
		for _, id := range reported {
			hits[id] = true
		}
	}
	return slices.DeleteFunc(ids, missed), nil
}
