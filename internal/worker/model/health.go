package model

import (
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/llm"
)

const (
	// outageCalls is how many calls must run out of retries, with no answer to any
	// call meanwhile, before the model is taken to be down.
	outageCalls = 8
	outageTime  = time.Minute
)

// health spares a queue of assignments from each finding out that a model is down.
type health struct {
	mu       sync.Mutex
	answered time.Time
	failures int
	cause    error
	until    time.Time
}

// answer takes note that the model has begun to answer a call.
func (h *health) answer() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered, h.failures = time.Now(), 0
}

func (h *health) answeredSince(t time.Time) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.answered.After(t)
}

// giveUp takes note of a call that has been failing since the given time.
func (h *health) giveUp(cause *llm.Error, since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if cause.Kind == llm.Final || cause.Kind == llm.NoTools || cause.Kind == llm.Crowded || h.answered.After(since) {
		return
	}
	h.failures++
	if cause.Kind == llm.Denied || cause.Kind == llm.Unreachable || cause.RetryAfter > longestPause || h.failures >= outageCalls {
		h.cause, h.until = cause, time.Now().Add(outageTime)
	}
}

// outage is why no call should be made now, or nil.
func (h *health) outage() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.until) {
		return h.cause
	}
	return nil
}
