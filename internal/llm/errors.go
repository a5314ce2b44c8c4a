package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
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
	contextAdvice  = "give the server a larger context, or state its size in the user config so that shards are cut to fit"
	overflowAdvice = "the prompt does not fit the model's context: " + contextAdvice
	creditAdvice   = "check the account's credit"
	// sharedContextFull is what llama.cpp tells every open call. It does not say beforehand that slots share.
	sharedContextFull = "context size has been exceeded"
	// statusOverloaded is Anthropic's.
	statusOverloaded = 529
)

func statusError(response *http.Response, body []byte) *Error {
	status, detail := response.StatusCode, errorText(body)
	e := &Error{Status: status, RetryAfter: cmp.Or(retryAfter(response.Header, time.Now()), retryDelay(body))}
	says := func(phrases ...string) bool { return mentions(body, phrases...) }
	var advice string
	switch {
	case status == http.StatusForbidden && says("moderation", "flagged"):
		// OpenRouter refuses this one prompt, and not the key.
	case status == http.StatusUnauthorized || status == http.StatusForbidden || says("api_key_invalid"):
		e.Kind, advice = Denied, "check the key and what it may use"
	case status == http.StatusPaymentRequired || lacksCredit(body):
		e.Kind, advice = Denied, creditAdvice
	case status == http.StatusTooManyRequests || status == statusOverloaded || status == http.StatusServiceUnavailable:
		e.Kind = Busy
	case says(sharedContextFull):
		e.Kind, advice = Crowded, contextAdvice
	case overflows(body):
		advice = overflowAdvice
	case says("tool") && says("not support", "unsupported", "--jinja", "--enable-auto-tool-choice", "no endpoints found"):
		e.Kind = NoTools
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		e.Kind, advice = Denied, "check the model's name and the provider's base URL"
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status >= http.StatusInternalServerError:
		e.Kind = Passing
	}
	// Anthropic and OpenAI overrule the status with this header.
	switch retry := response.Header.Get("X-Should-Retry"); {
	case retry == "true" && e.Kind == Final:
		e.Kind = Passing
	case retry == "false" && (e.Kind == Passing || e.Kind == Busy):
		e.Kind = Final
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
	switch {
	case mentions(event, sharedContextFull):
		e.Kind, e.Message = Crowded, e.Message+"; "+contextAdvice
	case mentions(event, "overloaded", "rate_limit", "resource_exhausted", "throttlingexception") || gjson.GetBytes(event, "error.code").Int() == http.StatusTooManyRequests:
		e.Kind = Busy
	case lacksCredit(event):
		// Not Denied, which would take the call for one that was never billed.
		e.Kind, e.Message = Final, e.Message+"; "+creditAdvice
	case overflows(event):
		e.Kind, e.Message = Final, e.Message+"; "+overflowAdvice
	}
	return e
}

func lacksCredit(body []byte) bool {
	return mentions(body, "insufficient_quota", "credit balance is too low")
}

func overflows(body []byte) bool {
	return mentions(body, "exceed_context_size", "context length", "context_length", "context size", "context window", "prompt is too long",
		"prompt too long", "input is too long", "input token count", "maximum prompt length", "reduce the length of the messages", "exceeded model token limit")
}

func mentions(body []byte, phrases ...string) bool {
	text := strings.ToLower(string(body))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// errorText finds the message in any provider's error, and puts it on one line.
func errorText(body []byte) string {
	var text string
	var fields struct {
		Error   json.RawMessage
		Message string
		// Metadata holds what OpenRouter was told by the provider behind it.
		Metadata struct{ Raw json.RawMessage }
	}
	switch {
	case json.Unmarshal(body, &text) == nil:
	case json.Unmarshal(body, &fields) == nil && fields.Error != nil:
		return errorText(fields.Error)
	case fields.Metadata.Raw != nil:
		text = fields.Message + ": " + errorText(fields.Metadata.Raw)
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

// retryDelay reads the wait that Google puts in an error's details, and not in a header.
func retryDelay(body []byte) time.Duration {
	delay, _ := time.ParseDuration(gjson.GetBytes(body, "error.details.#.retryDelay|0").String())
	return max(delay, 0)
}
