package llm

import (
	"cmp"
	"context"
	"encoding/json"
)

// responses speaks OpenAI's Responses API, and has it store nothing.
type responses struct{ post poster }

type responsesBody struct {
	Model           string   `json:"model"`
	Stream          bool     `json:"stream"`
	Store           bool     `json:"store"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	Reasoning       object   `json:"reasoning,omitempty"`
	Include         []string `json:"include,omitempty"`
	Tools           []object `json:"tools,omitempty"`
	Instructions    string   `json:"instructions"`
	Input           []any    `json:"input"`
	ToolChoice      object   `json:"tool_choice,omitempty"`
	Text            object   `json:"text,omitempty"`
	PromptCacheKey  string   `json:"prompt_cache_key"`
}

func (responses) body(r *Request) responsesBody {
	body := responsesBody{Model: r.Model, Stream: true, MaxOutputTokens: r.MaxTokens, Instructions: r.Prompt.System, PromptCacheKey: r.cacheKey()}
	if r.Thinking != "" {
		body.Reasoning = object{"effort": r.Thinking.effort()}
	}
	if r.thinks() {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	for _, tool := range r.Tools {
		body.Tools = append(body.Tools, object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Schema, "strict": false})
	}
	if r.Force != "" {
		body.ToolChoice = object{"type": "function", "name": r.Force}
	}
	if r.Schema != nil {
		body.Text = object{"format": object{"type": "json_schema", "name": "answer", "schema": r.Schema, "strict": false}}
	}
	first := textBlocks("input_text", r.Prompt.Shared, r.Prompt.Task)
	if r.CacheMarks {
		first[0]["prompt_cache_breakpoint"] = object{"mode": "explicit"}
	}
	body.Input = []any{object{"role": "user", "content": first}}
	for _, turn := range r.Turns {
		body.Input = append(body.Input, turn.Reply.native.([]any)...)
		for _, result := range turn.Results {
			body.Input = append(body.Input, object{"type": "function_call_output", "call_id": result.Call.ID, "output": result.Text})
		}
		if turn.Text != "" {
			body.Input = append(body.Input, object{"role": "user", "content": textBlocks("input_text", turn.Text)})
		}
	}
	return body
}

type responsesEvent struct {
	Type, Delta string
	Item        json.RawMessage
	Response    struct {
		Model      string
		Output     []json.RawMessage
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int          `json:"input_tokens"`
			Output  int          `json:"output_tokens"`
			Details cacheDetails `json:"input_tokens_details"`
		}
	}
}

func (c responses) Stream(ctx context.Context, r *Request, watch Watch) (Reply, error) {
	var (
		reply Reply
		items []json.RawMessage
	)
	err := c.post.events(ctx, "responses", c.body(r), func(data []byte) (bool, error) {
		var event responsesEvent
		if err := json.Unmarshal(data, &event); err != nil {
			return false, err
		}
		response := &event.Response
		reply.Model = cmp.Or(response.Model, reply.Model)
		reply.Usage = response.Usage.Details.usage(response.Usage.Input, response.Usage.Output)
		switch event.Type {
		case "error", "":
			return false, streamError(data)
		case "response.failed":
			return false, streamError(response.Error)
		case "response.incomplete":
			reply.Stop = cmp.Or(response.Incomplete.Reason, "incomplete")
		case "response.completed":
			reply.Stop = "completed"
		case "response.output_item.done":
			items = append(items, event.Item)
		}
		if len(response.Output) > 0 {
			items = response.Output
		}
		if event.Delta != "" || event.Type == "response.output_item.added" {
			return false, watch(len(event.Delta))
		}
		return reply.Stop != "", nil
	})
	return reply, cmp.Or(err, gatherItems(items, &reply))
}

func gatherItems(items []json.RawMessage, reply *Reply) error {
	native := []any{}
	for _, raw := range items {
		var item struct {
			Type, Name, Arguments string
			CallID                string `json:"call_id"`
			Encrypted             string `json:"encrypted_content"`
			Content               []struct{ Type, Text string }
		}
		if err := json.Unmarshal(raw, &item); err != nil {
			return err
		}
		switch item.Type {
		case "reasoning":
			// Without its content, the item would refer to something that was not stored.
			if item.Encrypted != "" {
				native = append(native, raw)
			}
		case "function_call":
			call := Call{ID: item.CallID, Name: item.Name, Args: []byte(item.Arguments)}
			reply.Calls = append(reply.Calls, call)
			native = append(native, object{"type": item.Type, "call_id": call.ID, "name": call.Name, "arguments": string(call.echo())})
		case "message":
			for _, content := range item.Content {
				reply.Text += content.Text
				if content.Type == "refusal" {
					reply.Stop = content.Type
				}
			}
			native = append(native, raw)
		}
	}
	reply.native = native
	return nil
}
