package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Protocol is a wire format.
type Protocol string

// The protocols that the server speaks.
const (
	Anthropic Protocol = "anthropic"
	Chat      Protocol = "chat"
	Responses Protocol = "responses"
	Gemini    Protocol = "gemini"
	Ollama    Protocol = "ollama"
)

// Request is one model call, with what a test needs picked out of it.
type Request struct {
	// Number counts the server's calls from 1.
	Number   int
	At       time.Time
	Protocol Protocol
	Path     string
	Header   http.Header
	Body     []byte
	Model    string
	Stream   bool
	// Prompt is the system text and what the user said before the model first spoke.
	Prompt string
	// Kind is "find" or "verify", and empty where the prompt holds no task.
	Kind, Lens string
	FindingIDs []string
	// Tools names the tools on offer; Called those that the model has called so far.
	Tools, Called []string
	// ToolResults holds all that was said to the model since it first spoke.
	ToolResults []string
	// Schema is set where the answer's text must follow a JSON Schema.
	Schema bool

	namespaces map[string]string
	spoke      bool
}

// part is a message, or a piece of one, in any protocol.
type part struct {
	Role, Type, Name, Text string
	Content, Output, Parts parts
	Function               *part
	ToolCalls              parts `json:"tool_calls"`
	FunctionCall           *part
	FunctionResponse       *struct{ Response map[string]any }
	FunctionDeclarations   parts
	Tools                  parts
}

// parts is a list of parts, where a string stands for one part of text.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		*p = parts{{}}
		return json.Unmarshal(data, &(*p)[0].Text)
	case '{':
		*p = parts{{}}
		return json.Unmarshal(data, &(*p)[0])
	}
	return json.Unmarshal(data, (*[]part)(p))
}

func parse(protocol Protocol, r *http.Request, body []byte) (*Request, error) {
	var wire struct {
		Model                                   string
		Stream                                  bool
		System, Instructions, SystemInstruction parts
		Messages, Input, Contents, Tools        parts
		Format                                  json.RawMessage
		ResponseFormat                          json.RawMessage `json:"response_format"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return nil, fmt.Errorf("unreadable request: %w", err)
	}
	request := &Request{
		At: time.Now(), Protocol: protocol, Path: r.URL.Path, Header: r.Header, Body: body, Model: wire.Model,
		Stream: wire.Stream || strings.Contains(r.URL.Path, ":stream"),
		Schema: wire.Format != nil || wire.ResponseFormat != nil, namespaces: map[string]string{},
	}
	if _, name, ok := strings.Cut(r.URL.Path, "/models/"); ok {
		request.Model = name[:max(0, strings.LastIndex(name, ":"))]
	}
	request.offer(wire.Tools, "")
	request.hear(slices.Concat(wire.System, wire.Instructions, wire.SystemInstruction, wire.Messages, wire.Input, wire.Contents), false)
	request.readTask()
	return request, nil
}

func (r *Request) offer(tools parts, namespace string) {
	for _, tool := range tools {
		switch {
		case tool.Function != nil:
			r.Tools = append(r.Tools, tool.Function.Name)
		case tool.Tools != nil || tool.FunctionDeclarations != nil:
			r.offer(slices.Concat(tool.Tools, tool.FunctionDeclarations), tool.Name)
		case tool.Name != "":
			r.Tools = append(r.Tools, tool.Name)
			r.namespaces[tool.Name] = namespace
		}
	}
}

func (r *Request) hear(list parts, fromModel bool) {
	for _, p := range list {
		own := fromModel || p.Role == "assistant" || p.Role == "model" || p.Type == "function_call" || p.Type == "custom_tool_call"
		r.spoke = r.spoke || own
		r.offer(p.Tools, "")
		switch {
		case p.Type == "tool_use" || p.Type == "function_call" || p.Type == "custom_tool_call":
			r.Called = append(r.Called, p.Name)
		case p.Function != nil:
			r.Called = append(r.Called, p.Function.Name)
		case p.FunctionCall != nil:
			r.Called = append(r.Called, p.FunctionCall.Name)
		case p.FunctionResponse != nil:
			for _, value := range p.FunctionResponse.Response {
				r.ToolResults = append(r.ToolResults, fmt.Sprint(value))
			}
		case own || p.Text == "":
		case r.spoke:
			r.ToolResults = append(r.ToolResults, p.Text)
		default:
			r.Prompt += p.Text + "\n"
		}
		r.hear(slices.Concat(p.Content, p.Output, p.Parts, p.ToolCalls), own)
	}
}

func (r *Request) readTask() {
	start := strings.LastIndex(r.Prompt, `<task kind="`)
	if start < 0 {
		return
	}
	task := r.Prompt[start:]
	tag, _, _ := strings.Cut(task, ">")
	r.Kind, r.Lens = attribute(tag, "kind"), attribute(tag, "lens")
	for _, finding := range strings.Split(task, "<finding ")[1:] {
		r.FindingIDs = append(r.FindingIDs, attribute(" "+finding, "id"))
	}
}

func attribute(tag, name string) string {
	_, rest, _ := strings.Cut(tag, " "+name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}

// Tool is the name under which a tool is on offer; agent CLIs add a prefix of their own.
func (r *Request) Tool(name string) string {
	if slices.Contains(r.Tools, name) {
		return name
	}
	for _, offered := range r.Tools {
		if strings.HasSuffix(offered, "_"+name) {
			return offered
		}
	}
	return name
}
