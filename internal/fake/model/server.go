// Package model is a loopback server that speaks every model protocol, for tests
// and benchmarks. It knows nothing about code: it answers by rule.
package model

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Key is the dummy key that Env hands out. The server takes any.
const Key = "fake-key-0123456789"

// Options say how the server answers.
type Options struct {
	// Respond is called from many goroutines. Nil means Default.
	Respond func(*Request) Reply
	// FirstToken and Duration count from a request's arrival to the first and last of its answer.
	FirstToken, Duration time.Duration
	// Context and Slots are what the server says of itself as llama.cpp or Ollama.
	// Zero means 131072 tokens and 4 slots.
	Context, Slots int
	// NoTools makes the server say, as llama.cpp or Ollama, that its model cannot call tools.
	NoTools bool
}

// Server is a running fake.
type Server struct {
	URL string

	options  Options
	http     *httptest.Server
	mu       sync.Mutex
	requests []*Request
	active   int
	peak     int
}

// Start listens on a free loopback port.
func Start(options Options) *Server {
	if options.Respond == nil {
		options.Respond = Default
	}
	s := &Server{options: options}
	s.http = httptest.NewServer(s)
	s.URL = s.http.URL
	return s
}

// Env points every provider at the server.
func (s *Server) Env() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
		"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + Key,
		"GOOGLE_GEMINI_BASE_URL=" + s.URL, "GEMINI_API_KEY=" + Key,
		"OPENROUTER_BASE_URL=" + s.URL + "/v1", "OPENROUTER_API_KEY=" + Key,
		"OLLAMA_HOST=" + s.URL,
	}
}

// Requests lists the model calls so far, in order of arrival.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Peak is the largest number of calls that were open at once.
func (s *Server) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

// Close ends open calls and stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	protocol := protocolOf(r.URL.Path)
	if protocol == "" {
		s.describe(w, r.URL.Path, body)
		return
	}
	request, err := parse(protocol, r, body)
	if err != nil {
		refuse(w, protocol, Reply{Status: http.StatusBadRequest, Text: err.Error()})
		return
	}
	defer s.enter(request)()

	reply := s.options.Respond(request)
	wait(r.Context(), request.At.Add(reply.Delay))
	if reply.Status != 0 {
		refuse(w, protocol, reply)
		return
	}
	out := &stream{
		w: w, ctx: r.Context(), request: request, reply: reply.resolve(request),
		end: request.At.Add(reply.Delay + s.options.Duration),
	}
	wait(r.Context(), request.At.Add(reply.Delay+s.options.FirstToken))
	out.write()
}

func (s *Server) enter(request *Request) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	request.Number = len(s.requests)
	s.active++
	s.peak = max(s.peak, s.active)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.active--
	}
}

func protocolOf(path string) Protocol {
	switch {
	case strings.HasSuffix(path, "/messages"), strings.HasSuffix(path, ":streamRawPredict"):
		return Anthropic
	case strings.HasSuffix(path, "/chat/completions"):
		return Chat
	case strings.HasSuffix(path, "/responses"):
		return Responses
	case strings.HasSuffix(path, ":streamGenerateContent"), strings.HasSuffix(path, ":generateContent"):
		return Gemini
	case strings.HasSuffix(path, "/api/chat"):
		return Ollama
	}
	return ""
}

// describe answers the requests with which clients learn about a server.
func (s *Server) describe(w http.ResponseWriter, path string, body []byte) {
	size, slots, tools := s.options.Context, s.options.Slots, !s.options.NoTools
	if size == 0 {
		size = 131072
	}
	if slots == 0 {
		slots = 4
	}
	capabilities := []string{"completion"}
	if tools {
		capabilities = append(capabilities, "tools")
	}
	var answer object
	switch path {
	case "/props":
		answer = object{
			"total_slots": slots, "default_generation_settings": object{"n_ctx": size},
			"chat_template_caps": object{"supports_tools": tools, "supports_tool_calls": tools},
		}
	case "/tokenize":
		answer = object{"tokens": make([]int, tokens(len(body)))}
	case "/v1/models":
		answer = object{"object": "list", "data": []object{{"id": "fake", "object": "model"}}}
	case "/api/tags":
		answer = object{"models": []object{{"name": "fake:latest", "model": "fake:latest"}}}
	case "/api/show":
		answer = object{"capabilities": capabilities, "model_info": object{"general.architecture": "fake", "fake.context_length": size}}
	case "/v1/messages/count_tokens":
		answer = object{"input_tokens": tokens(len(body))}
	default:
		http.Error(w, "no such path", http.StatusNotFound)
		return
	}
	writeJSON(w, http.StatusOK, answer)
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func refuse(w http.ResponseWriter, protocol Protocol, reply Reply) {
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	message := reply.Text
	if message == "" {
		message = fmt.Sprintf("the fake was told to answer %d", reply.Status)
	}
	writeJSON(w, reply.Status, errorBody(protocol, reply.Status, message))
}

func errorBody(protocol Protocol, status int, message string) object {
	switch protocol {
	case Anthropic:
		return object{"type": "error", "error": object{"type": "api_error", "message": message}}
	case Gemini:
		return object{"error": object{"code": status, "message": message, "status": "UNKNOWN"}}
	case Ollama:
		return object{"error": message}
	default:
		return object{"error": object{"type": "server_error", "message": message}}
	}
}

func wait(ctx context.Context, until time.Time) {
	if left := time.Until(until); left > 0 {
		select {
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
}

func tokens(size int) int { return size/4 + 1 }
