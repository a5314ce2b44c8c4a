package store

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Text is split into words here, not by the database, so both find the same rows.
const (
	maxWordBytes = 100
	maxWords     = 20_000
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

// runWord starts with a character that no word has, so no query can match it.
func runWord(runID string) string { return "§" + review.Hash(runID)[:16] }

func (t *tx) index(runID, subject, text string) error {
	if text == "" {
		return nil
	}
	return t.exec(`INSERT INTO texts (run_id, subject, run_word, words) VALUES (?, ?, ?, ?)`,
		runID, subject, runWord(runID), strings.Join(words(text), " "))
}

func (t *tx) unindex(runID, subject string) error {
	return t.exec(`DELETE FROM texts WHERE run_id = ? AND subject = ?`, runID, subject)
}

func searchSQLite(runID string, prefixes []string) (string, []any) {
	match := `"` + strings.Join(prefixes, `"* "`) + `"*`
	if runID != "" {
		match = `"` + runWord(runID) + `" ` + match
	}
	return `SELECT run_id, subject FROM texts WHERE seq IN (SELECT rowid FROM search WHERE search MATCH ?)`, []any{match}
}

func searchPostgres(runID string, prefixes []string) (string, []any) {
	var c clauses
	c.add(`array_to_tsvector(string_to_array(words, ' ')) @@ CAST(CAST(? AS TEXT) AS tsquery)`, `'`+strings.Join(prefixes, `':* & '`)+`':*`)
	c.equal("run_id", runID)
	return `SELECT run_id, subject FROM texts` + c.where(), c.args
}
