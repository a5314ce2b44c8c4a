package publish_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

const testKey = "a key for the tests alone"

// server is a forge, fake or real.
type server interface {
	Host(account string) forge.Host
	Open(dir, base, head string) string
	Push(dir string)
	Say(number int, account string, thread int64, body string)
}

// stage is one pull request, and the settings of the machines that review it.
type stage struct {
	*testing.T
	server server
	repo   *gitrepo.Repo
	at     forge.Address
	// client looks on as a maintainer.
	client  forge.Client
	key     string
	host    forge.Host
	flags   config.Flags
	respond func(*model.Request) model.Reply
	models  *model.Server
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type files = map[string]string

func newStage(t *testing.T, forgeServer server, base, head files) *stage {
	s := &stage{
		T: t, server: forgeServer, repo: gitrepo.Change(t, base, head), key: testKey, host: forgeServer.Host(fakeforge.Bot), respond: model.Default,
		flags: config.Flags{"models": {"anthropic/claude-sonnet-4-5"}, "lens": {review.Generalist}, "retries": {"0"}, "no_evidence": {"true"}},
	}
	s.models = model.Start(model.Options{Respond: func(r *model.Request) model.Reply { return s.respond(r) }})
	t.Cleanup(s.models.Close)
	// Statuses belong to commits, and stages may share a server.
	s.repo.Commit(t.Name())
	s.at = must(forge.Hosts{forgeServer.Host(fakeforge.Writer)}.Parse(forgeServer.Open(s.repo.Dir, "main", "change")))
	s.client = must(forge.Open(s.at))
	return s
}

// machine has no checkout and no earlier state.
func (s *stage) machine() launch.Options {
	st := must(store.Memory(s.Context()))
	s.Cleanup(func() { _ = st.Close() })
	environ := slices.Concat(s.repo.Env, s.models.Env(), []string{"TRIBUNAL_STATE=" + s.TempDir(), publish.KeyVariable + "=" + s.key})
	return launch.Options{Dir: s.TempDir(), Environ: environ, Store: st, Flags: s.flags, Hosts: forge.Hosts{s.host}}
}

// run is a finished review on a machine of its own.
type run struct {
	*review.Record
	stage *stage
	site  *launch.Site
}

func (s *stage) review() run {
	o := s.machine()
	o.Pull.Name = s.at.Page()
	r := must(launch.Prepare(s.Context(), o))
	s.Cleanup(func() { _ = r.Close() })
	return run{must(r.Run(s.Context())), s, r.Site}
}

func (r run) try(options publish.Options) (*publish.Outbox, error) {
	return r.site.Publish(r.stage.Context(), r.Run.ID, options, false)
}

func (r run) publish() *publish.Outbox { return must(r.try(publish.Options{All: true})) }

// finding is the one whose title holds the word.
func (r run) finding(word string) review.Finding {
	r.stage.Helper()
	i := slices.IndexFunc(r.Findings, func(f review.Finding) bool { return strings.Contains(f.Title, word) })
	if i < 0 {
		r.stage.Fatalf("no finding is about %q", word)
	}
	return r.Findings[i]
}

func (s *stage) reply() (*publish.Outbox, error) {
	return must(launch.Locate(s.Context(), s.machine())).Reply(s.Context(), s.at.Page(), false)
}

func (s *stage) say(account string, thread int64, format string, args ...any) {
	s.server.Say(s.at.Number, account, thread, fmt.Sprintf(format, args...))
}

func (s *stage) push(changed files) {
	for path, text := range changed {
		s.repo.Write(path, text)
	}
	head := s.repo.Commit("More")
	s.server.Push(s.repo.Dir)
	for deadline := time.Now().Add(time.Minute); must(s.client.PullRequest(s.Context())).Head != head; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("the pull request does not follow its branch")
		}
	}
}

// ours lists the comments in one place that hold a marker and the words.
func (s *stage) ours(place forge.Place, words string) []forge.Comment {
	return slices.DeleteFunc(must(s.client.Comments(s.Context())), func(c forge.Comment) bool {
		return c.Place != place || !strings.Contains(c.Body, "<!-- tribunal:") || !strings.Contains(c.Body, words)
	})
}

// only is our one comment in that place with those words.
func (s *stage) only(place forge.Place, words string) forge.Comment {
	s.Helper()
	found := s.ours(place, words)
	if len(found) != 1 {
		s.Fatalf("%d comments in the %s hold %q, want 1: %v", len(found), place, words, found)
	}
	return found[0]
}

func (s *stage) wantThreads(n int) {
	s.Helper()
	if got := len(s.ours(forge.OnLine, "")); got != n {
		s.Errorf("%d inline comments, want %d", got, n)
	}
}

// wantStatus checks the head's status: "green" or "red", then the start of its description; or "none".
func (s *stage) wantStatus(want string) {
	s.Helper()
	got := "none"
	for _, c := range must(s.client.Checks(s.Context(), must(s.client.PullRequest(s.Context())))) {
		if c.Name == forge.StatusName {
			got = cmp.Or(map[string]string{"success": "green"}[c.State], "red") + " " + c.Description
		}
	}
	if !strings.HasPrefix(got, want) {
		s.Errorf("the status is %q, want %q", got, want)
	}
}

// raises has the model find these claims, and confirm them.
func (s *stage) raises(claims ...review.Claim) {
	s.respond = func(r *model.Request) (reply model.Reply) {
		if r.Kind == "find" {
			reply.Findings = claims
		}
		for _, id := range r.FindingIDs {
			reply.Rulings = append(reply.Rulings, review.Ruling{ID: id, Ruling: review.Present, Reason: "It is there."})
		}
		return reply
	}
}

func claim(path string, line int, quote, title string) review.Claim {
	return review.Claim{Location: review.Location{Path: path, Line: line, Quote: quote}, Title: title, Body: "See " + title + ".", Fix: "Mend it.", Severity: review.High}
}

func numbered(format string, n int) (text string) {
	for i := 1; i <= n; i++ {
		text += fmt.Sprintf(format, i) + "\n"
	}
	return text
}

var (
	readme  = files{"README.md": "A shop.\n"}
	twoBugs = files{"cart.txt": "total = -1 // BUG(high): the total can be negative\n", "stock.txt": "stock = map // BUG(high): unguarded shared map\n"}
)
