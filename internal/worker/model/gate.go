package model

import (
	"container/list"
	"context"
	"sync"
	"time"
)

// Gate limits the conversations that are open with one provider. It halves the
// limit when the provider pushes back, and wins it back slowly.
type Gate struct {
	mu      sync.Mutex
	most    int
	limit   float64
	open    int
	waiting list.List // of chan struct{}
	// shrunk is when the limit last fell. Calls that began earlier say nothing about the new one.
	shrunk time.Time
	resume time.Time
}

// NewGate admits up to most conversations at once.
func NewGate(most int) *Gate { return &Gate{most: most, limit: float64(most)} }

// enter waits for a slot. A conversation that is under way goes first. The caller
// must leave afterwards, whatever the result.
func (g *Gate) enter(ctx context.Context, underway bool) error {
	admitted := make(chan struct{})
	g.mu.Lock()
	place := g.waiting.PushBack(admitted)
	if underway {
		g.open--
		g.waiting.MoveToFront(place)
	}
	g.admit()
	g.mu.Unlock()

	select {
	case <-admitted:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-admitted:
	default:
		g.waiting.Remove(place)
		g.open++
	}
	return context.Cause(ctx)
}

func (g *Gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open--
	g.admit()
}

func (g *Gate) admit() {
	for g.open < int(g.limit) && g.waiting.Len() > 0 {
		g.open++
		close(g.waiting.Remove(g.waiting.Front()).(chan struct{}))
	}
}

// pushBack takes note that a call which began at the given time was turned away.
func (g *Gate) pushBack(began time.Time, pause time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if began.After(g.shrunk) {
		g.limit, g.shrunk = max(1, g.limit/2), now
	}
	if until := now.Add(pause); until.After(g.resume) {
		g.resume = until
	}
}

// narrow halves the limit for good. It reports whether a call that began at the
// given time will have less company when it is repeated.
func (g *Gate) narrow(began time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if began.After(g.shrunk) && g.most > 1 {
		g.most /= 2
		g.limit, g.shrunk = min(g.limit, float64(g.most)), time.Now()
	}
	return began.Before(g.shrunk)
}

// succeed widens the gate by one for each full round of calls.
func (g *Gate) succeed() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limit = min(float64(g.most), g.limit+1/g.limit)
	g.admit()
}

// pause is how much longer the provider has asked all calls to wait.
func (g *Gate) pause() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.resume)
}
