package llm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	fake "github.com/tribunal-review/tribunal/internal/fake/model"
)

// serveBedrock frames the fake's events as Bedrock does.
func serveBedrock(w http.ResponseWriter, r *http.Request, model http.Handler) {
	plain := httptest.NewRecorder()
	r.URL.Path = "/models/m:streamRawPredict"
	model.ServeHTTP(plain, r)
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for line := range strings.Lines(plain.Body.String()) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			message := eventstream.Message{}
			message.Payload, _ = json.Marshal(map[string][]byte{"bytes": []byte(strings.TrimSpace(data))})
			message.Headers.Set(":message-type", eventstream.StringValue("event"))
			message.Headers.Set(":event-type", eventstream.StringValue("chunk"))
			_ = eventstream.NewEncoder().Encode(w, message)
		}
	}
}

func TestClouds(t *testing.T) {
	model := fake.Start(fake.Options{})
	defer model.Close()
	seen := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"access_token": "fresh", "expires_in": 3600}`)
			return
		}
		seen <- r.URL.Path + " " + r.Header.Get("Authorization") + r.Header.Get("Api-Key")
		if strings.HasPrefix(r.URL.Path, "/model/") {
			serveBedrock(w, r, model)
		} else {
			model.ServeHTTP(w, r)
		}
	}))
	defer server.Close()

	// The AWS SDK reads its credentials from the process.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	dir := t.TempDir()
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(dir, "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(dir, "none"))
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	login := filepath.Join(dir, "login.json")
	if err := os.WriteFile(login, fmt.Appendf(nil, `{"type": "authorized_user", "refresh_token": "r", "token_uri": "%s/token"}`, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}

	t.Cleanup(func() {
		pinned := 0
		for _, r := range model.Requests() {
			pinned += strings.Count(string(r.Body), `"anthropic_version":"bedrock-2023-05-31"`)
		}
		if pinned != 2 {
			t.Errorf("%d calls named the version that all of Bedrock's models take; want its 2", pinned)
		}
	})

	const vertexPath = "/v1/projects/p/locations/r/publishers/"
	for want, e := range map[string]Endpoint{
		"/model/m/invoke-with-response-stream Bearer key":                     {Protocol: Anthropic, Platform: Bedrock, Key: "key"},
		"/model/m/invoke-with-response-stream AWS4-HMAC-SHA256 Credential=id": {Protocol: Anthropic, Platform: Bedrock},
		vertexPath + "anthropic/models/m:streamRawPredict Bearer key":         {Protocol: Anthropic, Platform: Vertex, Key: "key"},
		vertexPath + "google/models/m:streamGenerateContent Bearer fresh":     {Protocol: Gemini, Platform: Vertex, Credentials: login},
		"/gateway" + vertexPath + "anthropic/models/m:streamRawPredict":       {Protocol: Anthropic, Platform: Vertex, Key: "key", URL: "/gateway"},
		"/responses key":          {Protocol: Responses, Platform: Azure, Key: "key"},
		"/v1/messages Bearer key": {Protocol: Anthropic, Bearer: true, Key: "key"},
	} {
		e.URL, e.Project, e.Region = server.URL+e.URL, "p", "r"
		reply, err := New(e).Stream(t.Context(), request(), ignore)
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		if got := <-seen; !strings.HasPrefix(got, want) || reply.Check() != nil || len(reply.Calls) != 1 {
			t.Errorf("sent %q, want %q; got %+v", got, want, reply)
		}
	}
}
