package web

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

// mostRaisers bounds the assignments that one refresh of a running review reads.
const mostRaisers = 20

// raised lists the latest claims that wait for the other reviewers. They become
// findings only once all have ended, which the slowest can put off for minutes.
func (v *visit) raised(r *review.Record) (claims []review.Candidate) {
	finders := slices.DeleteFunc(slices.Clone(r.Assignments), func(a review.Assignment) bool { return a.Kind != review.Find || a.Status == review.Skipped })
	if r.Run.State != review.Underway || !slices.ContainsFunc(finders, func(a review.Assignment) bool { return !a.Status.Ended() }) {
		return nil
	}
	finders = slices.DeleteFunc(finders, func(a review.Assignment) bool { return a.Outcome != review.HasFindings })
	slices.SortStableFunc(finders, func(a, b review.Assignment) int { return a.Ended.Compare(b.Ended) })
	listed := map[[2]string]bool{}
	for i := range r.Findings {
		listed[[2]string{r.Findings[i].Path, r.Findings[i].Title}] = true
	}
	for _, a := range finders[max(0, len(finders)-mostRaisers):] {
		for _, c := range do[api.AssignmentDetail](v, "get_assignment", fields{"assignment_id": a.ID}).Candidates {
			if key := [2]string{c.Path, c.Title}; !listed[key] && !c.Withdrawn {
				listed[key], claims = true, append(claims, c)
			}
		}
	}
	return claims
}
