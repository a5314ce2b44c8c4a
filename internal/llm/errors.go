package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Kind says what can be done about a failed call.
type Kind int

// The kinds of failure.
const (
	// Final failures would recur if the call were repeated.
	Final Kind = iota
	// Passing failures may not.
	Passing
	// Busy is a provider's demand for fewer calls.
	Busy
	// Crowded means that a local server ran out of a context that its slots share.
	Crowded
	// Unreachable means that no connection could be made.
	Unreachable
	// Denied failures would hit every call to the model: a bad key, no credit, no such model.
	Denied
	// NoTools means that the server cannot call tools.
	NoTools
)

// Error is a failed call. Its message holds no key.
type Error struct {
	Kind    Kind
	Message string
	// Status is set where the provider turned the call away, so that nothing was billed.
	Status     int
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

const (
	contextAdvice = "give the server a larger context, or state its size in the user config so that shards are cut to fit"
	// sharedContextFull is what llama.cpp tells every open call. It does not say beforehand that slots share.
	sharedContextFull = "context size has been exceeded"
	// statusOverloaded is Anthropic's.
	statusOverloaded = 529
)

func statusError(response *http.Response, body []byte) *Error {
	status, detail := response.StatusCode, errorText(body)
	e := &Error{Status: status, RetryAfter: retryAfter(response.Header, time.Now())}
	says := func(phrases ...string) bool {
		text := strings.ToLower(string(body))
		for _, phrase := range phrases {
			if strings.Contains(text, phrase) {
				return true
			}
		}
		return false
	}
	var advice string
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden || says("api_key_invalid"):
		e.Kind, advice = Denied, "check the key and what it may use"
	case status == http.StatusPaymentRequired || says("insufficient_quota", "credit balance is too low"):
		e.Kind, advice = Denied, "check the account's credit"
	case status == http.StatusTooManyRequests || status == statusOverloaded || status == http.StatusServiceUnavailable:
		e.Kind = Busy
	case says(sharedContextFull):
		e.Kind, advice = Crowded, contextAdvice
	case says("exceed_context_size", "context length", "context_length", "context size", "context window", "prompt is too long"):
		advice = "the prompt does not fit the model's context: " + contextAdvice
	case says("tool") && says("not support", "unsupported", "--jinja", "--enable-auto-tool-choice", "no endpoints found"):
		e.Kind = NoTools
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		e.Kind, advice = Denied, "check the model's name and the provider's base URL"
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		e.Kind = Passing
	}
	e.Message = fmt.Sprintf("HTTP %d: %s", status, cmp.Or(detail, http.StatusText(status)))
	if advice != "" {
		e.Message += "; " + advice
	}
	return e
}

// streamError is an error that arrived inside a stream with status 200.
func streamError(event []byte) *Error {
	e := &Error{Kind: Passing, Message: "error in the stream: " + errorText(event)}
	switch text := strings.ToLower(string(event)); {
	case strings.Contains(text, sharedContextFull):
		e.Kind, e.Message = Crowded, e.Message+"; "+contextAdvice
	case strings.Contains(text, "overloaded") || strings.Contains(text, "rate_limit"):
		e.Kind = Busy
	}
	return e
}

// errorText finds the message in any provider's error, and puts it on one line.
func errorText(body []byte) string {
	var text string
	var fields struct {
		Error   json.RawMessage
		Message string
	}
	switch {
	case json.Unmarshal(body, &text) == nil:
	case json.Unmarshal(body, &fields) == nil && fields.Error != nil:
		return errorText(fields.Error)
	default:
		text = cmp.Or(fields.Message, string(body))
	}
	return strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")
}

// retryAfter reads how long a provider asks us to wait; zero if it does not say.
func retryAfter(header http.Header, now time.Time) time.Duration {
	const longest = 24 * time.Hour
	seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64)
	if err != nil {
		seconds = 0
		if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
			seconds = at.Sub(now).Seconds()
		}
	}
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	}
	if seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	return 0
}
