package main

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

const webhookSecret = "the-secret-of-the-webhook"

type object = map[string]any

// office is a team: a database, a forge and a model, for processes that share nothing else.
type office struct {
	testing.TB
	forge   *fakeforge.Server
	model   *model.Server
	repo    *gitrepo.Repo
	store   *store.Store
	environ []string
	config  string
	opened  int
	started []*member
}

func newOffice(t testing.TB, database string, kind forge.Kind, options model.Options) *office {
	o := &office{TB: t, forge: fakeforge.Start(t, kind), model: model.Start(options), repo: gitrepo.New(t), config: t.TempDir()}
	t.Cleanup(o.model.Close)
	o.repo.Write("README", "A shop.\n")
	o.repo.Commit("base")
	o.environ = slices.Concat(environment(t), o.model.Env(), []string{
		"TRIBUNAL_DATABASE_URL=" + database, "XDG_CONFIG_HOME=" + o.config, "TRIBUNAL_WEBHOOK_SECRET=" + webhookSecret,
		"BOT_TOKEN=" + fakeforge.Token(fakeforge.Bot), "TRIBUNAL_LENS=general",
	})
	var err error
	o.store, err = store.Open(t.Context(), store.Options{URL: database})
	o.check(err)
	t.Cleanup(func() { _ = o.store.Close() })
	o.configure(kind, o.forge.URL, "")
	return o
}

func (o *office) configure(kind forge.Kind, url, more string) {
	o.check(os.MkdirAll(filepath.Join(o.config, "tribunal"), 0o700))
	o.check(os.WriteFile(filepath.Join(o.config, "tribunal", "config.yaml"), fmt.Appendf(nil, `
models: openai/gpt-5
team:
  forges:
    main: {kind: %s, url: "%s", token_env: BOT_TOKEN}
  repositories:
    "*/acme/shop": {}
  %s
`, kind, url, more), 0o600))
}

func (o *office) check(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

// command gets a home, and so a state folder, of its own.
func (o *office) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(config.Getenv(o.environ)("PATH"), "tribunal"), args...)
	cmd.Dir = o.TempDir()
	cmd.Env = append(slices.Clone(o.environ), "HOME="+cmd.Dir)
	return cmd
}

func (o *office) token(name string, args ...string) string {
	o.Helper()
	out, err := o.command(append([]string{"token", "create", name}, args...)...).Output()
	o.check(err)
	return strings.TrimSpace(string(out))
}

// member is a running server or worker.
type member struct {
	*exec.Cmd
	url, logFile string
}

func (m *member) log() string {
	text, _ := os.ReadFile(m.logFile)
	return string(text)
}

func (m *member) stop(signal syscall.Signal) error {
	_ = m.Process.Signal(signal)
	return m.Wait()
}

func (o *office) start(args ...string) *member {
	o.Helper()
	m := &member{Cmd: o.command(args...), logFile: filepath.Join(o.TempDir(), "log")}
	log, err := os.Create(m.logFile)
	o.check(err)
	defer log.Close()
	m.Stderr = log
	o.check(m.Start())
	o.started = append(o.started, m)
	o.Cleanup(func() {
		_ = m.stop(syscall.SIGKILL)
		if lines := slices.Collect(strings.Lines(m.log())); o.Failed() {
			o.Logf("%s:\n%s", args[0], strings.Join(lines[max(len(lines)-25, 0):], ""))
		}
	})
	ready := regexp.MustCompile(`serving on http://\S*?(:\d+)|worker started`)
	o.until(args[0]+" starts", func() bool { return ready.MatchString(m.log()) })
	m.url = "http://127.0.0.1" + ready.FindStringSubmatch(m.log())[1]
	return m
}

func (o *office) serve() *member { return o.start("serve", "--listen", "127.0.0.1:0") }

func (o *office) until(what string, done func() bool) {
	o.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.Fatalf("waited in vain until %s", what)
		}
	}
}

// open opens a pull request with one commit, and returns its number and head.
func (o *office) open(author string, files ...string) (number int, head string) {
	o.opened++
	branch := fmt.Sprint("change-", o.opened)
	o.repo.Git("branch", branch, "main")
	head = o.push(o.opened, files...)
	o.forge.Open(o.repo.Dir, "main", branch)
	o.forge.Change(o.opened, func(p *fakeforge.Pull) { p.Author = author })
	return o.opened, head
}

// push commits files, given as path and text in turn.
func (o *office) push(number int, files ...string) (head string) {
	o.repo.Git("checkout", "-q", fmt.Sprint("change-", number))
	for pair := range slices.Chunk(files, 2) {
		o.repo.Write(pair[0], pair[1])
	}
	return o.repo.Commit("change")
}

// delivery is a signed webhook, which can be sent again.
type delivery struct {
	header http.Header
	body   []byte
}

