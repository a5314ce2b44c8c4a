package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/tribunal-review/tribunal/internal/review"
)

// longAnswerTokens is the output that is set aside for a reviewer until it has answered once.
const longAnswerTokens = 8000

// queue starts an assignment only while the budget can finish it beside those under
// way. Otherwise the cap would cut them all off together, with everything paid for
// and nothing stored, and the same command would fare no better. The purse's lock guards it.
type queue struct {
	waiting, working []*share
	// costs sums, by reviewer, what its answered assignments took.
	costs map[string]cost
	moved *sync.Cond
}

type cost struct{ usd, tokens, count float64 }

// share is what one assignment is guessed to take, and what it has taken.
type share struct {
	reviewer     string
	guess, taken cost
}

func (s *share) add(usd float64, tokens int) {
	if s != nil {
		s.taken.usd += usd
		s.taken.tokens += float64(tokens)
	}
}

// admit waits for an assignment's turn, first come first served, and returns its meter.
func (p *purse) admit(ctx context.Context, r review.Reviewer, promptBytes int) meter {
	m := meter{purse: p, prices: r.Prices}
	usd, count := review.Usage{InputTokens: tokens(promptBytes), OutputTokens: longAnswerTokens}.Value(m.prices)
	m.share = &share{reviewer: r.Name, guess: cost{usd: usd, tokens: float64(count)}}

	p.mu.Lock()
	defer p.mu.Unlock()
	q := &p.queue
	if q.moved == nil {
		q.moved, q.costs = sync.NewCond(&p.mu), map[string]cost{}
	}
	q.waiting = append(q.waiting, m.share)
	// A cancel needs no signal: it ends those under way, and each of them gives one.
	for ctx.Err() == nil && (usd > 0 || count > 0) && (q.waiting[0] != m.share || !p.finishes(m.share)) {
		q.moved.Wait()
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(s *share) bool { return s == m.share })
	q.working = append(q.working, m.share)
	q.moved.Broadcast()
	return m
}

// finishes reports whether the budget is likely to last for next too. One alone may always try.
func (p *purse) finishes(next *share) bool {
	usd, count := p.usd, float64(p.tokens)
	for _, s := range append(slices.Clip(p.queue.working), next) {
		likely := s.guess
		if c := p.queue.costs[s.reviewer]; c.count > 0 {
			likely = cost{usd: c.usd / c.count, tokens: c.tokens / c.count}
		}
		usd, count = usd+max(0, likely.usd-s.taken.usd), count+max(0, likely.tokens-s.taken.tokens)
	}
	return len(p.queue.working) == 0 || p.limit.holds(usd, int(count))
}

// leave gives back what the assignment did not take.
func (m meter) leave(answered bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	q, s := &m.queue, m.share
	q.working = slices.DeleteFunc(q.working, func(other *share) bool { return other == s })
	if c := q.costs[s.reviewer]; answered {
		q.costs[s.reviewer] = cost{c.usd + s.taken.usd, c.tokens + s.taken.tokens, c.count + 1}
	}
	q.moved.Broadcast()
}
