package web

import (
	"slices"
	"strconv"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

const reviewsPerPage = 200

type reviewsView struct {
	chrome
	Repositories []*repositoryReviews
	Older, Newer string
}

type repositoryReviews struct {
	review.Repository
	Reviews  []api.ReviewSummary
	MayStart bool
}

// Startable lists the repositories in which the visitor may start a review.
func (p reviewsView) Startable() []*repositoryReviews {
	return slices.DeleteFunc(slices.Clone(p.Repositories), func(r *repositoryReviews) bool { return !r.MayStart })
}

func reviewsPage(v *visit) view {
	p := reviewsView{chrome: v.chrome("Reviews", "reviews")}
	p.Live = v.follow()
	offset, _ := strconv.Atoi(v.query.Get("offset"))
	list := do[api.ReviewList](v, "list_reviews", fields{"limit": reviewsPerPage, "offset": offset})
	of := func(r review.Repository) *repositoryReviews {
		i := slices.IndexFunc(p.Repositories, func(known *repositoryReviews) bool { return known.ID == r.ID })
		if i < 0 {
			i, p.Repositories = len(p.Repositories), append(p.Repositories, &repositoryReviews{Repository: r, MayStart: v.caller.May(api.Admin, r.ID)})
		}
		return p.Repositories[i]
	}
	for _, summary := range list.Reviews {
		group := of(summary.Repository)
		group.Reviews = append(group.Reviews, summary)
	}
	if offset == 0 && list.NextOffset == 0 {
		for _, r := range do[api.RepositoryList](v, "list_repositories", fields{}).Repositories {
			of(r)
		}
	}
	if list.NextOffset > 0 {
		p.Older = address("/", nil, "offset", list.NextOffset)
	}
	if offset > 0 {
		p.Newer = address("/", nil, "offset", max(offset-reviewsPerPage, 0))
	}
	return view{template: "reviews", data: p}
}

func findingLink(v *visit) view {
	f := do[api.FindingDetail](v, "get_finding", fields{"finding_id": v.PathValue("finding")})
	return view{redirect: v.linkTo(f.ReviewID, f.RunID, "", "finding", f.ID)}
}

func runLink(v *visit) view {
	run := do[api.RunStatus](v, "get_run", fields{"run_id": v.PathValue("run")})
	return view{redirect: v.linkTo(run.ReviewID, run.ID, "/run")}
}

// linkTo names the run only where it is not the latest, so that the page follows later ones.
func (v *visit) linkTo(reviewID, runID, tab string, pairs ...any) string {
	if latest := do[api.ReviewDetail](v, "get_review", fields{"review_id": reviewID}).Latest; latest != nil && latest.ID == runID {
		runID = ""
	}
	return address(reviewPath(reviewID)+tab, nil, append(pairs, "run", runID)...)
}
