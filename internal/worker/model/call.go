package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

const (
	// longestPause is the longest Retry-After that is worth waiting for.
	longestPause   = 2 * time.Minute
	longestBackoff = 30 * time.Second
	// maxSpared is how often a call may be turned away, while others get answers, without using up a retry.
	maxSpared = 8
	// chargeTokens is how much output streams between two charges.
	chargeTokens = 32
)

// call gets the next reply. It is the only place where a call is repeated.
func (c *conversation) call(ctx context.Context) (llm.Reply, error) {
	first := time.Now()
	for retries, spared, before := 0, 0, first; ; {
		if err := c.await(ctx); err != nil {
			return llm.Reply{}, err
		}
		began := time.Now()
		reply, err := c.attempt(ctx)
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok {
			return reply, err
		}
		if c.adapt(failure, began) {
			continue
		}
		if failure.Kind == llm.Busy && retries > 0 && spared < maxSpared && c.health.answeredSince(before) {
			spared, retries = spared+1, retries-1
		}
		if retries >= c.retriesFor(failure) {
			c.health.giveUp(failure, first)
			return reply, finalError(failure)
		}
		if err := c.backOff(ctx, failure, retries); err != nil {
			return reply, err
		}
		retries, before = retries+1, began
	}
}

// adapt learns a server's limits from a failure, and reports whether the call can go again at once.
func (c *conversation) adapt(failure *llm.Error, began time.Time) bool {
	switch {
	case failure.Kind == llm.NoTools && c.request.Schema == nil && len(c.request.Turns) == 0:
		c.step("retry", "the server cannot call tools, so the answer is constrained by its schema: "+failure.Message)
		c.noTools.Store(true)
		c.open()
		return true
	case failure.Kind == llm.Crowded && c.options.Gate.narrow(began):
		c.step("retry", "the server's slots share their context, so fewer calls run at once")
		return true
	case failure.Kind == llm.Busy && failure.RetryAfter <= longestPause:
		c.options.Gate.pushBack(began, failure.RetryAfter)
	}
	return false
}

func (c *conversation) retriesFor(failure *llm.Error) int {
	switch {
	case failure.RetryAfter > longestPause:
		return 0
	case failure.Kind == llm.Unreachable && !c.health.answeredSince(time.Time{}):
		return min(1, c.options.Retries)
	case failure.Kind == llm.Passing || failure.Kind == llm.Busy || failure.Kind == llm.Unreachable:
		return c.options.Retries
	}
	return 0
}

func finalError(failure *llm.Error) error {
	if failure.RetryAfter > longestPause {
		return fmt.Errorf("%w; the provider asks to wait %s, so run the review again then", failure, failure.RetryAfter.Round(time.Second))
	}
	return failure
}

func (c *conversation) backOff(ctx context.Context, failure *llm.Error, retries int) error {
	pause := min(c.options.Backoff<<min(retries, 16), longestBackoff)
	pause = max(failure.RetryAfter, pause-rand.N(pause/4+1))
	c.step("retry", fmt.Sprintf("in %s: %s", pause.Round(time.Millisecond), failure.Message))
	c.job.Status("waiting to retry")
	if err := worker.Pause(ctx, pause); err != nil {
		return fmt.Errorf("%w (while waiting to retry after %s)", err, failure.Message)
	}
	return nil
}

// await holds a call back while the provider wants fewer, and fails it while the model is down.
func (c *conversation) await(ctx context.Context) error {
	if err := c.options.Gate.enter(ctx, underway); err != nil {
		return err
	}
	if err := c.health.outage(); err != nil {
		return err
	}
	return worker.Pause(ctx, c.options.Gate.pause())
}

// attempt makes one call, paying for it as it goes.
func (c *conversation) attempt(ctx context.Context) (llm.Reply, error) {
	charged := c.estimate()
	if err := c.job.Meter.Charge(charged); err != nil {
		return llm.Reply{}, err
	}
	c.out.Trace.Attempts++
	c.job.Status("reading")
	streamed, started := 0, false
	reply, err := c.options.Client.Stream(ctx, &c.request, func(size int) error {
		if !started {
			started = true
			c.begin()
		}
		streamed += size
		owed := review.Usage{OutputTokens: c.tokens(streamed) - charged.OutputTokens}
		if owed.OutputTokens < chargeTokens {
			return nil
		}
		if err := c.job.Meter.Charge(owed); err != nil {
			return err
		}
		charged.Add(owed)
		return nil
	})
	if reply.Stop == "" && started {
		// A stream that broke off is billed all the same, and most protocols count only at the end.
		if reply.Usage.Tokens() == 0 {
			reply.Usage = charged
			reply.Usage.Unreported = 1
		}
		reply.Usage.OutputTokens = max(reply.Usage.OutputTokens, c.tokens(streamed))
	}
	c.settle(charged, reply, err)
	if err = cmp.Or(err, reply.Check()); err != nil {
		c.keepPartial(reply)
		return reply, err
	}
	c.options.Gate.succeed()
	return reply, nil
}

func (c *conversation) begin() {
	c.health.answer()
	c.job.Status("answering")
	if !c.warmed {
		c.warmed = true
		c.shards.Store(c.job.Assignment.Shard, true)
		c.job.Warm()
	}
}

// estimate is the next call's input, at the dearest price that it may come to.
func (c *conversation) estimate() review.Usage {
	fresh := c.inputTokens() - c.counted.cached
	if c.request.CacheMarks {
		return review.Usage{CacheReadTokens: c.counted.cached, CacheWriteTokens: fresh}
	}
	return review.Usage{CacheReadTokens: c.counted.cached, InputTokens: fresh}
}

// settle books a call, failed or not. Where the provider reports nothing, the
// estimate stays charged, unless the call was turned away.
func (c *conversation) settle(charged review.Usage, reply llm.Reply, err error) {
	usage := reply.Usage
	usage.Calls = 1
	failure, failed := errors.AsType[*llm.Error](err)
	switch prices := c.options.Reviewer.Prices; {
	case failed && (failure.Status != 0 || failure.Kind == llm.Unreachable || failure.Kind == llm.Denied):
		c.job.Meter.Correct(charged, usage)
	case usage.Tokens() == 0:
		usage.Unreported = 1
	default:
		c.job.Meter.Correct(charged, usage)
		if prices == nil {
			usage.Unpriced = 1
		} else {
			usage.CostUSD = prices.Cost(usage)
		}
		c.counted.size, c.counted.tokens = c.size, usage.Tokens()-usage.OutputTokens
		c.counted.cached = usage.CacheReadTokens + usage.CacheWriteTokens
	}
	c.out.Usage.Add(usage)
	c.out.Model = cmp.Or(reply.Model, c.out.Model)
	c.out.Trace.Steps = append(c.out.Trace.Steps, review.Step{At: time.Now(), What: "call", Text: fmt.Sprintf(
		"%d tokens in, %d of them cached; %d out", usage.Tokens()-usage.OutputTokens, usage.CacheReadTokens, usage.OutputTokens)})
}

// keepPartial puts what arrived of a failed reply in the trace.
func (c *conversation) keepPartial(reply llm.Reply) {
	raw := reply.Text
	for _, call := range reply.Calls {
		raw += string(call.Args)
	}
	if raw != "" {
		c.out.Trace.Raw = c.options.Mask(raw)
	}
}
