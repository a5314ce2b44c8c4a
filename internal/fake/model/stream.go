package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// stream writes one answer.
type stream struct {
	w       http.ResponseWriter
	ctx     context.Context
	request *Request
	reply   resolved
	end     time.Time
}

const streamFailure = "the fake broke off"

func (s *stream) write() {
	s.w.Header().Set("Content-Type", "text/event-stream")
	switch s.request.Protocol {
	case Anthropic:
		s.anthropic()
	case Chat:
		s.chat()
	case Responses:
		s.responses()
	case Gemini:
		s.gemini()
	case Ollama:
		s.ollama()
	}
}

// data sends an event with no name, and event one that is named by its type.
func (s *stream) data(value any) { _, _ = fmt.Fprintf(s.w, "data: %s\n\n", encode(value)) }

func (s *stream) event(kind string, value object) {
	value["type"] = kind
	_, _ = fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", kind, encode(value))
}

// ends lets the answer's time pass, and reports whether a proper end is to follow.
func (s *stream) ends(fail func()) bool {
	if s.reply.Fault == Hang || time.Now().Before(s.end) {
		_ = http.NewResponseController(s.w).Flush()
	}
	wait(s.ctx, s.end)
	switch s.reply.Fault {
	case Hang:
		<-s.ctx.Done()
	case StreamError:
		fail()
	case Cut:
	default:
		return true
	}
	return false
}

func (s *stream) failure() object {
	return errorBody(s.request.Protocol, http.StatusInternalServerError, streamFailure)
}

func (s *stream) anthropic() {
	r := s.reply
	message := object{"id": fmt.Sprint("msg_", s.request.Number), "type": "message", "role": "assistant", "model": s.request.Model, "content": []any{}}
	first, last := object{}, object{}
	if !r.NoUsage {
		first = object{
			"input_tokens": r.usage.InputTokens, "output_tokens": 1,
			"cache_read_input_tokens": r.usage.CacheReadTokens, "cache_creation_input_tokens": r.usage.CacheWriteTokens,
		}
		last = object{"output_tokens": r.usage.OutputTokens}
	}
	message["usage"] = first
	stop := r.stop("end_turn", "tool_use", "max_tokens", "refusal")
	if !s.request.Stream {
		content := []object{{"type": "text", "text": r.Text}}
		for _, call := range r.calls {
			content = append(content, object{"type": "tool_use", "id": call.id, "name": call.name, "input": json.RawMessage(call.args)})
		}
		message["content"], message["stop_reason"] = content, stop
		wait(s.ctx, s.end)
		writeJSON(s.w, http.StatusOK, message)
		return
	}
	s.event("message_start", object{"message": message})
	index := 0
	block := func(start object, deltas ...object) {
		s.event("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			s.event("content_block_delta", object{"index": index, "delta": delta})
		}
		s.event("content_block_stop", object{"index": index})
		index++
	}
	if r.Thinking != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""},
			object{"type": "thinking_delta", "thinking": r.Thinking}, object{"type": "signature_delta", "signature": Signature})
	}
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.Text})
	}
	for _, call := range r.calls {
		block(object{"type": "tool_use", "id": call.id, "name": call.name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": call.args})
	}
	if s.ends(func() { s.event("error", s.failure()) }) {
		s.event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": last})
		s.event("message_stop", object{})
	}
}

func (s *stream) chat() {
	r := s.reply
	chunk := func(choices []object, usage any) {
		s.data(object{
			"id": fmt.Sprint("chat_", s.request.Number), "object": "chat.completion.chunk", "created": 1,
			"model": s.request.Model, "choices": choices, "usage": usage,
		})
	}
	delta := func(value object) { chunk([]object{{"index": 0, "delta": value}}, nil) }
	delta(object{"role": "assistant", "content": ""})
	if r.Thinking != "" {
		delta(object{"reasoning_content": r.Thinking})
	}
	if r.Text != "" {
		delta(object{"content": r.Text})
	}
	for i, call := range r.calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.id, "type": "function", "function": object{"name": call.name, "arguments": ""}}}})
		delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": call.args}}}})
	}
	if !s.ends(func() { s.data(s.failure()) }) {
		return
	}
	chunk([]object{{"index": 0, "delta": object{}, "finish_reason": r.stop("stop", "tool_calls", "length", "content_filter")}}, nil)
	if !r.NoUsage {
		chunk([]object{}, r.openAIUsage("prompt", "completion"))
	}
	s.data("[DONE]")
}

func (r resolved) openAIUsage(in, out string) object {
	return object{
		in + "_tokens": r.usage.Tokens() - r.usage.OutputTokens, out + "_tokens": r.usage.OutputTokens, "total_tokens": r.usage.Tokens(),
		in + "_tokens_details":  object{"cached_tokens": r.usage.CacheReadTokens, "cache_write_tokens": r.usage.CacheWriteTokens},
		out + "_tokens_details": object{"reasoning_tokens": 0},
	}
}