func (o *office) sign(githubEvent string, github object, gitlabEvent string, gitlab object) delivery {
	d := delivery{header: http.Header{"Content-Type": {"application/json"}}}
	if o.forge.Kind == forge.GitLab {
		gitlab["project"] = object{"path_with_namespace": fakeforge.Repository}
		d.body, _ = json.Marshal(gitlab)
		d.header.Set("X-Gitlab-Event", gitlabEvent)
		d.header.Set("X-Gitlab-Token", webhookSecret)
		d.header.Set("Idempotency-Key", rand.Text())
		return d
	}
	if github["repository"] == nil {
		github["repository"] = object{"full_name": fakeforge.Repository}
	}
	d.body, _ = json.Marshal(github)
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write(d.body)
	d.header.Set("X-GitHub-Event", githubEvent)
	d.header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	d.header.Set("X-GitHub-Delivery", rand.Text())
	return d
}

func (o *office) pushed(number int, head string) delivery {
	return o.sign("pull_request", object{"action": "synchronize", "pull_request": object{"number": number, "head": object{"sha": head}}},
		"Merge Request Hook", object{"object_attributes": object{"iid": number, "action": "update", "oldrev": "0", "last_commit": object{"id": head}}})
}

func (o *office) says(number int, account, text string) delivery {
	o.forge.Say(number, account, 0, text)
	client, err := forge.Open(forge.Address{Host: o.forge.Host(fakeforge.Bot), Path: fakeforge.Repository, Number: number})
	o.check(err)
	comments, err := client.Comments(o.Context())
	o.check(err)
	var c forge.Comment
	for _, each := range comments {
		if each.Body == text && each.ID > c.ID {
			c = each
		}
	}
	return o.sign("issue_comment", object{"action": "created", "issue": object{"number": number, "pull_request": object{}},
		"comment": object{"id": c.ID, "body": text, "user": object{"login": account}}},
		"Note Hook", object{"user": object{"id": c.Author.ID, "username": account}, "merge_request": object{"iid": number},
			"object_attributes": object{"id": c.ID, "note": text, "noteable_type": "MergeRequest"}})
}

func (o *office) request(method, url string, header http.Header, body []byte) (status int, answer string) {
	o.Helper()
	request, err := http.NewRequestWithContext(o.Context(), method, url, bytes.NewReader(body))
	o.check(err)
	request.Header = header.Clone()
	response, err := http.DefaultClient.Do(request)
	o.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	o.check(err)
	return response.StatusCode, string(text)
}

func (o *office) deliver(to *member, d delivery, want string) {
	o.Helper()
	if status, answer := o.request("POST", to.url+"/webhooks/main", d.header, d.body); !strings.Contains(fmt.Sprint(status, answer), want) {
		o.Fatalf("the delivery got %d %s, want %s", status, answer, want)
	}
}

// metric reads one sample, or -1 while the server cannot tell.
func (o *office) metric(from *member, name string) (value float64) {
	_, text := o.request("GET", from.url+"/metrics", http.Header{}, nil)
	_, rest, _ := strings.Cut(text, "\ntribunal_"+name+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		return -1
	}
	return value
}

// settle waits until no job is left.
func (o *office) settle(server *member) {
	o.Helper()
	idle := regexp.MustCompile(`(?m)^tribunal_queue_(depth|running)\S+ 0$`)
	o.until("the queues are empty", func() bool {
		_, text := o.request("GET", server.url+"/metrics", http.Header{}, nil)
		return len(idle.FindAllString(text, -1)) == 4
	})
}

func (o *office) wantStatus(head, state, words string) {
	o.Helper()
	if got := o.forge.Status(head); !strings.HasPrefix(got.State, state) || !strings.Contains(got.Description, words) {
		o.Errorf("the status of %.7s is %s (%s), want %s (%s)", head, cmp.Or(got.State, "missing"), got.Description, state, words)
	}
}

// latest is the record of a pull request's latest run.
func (o *office) latest(number int) *review.Record {
	o.Helper()
	reviews, err := o.store.Reviews(o.Context(), store.ReviewFilter{PullRequest: number})
	if err != nil || len(reviews) != 1 {
		o.Fatalf("pull request %d has %d reviews: %v", number, len(reviews), err)
	}
	place, err := o.store.Locate(o.Context(), store.KindReview, reviews[0].ID)
	o.check(err)
	record, err := o.store.Record(o.Context(), place.RunID)
	o.check(err)
	return record
}

// posted counts the bot's comments on a pull request that hold the text.
func (o *office) posted(number int, place forge.Place, text string) (n int) {
	for _, c := range o.forge.Comments() {
		if c.Pull == number && c.Place == place && c.Author == fakeforge.Bot && strings.Contains(c.Body, text) {
			n++
		}
	}
	return n
}

// asked counts the finders' calls whose prompt holds the text.
func (o *office) asked(text string) (n int) {
	for _, r := range o.model.Requests() {
		if r.Kind == "find" && strings.Contains(r.Prompt, text) {
			n++
		}
	}
	return n
}

func callAs[O any](o *office, client api.Client, operation string, input any) (output O) {
	o.Helper()
	if err := client.Call(o.Context(), operation, input, &output); err != nil {
		o.Fatalf("%s: %v", operation, err)
	}
	return output
}
