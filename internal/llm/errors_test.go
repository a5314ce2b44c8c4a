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
	} {
		e := statusError(&http.Response{StatusCode: c.status}, []byte(c.body))
		if e.Kind != c.kind || e.RetryAfter != c.wait || !strings.Contains(e.Message, c.says) {
			t.Errorf("%s: got %+v", c.body, *e)
		}
	}
}

func TestThrottlingInsideAStreamIsBusy(t *testing.T) {
	for protocol, event := range map[Protocol]string{
		Anthropic: `{"type":"error","error":{"type":"throttlingException","message":"Too many tokens"}}`,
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
