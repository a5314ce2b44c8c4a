package web

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

// filterQuery is the part of the page's query that list_findings takes.
func filterQuery(query url.Values) url.Values {
	filters := maps.Clone(query)
	maps.DeleteFunc(filters, func(name string, values []string) bool {
		return slices.Contains([]string{"run", "finding", "group", "page"}, name) || strings.Join(values, "") == ""
	})
	return filters
}

// matching lists all the run's findings that pass the filters.
func (v *visit) matching(runID string, filters url.Values) (findings []review.Finding, err error) {
	input := v.server.QueryFields("list_findings", filters)
	input["run_id"], input["limit"] = runID, 1000
	for _, name := range []string{"fix_group", "path", "section"} {
		// The form repeats these, and a comma may be part of one.
		if values := filters[name]; values != nil {
			input[name] = values
		}
	}
	for {
		page, err := try[api.FindingPage](v, "list_findings", input)
		for _, f := range page.Findings {
			findings = append(findings, f.Finding)
		}
		if input["offset"] = page.NextOffset; page.NextOffset == 0 {
			return findings, err
		}
	}
}

// filter is one field of list_findings, as a control.
type filter struct {
	Name, Label string
	// Many is set where each choice is a checkbox; the others are one menu.
	Many    bool
	Choices []choice
}

type choice struct {
	Value, Label string
	On           bool
}

// Filters offers every field of list_findings but the text.
func (p *findingsView) Filters() []filter {
	var lenses, groups, paths []string
	for i := range p.Record.Findings {
		f := &p.Record.Findings[i]
		groups, paths = append(groups, f.FixGroup), append(paths, f.Path)
		for _, source := range f.RaisedBy {
			lenses = append(lenses, source.Lens)
		}
	}
	var assignments []choice
	for _, a := range p.Record.Assignments {
		if a.Outcome == review.HasFindings {
			assignments = append(assignments, choice{Value: a.ID, Label: a.Lens + " · " + a.Reviewer + " · " + scopeOf(p.Record.Plan, a)})
		}
	}
	yesNo := func(yes, no string) []choice {
		return []choice{{Value: "true", Label: yes}, {Value: "false", Label: no}}
	}
	filters := []filter{
		{"severity", "Severity", true, scale(review.Severities()...)},
		{"status", "Status", true, scale(review.Statuses()...)},
		{"section", "Section", true, scale(p.Sections()...)},
		{"post", "For the author", true, scale(review.Held, review.Staged, review.Posted)},
		{"follow_up", "Follow-up", true, scale(review.FollowUpNone, review.Wanted, review.Ticketed)},
		{"since", "Since the last run", true, scale(review.New, review.StillPresent, review.NowResolved)},
		{"anchor", "Anchor", true, scale(review.Active, review.Moved, review.Stale)},
		{"lens", "Lens", false, distinct(lenses)},
		{"fix_group", "Fix group", false, distinct(groups)},
		{"path", "File", false, distinct(paths)},
		{"assignment", "Assignment", false, assignments},
		{"blocks", "Gate", false, yesNo("blocks", "does not block")},
		{"blocking", "Reviewer's advice", false, yesNo("advised to block", "not advised to block")},
		{"promoted", "Promoted", false, yesNo("promoted", "not promoted")},
		{"dismissed", "Dismissed", false, yesNo("dismissed", "not dismissed")},
		{"merged", "Merged findings", false, []choice{{Value: "true", Label: "listed apart too"}}},
	}
	for i := range filters {
		filters[i].choose(p.query[filters[i].Name])
	}
	return filters
}

// choose turns on what the address names, and keeps values that the run does not offer.
func (f *filter) choose(values []string) {
	if f.Many && f.Name != "section" {
		values = strings.Split(strings.Join(values, ","), ",")
	}
	// A menu would keep only one of several values.
	f.Many = f.Many || len(values) > 1
	for _, value := range values {
		if i := slices.IndexFunc(f.Choices, func(c choice) bool { return c.Value == value }); i >= 0 {
			f.Choices[i].On = true
		} else if value != "" {
			f.Choices = append(f.Choices, choice{value, value, true})
		}
	}
}

func scale[T ~string](values ...T) (choices []choice) {
	for _, value := range values {
		choices = append(choices, choice{Value: string(value), Label: words(value)})
	}
	return choices
}

func distinct(values []string) (choices []choice) {
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		if value != "" {
			choices = append(choices, choice{Value: value, Label: value})
		}
	}
	return choices
}

// scopeOf says in a few words what an assignment looked at.
func scopeOf(plan *review.Plan, a review.Assignment) string {
	if a.Kind == review.Verify {
		return review.Count(len(a.Findings), "finding")
	}
	for i := range plan.Shards {
		if s := &plan.Shards[i]; s.ID == a.Shard && len(s.Paths) == 1 {
			return s.Paths[0]
		} else if s.ID == a.Shard && len(s.Paths) > 1 {
			return fmt.Sprintf("%s and %d more", s.Paths[0], len(s.Paths)-1)
		}
	}
	return "the whole change"
}