func (s *stream) responses() {
	r := s.reply
	items := []object{}
	response := object{"id": fmt.Sprint("resp_", s.request.Number), "object": "response", "created_at": 1, "model": s.request.Model, "status": "in_progress", "output": items}
	s.event("response.created", object{"response": response})
	item := func(value object, deltaKind, delta string) {
		value["id"] = fmt.Sprintf("item_%d_%d", s.request.Number, len(items))
		s.event("response.output_item.added", object{"output_index": len(items), "item": value})
		s.event("response."+deltaKind+".delta", object{"output_index": len(items), "item_id": value["id"], "content_index": 0, "delta": delta})
		s.event("response.output_item.done", object{"output_index": len(items), "item": value})
		items = append(items, value)
	}
	message := func(content object) object {
		return object{"type": "message", "role": "assistant", "status": "completed", "content": []object{content}}
	}
	if r.Thinking != "" {
		item(object{"type": "reasoning", "summary": []object{}, "encrypted_content": Signature}, "reasoning_summary_text", r.Thinking)
	}
	if r.Text != "" {
		item(message(object{"type": "output_text", "text": r.Text, "annotations": []any{}}), "output_text", r.Text)
	}
	if r.Fault == Refusal {
		item(message(object{"type": "refusal", "refusal": "No."}), "refusal", "No.")
	}
	for _, call := range r.calls {
		value := object{"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.args, "status": "completed"}
		if namespace := s.request.namespaces[call.name]; namespace != "" {
			value["namespace"] = namespace
		}
		if call.name == "apply_patch" || call.name == "exec" { // The tools of codex that take free text.
			value["type"], value["input"] = "custom_tool_call", call.args
			item(value, "custom_tool_call_input", call.args)
			continue
		}
		item(value, "function_call_arguments", call.args)
	}
	if !s.ends(func() {
		response["status"], response["error"] = "failed", object{"code": "server_error", "message": streamFailure}
		s.event("response.failed", object{"response": response})
	}) {
		return
	}
	status := r.stop("completed", "completed", "incomplete", "completed")
	response["status"], response["output"] = status, items
	if r.Fault == MaxTokens {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	if !r.NoUsage {
		response["usage"] = r.openAIUsage("input", "output")
	}
	s.event("response."+status, object{"response": response})
}

func (s *stream) gemini() {
	r := s.reply
	content := []object{}
	if r.Thinking != "" {
		content = append(content, object{"text": r.Thinking, "thought": true})
	}
	if r.Text != "" {
		content = append(content, object{"text": r.Text})
	}
	for _, call := range r.calls {
		content = append(content, object{"functionCall": object{"name": call.name, "args": call.parsedArgs()}, "thoughtSignature": Signature})
	}
	candidate := object{"index": 0, "content": object{"role": "model", "parts": content}}
	response := object{"candidates": []object{candidate}, "modelVersion": s.request.Model}
	if s.request.Stream {
		s.data(response)
		if !s.ends(func() { s.data(s.failure()) }) {
			return
		}
		candidate["content"] = object{"role": "model", "parts": []object{{"text": ""}}}
	}
	candidate["finishReason"] = r.stop("STOP", "STOP", "MAX_TOKENS", "SAFETY")
	if !r.NoUsage {
		response["usageMetadata"] = object{
			"promptTokenCount": r.usage.Tokens() - r.usage.OutputTokens, "cachedContentTokenCount": r.usage.CacheReadTokens,
			"candidatesTokenCount": r.usage.OutputTokens, "totalTokenCount": r.usage.Tokens(),
		}
	}
	if s.request.Stream {
		s.data(response)
	} else {
		writeJSON(s.w, http.StatusOK, response)
	}
}

func (s *stream) ollama() {
	r := s.reply
	s.w.Header().Set("Content-Type", "application/x-ndjson")
	line := func(value object) { _, _ = fmt.Fprintln(s.w, encode(value)) }
	var calls []object
	for _, call := range r.calls {
		calls = append(calls, object{"function": object{"name": call.name, "arguments": call.parsedArgs()}})
	}
	line(object{"model": s.request.Model, "message": object{"role": "assistant", "content": r.Text, "thinking": r.Thinking, "tool_calls": calls}})
	if !s.ends(func() { line(s.failure()) }) {
		return
	}
	last := object{"model": s.request.Model, "message": object{"role": "assistant", "content": ""}, "done": true, "done_reason": r.stop("stop", "stop", "length", "stop")}
	if !r.NoUsage {
		last["prompt_eval_count"], last["eval_count"] = r.usage.Tokens()-r.usage.OutputTokens, r.usage.OutputTokens
	}
	line(last)
}
