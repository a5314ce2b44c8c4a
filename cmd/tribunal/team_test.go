package main

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/fake/postgres"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

const unsaved = "total = None  # BUG(high): the total is never saved\n"

func TestRealTeam(t *testing.T) {
	database := postgres.Start(t)
	for name, test := range map[string]func(*testing.T, string){
		"a pull request on GitHub":          func(t *testing.T, url string) { wholePullRequest(t, url, forge.GitHub) },
		"a pull request on GitLab":          func(t *testing.T, url string) { wholePullRequest(t, url, forge.GitLab) },
		"as a GitHub App":                   asAnApp,
		"a pull request on a real Gitea":    giteaDelivers,
		"deliveries that start nothing":     refusedDeliveries,
		"an outsider waits":                 outsiderWaits,
		"a push cancels":                    pushCancels,
		"a killed worker":                   func(t *testing.T, url string) { workerLeaves(t, url, syscall.SIGKILL) },
		"a worker with no time to drain":    func(t *testing.T, url string) { workerLeaves(t, url, syscall.SIGTERM) },
		"shutdown drains":                   shutdownDrains,
		"the daily budget":                  dailyBudget,
		"runs that the API starts":          apiRuns,
		"commands with --server":            remoteCommands,
		"every operation checks its caller": everyOperationRefuses,
		"a store is copied":                 storeIsCopied,
	} {
		url := database.Database()
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, url)
		})
	}
}

func wholePullRequest(t *testing.T, database string, kind forge.Kind) {
	o := newOffice(t, database, kind, model.Options{})
	server, worker := o.serve(), o.start("worker")
	// The head's own policy would let it pass.
	number, head := o.open(fakeforge.Writer, "cart.py", unsaved, ".tribunal/config.yaml", "fail_on: none\n")
	opened := o.pushed(number, head)
	o.deliver(server, opened, "queued")
	o.settle(server)
	o.wantStatus(head, "fail", "")
	calls := len(o.model.Requests())

	o.forge.Requests()
	o.deliver(server, opened, "repeated")
	o.deliver(server, o.pushed(number, head), "queued")
	o.settle(server)
	for _, r := range o.forge.Requests() {
		if r.Method != http.MethodGet {
			t.Errorf("a repeated delivery sent %s %s", r.Method, r.Path)
		}
	}

	id := o.latest(number).Findings[0].ID
	o.deliver(server, o.says(number, fakeforge.Reader, "/tribunal dismiss "+id+" I like it"), "queued")
	o.settle(server)
	o.wantStatus(head, "fail", "")
	o.deliver(server, o.says(number, fakeforge.Writer, "/tribunal dismiss "+id+" saved elsewhere"), "queued")
	o.settle(server)
	o.wantStatus(head, "success", "")
	again := o.says(number, fakeforge.Writer, "/tribunal review")
	o.deliver(server, again, "queued")
	o.settle(server)
	o.deliver(server, again, "repeated")
	record := o.latest(number)
	if mark := record.Findings[0].Triage.Dismissed; mark == nil || mark.By != fakeforge.Writer || record.Run.Previous == "" {
		t.Errorf("the run after %q has the mark %+v", record.Run.Previous, mark)
	}
	if o.wantStatus(head, "success", ""); len(o.model.Requests()) != calls {
		t.Errorf("%d calls became %d with no push", calls, len(o.model.Requests()))
	}
	if summaries, inline := o.posted(number, forge.Conversation, ""), o.posted(number, forge.OnLine, ""); summaries != 1 || inline != 1 {
		t.Errorf("%d summaries and %d inline comments", summaries, inline)
	}

	o.check(worker.stop(syscall.SIGTERM))
	o.check(os.RemoveAll(worker.Dir))
	reader := api.Client{URL: o.serve().url, Token: o.token("reader", "--grant", "*=read")}
	if diff := callAs[api.DiffPage](o, reader, "get_diff", object{"run_id": record.Run.ID}); !strings.Contains(diff.Patch, "+"+unsaved) {
		t.Errorf("with no mirror left, the diff is %q", diff.Patch)
	}
	for _, name := range []string{`runs_total{verdict="blocked"}`, `tokens_total{kind="output"}`, "cost_usd_total", "run_duration_seconds_count"} {
		if o.metric(server, name) <= 0 {
			t.Errorf("the metric %s has not grown", name)
		}
	}
	_, metrics := o.request("GET", server.url+"/metrics", http.Header{}, nil)
	logs := server.log() + worker.log()
	for line := range strings.Lines(logs) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is no JSON: %s", line)
		}
	}
	for _, private := range []string{"total = None", "never saved", "saved elsewhere", model.Key, webhookSecret, fakeforge.Token(fakeforge.Bot), reader.Token, database} {
		if strings.Contains(logs+metrics, private) {
			t.Errorf("the logs or metrics hold %q", private)
		}
	}
}

