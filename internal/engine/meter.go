package engine

import (
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Meter holds work outside the pipeline to what earlier usage has left of a
// budget. Spend is as in Request.
func (b Budget) Meter(r review.Reviewer, used review.Usage, spend Spend) worker.Meter {
	p := &purse{limit: b, outer: spend, usd: used.CostUSD}
	if used.Unpriced > 0 {
		p.tokens = used.Tokens()
	}
	return meter{purse: p, prices: r.Prices}
}
