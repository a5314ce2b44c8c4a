package web

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

type statsView struct {
	chrome
	store.Stats
	Repositories []review.Repository
	Chosen       string
}

func statsPage(v *visit) view {
	p := statsView{chrome: v.chrome("Stats", "stats"), Chosen: v.query.Get("repository_id")}
	p.Repositories = do[api.RepositoryList](v, "list_repositories", fields{}).Repositories
	p.Stats = do[store.Stats](v, "get_stats", fields{"repository_id": p.Chosen})
	return view{template: "stats", data: p}
}

// chart is the yield of each reviewer or lens, on scales that they share.
type chart struct {
	Title string
	Rows  []store.Yield
	// Most is the largest number raised, and dearest the highest cost per confirmed finding.
	Most    int
	dearest float64
}

// Charts are those of reviewers and of lenses.
func (p statsView) Charts() []chart {
	charts := []chart{{Title: "Reviewer", Rows: p.Reviewers}, {Title: "Lens", Rows: p.Lenses}}
	for i := range charts {
		c := &charts[i]
		// One that neither raised nor cost anything has not been at work.
		c.Rows = slices.DeleteFunc(c.Rows, func(y store.Yield) bool { return y.Raised+y.UnpricedCalls == 0 && y.CostUSD == 0 })
		for _, y := range c.Rows {
			if c.Most = max(c.Most, y.Raised); y.CostPerConfirmed != nil {
				c.dearest = max(c.dearest, *y.CostPerConfirmed)
			}
		}
	}
	return charts
}

// Share is the length of a cost's bar.
func (c chart) Share(usd float64) string { return percent(int(usd*1e6), int(c.dearest*1e6)) }
