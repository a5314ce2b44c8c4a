package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

const (
	testToken = "test-token"
	cartBase  = "package shop\n\nfunc Total(price int) int {\n\treturn price\n}\n"
	cartHead  = "package shop\n\nfunc Total(price, discount int) int {\n\treturn price - price*discount/100\n}\n"
	// The fake model raises and confirms the first, and rejects the second.
	stockHead = "package shop\n\nvar stock = map[string]int{} // BUG(high): unguarded shared map\n\nvar limit = 10 // FALSE(high): limit is never read\n"
)

type fields = map[string]any

// world is a server on a repository whose branch changes cart.go and adds stock.go.
type world struct {
	*Server
	t             testing.TB
	repo          *gitrepo.Repo
	person, agent Client
}

// withPanel gives a world a fake model; without it, there are only outside agents.
func withPanel(t *testing.T, o model.Options) []string {
	fake := model.Start(o)
	t.Cleanup(fake.Close)
	return append(fake.Env(), "TRIBUNAL_MODELS=anthropic/claude-sonnet-4-5")
}

func newWorld(t *testing.T, environ ...string) *world {
	repo := gitrepo.Change(t, map[string]string{"cart.go": cartBase, "old.go": "package shop\n\nvar old = 1\n"},
		map[string]string{"cart.go": cartHead, "stock.go": stockHead})
	if len(environ) == 0 {
		// Discovery would look for local model servers.
		environ = []string{withoutPanel}
	}
	return serveRepository(t, repo, environ...)
}

const withoutPanel = "TRIBUNAL_MODELS=" + review.Builtin

func serveRepository(t testing.TB, repo *gitrepo.Repo, environ ...string) *world {
	st := must(store.Open(t.Context(), store.Options{Dir: t.TempDir()}))
	base := launch.Options{Dir: repo.Dir, Environ: append(append([]string{"TRIBUNAL_STATE=" + t.TempDir()}, repo.Env...), environ...)}
	identity := must(launch.Locate(t.Context(), base)).Identity()
	ok(t, st.Register(t.Context(), identity))
	runs, listener := &InProcess{}, httptest.NewUnstartedServer(nil)
	address := "http://" + listener.Listener.Addr().String()
	server := New(Options{Store: st, Starter: runs, Launcher: InPlace(base, identity.ID), Repository: identity.ID,
		Authenticator: LocalToken(testToken, "ada"), URL: address})
	listener.Config.Handler = server
	listener.Start()
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
		runs.Close()
		ok(t, st.Close())
	})
	return &world{server, t, repo, Client{URL: address, Token: testToken}, Client{URL: address, Token: testToken, Agent: "bot"}}
}

// must panics on an error, which fails the test with the caller's line.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// caller is a way to reach the operations: HTTP or MCP.
type caller interface {
	Call(ctx context.Context, name string, input, output any) error
}

// call also holds the answer to the schema that OpenAPI gives for it.
func call[O any](w *world, c caller, name string, input any) (output O) {
	w.t.Helper()
	var raw json.RawMessage
	if err := c.Call(w.t.Context(), name, input, &raw); err != nil {
		w.t.Fatalf("%s: %v", name, err)
	}
	var generic any
	ok(w.t, errors.Join(json.Unmarshal(raw, &output), json.Unmarshal(raw, &generic)))
	var result huma.ValidateResult
	huma.Validate(w.registry, w.byName[name].outputSchema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, generic, &result)
	for _, err := range result.Errors {
		w.t.Errorf("the answer to %s breaks its schema: %.300v", name, err)
	}
	return output
}

// refused expects an error with the status and these words.
func (w *world) refused(c Client, name string, input any, status int, words ...string) {
	w.t.Helper()
	err := c.Call(w.t.Context(), name, input, new(any))
	if err == nil || Problem(err).Status != status {
		w.t.Fatalf("%s %v: got %#v, want status %d", name, input, err, status)
	}
	contains(w.t, err.Error(), words...)
}

// raw sends a request as it is given, with the token unless a header replaces it.
func (w *world) raw(method, path, body string, headers ...string) (int, string) {
	request := must(http.NewRequestWithContext(w.t.Context(), method, w.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+testToken)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	ok(w.t, err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func draftOf(index int, title, severity, path string, line int, more ...any) fields {
	d := fields{"index": index, "title": title, "severity": severity, "path": path, "line": line}
	for i := 0; i < len(more); i += 2 {
		d[more[i].(string)] = more[i+1]
	}
	return d
}

func assignmentFor(assignments []review.Assignment, lens string) string {
	for _, a := range assignments {
		if a.Lens == lens {
			return a.ID
		}
	}
	panic("no assignment for " + lens)
}

// worked is an outside run whose generalist has written two findings and is still at work.
type worked struct {
	run        StartedRun
	assignment string
	discount   ShownFinding
	sharedMap  ShownFinding
}

func (w *world) work() worked {
	run := call[StartedRun](w, w.agent, "start_run", fields{"head": "HEAD", "lenses": []string{"general"}})
	id := assignmentFor(run.Assignments, "general")
	written := call[Submitted](w, w.agent, "upsert_findings", fields{"assignment_id": id, "findings": []fields{
		draftOf(1, "Discount is unbounded", "high", "cart.go", 4, "fix_group", "Bound inputs", "why", "The shop pays."),
		draftOf(2, "Concurrent writes corrupt the map", "medium", "stock.go", 3, "fix_group", "Bound inputs", "audience", "reviewer"),
	}})
	return worked{run, id, written.Findings[0], written.Findings[1]}
}
