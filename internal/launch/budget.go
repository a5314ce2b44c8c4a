package launch

import (
	"context"
	"fmt"
	"math"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/report"
)

// headroom leaves space above an estimate for tool calls and verification.
const headroom = 2

// budget keeps a budget of zero a cap; to the engine, zero is none.
func budget(usd float64, tokens int) engine.Budget {
	return engine.Budget{USD: max(usd, 1e-9), Tokens: max(tokens, 1)}
}

// Excess says how the estimate passes the budget, and Remedy is the flag that would let the run go on.
func (r *Review) Excess() (excess, remedy string) {
	estimate, limit, enough := r.Pass.Record().Run.Estimate, r.request.Budget, r.enough()
	remedy = fmt.Sprintf("--budget %g", enough.USD)
	if r.Site.Settings.BudgetTokens > 0 && estimate.UnpricedTokens > limit.Tokens {
		remedy += fmt.Sprintf(" --budget-tokens %d", enough.Tokens)
	}
	if estimate.CostUSD > limit.USD {
		return fmt.Sprintf("the estimate, %s, is over the budget of $%g", report.Dollars(estimate.CostUSD), r.Site.Settings.Budget), remedy
	}
	return fmt.Sprintf("the estimate, %s tokens of unknown price, is over the budget of %s tokens",
		report.Number(estimate.UnpricedTokens), report.Number(r.Site.Settings.TokenBudget())), remedy
}

func (r *Review) enough() engine.Budget {
	estimate, set := r.Pass.Record().Run.Estimate, r.Site.Settings
	tokens, usd := headroom*estimate.UnpricedTokens, headroom*estimate.CostUSD
	if set.BudgetTokens == 0 {
		usd = max(usd, float64(tokens)/config.TokensPerDollar)
	}
	return budget(max(math.Ceil(usd*100)/100, set.Budget), max(tokens, set.TokenBudget()))
}

// Raise plans again with the budget that Excess names as the remedy.
func (r *Review) Raise(ctx context.Context) (err error) {
	_, remedy := r.Excess()
	r.request.Budget = r.enough()
	r.request.Notices = append(r.request.Notices, "the budget was raised at the prompt: "+remedy)
	r.Pass, err = engine.Plan(ctx, r.Store, r.request)
	return err
}
