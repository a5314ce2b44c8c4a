package llm

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestErrorShapes(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, says string
		kind       Kind
		wait       time.Duration
	}{
		{429, `{"error":{"message":"Quota exceeded.","details":[{"violations":[]},{"retryDelay":"41s"}]}}`, "Quota exceeded", Busy, 41 * time.Second},
		{400, `{"error":{"message":"The input token count (9) exceeds the maximum"}}`, "does not fit", Final, 0},
		{400, `{"message":"Input is too long for requested model."}`, "does not fit", Final, 0},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"bad signature"}}}`, "returned error: bad signature", Final, 0},
		{400, `{"error":"This model's maximum prompt length is 131072 but the request contains 140000 tokens."}`, "does not fit", Final, 0},
		{403, `{"error":{"code":403,"message":"The model requires moderation. Your input was flagged"}}`, "was flagged", Final, 0},
		{403, `{"error":{"message":"Not this model"}}`, "check the key", Denied, 0},
		{409, `{"error":{"message":"Try again"}}`, "Try again", Passing, 0},
	} {
		e := statusError(&http.Response{StatusCode: c.status}, []byte(c.body))
		if e.Kind != c.kind || e.RetryAfter != c.wait || !strings.Contains(e.Message, c.says) {
			t.Errorf("%s: got %+v", c.body, *e)
		}
	}
}

func TestAProviderSaysWhetherToRetry(t *testing.T) {
	for _, c := range []struct {
		status int
		header string
		kind   Kind
	}{{400, "true", Passing}, {500, "false", Final}, {429, "false", Final}, {429, "true", Busy}, {401, "false", Denied}} {
		if e := statusError(&http.Response{StatusCode: c.status, Header: http.Header{"X-Should-Retry": {c.header}}}, nil); e.Kind != c.kind {
			t.Errorf("%d with %s: got %+v", c.status, c.header, *e)
		}
	}
}

func TestLastingErrorsInsideAStreamAreFinal(t *testing.T) {
	for code, advice := range map[string]string{"context_length_exceeded": "does not fit", "insufficient_quota": "credit"} {
		_, err := replay(t, Responses, events(`{"type":"response.failed","response":{"error":{"code":"`+code+`","message":"No"}}}`))
		if e, ok := errors.AsType[*Error](err); !ok || e.Kind != Final || !strings.Contains(e.Message, advice) {
			t.Errorf("%s: got %#v", code, err)
		}
	}
}

func TestThrottlingInsideAStreamIsBusy(t *testing.T) {
	for protocol, event := range map[Protocol]string{
		Anthropic: `{"type":"error","error":{"type":"throttlingException","message":"Too many tokens"}}`,
		Chat:      `{"error":{"code":429,"message":"Slow down"},"choices":[{"finish_reason":"error"}]}`,
		Gemini:    `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Try later"}}`,
	} {
		_, err := replay(t, protocol, "data: "+event+"\n\n")
		if e, ok := errors.AsType[*Error](err); !ok || e.Kind != Busy {
			t.Errorf("%s: got %#v", protocol, err)
		}
	}
}

func TestStructuredOutputIsClosed(t *testing.T) {
	r := request()
	r.Schema = []byte(`{"type":"object","properties":{"a":{"type":"object"}}}`)
	if body, _ := encode(anthropic{}.body(r)); strings.Count(string(body), `"additionalProperties":false`) != 2 {
		t.Errorf("sent %s", body)
	}
}
