package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

type runView struct {
	*frame
	// Timeline has the failed assignments first, then the others as they started.
	Timeline, Skipped []bar
	Paging            paging
	Provenance        []api.Provenance
	// End is when the run ended, or now.
	End time.Time
}

// bar is an assignment on the timeline.
type bar struct {
	review.Assignment
	Scope string
	// X and Width are shares of the run's time. Until is when it ended, or now.
	X, Width string
	Until    time.Time
}

func runPage(v *visit) view {
	p := &runView{frame: v.frame("run")}
	p.Provenance = do[api.ProvenanceList](v, "list_provenance", fields{"review_id": p.Review.ID}).Provenance
	if v.err != nil {
		return view{}
	}
	p.End = cmp.Or(p.Run.Ended, time.Now())
	offset := func(t time.Time) int { return int(max(t.Sub(p.Run.Started), 0).Milliseconds()) }
	whole := offset(p.End)
	for _, a := range p.Record.Assignments {
		b := bar{Assignment: a, Scope: scopeOf(p.Record.Plan, a), Until: cmp.Or(a.Ended, p.End)}
		if !a.Started.IsZero() {
			const least = 150 // a bar is never narrower than this part of the run
			width := min(max(offset(b.Until)-offset(a.Started), whole/least, 1), whole)
			b.X, b.Width = percent(min(offset(a.Started), whole-width), whole), percent(width, whole)
		}
		if a.Status == review.Skipped {
			p.Skipped = append(p.Skipped, b)
		} else {
			p.Timeline = append(p.Timeline, b)
		}
	}
	slices.SortStableFunc(p.Timeline, func(a, b bar) int {
		if (a.Status == review.Failed) != (b.Status == review.Failed) {
			return map[bool]int{true: -1, false: 1}[a.Status == review.Failed]
		}
		return cmp.Or(a.Started, p.End).Compare(cmp.Or(b.Started, p.End))
	})
	p.Paging = p.paginate(len(p.Timeline), assignmentsPerPage, 0, "")
	return view{template: "run", data: p}
}

// Lanes are the part of the timeline that is on the page.
func (p *runView) Lanes() []bar { return p.Timeline[p.Paging.From:p.Paging.To] }

// Gaps are the first hunks that no model read. While a large run starts, those are thousands.
func (p *runView) Gaps() []review.Gap {
	return p.Run.Coverage.Gaps[:min(len(p.Run.Coverage.Gaps), filesPerPage)]
}

// Prompted counts the tokens sent to models, cached or not.
func (p *runView) Prompted() int { return p.Run.Usage.Tokens() - p.Run.Usage.OutputTokens }

// CacheShare is the percentage of those that a provider's cache served.
func (p *runView) CacheShare() int { return 100 * p.Run.Usage.CacheReadTokens / max(p.Prompted(), 1) }

// Reports lists the assignments that left a report.
func (p *runView) Reports() []bar {
	return slices.DeleteFunc(slices.Clone(p.Timeline), func(b bar) bool { return b.Report == "" })
}

func assignmentPart(v *visit) view {
	return view{template: "assignment", data: do[api.AssignmentDetail](v, "get_assignment", fields{"assignment_id": v.query.Get("id")})}
}
