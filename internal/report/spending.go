package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

const notReported = "usage not reported"

// Spending is what one reviewer used on one lens, or on verifying.
type Spending struct {
	Reviewer string `json:"reviewer"`
	// Lens is "verify" for the verifier's work.
	Lens string `json:"lens"`
	// Models are the models that answered, as their provider named them.
	Models []string     `json:"models"`
	Route  string       `json:"route"`
	Usage  review.Usage `json:"usage"`
	// Seconds runs from the first assignment's start to the last one's end.
	Seconds float64 `json:"seconds"`

	// silent is set where work left no usage at all, as a command's or an outside agent's does.
	silent bool
}

// Spendings lists the reviewers' work, by reviewer and lens, and then the answers
// to people's messages. Analyzers use nothing and are left out.
func Spendings(rec *review.Record) []Spending {
	panel := map[string]review.Reviewer{}
	if j := rec.Run.Judge; j != nil {
		panel[j.Name] = *j
	}
	for _, r := range rec.Run.Panel {
		panel[r.Name] = r
	}
	work := map[review.Source][]review.Assignment{}
	for _, a := range rec.Assignments {
		if a.Reviewer == review.Builtin || a.Reviewer == review.Person || a.Status == review.Skipped && a.Usage.Calls == 0 {
			continue
		}
		key := review.Source{Reviewer: a.Reviewer, Lens: cmp.Or(a.Lens, string(a.Kind))}
		work[key] = append(work[key], a)
	}
	all := []Spending{}
	for key, assignments := range work {
		s := Spending{Reviewer: key.Reviewer, Lens: key.Lens, Route: panel[key.Reviewer].Route, Models: []string{}}
		var first, last time.Time
		for _, a := range assignments {
			s.Usage.Add(a.Usage)
			worked := a.Status == review.Complete || panel[a.Reviewer].Opaque && !a.Started.IsZero()
			s.silent = s.silent || worked && a.Usage == review.Usage{}
			if a.Model != "" && !slices.Contains(s.Models, a.Model) {
				s.Models = append(s.Models, a.Model)
			}
			if !a.Started.IsZero() && (first.IsZero() || a.Started.Before(first)) {
				first = a.Started
			}
			if a.Ended.After(last) {
				last = a.Ended
			}
		}
		slices.Sort(s.Models)
		s.Seconds = Seconds(first, last)
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b Spending) int {
		place := func(lens string) int { return map[string]int{review.Generalist: -1, string(review.Verify): 1}[lens] }
		return cmp.Or(cmp.Compare(a.Reviewer, b.Reviewer), cmp.Compare(place(a.Lens), place(b.Lens)), cmp.Compare(a.Lens, b.Lens))
	})
	if answers := rec.Run.Answers; answers.Calls > 0 {
		all = append(all, Spending{Reviewer: "answers to messages", Lens: "-", Route: "-", Models: []string{}, Usage: answers})
	}
	return all
}

// Seconds is the time between two moments, or 0 if either is unknown.
func Seconds(from, to time.Time) float64 {
	if from.IsZero() || to.Before(from) {
		return 0
	}
	return float64(to.Sub(from).Milliseconds()) / 1000
}

// Model names what answered.
func (s Spending) Model() string { return cmp.Or(strings.Join(s.Models, ", "), "-") }

// Time is the elapsed time in words.
func (s Spending) Time() string { return Duration(s.Seconds) }

// Tokens words the token counts, or says why there are none.
func (s Spending) Tokens() string {
	u := s.Usage
	var parts []string
	switch {
	case u.Tokens() > 0:
		text := fmt.Sprintf("%s in (%s cached", Number(u.Tokens()-u.OutputTokens), Number(u.CacheReadTokens))
		if u.CacheWriteTokens > 0 {
			text += ", " + Number(u.CacheWriteTokens) + " written to cache"
		}
		parts = append(parts, text+"), "+Number(u.OutputTokens)+" out")
		if u.Unreported > 0 {
			parts = append(parts, notReported+" for "+review.Count(u.Unreported, "call"))
		}
	case u.Calls > 0 || u.Unreported > 0 || s.silent:
		parts = append(parts, notReported)
	default:
		parts = append(parts, "no call")
	}
	if u.Reused > 0 {
		parts = append(parts, review.Count(u.Reused, "result")+" reused")
	}
	return strings.Join(parts, "; ")
}

// Cost words the money, and never passes an unknown cost off as zero.
func (s Spending) Cost() string {
	switch u := s.Usage; {
	case u.CostUSD > 0 && (u.Unpriced+u.Unreported > 0 || s.silent):
		return "at least " + Dollars(u.CostUSD)
	case u.CostUSD == 0 && (u.Unpriced > 0 || strings.Contains(s.Tokens(), notReported)):
		return "cost unknown"
	default:
		return Dollars(u.CostUSD)
	}
}

// Total words the whole run's usage and time.
func (d Digest) Total() string {
	parts := []string{d.Whole.Tokens(), d.Whole.Cost(), d.Whole.Time()}
	if calls := d.Whole.Usage.Calls; calls > 0 {
		parts = slices.Insert(parts, 0, review.Count(calls, "call"))
	}
	return strings.Join(parts, " · ")
}

// Dollars words an amount of money, with more digits for a small one.
func Dollars(usd float64) string {
	if usd > 0 && usd < 1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Duration words a number of seconds.
func Duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

// Number writes a count with commas between its thousands.
func Number(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}