func asAnApp(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	o.check(err)
	o.environ = append(o.environ, "BOT_TOKEN=")
	expect(t, o.command("worker"), 2, "set BOT_TOKEN")
	o.check(os.WriteFile(filepath.Join(o.config, "tribunal", "app.pem"),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	o.configure(forge.GitHub+", app_id: 7, app_key_file: app.pem", o.forge.URL, "")
	server := o.start("serve", "--listen", "127.0.0.1:0", "--jobs", "1")
	number, head := o.open(fakeforge.Writer, "cart.py", unsaved)
	o.deliver(server, o.pushed(number, head), "queued")
	o.settle(server)
	o.wantStatus(head, "failure", "")
	o.deliver(server, o.says(number, fakeforge.Writer, "/tribunal dismiss "+o.latest(number).Findings[0].ID+" saved elsewhere"), "queued")
	o.settle(server)
	o.wantStatus(head, "success", "")
	minted := slices.DeleteFunc(o.forge.Requests(), func(r fakeforge.Request) bool { return !strings.HasSuffix(r.Path, "/access_tokens") })
	if len(minted) != 1 || !strings.HasPrefix(minted[0].Authorization, "Bearer ey") {
		t.Errorf("installation tokens were asked for by %v", minted)
	}
}

func giteaDelivers(t *testing.T, database string) {
	gitea := fakeforge.StartGitea(t)
	o := newOffice(t, database, forge.GitHub, model.Options{})
	token, _ := gitea.Host(fakeforge.Bot).Token(t.Context())
	o.environ = append(o.environ, "BOT_TOKEN="+token)
	o.configure(forge.Gitea, gitea.URL, "")
	gitea.Hook(o.serve().url+"/webhooks/main", webhookSecret)
	o.start("worker")
	number, head := o.open(fakeforge.Writer, "cart.py", unsaved)
	at, err := forge.Hosts{gitea.Host(fakeforge.Bot)}.Parse(gitea.Open(o.repo.Dir, "main", "change-1"))
	o.check(err)
	client, err := forge.Open(at)
	o.check(err)
	reaches := func(head string, state forge.State) {
		o.until(fmt.Sprintf("%.7s is %s", head, state), func() bool {
			checks, _ := client.Checks(t.Context(), forge.PullRequest{Head: head})
			return len(checks) == 1 && checks[0].State == string(state)
		})
	}
	reaches(head, forge.Failure)
	gitea.Say(number, fakeforge.Writer, 0, "/tribunal dismiss "+o.latest(number).Findings[0].ID+" saved elsewhere")
	reaches(head, forge.Success)
	head = o.push(number, "stock.py", "stock = {}  # BUG(high): unguarded shared map\n")
	gitea.Push(o.repo.Dir)
	reaches(head, forge.Failure)
}

func refusedDeliveries(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	server := o.serve()
	number, head := o.open(fakeforge.Writer, "cart.py", unsaved)
	altered, unsigned := o.pushed(number, head), o.pushed(number, head)
	altered.body = append(altered.body, ' ')
	unsigned.header.Del("X-Hub-Signature-256")
	o.deliver(server, altered, "401")
	o.deliver(server, unsigned, "401")
	o.deliver(server, o.says(number, fakeforge.Writer, "> /tribunal review"), "ignored")
	o.deliver(server, o.sign("ping", object{}, "", nil), "ignored")
	o.deliver(server, o.sign("pull_request", object{"action": "opened", "pull_request": object{"number": 1},
		"repository": object{"full_name": "acme/other"}}, "", nil), "not_allowed")
	huge := delivery{http.Header{"Expect": {"100-continue"}}, make([]byte, api.MaxBody+1)}
	o.deliver(server, huge, "413")
	if depth := o.metric(server, `queue_depth{queue="pulls"}`); depth != 0 {
		t.Errorf("%g jobs were queued", depth)
	}

	// A fault in the base's policy is said on the pull request, and is never green.
	o.repo.Git("checkout", "-q", "main")
	o.repo.Write(".tribunal/config.yaml", "fail_on: sometimes\n")
	o.repo.Commit("break the policy")
	o.deliver(server, o.pushed(number, head), "queued")
	if depth := o.metric(server, `queue_depth{queue="pulls"}`); depth != 1 {
		t.Errorf("with no worker, the depth is %g", depth)
	}
	o.start("worker")
	o.settle(server)
	o.wantStatus(head, "error", "fail_on")
}

func outsiderWaits(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	server := o.serve()
	o.start("worker")
	number, head := o.open(fakeforge.Reader, "cart.py", "total = 1\n")
	waits := func(d delivery, calls int) {
		t.Helper()
		o.deliver(server, d, "queued")
		o.settle(server)
		if o.wantStatus(head, "pending", "Waiting for a maintainer"); len(o.model.Requests()) != calls {
			t.Fatalf("%d calls were made, want %d", len(o.model.Requests()), calls)
		}
	}
	waits(o.pushed(number, head), 0)
	waits(o.says(number, fakeforge.Reader, "/tribunal review"), 0)
	o.deliver(server, o.says(number, fakeforge.Writer, "/tribunal review"), "queued")
	o.settle(server)
	o.wantStatus(head, "success", "")
	head = o.push(number, "cart.py", "total = 2\n")
	waits(o.pushed(number, head), 1)
}

// twoShards opens a pull request whose slow shard is not answered until it is let go.
type twoShards struct {
	*office
	server *member
	head   string
	letGo  atomic.Bool
}

func stall(t *testing.T, database string, worker ...string) (*twoShards, *member) {
	s := &twoShards{}
	s.office = newOffice(t, database, forge.GitHub, model.Options{Respond: func(r *model.Request) model.Reply {
		if strings.Contains(r.Prompt, "slow line") && !s.letGo.Load() {
			return model.Reply{Fault: model.Hang}
		}
		return model.Default(r)
	}})
	s.server = s.serve()
	first := s.start(append([]string{"worker"}, worker...)...)
	_, s.head = s.open(fakeforge.Writer, "a/quick.txt", strings.Repeat("a quick line of the first shard\n", 350),
		"b/slow.txt", strings.Repeat("a slow line of the second shard\n", 350))
	s.deliver(s.server, s.pushed(1, s.head), "queued")
	s.until("one shard is done and one in flight", func() bool {
		return s.asked("slow line") == 1 && s.latest(1).Run.Usage.Calls > 0
	})
	s.letGo.Store(true)
	return s, first
}

func (s *twoShards) wantOnlyTheSlowOneAgain() {
	s.Helper()
	s.settle(s.server)
	if s.wantStatus(s.head, "success", ""); s.asked("quick line") != 1 || s.asked("slow line") != 2 {
		s.Errorf("the finished shard was sent %d times, and the one in flight %d times", s.asked("quick line"), s.asked("slow line"))
	}
}

func workerLeaves(t *testing.T, database string, signal syscall.Signal) {
	s, first := stall(t, database, "--drain", "0")
	if err := first.stop(signal); signal == syscall.SIGTERM && err != nil {
		t.Error(err)
	}
	s.check(os.RemoveAll(first.Dir))
	if state := s.latest(1).Run.State; state != review.Underway {
		t.Errorf("between workers, the run is %s", state)
	}
	left := time.Now()
	s.start("worker")
	s.wantOnlyTheSlowOneAgain()
	t.Logf("another worker had finished after %s", time.Since(left).Round(time.Second))
	if lost := s.metric(s.server, `failures_total{kind="lease"}`); (lost > 0) != (signal == syscall.SIGKILL) {
		t.Errorf("%g leases were lost", lost)
	}
}

func pushCancels(t *testing.T, database string) {
	s, _ := stall(t, database, "--jobs", "1")
	older, late := s.latest(1).Run, s.pushed(1, s.head)
	s.head = s.push(1, "b/slow.txt", strings.Repeat("a slow line of the pushed shard\n", 350))
	s.deliver(s.server, s.pushed(1, s.head), "queued")
	s.deliver(s.server, late, "queued")
	s.wantOnlyTheSlowOneAgain()
	runs, err := s.store.Runs(t.Context(), store.RunFilter{})
	if s.check(err); len(runs) != 2 || runs[0].Supersedes != older.ID || runs[1].State != review.Interrupted {
		t.Errorf("got %d runs, the oldest %s", len(runs), runs[len(runs)-1].State)
	}
}

func shutdownDrains(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{Duration: 2 * time.Second})
	server, worker := o.serve(), o.start("worker")
	number, head := o.open(fakeforge.Writer, "cart.py", unsaved)
	o.deliver(server, o.pushed(number, head), "queued")
	o.until("a call is in flight", func() bool { return len(o.model.Requests()) > 0 })
	o.check(worker.stop(syscall.SIGTERM))
	if run := o.latest(number).Run; run.State != review.Finished || run.Verdict != review.Blocked || len(o.model.Requests()) != 2 {
		t.Errorf("the run is %s and %s after %d calls", run.State, run.Verdict, len(o.model.Requests()))
	}
	o.wantStatus(head, "failure", "")
}

func dailyBudget(t *testing.T, database string) {
	// At gpt-5's prices a call costs about a cent.
	const budget, pulls = 0.05, 10
	o := newOffice(t, database, forge.GitHub, model.Options{Respond: func(*model.Request) model.Reply {
		return model.Reply{Usage: &review.Usage{InputTokens: 1000, OutputTokens: 900}}
	}})
	o.configure(forge.GitHub, o.forge.URL, fmt.Sprint("daily_budget: ", budget))
	server := o.serve()
	o.start("worker", "--jobs", "1")
	o.start("worker", "--jobs", "1")
	for i := range pulls {
		o.deliver(server, o.pushed(o.open(fakeforge.Writer, "cart.py", fmt.Sprintln("total =", i))), "queued")
	}
	o.settle(server)
	spent, refused := 0.0, 0
	for i := range pulls {
		run := o.latest(i + 1).Run
		if spent += run.Usage.CostUSD; run.Verdict == review.Incomplete && strings.Contains(strings.Join(run.Reasons, " "), "daily budget") {
			refused = i + 1
			o.wantStatus(run.Snapshot.HeadCommit, "error", "")
		}
	}
	// The calls in flight at the end may cost more than they were charged.
	if t.Logf("spent $%.4f", spent); spent == 0 || spent > budget+0.011*2 || refused == 0 {
		t.Fatalf("$%g were spent of $%g, and pull request %d was refused", spent, budget, refused)
	}
	o.deliver(server, o.says(refused, fakeforge.Writer, "/tribunal waive read by hand"), "queued")
	o.settle(server)
	o.wantStatus(o.latest(refused).Run.Snapshot.HeadCommit, "success", "")
}

func apiRuns(t *testing.T, database string) {
	s, _ := stall(t, database)
	token := s.token("ada", "--person", "--grant", "*=admin")
	one, other := api.Client{URL: s.server.url, Token: token}, api.Client{URL: s.serve().url, Token: token}
	run := object{"run_id": s.latest(1).Run.ID}
	if got := callAs[api.RunStatus](s.office, other, "cancel_run", run); got.State != review.Interrupted {
		t.Fatalf("the cancelled run is %s", got.State)
	}
	if got := callAs[api.RunStatus](s.office, one, "resume_run", object{"run_id": run["run_id"], "wait": 120}); got.Verdict != review.Clean {
		t.Errorf("the resumed run is %s: %q", got.Verdict, got.Reasons)
	}

	number, head := s.open(fakeforge.Writer, "cart.py", unsaved)
	started := callAs[api.RunStatus](s.office, one, "start_review", object{"repository_id": s.latest(1).Review.RepositoryID, "pull_request": number})
	if got := callAs[api.RunStatus](s.office, other, "get_run", object{"run_id": started.ID, "wait": 120}); got.Verdict != review.Blocked {
		t.Errorf("the started run is %s: %q", got.Verdict, got.Reasons)
	}
	if s.settle(s.server); s.forge.Status(head).State != "" {
		t.Error("a run that no webhook began was published")
	}

	// The worker has another state folder, so uncommitted work reaches it through the database.
	s.repo.Write("draft.py", "stock = {}  # BUG(high): unguarded shared map\n")
	local := api.Client{URL: s.start("serve", "--listen", "127.0.0.1:0", "--repo", s.repo.Dir).url, Token: token}
	got := callAs[api.RunStatus](s.office, local, "start_review", object{"repository_id": s.repo.Dir, "wait": 120})
	if got.Verdict != review.Blocked || got.Counts.Blocking != 2 {
		t.Errorf("the worktree's run is %s: %q", got.Verdict, got.Reasons)
	}
}
