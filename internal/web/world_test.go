package web

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tribunal-review/tribunal/internal/api"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/standin"
	"github.com/tribunal-review/tribunal/internal/store"
)

const token = "test-token"

var (
	person = api.Caller{Name: "ada", Rights: api.Everything()}
	agent  = api.Caller{Name: "bot", Agent: true, Rights: api.Everything()}
)

// world is a server with its pages, on one repository.
type world struct {
	*api.Server
	t       testing.TB
	repo    *gitrepo.Repo
	session *LocalSession
}

func newWorld(t testing.TB, repo *gitrepo.Repo, respond func(*model.Request) model.Reply, environ ...string) *world {
	fake := model.Start(model.Options{Respond: respond})
	t.Cleanup(fake.Close)
	environ = append(environ, "TRIBUNAL_STATE="+t.TempDir(), "TRIBUNAL_MODELS=anthropic/claude-sonnet-4-5,openai/gpt-5", "TRIBUNAL_RETRIES=0")
	base := launch.Options{Dir: repo.Dir, Environ: append(append(fake.Env(), repo.Env...), environ...)}
	st := must(store.Open(t.Context(), store.Options{Dir: t.TempDir()}))
	identity := must(launch.Locate(t.Context(), base)).Identity()
	identity.Name = "shop"
	ok(t, st.Register(t.Context(), identity))
	runs, listener, session := &api.InProcess{}, httptest.NewUnstartedServer(nil), NewLocalSession(token, person.Name)
	server := api.New(api.Options{Store: st, Starter: runs, Launcher: api.InPlace(base, identity.ID), Repository: identity.ID,
		Authenticator: session.Authenticate, URL: "http://" + listener.Listener.Addr().String()})
	session.Mount(server)
	listener.Config.Handler = server
	listener.Start()
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
		runs.Close()
		ok(t, st.Close())
	})
	return &world{server, t, repo, session}
}

// shop is testdata/shop.txtar, by folder and path.
func shop() (folders map[string]map[string]string, claims []scripted) {
	folders = map[string]map[string]string{"base": {}, "head": {}, "next": {}}
	for _, f := range must(txtar.ParseFile("testdata/shop.txtar")).Files {
		if folder, path, nested := strings.Cut(f.Name, "/"); nested {
			folders[folder][path] = string(f.Data)
		} else if err := json.Unmarshal(f.Data, &claims); err != nil {
			panic(err)
		}
	}
	return folders, claims
}

// scripted is a claim of the fake panel, with the ruling that it gets.
type scripted struct {
	review.Claim
	// Only is a part of the name of the one model that raises it.
	Only   string
	Ruling review.Presence
	Reason string
}

// panel raises each claim while its quote is in the prompt.
func panel(claims []scripted) func(*model.Request) model.Reply {
	return func(r *model.Request) (reply model.Reply) {
		task := strings.LastIndex(r.Prompt, `<task kind="`)
		asked := strings.Split(html.UnescapeString(r.Prompt[task:]), "<finding ")[1:]
		for _, c := range claims {
			shown := strings.Contains(r.Prompt[:task], c.Quote)
			if r.Lens == review.Generalist && shown && strings.Contains(r.Model, c.Only) {
				reply.Findings = append(reply.Findings, c.Claim)
			}
			for i, finding := range asked {
				if r.Kind != string(review.Verify) || !strings.Contains(finding, c.Title) {
					continue
				}
				ruling := review.Ruling{ID: r.FindingIDs[i], Ruling: c.Ruling, Reason: c.Reason, Path: c.Path, Quote: c.Quote}
				if !shown {
					ruling.Ruling, ruling.Reason, ruling.Quote = review.Absent, "It takes parameters now.", `day = ?", shop, day)`
				}
				reply.Rulings = append(reply.Rulings, ruling)
			}
		}
		return reply
	}
}

func newShop(t testing.TB) *world {
	folders, claims := shop()
	return newWorld(t, gitrepo.Change(t, folders["base"], folders["head"]), panel(claims))
}

// newPullRequest is the shop as pull request 1 of a fake GitHub. Its model
// leaves messages to answer, and without one never answers them.
func newPullRequest(t testing.TB, answer func(*model.Request) model.Reply) (*world, *fakeforge.Server) {
	folders, claims := shop()
	repo := gitrepo.Change(t, folders["base"], folders["head"])
	hub := openPullRequest(t, repo)
	w := newWorld(t, repo, func(r *model.Request) model.Reply {
		if r.Kind == "message" {
			return answer(r)
		}
		return panel(claims)(r)
	}, hub.Env()...)
	if answer != nil {
		t.Cleanup(standin.Start(t.Context(), w.Server, nil))
	}
	return w, hub
}

// openPullRequest makes the repository's change pull request 1 of a fake GitHub.
func openPullRequest(t testing.TB, repo *gitrepo.Repo) *fakeforge.Server {
	hub := fakeforge.Start(t, forge.GitHub)
	hub.Open(repo.Dir, "main", "change")
	hub.Change(1, func(p *fakeforge.Pull) { p.Title = "Refund part of a charge" })
	repo.Git("remote", "add", "origin", hub.URL+"/"+fakeforge.Repository+".git")
	return hub
}

// review runs the panel to its end.
func (w *world) review(order fields) *review.Record {
	order["wait"] = 600
	return w.record(call[api.RunStatus](w, person, "start_review", order).ID)
}

func (w *world) record(runID string) *review.Record {
	return call[*review.Record](w, person, "get_record", fields{"run_id": runID})
}

// push commits the shop's second push.
func (w *world) push() {
	folders, _ := shop()
	for path, text := range folders["next"] {
		w.repo.Write(path, text)
	}
	w.repo.Commit("Pass the shop as a parameter")
}

func call[O any](w *world, by api.Caller, name string, input fields) O {
	w.t.Helper()
	out, err := api.Do[O](w.t.Context(), w.Server, by, name, input)
	if err != nil {
		w.t.Fatalf("%s: %v", name, err)
	}
	return out
}

// titled finds the finding whose title holds the words.
func titled(r *review.Record, words string) review.Finding {
	for _, f := range r.Shown() {
		if strings.Contains(f.Title, words) {
			return f
		}
	}
	panic(fmt.Sprintf("no finding's title has %q; the run says %v", words, r.Run.Reasons))
}

type reply struct {
	StatusCode int
	Header     http.Header
}

// send answers a request without following redirects. Headers come in pairs.
func (w *world) send(method, path, body string, headers ...string) (reply, string) {
	r := httptest.NewRequest(method, w.URL+path, strings.NewReader(body))
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	recorder := httptest.NewRecorder()
	w.ServeHTTP(recorder, r)
	return reply{recorder.Code, recorder.Header()}, recorder.Body.String()
}

// page is the HTML at a path, which must answer with the status.
func (w *world) page(status int, path string) string {
	w.t.Helper()
	answer, body := w.send(http.MethodGet, path, "", "Authorization", "Bearer "+token)
	if answer.StatusCode != status {
		w.t.Fatalf("%s answers %d, not %d: %s", path, answer.StatusCode, status, body)
	}
	return body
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

// expect checks that a text has each part, and none of those that start with "!".
func expect(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if rest, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, rest) == unwanted {
			t.Errorf("%q does not hold of:\n%s", part, text)
		}
	}
}
