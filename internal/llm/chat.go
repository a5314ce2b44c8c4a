package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// chat speaks chat completions, as every OpenAI-compatible server does.
type chat struct {
	post     poster
	platform Platform
}

type chatBody struct {
	Model               string   `json:"model"`
	Stream              bool     `json:"stream"`
	StreamOptions       object   `json:"stream_options,omitempty"`
	MaxTokens           int      `json:"max_tokens,omitempty"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string   `json:"reasoning_effort,omitempty"`
	Reasoning           object   `json:"reasoning,omitempty"`
	Thinking            object   `json:"thinking,omitempty"`
	Tools               []object `json:"tools,omitempty"`
	Messages            []object `json:"messages"`
	ToolChoice          any      `json:"tool_choice,omitempty"`
	ResponseFormat      object   `json:"response_format,omitempty"`
	PromptCacheKey      string   `json:"prompt_cache_key,omitempty"`
}

func (c chat) body(r *Request) chatBody {
	body := chatBody{
		Model: r.Model, Stream: true, StreamOptions: object{"include_usage": true},
		MaxTokens: r.MaxTokens, ReasoningEffort: r.Thinking.effort(), Tools: functionTools(r.Tools),
	}
	switch {
	case c.platform == OpenAI:
		body.MaxTokens, body.MaxCompletionTokens, body.PromptCacheKey = 0, r.MaxTokens, r.cacheKey()
	case c.platform == Mistral:
		// It always reports usage, and refuses fields that it does not know.
		body.StreamOptions = nil
	case c.platform == OpenRouter && r.Thinking != "":
		body.ReasoningEffort, body.Reasoning = "", object{"effort": r.Thinking.effort()}
	case c.platform == Switched && r.Thinking == Off:
		body.ReasoningEffort, body.Thinking = "", object{"type": "disabled"}
	}
	// Some servers cannot force a tool by name, and others not while the model thinks.
	if mayThink := r.thinks() || c.platform == Switched && r.Thinking != Off; r.Force != "" && !mayThink {
		body.ToolChoice = "required"
	}
	if r.Schema != nil {
		body.ResponseFormat = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": r.Schema}}
	}
	body.Messages = chatMessages(r)
	if c.platform == OpenRouter && r.CacheMarks {
		body.Messages[0]["content"] = markLast(textBlocks("text", r.Prompt.System))
		body.Messages[1]["content"] = append(markLast(textBlocks("text", r.Prompt.Shared)), textBlocks("text", r.Prompt.Task)...)
		if last := body.Messages[len(body.Messages)-1]; len(r.Turns) > 0 {
			last["content"] = markLast(textBlocks("text", last["content"].(string)))
		}
	}
	return body
}

func functionTools(tools []worker.Tool) []object {
	var list []object
	for _, tool := range tools {
		list = append(list, object{"type": "function", "function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}})
	}
	return list
}

// chatMessages lays out a conversation for chat completions and for Ollama.
func chatMessages(r *Request) []object {
	messages := []object{{"role": "system", "content": r.Prompt.System}, {"role": "user", "content": r.question()}}
	for _, turn := range r.Turns {
		messages = append(messages, turn.Reply.native.(object))
		for _, result := range turn.Results {
			message := object{"role": "tool", "tool_call_id": result.Call.ID, "content": result.Text}
			if result.Call.ID == "" {
				message = object{"role": "tool", "tool_name": result.Call.Name, "content": result.Text}
			}
			messages = append(messages, message)
		}
		if turn.Text != "" {
			messages = append(messages, object{"role": "user", "content": turn.Text})
		}
	}
	return messages
}

type chatChunk struct {
	Model   string
	Error   any
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Delta        chatDelta
	}
	Usage *struct {
		Prompt     int          `json:"prompt_tokens"`
		Completion int          `json:"completion_tokens"`
		Total      int          `json:"total_tokens"`
		Details    cacheDetails `json:"prompt_tokens_details"`
		// CacheHit is DeepSeek's name for cached tokens.
		CacheHit int `json:"prompt_cache_hit_tokens"`
	}
}

type chatDelta struct {
	Content            chatText
	Refusal, Reasoning string
	ReasoningContent   string     `json:"reasoning_content"`
	ReasoningDetails   []object   `json:"reasoning_details"`
	ToolCalls          []chatCall `json:"tool_calls"`
}

// chatText is a string, or the text in the list of blocks that Mistral's thinking models send.
type chatText string

func (t *chatText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var blocks []struct{ Text chatText }
	err := json.Unmarshal(data, &blocks)
	for _, block := range blocks {
		*t += block.Text
	}
	return err
}

type chatCall struct {
	Index    int
	ID       string
	Function struct{ Name, Arguments string }
	// Extra holds Gemini's thought signature.
	Extra json.RawMessage `json:"extra_content"`

	args []byte
}

type cacheDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

// usage splits a count of input that includes cached tokens.
func (d cacheDetails) usage(input, output int) review.Usage {
	return review.Usage{InputTokens: max(0, input-d.Read-d.Write), CacheReadTokens: d.Read, CacheWriteTokens: d.Write, OutputTokens: output}
}

func (c chat) Stream(ctx context.Context, r *Request, watch Watch) (Reply, error) {
	var (
		reply   Reply
		message chatMessage
	)
	err := c.post.events(ctx, "chat/completions", c.body(r), func(data []byte) (bool, error) {
		if bytes.HasPrefix(data, []byte("[DONE]")) {
			return true, nil
		}
		var chunk chatChunk
		if err := json.Unmarshal(data, &chunk); err != nil {
			return false, err
		}
		reply.Model = cmp.Or(chunk.Model, reply.Model)
		if u := chunk.Usage; u != nil {
			u.Details.Read = max(u.Details.Read, u.CacheHit)
			// xAI counts thinking only in the total.
			reply.Usage = u.Details.usage(u.Prompt, max(u.Completion, u.Total-u.Prompt))
		}
		if chunk.Error != nil {
			return false, streamError(data)
		}
		if len(chunk.Choices) == 0 {
			return false, nil
		}
		reply.Stop = cmp.Or(chunk.Choices[0].FinishReason, reply.Stop)
		if size := message.add(chunk.Choices[0].Delta); size > 0 {
			return false, watch(size)
		}
		return false, nil
	})
	message.finish(&reply, len(r.Turns))
	return reply, err
}

// chatMessage gathers the deltas of one reply.
type chatMessage struct {
	text, reasoning strings.Builder
	details         []object
	calls           []chatCall
	refused         bool
}

func (m *chatMessage) add(delta chatDelta) (size int) {
	m.text.WriteString(string(delta.Content))
	m.reasoning.WriteString(delta.ReasoningContent)
	m.refused = m.refused || delta.Refusal != ""
	size = len(delta.Content) + max(len(delta.Reasoning), len(delta.ReasoningContent))
	for _, detail := range delta.ReasoningDetails {
		m.addDetail(detail)
	}
	for _, piece := range delta.ToolCalls {
		// Some servers give every call the index 0, and only the id tells them apart.
		i := len(m.calls) - 1
		for i >= 0 && (m.calls[i].Index != piece.Index || piece.ID != "" && piece.ID != m.calls[i].ID && piece.Function.Name != "") {
			i--
		}
		if i < 0 {
			i, m.calls = len(m.calls), append(m.calls, piece)
		}
		call := &m.calls[i]
		call.Function.Name = cmp.Or(call.Function.Name, piece.Function.Name)
		call.args = append(call.args, piece.Function.Arguments...)
		size += len(piece.Function.Name) + len(piece.Function.Arguments)
	}
	return size
}

// addDetail joins the pieces of OpenRouter's thinking blocks, whose signature covers the whole.
func (m *chatMessage) addDetail(detail object) {
	kind, _ := detail["type"].(string)
	n := len(m.details)
	if n == 0 || m.details[n-1]["type"] != kind || !slices.Contains([]string{"reasoning.text", "reasoning.summary"}, kind) ||
		fmt.Sprint(m.details[n-1]["index"]) != fmt.Sprint(detail["index"]) {
		m.details = append(m.details, detail)
		return
	}
	for _, field := range []string{"text", "summary", "signature"} {
		if piece, _ := detail[field].(string); piece != "" {
			before, _ := m.details[n-1][field].(string)
			m.details[n-1][field] = before + piece
		}
	}
}

func (m *chatMessage) finish(reply *Reply, turn int) {
	reply.Text = m.text.String()
	if m.refused {
		reply.Stop = "refusal"
	}
	native := object{"role": "assistant", "content": reply.Text}
	var calls []object
	for i, c := range m.calls {
		call := Call{ID: cmp.Or(c.ID, fmt.Sprintf("call%03d%02d", turn, i)), Name: c.Function.Name, Args: c.args}
		reply.Calls = append(reply.Calls, call)
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.echo())}})
		if c.Extra != nil {
			calls[i]["extra_content"] = c.Extra
		}
		native["tool_calls"] = calls
	}
	if m.reasoning.Len() > 0 {
		native["reasoning_content"] = m.reasoning.String()
	}
	if m.details != nil {
		native["reasoning_details"] = m.details
		reply.Bound = slices.ContainsFunc(m.details, func(detail object) bool { return detail["signature"] != nil })
	}
	reply.native = native
}
