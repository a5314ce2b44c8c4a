package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

// anthropic speaks the Messages API.
type anthropic struct{ post poster }

func newAnthropic(e Endpoint) (Client, error) {
	var (
		signIn option.RequestOption
		err    error
	)
	switch {
	case e.Platform == Bedrock:
		signIn, err = bedrockOption(e)
	case e.Platform == Vertex:
		signIn, err = vertexOption(e)
	case e.Bearer:
		signIn = option.WithAuthToken(e.Key)
	default:
		signIn = option.WithAPIKey(e.Key)
	}
	if err != nil {
		return nil, err
	}
	options := []option.RequestOption{option.WithoutEnvironmentDefaults(), option.WithMaxRetries(0), option.WithHTTPClient(httpClient()), signIn}
	if e.Platform == Bedrock {
		// Bedrock takes the SDK's own version only for Claude 4.7 and later. We send nothing on which the two differ.
		options = append(options, option.WithHeader("anthropic-version", "bedrock-2023-05-31"))
	}
	switch {
	case e.URL == "":
	case e.Platform == Vertex:
		options = append(options, vertexGateway(e.URL))
	default:
		options = append(options, option.WithBaseURL(e.URL))
	}
	client := sdk.NewClient(options...)
	return anthropic{func(ctx context.Context, path string, body []byte, into **http.Response) error {
		return client.Post(ctx, path, body, into)
	}}, nil
}

type anthropicBody struct {
	Model        string   `json:"model"`
	MaxTokens    int      `json:"max_tokens"`
	Stream       bool     `json:"stream"`
	Thinking     object   `json:"thinking,omitempty"`
	OutputConfig object   `json:"output_config,omitempty"`
	Tools        []object `json:"tools,omitempty"`
	System       []object `json:"system,omitempty"`
	Messages     []object `json:"messages"`
	ToolChoice   object   `json:"tool_choice,omitempty"`
}

func (anthropic) body(r *Request) anthropicBody {
	body := anthropicBody{
		Model: r.Model, MaxTokens: r.MaxTokens, Stream: true, OutputConfig: object{},
		System: markLast(textBlocks("text", r.Prompt.System)),
	}
	switch {
	case r.Thinking == Off:
		body.Thinking = object{"type": "disabled"}
	case r.thinks() && r.Budgeted:
		body.Thinking = object{"type": "enabled", "budget_tokens": r.budget()}
	case r.thinks():
		// Newer models hide their thinking by default, and what does not stream cannot be charged as it goes.
		body.Thinking, body.OutputConfig["effort"] = object{"type": "adaptive", "display": "summarized"}, r.Thinking
	}
	if r.Schema != nil {
		body.OutputConfig["format"] = object{"type": "json_schema", "schema": closed(r.Schema)}
	}
	for _, tool := range r.Tools {
		body.Tools = append(body.Tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema})
	}
	// A model that may be thinking cannot be forced.
	if r.Force != "" && r.Thinking == Off {
		body.ToolChoice = object{"type": "tool", "name": r.Force}
	}
	first := append(markLast(textBlocks("text", r.Prompt.Shared)), textBlocks("text", r.Prompt.Task)...)
	body.Messages = []object{{"role": "user", "content": first}}
	for i, turn := range r.Turns {
		var said []object
		for _, result := range turn.Results {
			said = append(said, object{"type": "tool_result", "tool_use_id": result.Call.ID, "content": result.Text, "is_error": result.Failed})
		}
		said = append(said, textBlocks("text", turn.Text)...)
		// The last two of the four marks roll: one reads the call before, one writes for the next.
		if i >= len(r.Turns)-2 {
			markLast(said)
		}
		body.Messages = append(body.Messages, object{"role": "assistant", "content": turn.Reply.native}, object{"role": "user", "content": said})
	}
	return body
}

// closed forbids further properties in each object of a compact schema, as structured outputs demand.
func closed(schema json.RawMessage) json.RawMessage {
	return bytes.ReplaceAll(schema, []byte(`"type":"object"`), []byte(`"type":"object","additionalProperties":false`))
}

type anthropicEvent struct {
	Type    string
	Index   int
	Message struct {
		Model string
		Usage anthropicUsage
	}
	ContentBlock anthropicBlock `json:"content_block"`
	Delta        struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
	Usage anthropicUsage
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
}

type anthropicBlock struct {
	Type, ID, Name, Text, Thinking, Signature, Data string
	Input                                           json.RawMessage

	streamed []byte
}

func (a anthropic) Stream(ctx context.Context, r *Request, watch Watch) (Reply, error) {
	var (
		reply  Reply
		blocks []anthropicBlock
	)
	err := a.post.events(ctx, "v1/messages", a.body(r), func(data []byte) (bool, error) {
		var event anthropicEvent
		if err := json.Unmarshal(data, &event); err != nil {
			return false, err
		}
		switch event.Type {
		case "error":
			return false, streamError(data)
		case "message_start":
			reply.Model = event.Message.Model
			event.Message.Usage.raise(&reply)
		case "content_block_start":
			blocks = append(blocks, event.ContentBlock)
			return false, watch(len(event.ContentBlock.Text))
		case "content_block_delta":
			if event.Index < 0 || event.Index >= len(blocks) {
				return false, fmt.Errorf("content block %d was never started", event.Index)
			}
			block, piece := &blocks[event.Index], event.Delta.Text+event.Delta.Thinking+event.Delta.PartialJSON
			block.streamed = append(block.streamed, piece...)
			block.Signature += event.Delta.Signature
			return false, watch(len(piece))
		case "message_delta":
			reply.Stop = event.Delta.StopReason
			event.Usage.raise(&reply)
		}
		return event.Type == "message_stop", nil
	})
	reply.native = gatherBlocks(blocks, &reply)
	return reply, err
}

// raise takes in running totals, of which an event may hold only some.
func (u anthropicUsage) raise(reply *Reply) {
	total := &reply.Usage
	total.InputTokens, total.OutputTokens = max(total.InputTokens, u.Input), max(total.OutputTokens, u.Output)
	total.CacheReadTokens, total.CacheWriteTokens = max(total.CacheReadTokens, u.CacheRead), max(total.CacheWriteTokens, u.CacheWrite)
}

func gatherBlocks(blocks []anthropicBlock, reply *Reply) (native []object) {
	for _, block := range blocks {
		switch block.Type {
		case "text":
			text := block.Text + string(block.streamed)
			reply.Text += text
			native = append(native, textBlocks("text", text)...)
		case "thinking":
			reply.Bound = true
			native = append(native, object{"type": block.Type, "thinking": block.Thinking + string(block.streamed), "signature": block.Signature})
		case "redacted_thinking":
			reply.Bound = true
			native = append(native, object{"type": block.Type, "data": block.Data})
		case "tool_use":
			call := Call{ID: block.ID, Name: block.Name, Args: block.streamed}
			if len(call.Args) == 0 {
				call.Args = block.Input
			}
			reply.Calls = append(reply.Calls, call)
			native = append(native, object{"type": block.Type, "id": call.ID, "name": call.Name, "input": call.echo()})
		}
	}
	return native
}
