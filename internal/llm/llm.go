// Package llm streams one model call in any provider's protocol.
//
// The SDKs of Anthropic and Google address and sign their calls. Of OpenAI's, only the
// stream decoder is used.
// Bodies and events are small types of our own, because the SDKs' types encode a long prompt
// again at each level of nesting and drop fields that compatible servers need to get back.
package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Client makes calls to one endpoint. It never retries.
type Client interface {
	// Stream tells watch of each piece of output, and stops if that fails. The
	// reply holds whatever had arrived, usage too, also where there is an error.
	Stream(ctx context.Context, request *Request, watch Watch) (Reply, error)
}

// Watch is told the size in bytes of each piece of output as it streams.
type Watch func(size int) error

// Protocol is a wire format.
type Protocol string

// The protocols.
const (
	Anthropic Protocol = "anthropic"
	Chat      Protocol = "chat"
	Responses Protocol = "responses"
	Gemini    Protocol = "gemini"
	Ollama    Protocol = "ollama"
)

// Request is a conversation so far.
type Request struct {
	Settings
	Prompt worker.Prompt
	Turns  []Turn
	Tools  []worker.Tool
	// Force names a tool that must be called, where the protocol can demand that.
	Force string
	// Schema, given in place of tools, constrains the text of the reply.
	Schema json.RawMessage
}

// Settings shape every call to one model.
type Settings struct {
	Model string
	// MaxTokens limits a reply; zero leaves that to the server.
	MaxTokens int
	// Context is the context size in tokens; zero is unknown.
	Context int
	// Thinking is empty where the server is to choose.
	Thinking Level
	// Budgeted is set where the model takes thinking as a number of tokens.
	Budgeted bool
	// CacheMarks is set where the model caches only what is marked for it.
	CacheMarks bool
}

// Turn is a reply, with a result for each of its calls and what else was said to it.
type Turn struct {
	Reply   Reply
	Results []Result
	Text    string
}

// Reply is what a model said in one call.
type Reply struct {
	// Model is the model that answered, as its provider named it.
	Model string
	Text  string
	Calls []Call
	// Stop is the provider's word for why the reply ended; empty if it never said.
	Stop  string
	Usage review.Usage
	// Bound is set where the reply's thinking is signed for the request that led to it,
	// so that a conversation that holds it is refused once its tools change.
	Bound bool
	// native is the reply as its protocol wants it sent back, with signed thinking.
	native any
}

// Call is a model's call of a tool. Args need not be valid JSON.
type Call struct {
	ID, Name string
	Args     []byte
}

// Result answers a call.
type Result struct {
	Call   Call
	Text   string
	Failed bool
}

// echo is the call's arguments as they can be sent back: servers refuse a history with broken ones.
func (c Call) echo() json.RawMessage {
	if args := bytes.TrimSpace(c.Args); json.Valid(args) && args[0] == '{' {
		return args
	}
	return json.RawMessage("{}")
}

// Check says why a reply cannot be used. A reply that was cut off is never used,
// however complete it looks.
func (r Reply) Check() error {
	switch r.Stop {
	case "":
		return &Error{Kind: Passing, Message: "the stream was cut short before the answer ended"}
	case "error", "network_error", "insufficient_system_resource", "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL":
		return &Error{Kind: Passing, Message: fmt.Sprintf("the provider broke off the answer (%s)", r.Stop)}
	case "max_tokens", "length", "max_output_tokens", "MAX_TOKENS", "CONTINUATION":
		return &Error{Message: "the answer was cut off at the token limit; raise --max-tokens or lower --thinking"}
	case "model_context_window_exceeded", "model_length":
		return &Error{Message: "the answer was cut off because the context is full; " + contextAdvice}
	case "refusal", "content_filter", "sensitive", "SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "MODEL_ARMOR":
		return &Error{Message: fmt.Sprintf("the model refused to answer (%s)", r.Stop)}
	case "end_turn", "tool_use", "stop_sequence", "stop", "tool_calls", "function_call", "eos", "completed", "STOP":
	default:
		return &Error{Message: fmt.Sprintf("the answer ended for an unexpected reason (%.40q)", r.Stop)}
	}
	if len(r.Calls) == 0 && strings.TrimSpace(r.Text) == "" {
		return &Error{Message: "the model gave an empty answer"}
	}
	return nil
}

type object = map[string]any

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// question is the first message, for protocols that take it as one text.
func (r *Request) question() string { return r.Prompt.Shared + "\n" + r.Prompt.Task }

// cacheKey steers calls with the same prefix to the same machine.
func (r *Request) cacheKey() string { return review.Hash(r.Model, r.Prompt.Shared)[:32] }

// textBlocks makes a block of each text that is not blank, as providers refuse those.
func textBlocks(kind string, texts ...string) []object {
	var blocks []object
	for _, text := range texts {
		if strings.TrimSpace(text) != "" {
			blocks = append(blocks, object{"type": kind, "text": text})
		}
	}
	return blocks
}

// markLast asks for everything up to the end of the last block to be cached.
func markLast(blocks []object) []object {
	if len(blocks) > 0 {
		blocks[len(blocks)-1]["cache_control"] = object{"type": "ephemeral"}
	}
	return blocks
}
