package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/llm"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

const (
	// maxTurns bounds a conversation whatever its tools allow.
	maxTurns = 40
	// maxIgnored is how many turns a model may spend on tools after it was told to answer.
	maxIgnored = 2
)

// conversation is one assignment's exchange with a model.
type conversation struct {
	*Worker
	job     *worker.Job
	request llm.Request
	out     worker.Output
	// size is the conversation's length in bytes, and counted what the provider made of it last.
	size    int
	counted struct{ size, tokens, cached int }

	warmed, repaired, accepted bool
	// closed is set once the model has been told to answer; ignored counts its turns since.
	closed  bool
	ignored int
	// toolCalls counts the calls of read-only tools.
	toolCalls int
}

func (c *conversation) run(ctx context.Context) error {
	c.open()
	for range maxTurns + maxIgnored + 2 {
		reply, err := c.call(ctx)
		if err != nil {
			return err
		}
		turn, err := c.answer(ctx, reply)
		if err != nil || c.accepted {
			return err
		}
		c.request.Turns = append(c.request.Turns, turn)
	}
	return fmt.Errorf("the model gave no answer in %d turns", len(c.request.Turns))
}

// open lays out the first request. Tools keep one order, so that all calls share their start.
func (c *conversation) open() {
	c.request = llm.Request{Settings: c.options.Settings, Prompt: c.job.Prompt}
	switch {
	case c.noTools.Load():
		c.constrain()
	case c.job.Tools != nil:
		c.request.Tools = slices.Concat(c.job.Tools.List(), c.job.Submit)
	default:
		c.request.Tools = c.job.Submit
	}
	c.size = len(c.request.Prompt.System) + len(c.request.Prompt.Shared) + len(c.request.Prompt.Task)
	for _, tool := range c.request.Tools {
		c.size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
}

// constrain asks for the answer as text that follows the submit tool's schema.
func (c *conversation) constrain() {
	var note strings.Builder
	note.WriteString("\nYou cannot call tools here. Where you are told to call one of these, reply with nothing but its arguments, as one JSON object.\n")
	for _, tool := range c.job.Submit {
		fmt.Fprintf(&note, "%s: %s\n", tool.Name, tool.Schema)
		if tool.Name == c.job.Answer {
			c.request.Schema = tool.Schema
		}
	}
	c.request.Prompt.System += note.String()
}

// answer acts on a reply, and returns what the model is to be told.
func (c *conversation) answer(ctx context.Context, reply llm.Reply) (llm.Turn, error) {
	turn := llm.Turn{Reply: reply}
	c.size += len(reply.Text)
	if len(reply.Calls) == 0 {
		verdict, _, err := c.submit([]byte(reply.Text))
		turn.Text = verdict
		c.size += len(verdict)
		return turn, err
	}
	if text := strings.TrimSpace(reply.Text); text != "" {
		c.out.Report = c.step("text", text)
	}
	submissions := slices.DeleteFunc(slices.Clone(reply.Calls), func(call llm.Call) bool { return !c.submits(call) })
	var submitted llm.Result
	if len(submissions) > 0 {
		var err error
		if submitted.Text, submitted.Failed, err = c.submitOne(submissions); err != nil || c.accepted {
			return turn, err
		}
	}
	for _, call := range reply.Calls {
		result := submitted
		if !c.submits(call) {
			result.Text, result.Failed = c.use(ctx, call)
		}
		result.Call = call
		turn.Results = append(turn.Results, result)
		c.size += len(call.Args) + len(result.Text)
	}
	if len(submissions) > 0 {
		return turn, nil
	}
	return turn, c.press(&turn)
}

func (c *conversation) submits(call llm.Call) bool {
	return slices.ContainsFunc(c.job.Submit, func(t worker.Tool) bool { return t.Name == call.Name })
}

// submitOne takes a turn's answer. To accept the first of several would lose the others' findings.
func (c *conversation) submitOne(calls []llm.Call) (verdict string, failed bool, err error) {
	wrong := calls[0].Name
	calls = slices.DeleteFunc(slices.Clone(calls), func(call llm.Call) bool { return call.Name != c.job.Answer })
	if len(calls) == 0 {
		return c.repair(fmt.Errorf("%s does not answer this task", wrong))
	}
	if slices.ContainsFunc(calls, func(call llm.Call) bool { return string(call.Args) != string(calls[0].Args) }) {
		return c.repair(fmt.Errorf("%s was called %d times in one turn; put the whole answer in one call", c.job.Answer, len(calls)))
	}
	return c.submit(calls[0].Args)
}

func (c *conversation) submit(raw []byte) (verdict string, failed bool, err error) {
	c.out.Trace.Raw = c.options.Mask(string(raw))
	c.out.Answer, err = c.job.Accept(raw)
	if more, ok := errors.AsType[*worker.More](err); ok {
		c.step("more", fmt.Sprintf("%d bytes of source that the model had not seen", len(more.Text)))
		return more.Text, false, nil
	}
	if err != nil {
		return c.repair(err)
	}
	c.accepted = true
	return "", false, nil
}

// repair gives the model one chance to mend an invalid answer.
func (c *conversation) repair(invalid error) (verdict string, failed bool, err error) {
	c.out.Trace.Invalid = append(c.out.Trace.Invalid, c.options.Mask(invalid.Error()))
	if c.repaired {
		return "", true, fmt.Errorf("the answer was still invalid after one repair: %w", invalid)
	}
	c.repaired = true
	c.step("repair", invalid.Error())
	c.job.Status("repairing its answer")
	how := "Call " + c.job.Answer + " with"
	if c.request.Schema != nil {
		how = "Reply with"
	}
	return fmt.Sprintf("That answer is invalid: %v\n%s your whole answer, corrected.", invalid, how), true, nil
}

// use runs a read-only tool.
func (c *conversation) use(ctx context.Context, call llm.Call) (text string, failed bool) {
	c.step("tool", call.Name+" "+string(call.Args))
	if c.closed || c.job.Tools == nil {
		return fmt.Sprintf("You cannot use %.60q here. Answer by calling %s.", call.Name, c.job.Answer), true
	}
	c.job.Status("using tools")
	c.toolCalls++
	text, failed = c.job.Tools.Call(ctx, call.Name, call.Args)
	if !c.fits(len(text)) {
		return "That does not fit in what is left of your context. Ask for less, or answer.", true
	}
	return text, failed
}

// press makes a model answer once its tools are spent: first by saying so, which
// keeps the provider's cache, and then by leaving it nothing else to call, where it may.
func (c *conversation) press(turn *llm.Turn) error {
	switch {
	case c.closed:
		if c.ignored++; c.ignored == maxIgnored {
			return errors.New("the model went on calling tools past the tool-call limit and gave no answer")
		}
		c.request.Force = c.job.Answer
		if !slices.ContainsFunc(append(slices.Clip(c.request.Turns), *turn), func(t llm.Turn) bool { return t.Reply.Bound }) {
			c.request.Tools = slices.DeleteFunc(slices.Clone(c.job.Submit), func(t worker.Tool) bool { return t.Name != c.job.Answer })
		}
	case c.job.ToolsSpent(c.toolCalls) || !c.fits(0) || len(c.request.Turns)+1 >= maxTurns:
		c.closed = true
		c.step("limit", "no more tool calls")
		turn.Results[len(turn.Results)-1].Text += fmt.Sprintf("\n\nYou have reached the tool-call limit. Call %s now, with what you know.", c.job.Answer)
	}
	return nil
}

// inputTokens estimates the next call's input from the provider's last count.
func (c *conversation) inputTokens() int { return c.counted.tokens + c.tokens(c.size-c.counted.size) }

func (c *conversation) fits(more int) bool {
	return c.request.Context == 0 || c.inputTokens()+c.tokens(more) < c.request.Context*contextShare/100
}

// step adds to the trace, and returns the text as masked.
func (c *conversation) step(what, text string) string {
	text = c.options.Mask(text)
	c.out.Trace.Steps = append(c.out.Trace.Steps, review.Step{At: time.Now(), What: what, Text: text})
	return text
}
