package web

import (
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// functions are what templates can call, besides those of package page.
func (s *site) functions() template.FuncMap {
	routes := map[string]string{}
	for _, spec := range s.server.Specs() {
		routes[spec.Name] = spec.Route
	}
	return template.FuncMap{
		// operation describes a call for the browser to make. A page cannot name one that the table lacks.
		"operation": func(name string, pairs ...any) (string, error) {
			if routes[name] == "" {
				return "", fmt.Errorf("there is no operation %q", name)
			}
			return toJSON(fields{"route": routes[name], "fields": dict(pairs...)})
		},
		"asset":      func(name string) string { return assets().folder + name },
		"signOut":    func() string { return s.signOut },
		"modules":    func() []string { return assets().modules },
		"dict":       dict,
		"list":       func(items ...any) []any { return items },
		"json":       toJSON,
		"next":       func(n int) int { return n + 1 },
		"sum":        func(a, b int) int { return a + b },
		"line":       report.Line,
		"place":      report.Place,
		"dollars":    report.Dollars,
		"number":     report.Number,
		"count":      review.Count,
		"verdict":    report.VerdictWords,
		"words":      words,
		"cost":       cost,
		"ago":        func(t time.Time) string { return ago(time.Since(t), t) },
		"took":       func(from, to time.Time) string { return report.Duration(report.Seconds(from, to)) },
		"short":      func(id string) string { return id[:min(len(id), 7)] },
		"scope":      scope,
		"percent":    percent,
		"severities": review.Severities,
		"dismissals": review.Dismissals,
	}
}

func dict(pairs ...any) fields {
	d := fields{}
	for pair := range slices.Chunk(pairs, 2) {
		d[fmt.Sprint(pair[0])] = pair[1]
	}
	return d
}

func toJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	return string(data), err
}

// address is a path with a query, in which the pairs are set. An empty value removes its name.
func address(path string, query url.Values, pairs ...any) string {
	all := url.Values{}
	maps.Copy(all, query)
	for name, value := range dict(pairs...) {
		if all.Set(name, fmt.Sprint(value)); all.Get(name) == "" {
			all.Del(name)
		}
	}
	return strings.TrimSuffix(path+"?"+all.Encode(), "?")
}

// words shows one of the API's names to people.
func words(name any) string {
	text := fmt.Sprint(name)
	if slices.Contains(review.Statuses(), review.Status(text)) {
		return report.StatusWords(review.Status(text))
	}
	return strings.NewReplacer("_", " ", "-", " ").Replace(report.Line(text))
}

// scope words a snapshot. The label of a range between two commits spells both out in full.
func scope(s review.Snapshot) string {
	if s.HeadCommit != "" && s.BaseCommit != "" && strings.Contains(s.Label, s.HeadCommit) {
		return fmt.Sprintf("%.7s against %.7s", s.HeadCommit, s.BaseCommit)
	}
	return report.Line(strings.ReplaceAll(s.Label, "refs/heads/", ""))
}

// cost never shows an unknown price as free.
func cost(u review.Usage) string {
	switch {
	case u.Unpriced+u.Unreported == 0:
		return report.Dollars(u.CostUSD)
	case u.CostUSD == 0:
		return "unpriced"
	default:
		return "over " + report.Dollars(u.CostUSD)
	}
}

func ago(age time.Duration, t time.Time) string {
	switch {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(age.Hours()))
	default:
		return t.Format("2 Jan 2006")
	}
}

// percent is a length in a chart.
func percent(part, whole int) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1)))
}
