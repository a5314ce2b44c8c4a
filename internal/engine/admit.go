package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tribunal-review/tribunal/internal/review"
)

// longAnswerTokens is the output that is set aside for a reviewer until it has answered once.
const longAnswerTokens = 8000

// errDeferred hands a lens back, to be worked once the generalists and their verification have spent.
var errDeferred = errors.New("deferred")

// queue starts an assignment only while the budget can finish it beside those under
// way. Otherwise the cap would cut them all off together, with everything paid for
// and nothing stored, and the same command would fare no better. The purse's lock guards it.
type queue struct {
	waiting, working []*share
	// owed holds, by part, the generalists and the verification that have yet to ask for their turn.
	owed map[string][]*share
	// costs sums what the answered assignments of each class took.
	costs map[class]cost
	moved *sync.Cond
}

type cost struct{ usd, tokens, count float64 }

// class groups the assignments that cost about the same. Its lens is the generalist, verify, or empty for any other.
type class struct{ reviewer, lens string }

// share is what one assignment is guessed to take, and what it has taken.
type share struct {
	class
	guess, taken cost
	// yields is set on a lens that may spend only what the generalists and their verification can spare.
	yields bool
	// deferred is set once it has had to.
	deferred bool
}

func newShare(a review.Assignment, r review.Reviewer, promptBytes int) *share {
	usd, count := review.Usage{InputTokens: tokens(promptBytes), OutputTokens: longAnswerTokens}.Value(r.Prices)
	s := &share{class: class{reviewer: r.Name}, guess: cost{usd: usd, tokens: float64(count)}}
	if a.Kind == review.Verify {
		s.lens = string(review.Verify)
	} else if a.Lens == review.Generalist {
		s.lens = a.Lens
	}
	return s
}

func (s *share) add(usd float64, tokens int) {
	if s != nil {
		s.taken.usd += usd
		s.taken.tokens += float64(tokens)
	}
}

func newPurse(limit Budget, outer Spend) *purse {
	p := &purse{limit: limit, outer: outer}
	p.queue = queue{owed: map[string][]*share{}, costs: map[class]cost{}, moved: sync.NewCond(&p.mu)}
	return p
}

// setAside replaces what is kept for a part's generalists and verification.
func (p *purse) setAside(partID string, shares ...*share) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queue.owed[partID] = shares; len(shares) == 0 {
		delete(p.queue.owed, partID)
	}
	p.queue.moved.Broadcast()
}

// admit waits for an assignment's turn: first come first served, but those that yield last.
// It returns errDeferred where such a one would take what is set aside, and nothing is left to wait for.
func (p *purse) admit(ctx context.Context, partID string, s *share) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := &p.queue
	if i := slices.IndexFunc(q.owed[partID], func(owed *share) bool { return owed.class == s.class }); i >= 0 {
		q.owed[partID] = slices.Delete(q.owed[partID], i, i+1)
	}
	place := slices.IndexFunc(q.waiting, func(other *share) bool { return other.yields })
	if s.yields || place < 0 {
		place = len(q.waiting)
	}
	q.waiting = slices.Insert(q.waiting, place, s)
	free := s.guess == cost{}
	// A cancel needs no signal: it ends those under way, and each of them gives one.
	for ctx.Err() == nil && !free && (q.waiting[0] != s || len(q.working) > 0 && !p.finishes(s)) {
		q.moved.Wait()
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(other *share) bool { return other == s })
	q.moved.Broadcast()
	if ctx.Err() == nil && !free && s.yields && !p.finishes(s) {
		return errDeferred
	}
	q.working = append(q.working, s)
	return nil
}

// finishes reports whether the budget is likely to last for next too.
func (p *purse) finishes(next *share) bool {
	need := p.queue.left(next)
	if next.yields {
		need = need.plus(p.queue.reserve())
	}
	for _, s := range p.queue.working {
		if s.yields || !next.yields {
			need = need.plus(p.queue.left(s))
		}
	}
	return p.holds(need)
}

// crowdsOut reports whether a lens that has run past its likely cost would now take what is set aside.
func (p *purse) crowdsOut(s *share, more cost) bool {
	return s != nil && s.yields && p.queue.left(s) == cost{} && !p.holds(p.queue.reserve().plus(more))
}

func (p *purse) holds(more cost) bool {
	return p.limit.holds(p.usd+more.usd, p.tokens+int(more.tokens))
}

// reserve is what the assignments that come first are still likely to take. One
// that has run past its likely cost is taken to be halfway.
func (q *queue) reserve() (sum cost) {
	for _, s := range slices.Concat(q.working, q.waiting) {
		if left := q.left(s); !s.yields && left == (cost{}) {
			sum = sum.plus(s.taken)
		} else if !s.yields {
			sum = sum.plus(left)
		}
	}
	for _, shares := range q.owed {
		for _, s := range shares {
			sum = sum.plus(q.left(s))
		}
	}
	return sum
}

// left is what an assignment is likely still to take, going by those of its class, else by its reviewer's generalists.
func (q *queue) left(s *share) cost {
	likely, c := s.guess, q.costs[s.class]
	if c.count == 0 {
		c = q.costs[class{s.reviewer, review.Generalist}]
	}
	if c.count > 0 {
		likely = cost{usd: c.usd / c.count, tokens: c.tokens / c.count}
	}
	return cost{usd: max(0, likely.usd-s.taken.usd), tokens: max(0, likely.tokens-s.taken.tokens)}
}

func (c cost) plus(other cost) cost {
	return cost{c.usd + other.usd, c.tokens + other.tokens, c.count + other.count}
}

// leave gives back what an assignment did not take.
func (p *purse) leave(s *share, answered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := &p.queue
	q.working = slices.DeleteFunc(q.working, func(other *share) bool { return other == s })
	if answered {
		q.costs[s.class] = q.costs[s.class].plus(s.taken).plus(cost{count: 1})
	}
	q.moved.Broadcast()
}

func (p *purse) wasDeferred(s *share) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return s.deferred
}
