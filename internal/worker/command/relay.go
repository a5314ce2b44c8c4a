package command

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/tribunal-review/tribunal/internal/proc"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

// questionMark starts a line of standard output that is a question.
const questionMark = "QUESTION:"

// maxQuestions is how many questions of one command can wait for an answer.
const maxQuestions = 64

// Ask puts a reviewer's question to the person, and returns the answer. It is
// called from many goroutines, and gives up when ctx ends.
type Ask func(ctx context.Context, reviewer, question string) (string, error)

// Terminal returns an Ask that shows one question at a time on out, and reads a line from in.
func Terminal(in io.Reader, out io.Writer) Ask {
	type typed struct {
		line string
		err  error
	}
	turn, lines := make(chan struct{}, 1), bufio.NewReader(in)
	// A read cannot be cancelled, so one that a withdrawn question began serves the next.
	var reading chan typed
	return func(ctx context.Context, reviewer, question string) (string, error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
		if len(reading) > 0 {
			reading = nil // That line was typed before this question was shown.
		}
		_, _ = fmt.Fprintf(out, "%s asks: %s\n> ", reviewer, question)
		if reading == nil {
			reading = make(chan typed, 1)
			go func(done chan<- typed) {
				line, err := lines.ReadString('\n')
				done <- typed{strings.TrimRight(line, "\r\n"), err}
			}(reading)
		}
		select {
		case t := <-reading:
			if reading = nil; t.line != "" {
				return t.line, nil
			}
			return "", t.err
		case <-ctx.Done():
			_, _ = fmt.Fprintln(out, "(withdrawn)")
			return "", context.Cause(ctx)
		}
	}
}

// converse runs a command and relays its questions. Its clock stops while a person is asked.
func (c *command) converse(ctx context.Context, spec proc.Spec, job *worker.Job, s *attempt.Series) (proc.Result, error) {
	stdin, answers, err := os.Pipe()
	if err != nil {
		return proc.Result{ExitCode: -1}, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	deadline := time.Now().Add(c.Limit())
	clock := time.AfterFunc(c.Limit(), func() { cancel(proc.TimedOut(c.Limit())) })
	defer clock.Stop()

	questions, relayed := make(chan string, maxQuestions), make(chan struct{})
	go func() {
		defer close(relayed)
		defer answers.Close()
		for question := range questions {
			if ctx.Err() != nil {
				return
			}
			clock.Stop()
			left := time.Until(deadline)
			job.Status("waiting for your answer")
			s.Step("question", question)
			answer, err := c.Ask(ctx, c.Name, c.Mask(question))
			job.Status("running")
			deadline = time.Now().Add(left)
			clock.Reset(left)
			if err != nil {
				return
			}
			// The answer is left out of the trace: it may be a password.
			_, _ = fmt.Fprintln(answers, strings.ReplaceAll(answer, "\n", " "))
		}
	}()

	spec.Timeout, spec.Stdin = 0, stdin
	spec.Watch = &proc.Lines{Each: func(line string) {
		if question, ok := strings.CutPrefix(line, questionMark); ok {
			select {
			case questions <- strings.TrimSpace(strings.Map(printable, question)):
			default:
			}
		}
	}}
	result, err := proc.Run(ctx, spec)
	cancel(nil)
	_ = stdin.Close()
	close(questions)
	<-relayed
	return result, err
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
