package engine

import (
	"fmt"
	"sync"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Meter holds work outside the pipeline to what earlier usage has left of a
// budget. Spend is as in Request.
func (b Budget) Meter(r review.Reviewer, used review.Usage, spend Spend) worker.Meter {
	p := newPurse(b, spend)
	p.count(used)
	return meter{purse: p, prices: r.Prices}
}

func (b Budget) holds(usd float64, tokens int) bool {
	return (b.USD == 0 || usd <= b.USD) && (b.Tokens == 0 || tokens <= b.Tokens)
}

// purse is what a pass has spent, against its budget.
type purse struct {
	limit Budget
	outer Spend

	mu     sync.Mutex
	usd    float64
	tokens int
	queue  queue
}

// count adds what was spent before the purse was opened.
func (p *purse) count(used review.Usage) {
	if p.usd += used.CostUSD; used.Unpriced > 0 {
		p.tokens += used.Tokens()
	}
}

// overrun says by how much the budget was passed, if it was.
func (p *purse) overrun() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	const why = ": a provider reported more when its calls ended than had been sent and streamed."
	switch {
	case !p.limit.holds(p.usd, 0):
		return fmt.Sprintf("The run spent $%.2f of a budget of $%g%s", p.usd, p.limit.USD, why)
	case !p.limit.holds(0, p.tokens):
		return fmt.Sprintf("The run spent %d tokens of a budget of %d%s", p.tokens, p.limit.Tokens, why)
	}
	return ""
}

// meter charges one reviewer's calls to the purse.
type meter struct {
	*purse
	prices *review.Prices
	// share is the assignment's part of the budget; nil outside a run.
	share *share
}

func (m meter) Charge(u review.Usage) error {
	usd, tokens := u.Value(m.prices)
	m.mu.Lock()
	defer m.mu.Unlock()
	const goOn = "run the same command again, or raise the budget, to go on from what is stored"
	switch {
	case (usd > 0 || tokens > 0) && m.crowdsOut(m.share, cost{usd: usd, tokens: float64(tokens)}):
		m.share.deferred = true
		return fmt.Errorf("%w: the rest is set aside for the generalists", worker.ErrBudget)
	case usd > 0 && !m.limit.holds(m.usd+usd, 0):
		return fmt.Errorf("%w ($%g): %s", worker.ErrBudget, m.limit.USD, goOn)
	case tokens > 0 && !m.limit.holds(0, m.tokens+tokens):
		return fmt.Errorf("%w (%d tokens): %s", worker.ErrBudget, m.limit.Tokens, goOn)
	case m.outer != nil && (usd > 0 || tokens > 0):
		if err := m.outer(usd, tokens, false); err != nil {
			return fmt.Errorf("%w: %w", worker.ErrBudget, err)
		}
	}
	m.usd += usd
	m.tokens += tokens
	m.share.add(usd, tokens)
	return nil
}

func (m meter) Correct(charged, reported review.Usage) {
	oldUSD, oldTokens := charged.Value(m.prices)
	usd, tokens := reported.Value(m.prices)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usd += usd - oldUSD
	m.tokens += tokens - oldTokens
	m.share.add(usd-oldUSD, tokens-oldTokens)
	if m.outer != nil && (usd != oldUSD || tokens != oldTokens) {
		// The money is gone, so a refusal changes nothing until the next charge.
		_ = m.outer(usd-oldUSD, tokens-oldTokens, true)
	}
}
