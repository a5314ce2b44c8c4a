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
	mu    sync.Mutex
	most  int
	limit float64
	open  int
	// waiting holds a queue of channels for each standing.
	waiting [fresh + 1]list.List
	// shrunk is when the limit last fell. Calls that began earlier say nothing about the new one.
	shrunk time.Time
	resume time.Time
}

// standing orders those who wait for a slot.
type standing int

const (
	// underway conversations hold a slot, and give it up only if the limit has fallen.
	underway standing = iota
	// cached ones start with a prefix that the provider holds now, and may soon drop.
	cached
	fresh
)

// fewSlots is the limit up to which a queue is slow enough for cached prefixes to be lost.
// Above it, taking turns ends a run sooner.
const fewSlots = 8

// NewGate admits up to most conversations at once.
func NewGate(most int) *Gate { return &Gate{most: most, limit: float64(most)} }

// enter waits for a slot. The caller must leave afterwards, whatever the result.
func (g *Gate) enter(ctx context.Context, s standing) error {
	admitted := make(chan struct{})
	g.mu.Lock()
	switch {
	case s == underway:
		g.open--
	case g.limit > fewSlots:
		s = fresh
	}
	place := g.waiting[s].PushBack(admitted)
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
		g.waiting[s].Remove(place)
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
	for s := range g.waiting {
		for queue := &g.waiting[s]; g.open < int(g.limit) && queue.Len() > 0; g.open++ {
			close(queue.Remove(queue.Front()).(chan struct{}))
		}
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
