package model

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Reply is an answer to one request. With no Calls and no Text it submits Findings
// or Rulings, as the task asks, so the zero Reply means "no findings".
type Reply struct {
	Findings []review.Claim  `json:"findings"`
	Rulings  []review.Ruling `json:"rulings"`
	Calls    []Call          `json:"calls"`
	// Text is prose, or the message of an error.
	Text string `json:"text"`
	// Thinking comes first, signed with Signature.
	Thinking string `json:"thinking"`
	// Status, if set, answers with that HTTP error.
	Status     int    `json:"status"`
	RetryAfter string `json:"retry_after"`
	Fault      Fault  `json:"fault"`
	// Usage replaces the counts, which otherwise take four bytes for a token.
	Usage   *review.Usage `json:"usage"`
	NoUsage bool          `json:"no_usage"`
	// Delay passes before anything is sent.
	Delay time.Duration `json:"-"`
}

// Signature is what the server signs thinking with.
const Signature = "ZmFrZS1zaWduYXR1cmU="

// Call is a tool call. Args is sent as JSON; a string is sent as it is, even if broken.
type Call struct {
	Name string `json:"name"`
	Args any    `json:"args"`
}

// Fault is a way for an answer with status 200 to go wrong.
type Fault string

// The faults. All but Empty and Refusal send the whole answer first, so that it looks complete.
const (
	// Cut ends the stream before its stop reason.
	Cut Fault = "cut"
	// StreamError ends the stream with an error event.
	StreamError Fault = "stream_error"
	// MaxTokens stops at the token limit.
	MaxTokens Fault = "max_tokens"
	// Hang goes silent until the client leaves.
	Hang    Fault = "hang"
	Empty   Fault = "empty"
	Refusal Fault = "refusal"
)

// resolved is a reply in the form that the protocols send.
type resolved struct {
	Reply
	calls []sentCall
	usage review.Usage
}

type sentCall struct{ id, name, args string }

func (r Reply) resolve(request *Request) resolved {
	switch {
	case r.Fault == Empty || r.Fault == Refusal:
		r.Calls, r.Text = nil, ""
	case r.Calls == nil && r.Text == "":
		call := r.submission(request)
		if request.Schema {
			r.Text = encode(call.Args)
		} else {
			r.Calls = []Call{call}
		}
	}
	out := resolved{Reply: r}
	size := len(r.Text) + len(r.Thinking)
	for i, call := range r.Calls {
		sent := sentCall{fmt.Sprintf("call_%d_%d", request.Number, i), request.Tool(call.Name), encode(call.Args)}
		out.calls = append(out.calls, sent)
		size += len(sent.args)
	}
	out.usage = review.Usage{InputTokens: tokens(len(request.Body)), OutputTokens: tokens(size)}
	if r.Usage != nil {
		out.usage = *r.Usage
	}
	return out
}

func (r Reply) submission(request *Request) Call {
	if request.Kind == string(review.Verify) {
		return Call{"submit_rulings", object{"rulings": append([]review.Ruling{}, r.Rulings...)}}
	}
	return Call{"submit_findings", object{"findings": append([]review.Claim{}, r.Findings...)}}
}

func encode(value any) string {
	switch value := value.(type) {
	case nil:
		return "{}"
	case string:
		return value
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// parsedArgs is a call's arguments for the protocols that send them as an object.
func (c sentCall) parsedArgs() any {
	if json.Valid([]byte(c.args)) {
		return json.RawMessage(c.args)
	}
	return object{"broken": c.args}
}

// stop picks a protocol's word for why the answer ended.
func (r resolved) stop(done, calls, limit, refusal string) string {
	switch {
	case r.Fault == MaxTokens:
		return limit
	case r.Fault == Refusal:
		return refusal
	case len(r.calls) > 0:
		return calls
	}
	return done
}
