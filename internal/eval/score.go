package eval

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
)

// Fate is what a review made of a known defect.
type Fate string

// The fates of a defect.
const (
	// Found: a finding that stands matches it by place and claim.
	Found Fate = "found"
	// Lost: a finding matches it, but the verifier rejected that or called it pre-existing.
	Lost Fate = "lost"
	// Near: a finding stands at its place, but claims something else.
	Near   Fate = "near"
	Missed Fate = "missed"
)

// Trial is one review of one case.
type Trial struct {
	Case string `json:"case"`
	// Digest identifies the case's change and defects.
	Digest  string         `json:"digest"`
	Repeat  int            `json:"repeat"`
	Clean   bool           `json:"clean,omitempty"`
	Verdict review.Verdict `json:"verdict"`
	// Incomplete says why the trial has no score.
	Incomplete string `json:"incomplete,omitempty"`
	// Unread is set where none of the chosen lenses applies to the change, so that no model saw it.
	Unread bool `json:"unread,omitempty"`
	// Resumed is set where an earlier evaluation had done the review.
	Resumed  bool         `json:"resumed,omitempty"`
	Usage    review.Usage `json:"usage"`
	Seconds  float64      `json:"seconds"`
	Findings []Finding    `json:"findings,omitempty"`
	// Panel scores the whole review. Reviewers and Lenses score, by name, what each raised and spent on finding.
	Panel     *Score            `json:"panel,omitempty"`
	Reviewers map[string]*Score `json:"reviewers,omitempty"`
	Lenses    map[string]*Score `json:"lenses,omitempty"`
}

// Finding is a finding in brief.
type Finding struct {
	Path     string          `json:"path"`
	Line     int             `json:"line"`
	Title    string          `json:"title"`
	Severity review.Severity `json:"severity"`
	Status   review.Status   `json:"status"`
	RaisedBy []review.Source `json:"raised_by"`
	// Known is set where it matches one of the case's defects.
	Known bool `json:"known"`
}

// Score is how the panel, a reviewer or a lens did in one trial.
type Score struct {
	// Defects follow the order of the case's.
	Defects []Fate `json:"defects"`
	// Others counts the findings that stand and match no defect.
	Others        int     `json:"other_findings"`
	CostUSD       float64 `json:"cost_usd"`
	UnpricedCalls int     `json:"unpriced_calls,omitempty"`
	// Seconds is the panel's wall time, or the sum of a reviewer's or lens's assignments.
	Seconds float64 `json:"seconds"`
}

func (s *Score) count(fate Fate) (n int) {
	for _, f := range s.Defects {
		if f == fate {
			n++
		}
	}
	return n
}

// claimThreshold is below that of merging: the place already agrees, and a
// commit message words a defect unlike a finding. docs/evaluation.md has the measurements.
const claimThreshold = 0.15

// matchByWords lists, for each defect, the findings that are at its place and say the same.
func matchByWords(defects []Defect, findings []claimed) [][]int {
	same := make([][]int, len(defects))
	for i, d := range defects {
		for n, f := range findings {
			if slices.ContainsFunc(d.places(), f.at) && (d.Title+d.Body == "" || saysTheSame(d, f.Claims)) {
				same[i] = append(same[i], n)
			}
		}
	}
	return same
}

func saysTheSame(d Defect, claims []review.Claim) bool {
	items := make([]match.Item, len(claims))
	for i, c := range claims {
		items[i] = match.Item{Title: c.Title, Body: c.Body}
	}
	best, _ := match.Best(match.Item{Title: d.Title, Body: d.Body}, items, match.Merging, claimThreshold)
	return best >= 0
}

func (f claimed) at(place review.Location) bool {
	return slices.ContainsFunc(f.Places, func(at review.Location) bool { return near(place, at) })
}

// score fills in the trial, given which findings match each defect.
func (t *Trial) score(defects []Defect, o *outcome, same [][]int) {
	var sources []review.Source
	for n, f := range o.Findings {
		f.Known = slices.ContainsFunc(same, func(list []int) bool { return slices.Contains(list, n) })
		t.Findings, sources = append(t.Findings, f.Finding), append(sources, f.RaisedBy...)
	}
	scoreOf := func(own func(review.Source) bool) *Score {
		s := &Score{Defects: slices.Repeat([]Fate{Missed}, len(defects))}
		for n, f := range o.Findings {
			if !slices.ContainsFunc(f.RaisedBy, own) {
				continue
			}
			stray := f.Status.Open() && !t.Findings[n].Known
			if stray {
				s.Others++
			}
			for i, d := range defects {
				switch matches := slices.Contains(same[i], n); {
				case matches && f.Status.Open():
					s.Defects[i] = Found
				case matches && s.Defects[i] != Found:
					s.Defects[i] = Lost
				case stray && s.Defects[i] == Missed && slices.ContainsFunc(d.places(), f.at):
					s.Defects[i] = Near
				}
			}
		}
		for _, spent := range o.Spending {
			if spent.Kind == review.Find && own(spent.Source) {
				s.CostUSD, s.UnpricedCalls, s.Seconds = s.CostUSD+spent.Usage.CostUSD, s.UnpricedCalls+spent.Usage.Unpriced, s.Seconds+spent.Seconds
			}
		}
		return s
	}
	t.Panel = scoreOf(func(review.Source) bool { return true })
	t.Panel.CostUSD, t.Panel.UnpricedCalls, t.Panel.Seconds = t.Usage.CostUSD, t.Usage.Unpriced, t.Seconds

	for _, spent := range o.Spending {
		if spent.Kind == review.Find {
			sources = append(sources, spent.Source)
		}
	}
	t.Reviewers, t.Lenses = map[string]*Score{}, map[string]*Score{}
	for _, source := range sources {
		t.Reviewers[source.Reviewer] = scoreOf(func(s review.Source) bool { return s.Reviewer == source.Reviewer })
		t.Lenses[source.Lens] = scoreOf(func(s review.Source) bool { return s.Lens == source.Lens })
	}
}
