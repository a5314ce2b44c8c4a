package lens

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

const practiceFamily = "practice/"

// readPractices makes one lens for each value of "lens:" in a folder's Markdown
// files. An id that a known lens has is put in the family "practice".
func readPractices(from folder, known []review.Lens) (lenses []review.Lens, warnings []string, err error) {
	dir := from.source
	documents, err := from.documents()
	if err != nil {
		return nil, nil, err
	}
	readme := slices.IndexFunc(documents, func(d document) bool { return d.name == "readme" })
	if readme < 0 {
		return nil, nil, fmt.Errorf(`%s has no README.md: add one whose "Signals" section says what is worth reporting`, dir)
	}
	bar, warnings, err := readBar(documents[readme])
	if err != nil {
		return nil, nil, err
	}
	briefs, rules := map[string][]string{}, map[string][]string{}
	var unassigned []string
	for _, d := range documents {
		if path.Base(d.name) == "readme" {
			continue
		}
		ids, body, err := practiceLenses(d)
		if err != nil {
			return nil, nil, err
		}
		if len(ids) == 0 {
			unassigned = append(unassigned, d.where)
			continue
		}
		brief, ok := sensors(body, path.Base(d.name))
		if !ok {
			return nil, nil, fmt.Errorf("%s names a lens but has no **Sensor** text: add it, or remove lens: from its front matter", d.where)
		}
		for _, id := range ids {
			briefs[id], rules[id] = append(briefs[id], brief), append(rules[id], ruleLines(brief)...)
		}
	}
	if len(unassigned) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s with no lens: in the front matter, not used: %s",
			review.Count(len(unassigned), "practice file"), strings.Join(unassigned, ", ")))
	}
	if len(briefs) == 0 {
		return nil, warnings, fmt.Errorf("no Markdown file in %s has lens: in its front matter (%s without): add it to each practice", dir, review.Count(len(unassigned), "file"))
	}
	for _, id := range slices.Sorted(maps.Keys(briefs)) {
		l := review.Lens{
			ID: id, Source: dir, Summary: "Team practices from " + review.Count(len(briefs[id]), "file"),
			Effort: "medium", Needs: []string{Intent, Checks}, Practice: true,
			Inherited: []string{bar}, Brief: strings.Join(briefs[id], "\n\n"), Rules: rules[id],
		}
		for slices.ContainsFunc(slices.Concat(known, lenses), func(other review.Lens) bool { return other.ID == l.ID }) {
			l.ID = practiceFamily + l.ID
		}
		lenses = append(lenses, l)
	}
	return lenses, warnings, nil
}

// practiceLenses returns the ids that a practice names. Its other keys are the team's own.
func practiceLenses(d document) (ids []string, body string, err error) {
	settings, body, err := frontMatter(d)
	if err != nil {
		return nil, "", err
	}
	fields, err := settings.fields()
	if err != nil {
		return nil, "", err
	}
	i := slices.IndexFunc(fields, func(f field) bool { return f.key == "lens" })
	if i < 0 {
		return nil, body, nil
	}
	ids, err = fields[i].value.list(func(name string) (string, error) {
		if name == "" {
			return "", nil
		}
		return parseID(name)
	})
	if err != nil {
		return nil, "", fmt.Errorf("%s: lens: %w", fields[i].where, err)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), body, nil
}

// readBar takes from the README what is worth reporting: its "Signals" section and its paragraph on tiers.
func readBar(readme document) (bar string, warnings []string, err error) {
	_, body, err := frontMatter(readme)
	if err != nil {
		return "", nil, err
	}
	lines := markdownLines(body)
	start, end := section(lines, "signals")
	if end-start < 2 || join(lines[start+1:end]) == "" {
		return "", nil, fmt.Errorf(`%s has no "Signals" section: add that heading, and under it what is worth reporting`, readme.where)
	}
	bar = join(lines[start:end])
	if tiers := tierParagraph(slices.Concat(lines[:start], lines[end:])); tiers != "" {
		bar += "\n\n" + tiers
	} else if !patterns().tier.MatchString(bar) {
		warnings = []string{readme.where + " has no paragraph on tiers"}
	}
	return bar, warnings, nil
}
