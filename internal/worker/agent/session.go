package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

const (
	// serverName is our MCP server's name in every preset.
	serverName = "tribunal"
	// farewell is how long a CLI may take, after its answer, to end and report its usage.
	farewell = 30 * time.Second
	// maxLateCalls is how many tool calls past the bounds are answered with a reminder.
	maxLateCalls = 8
	// maxStrayCalls is how many model calls may reach none of our tools. pi and opencode
	// repeat a malformed or cut-off tool call for ever.
	maxStrayCalls = 16
)

// errAnswered stops a CLI that goes on after its answer was accepted.
var errAnswered = errors.New("the answer is in")

// session is one run of a CLI, as our tools see it.
type session struct {
	job    *worker.Job
	series *attempt.Series
	// stop ends the CLI.
	stop context.CancelCauseFunc
	// tokenPrice stands in for the prices of a model that only the CLI knows.
	tokenPrice float64

	mu       sync.Mutex
	answered bool
	clock    *time.Timer
	// toolCalls counts all that reached us, reads those that were answered, and lateCalls those past the bounds.
	toolCalls, reads, lateCalls int
	// sent is the conversation's length in tokens.
	sent    int
	charged review.Usage
}

// tools lists the read-only tools and the one submit tool that the job wants.
func (s *session) tools() []worker.Tool {
	var tools []worker.Tool
	if s.job.Tools != nil {
		tools = append(tools, s.job.Tools.List()...)
	}
	for _, tool := range s.job.Submit {
		if tool.Name == s.job.Answer {
			tools = append(tools, tool)
		}
	}
	return tools
}

func (s *session) server(ctx context.Context) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: serverName, Version: "1"}, nil)
	for _, tool := range s.tools() {
		server.AddTool(&mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
		}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, failed := s.call(ctx, tool.Name, request.Params.Arguments)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failed}, nil
		})
	}
	return server
}

func (s *session) call(ctx context.Context, name string, args json.RawMessage) (text string, failed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.toolCalls++
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	if s.answered {
		s.stop(errAnswered)
	}
	if ctx.Err() != nil {
		return "The review is over.", true
	}
	var err error
	if name == s.job.Answer {
		text, failed, err = s.submit(args)
	} else {
		text, failed, err = s.read(ctx, name, args)
	}
	if err == nil && !s.answered {
		err = s.charge(text)
	}
	if err != nil {
		s.stop(err)
		return "The review is over.", true
	}
	return text, failed
}

func (s *session) read(ctx context.Context, name string, args json.RawMessage) (text string, failed bool, err error) {
	s.series.Step("tool", name+" "+string(args))
	s.job.Status(name)
	if s.job.ToolsSpent(s.reads) {
		if s.lateCalls++; s.lateCalls > maxLateCalls {
			return "", true, attempt.Final(errors.New("the reviewer kept calling tools past their limit and gave no answer"))
		}
		return fmt.Sprintf("The limit on tool calls is reached. Call %s now.", s.job.Answer), true, nil
	}
	s.reads++
	text, failed = s.job.Tools.Call(ctx, name, args)
	return text, failed, nil
}

func (s *session) submit(args json.RawMessage) (text string, failed bool, err error) {
	var again *attempt.Again
	switch err := s.series.Submit(args); {
	case errors.As(err, &again):
		return again.Error(), true, nil
	case err != nil:
		return "", true, err
	}
	s.answered = true
	s.clock = time.AfterFunc(farewell, func() { s.stop(errAnswered) })
	return `Recorded. Call no more tools, and reply with only "done".`, false, nil
}

// charge holds the CLI's next call against the budget: a new text, and all
// before it once more. Most CLIs report their usage only when they end.
func (s *session) charge(text string) error {
	tokens := attempt.Estimate(text)
	tokens.CacheReadTokens = s.sent
	tokens.CostUSD = s.tokenPrice * float64(tokens.Tokens())
	err := s.job.Meter.Charge(tokens)
	if err == nil {
		s.charged.Add(tokens)
		s.sent += tokens.InputTokens
	}
	return err
}

// follow takes in what the CLI has reported so far, which holds the calls that our tools never see.
func (s *session) follow(calls int, reported review.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if calls > s.toolCalls+maxStrayCalls {
		s.stop(attempt.Final(fmt.Errorf("the reviewer made over %d model calls that reached no tool, and gave no answer; its replies may be cut off at the token limit", maxStrayCalls)))
	}
	if s.answered || reported.Tokens() <= s.charged.Tokens() && reported.CostUSD <= s.charged.CostUSD {
		return
	}
	s.job.Meter.Correct(s.charged, reported)
	s.charged = reported
	// A correction cannot fail, so one more token finds out whether the budget is spent.
	token := review.Usage{InputTokens: 1, CostUSD: reported.CostUSD / float64(max(reported.Tokens(), 1))}
	if err := s.job.Meter.Charge(token); err != nil {
		s.stop(err)
		return
	}
	s.charged.Add(token)
}
