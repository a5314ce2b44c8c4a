// Package attempt holds what the reviewers that are other programs have in
// common: taking turns, retries, the one repair, and a masked trace.
package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/proc"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

const (
	// DefaultTimeout bounds one attempt where Policy sets no other time.
	DefaultTimeout = 10 * time.Minute
	maxBackoff     = 30 * time.Second
	// maxMore bounds how often a reviewer is handed further source.
	maxMore = 3
	// maxStep bounds a step's text in the trace, and maxCause a program's words in an error.
	maxStep, maxCause = 2000, 300
)

// Policy says how long and how often a program is tried.
type Policy struct {
	// Timeout bounds each attempt. Zero is DefaultTimeout.
	Timeout time.Duration
	// Retries counts further attempts after a failure other than a timeout.
	Retries int
	// Backoff is the first pause before a retry; it doubles. Zero is one second.
	Backoff time.Duration
	// Mask hides secrets in everything that the program leaves.
	Mask func(string) string
}

// Limit is the time that one attempt may take.
func (p Policy) Limit() time.Duration { return cmp.Or(p.Timeout, DefaultTimeout) }

// MaskInherited also hides, in what a program prints, the values of the variables whose
// names say that they are secret. The code under review is left as it is: a throwaway password is often a word of it.
func MaskInherited(environ []string, mask func(string) string) func(string) string {
	const shortest = 8
	var pairs []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		last := strings.ToUpper(name[strings.LastIndex(name, "_")+1:])
		if len(value) >= shortest && (slices.Contains([]string{"KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "HEADERS"}, last) || strings.Contains(name, "_BEARER_")) {
			pairs = append(pairs, value, "[masked:key]")
		}
	}
	inherited := strings.NewReplacer(pairs...)
	return func(text string) string { return mask(inherited.Replace(text)) }
}

// Final marks an error that another attempt would not mend.
func Final(err error) error { return final{err} }

type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Again is an answer that Accept turned back. Its text is for the reviewer, who goes on.
type Again struct{ text string }

func (a *Again) Error() string { return a.text }

// Series is the attempts at one job. Its methods are safe for concurrent use.
type Series struct {
	job  *worker.Job
	mask func(string) string

	mu             sync.Mutex
	out            worker.Output
	notes          []string
	mores, repairs int
}

// Run takes one of the slots and calls try until it succeeds or may not be
// repeated. An *Again from try is repeated at once and uses up no retry.
func Run(ctx context.Context, p Policy, slots chan struct{}, job *worker.Job, try func(*Series) error) (worker.Output, error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return worker.Output{}, context.Cause(ctx)
	}
	s := &Series{job: job, mask: p.Mask}
	pause := cmp.Or(p.Backoff, time.Second)
	for retries := 0; ; {
		s.out.Trace.Attempts++
		err := try(s)
		switch {
		case err == nil, errors.As(err, new(final)), errors.Is(err, proc.ErrTimeout), errors.Is(err, worker.ErrBudget):
			return s.out, err
		case ctx.Err() != nil:
			return s.out, context.Cause(ctx)
		case errors.As(err, new(*Again)):
			continue
		case retries >= p.Retries:
			return s.out, err
		}
		retries++
		s.Step("retry", err.Error())
		job.Status(fmt.Sprintf("retry %d of %d", retries, p.Retries))
		if err := worker.Pause(ctx, pause); err != nil {
			return s.out, err
		}
		pause = min(2*pause, maxBackoff)
	}
}

// Prompt is the job's prompt for the next attempt. The preface and whatever
// earlier attempts were told come before the task, with which a prompt ends.
func (s *Series) Prompt(preface string) worker.Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	prompt := s.job.Prompt
	prompt.Task = strings.Join(append(append([]string{preface}, s.notes...), prompt.Task), "\n\n")
	return prompt
}

// Submit hands an answer to the job. It returns nil, an *Again, or a final error.
func (s *Series) Submit(raw []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.out.Trace.Raw = s.mask(string(raw))
	answer, err := s.job.Accept(raw)
	var more *worker.More
	switch {
	case err == nil:
		s.out.Answer = answer
		return nil
	case !errors.As(err, &more):
		return s.refuse(err)
	case s.mores == maxMore:
		return Final(fmt.Errorf("no answer stood after %d rounds of further source", maxMore))
	}
	s.mores++
	s.step("more", more.Text)
	return s.again(more.Text)
}

// Refuse turns an answer back for its one repair, or for good.
func (s *Series) Refuse(reason error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refuse(reason)
}

func (s *Series) refuse(reason error) error {
	text := s.mask(reason.Error())
	s.out.Trace.Invalid = append(s.out.Trace.Invalid, text)
	if s.repairs++; s.repairs > 1 {
		return Final(fmt.Errorf("the answer stayed invalid after one repair: %s", text))
	}
	s.step("repair", text)
	return s.again(fmt.Sprintf("Your last answer was refused: %s\nGive the whole answer again, mended.", frame.Line(text)))
}

func (s *Series) again(text string) error {
	s.notes = append(s.notes, text)
	return &Again{text}
}

// Step adds an event to the trace.
func (s *Series) Step(what, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.step(what, text)
}

func (s *Series) step(what, text string) {
	s.out.Trace.Steps = append(s.out.Trace.Steps, review.Step{At: time.Now(), What: what, Text: frame.Clip(s.mask(text), maxStep)})
}

// Ran records how an attempt's process ended, and what it used. Logs are those of the last attempt.
func (s *Series) Ran(result proc.Result, usage review.Usage) {
	s.Amend(func(out *worker.Output) {
		out.Usage.Add(usage)
		out.Trace.Stdout, out.Trace.Stderr = s.mask(result.Stdout), s.mask(result.Stderr)
		out.Trace.ExitCode, out.Trace.TimedOut = &result.ExitCode, result.TimedOut
	})
}

// Amend changes the output. The caller masks what it adds.
func (s *Series) Amend(change func(*worker.Output)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.out)
}

// Cause makes a program's own words fit for an error: masked, short and on one line.
func (s *Series) Cause(text string) string {
	return frame.Clip(strings.Join(strings.Fields(s.mask(text)), " "), maxCause)
}

// LastLine is the last line of a log that is not blank.
func LastLine(log string) string {
	log = strings.TrimSpace(log)
	return log[strings.LastIndexByte(log, '\n')+1:]
}

// Estimate is what to charge for sending a text whose tokens nobody has counted.
func Estimate(text string) review.Usage {
	return review.Usage{InputTokens: len(text) / worker.BytesPerToken}
}
