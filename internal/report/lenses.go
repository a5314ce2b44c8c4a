package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// LensOutcome is what one lens or analyzer came to, over all shards and reviewers.
type LensOutcome struct {
	Lens     string `json:"lens"`
	Analyzer bool   `json:"analyzer,omitempty"`
	// Outcome is findings, clean, not_applicable, skipped, failed or unfinished.
	Outcome  string `json:"outcome"`
	Reason   string `json:"reason"`
	Findings int    `json:"findings"`
}

// Words is the outcome as people read it.
func (l LensOutcome) Words() string { return strings.ReplaceAll(l.Outcome, "_", " ") }

// Name is the lens as people read it.
func (l LensOutcome) Name() string {
	if l.Analyzer {
		return l.Lens + " (analyzer)"
	}
	return l.Lens
}

const (
	failed     = string(review.Failed)
	skipped    = string(review.Skipped)
	unfinished = "unfinished"
)

// outcomeRank orders outcomes by how much a reader needs to know of them. A
// lens has the first outcome that any of its assignments has.
func outcomeRank(outcome string) int {
	return slices.Index([]string{failed, unfinished, string(review.HasFindings), string(review.NoFindings), string(review.Inapplicable), skipped}, outcome)
}

func outcomeOf(a review.Assignment) string {
	switch {
	case a.Status == review.Complete:
		return string(cmp.Or(a.Outcome, review.NoFindings))
	case a.Status.Ended():
		return string(a.Status)
	}
	return unfinished
}

// LensOutcomes gives every lens and analyzer of the run a line, failures first.
func LensOutcomes(rec *review.Record) []LensOutcome {
	work := map[LensOutcome][]review.Assignment{}
	if rec.Plan != nil {
		for _, l := range rec.Plan.Lenses {
			work[LensOutcome{Lens: l.ID}] = nil
		}
	}
	for _, a := range rec.Assignments {
		if a.Kind == review.Find && a.Reviewer != review.Person {
			key := LensOutcome{Lens: a.Lens, Analyzer: a.Reviewer == review.Builtin}
			work[key] = append(work[key], a)
		}
	}
	raised := map[LensOutcome]int{}
	for _, f := range rec.Shown() {
		seen := map[LensOutcome]bool{}
		for _, s := range f.RaisedBy {
			if key := (LensOutcome{Lens: s.Lens, Analyzer: s.Reviewer == review.Builtin}); !seen[key] && !f.Carried {
				seen[key] = true
				raised[key]++
			}
		}
	}
	outcomes := []LensOutcome{}
	for l, assignments := range work {
		l.Findings = raised[l]
		outcomes = append(outcomes, l.after(assignments, rec.Run.Rules))
	}
	slices.SortFunc(outcomes, func(a, b LensOutcome) int {
		return cmp.Or(cmp.Compare(outcomeRank(a.Outcome), outcomeRank(b.Outcome)), cmp.Compare(a.Name(), b.Name()))
	})
	return outcomes
}

func (l LensOutcome) after(assignments []review.Assignment, rules review.Rules) LensOutcome {
	if len(assignments) == 0 {
		l.Outcome, l.Reason = skipped, "nothing was assigned to it"
		if rules.AnalyzersOnly {
			l.Reason = "only the analyzers ran"
		}
		return l
	}
	l.Outcome = skipped
	for _, a := range assignments {
		if outcomeRank(outcomeOf(a)) < outcomeRank(l.Outcome) {
			l.Outcome = outcomeOf(a)
		}
	}
	var reasons []string
	alike := 0
	for _, a := range assignments {
		if outcomeOf(a) != l.Outcome {
			continue
		}
		alike++
		if a.Reason != "" && !slices.Contains(reasons, a.Reason) {
			reasons = append(reasons, a.Reason)
		}
	}
	const maxReasons = 3
	if len(reasons) > maxReasons {
		reasons = append(reasons[:maxReasons], fmt.Sprintf("and %d more", len(reasons)-maxReasons))
	}
	l.Reason = strings.Join(reasons, "; ")
	switch {
	case l.Outcome == string(review.HasFindings):
		l.Reason = review.Count(l.Findings, "finding") + " raised"
	case l.Outcome == string(review.NoFindings):
		l.Reason = cmp.Or(l.Reason, "nothing raised")
	case l.Outcome == string(review.Inapplicable):
		l.Reason = cmp.Or(l.Reason, "nothing for it to judge")
	case l.Outcome != skipped:
		l.Reason = fmt.Sprintf("%d of %s: %s", alike, review.Count(len(assignments), "assignment"), cmp.Or(l.Reason, "not finished"))
	}
	return l
}
