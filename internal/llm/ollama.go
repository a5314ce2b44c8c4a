package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// ollama speaks Ollama's own API, the only one of its APIs that can set the context size.
type ollama struct{ Endpoint }

type ollamaBody struct {
	Model   string `json:"model"`
	Stream  bool   `json:"stream"`
	Options object `json:"options"`
	// Truncate and Shift are off, or Ollama would silently drop what does not fit.
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	Think    any             `json:"think,omitempty"`
	Tools    []object        `json:"tools,omitempty"`
	Messages []object        `json:"messages"`
	Format   json.RawMessage `json:"format,omitempty"`
}

func (ollama) body(r *Request) ollamaBody {
	body := ollamaBody{
		Model: r.Model, Stream: true, Options: object{"num_ctx": r.Context, "num_predict": r.MaxTokens},
		Tools: functionTools(r.Tools), Messages: chatMessages(r), Format: r.Schema,
	}
	switch {
	case r.thinks() && hasLevels(r.Model):
		body.Think = r.Thinking
	case r.Thinking != "":
		body.Think = r.thinks()
	}
	return body
}

// hasLevels reports whether a model takes a level; the others' thinking is on or off.
func hasLevels(model string) bool { return strings.Contains(model, "gpt-oss") }

type ollamaLine struct {
	Model, Error string
	Message      struct {
		Content, Thinking string
		ToolCalls         []struct {
			Function struct {
				Name      string
				Arguments json.RawMessage
			}
		} `json:"tool_calls"`
	}
	Done       bool
	DoneReason string `json:"done_reason"`
	Input      int    `json:"prompt_eval_count"`
	Output     int    `json:"eval_count"`
}

func (o ollama) Stream(ctx context.Context, r *Request, watch Watch) (reply Reply, err error) {
	response, err := o.send(ctx, http.MethodPost, o.URL+"/api/chat", o.body(r))
	if err != nil {
		return reply, err
	}
	defer func() { _ = response.Close() }()
	var (
		text, thinking strings.Builder
		calls          []object
	)
	for lines := json.NewDecoder(response); reply.Stop == "" && err == nil; {
		var line ollamaLine
		if err = lines.Decode(&line); err != nil {
			break
		}
		if line.Error != "" {
			return reply, streamError([]byte(line.Error))
		}
		reply.Model = cmp.Or(line.Model, reply.Model)
		text.WriteString(line.Message.Content)
		thinking.WriteString(line.Message.Thinking)
		size := len(line.Message.Content) + len(line.Message.Thinking)
		for _, c := range line.Message.ToolCalls {
			call := Call{Name: c.Function.Name, Args: c.Function.Arguments}
			reply.Calls, size = append(reply.Calls, call), size+len(call.Args)
			calls = append(calls, object{"function": object{"name": call.Name, "arguments": call.echo()}})
		}
		if line.Done {
			reply.Stop, reply.Usage.InputTokens, reply.Usage.OutputTokens = cmp.Or(line.DoneReason, "stop"), line.Input, line.Output
		}
		err = watch(size)
	}
	reply.Text = text.String()
	reply.native = object{"role": "assistant", "content": reply.Text, "thinking": thinking.String(), "tool_calls": calls}
	switch {
	case errors.Is(err, io.EOF):
		return reply, nil
	case err == nil && reply.Usage.Tokens() >= r.Context:
		// Older servers know no Truncate, and a full context is the only sign that they cut.
		err = &Error{Message: fmt.Sprintf("Ollama filled its context of %d tokens and may have dropped part of the prompt; raise OLLAMA_CONTEXT_LENGTH", r.Context)}
	}
	return reply, err
}
