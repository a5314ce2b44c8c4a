package eval

import (
	"errors"
	"strconv"
	"sync"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

var (
	errSpent      = errors.New("the evaluation's budget is used up; run the same command again, or raise --budget, to go on")
	errOverBudget = errors.New("the review's estimate is over what is left of the budget; run the same command again, or raise --budget, to go on")
)

// purse is the one budget of an evaluation. Tokens count where their price is unknown.
type purse struct {
	limitUSD    float64
	limitTokens int

	running sync.RWMutex

	mu     sync.Mutex
	usd    float64
	tokens int
	// closed is set by the first refusal. No further review starts.
	closed bool
}

func newPurse(set *config.Settings) *purse {
	return &purse{limitUSD: set.Budget, limitTokens: set.TokenBudget()}
}

// charge is the engine's outer cap.
func (p *purse) charge(usd float64, _ int, paid bool) error {
	if !paid {
		return p.spend(usd, 0)
	}
	p.settle(usd, 0)
	return nil
}

// spend refuses what does not fit.
func (p *purse) spend(usd float64, tokens int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if usd > 0 && p.usd+usd > p.limitUSD || tokens > 0 && p.tokens+tokens > p.limitTokens {
		p.closed = true
		return errSpent
	}
	p.usd, p.tokens = p.usd+usd, p.tokens+tokens
	return nil
}

// settle counts what was spent, whether or not it fits.
func (p *purse) settle(usd float64, tokens int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.usd, p.tokens = p.usd+usd, p.tokens+tokens
}

// offer makes what is left the budget of one review.
func (p *purse) offer(flags config.Flags) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return errSpent
	}
	flags["budget"] = []string{strconv.FormatFloat(max(p.limitUSD-p.usd, 0), 'f', -1, 64)}
	flags["budget_tokens"] = []string{strconv.Itoa(max(p.limitTokens-p.tokens, 1))}
	return nil
}

// admit lets reviews run side by side while the budget holds their estimate many times
// over, and then one by one, so that its end does not cut them all off half done.
func (p *purse) admit(estimateUSD float64) (leave func()) {
	const headroom = 8
	if p.spent()+headroom*estimateUSD > p.limitUSD {
		p.running.Lock()
		return p.running.Unlock
	}
	p.running.RLock()
	return p.running.RUnlock
}

func (p *purse) spent() float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(p.usd, 0)
}

// meter charges the match judge's calls.
type meter struct {
	*purse
	prices *review.Prices
}

func (m meter) Charge(u review.Usage) error {
	if err := m.spend(u.Value(m.prices)); err != nil {
		return errors.Join(worker.ErrBudget, err)
	}
	return nil
}

func (m meter) Correct(charged, reported review.Usage) {
	oldUSD, oldTokens := charged.Value(m.prices)
	usd, tokens := reported.Value(m.prices)
	m.settle(usd-oldUSD, tokens-oldTokens)
}
