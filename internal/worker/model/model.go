// Package model works assignments by holding a conversation with an API model.
package model

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Options describe one model reviewer.
type Options struct {
	Reviewer review.Reviewer
	Client   llm.Client
	// Endpoint tells this route to the model from others. It holds no key.
	Endpoint string
	Settings llm.Settings
	// BytesPerToken turns sizes into tokens; zero means worker.BytesPerToken.
	BytesPerToken float64
	// Gate is shared by all reviewers on one provider.
	Gate *Gate
	// Timeout limits an assignment from when it gets its slot; zero is no limit.
	Timeout time.Duration
	// Retries is how often a call is repeated after a passing failure, and
	// Backoff the first pause, which doubles. Zero means half a second.
	Retries int
	Backoff time.Duration
	// Mask hides secrets in traces and errors.
	Mask func(string) string
}

// Worker is a worker.Worker for one model.
type Worker struct {
	options Options
	health  health
	// noTools is set once the server has said that it cannot call tools.
	noTools atomic.Bool
	// shards holds, as keys, the shards that the model has read.
	shards sync.Map
}

// New makes a worker. It sends nothing.
func New(options Options) *Worker {
	if options.BytesPerToken == 0 {
		options.BytesPerToken = worker.BytesPerToken
	}
	if options.Backoff == 0 {
		options.Backoff = time.Second / 2
	}
	w := &Worker{options: options}
	w.noTools.Store(options.Reviewer.NoTools)
	return w
}

// Reviewer implements worker.Worker.
func (w *Worker) Reviewer() review.Reviewer { return w.options.Reviewer }

// Identity implements worker.Worker.
func (w *Worker) Identity() string {
	return fmt.Sprintf("%s %+v %t", w.options.Endpoint, w.options.Settings, w.options.Reviewer.NoTools)
}

var errTimeout = errors.New("timed out")

// Work implements worker.Worker. The conversation keeps its slot between calls,
// so that it ends soon and a local server keeps its prompt cached.
func (w *Worker) Work(ctx context.Context, job *worker.Job) (worker.Output, error) {
	place := fresh
	if _, ok := w.shards.Load(job.Assignment.Shard); ok {
		place = cached
	}
	defer w.options.Gate.leave()
	if err := w.options.Gate.enter(ctx, place); err != nil {
		return worker.Output{}, err
	}
	if limit := w.options.Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s; raise --timeout", errTimeout, limit))
		defer cancel()
	}
	c := &conversation{Worker: w, job: job}
	err := c.run(ctx)
	c.out.Trace.TimedOut = errors.Is(err, errTimeout)
	if err != nil {
		err = maskedError{err, w.options.Mask(err.Error())}
	}
	return c.out, err
}

// maskedError keeps an error's cause and replaces its text.
type maskedError struct {
	error
	text string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.error }

func (w *Worker) tokens(size int) int { return int(float64(size) / w.options.BytesPerToken) }
