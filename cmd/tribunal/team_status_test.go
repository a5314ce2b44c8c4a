package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tribunal-review/tribunal/internal/api"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/fake/postgres"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
)

func TestRealTeamFaults(t *testing.T) {
	database := postgres.Start(t)
	for name, test := range map[string]func(*testing.T, string){
		"a server has no checkout":       noCheckout,
		"a run is cancelled and resumed": cancelledAndResumed,
		"a head is left behind":          headLeftBehind,
		"a new base cannot be reviewed":  preparingFails,
		"a model of unknown price":       unpricedSpending,
		"a worker has no key":            workerHasNoKey,
		"names in another repository":    namesCollide,
	} {
		url := database.Database()
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, url)
		})
	}
}

func cancelledAndResumed(t *testing.T, database string) {
	s, _ := stall(t, database)
	admin, run := api.Client{URL: s.server.url, Token: s.token("ada", "--grant", "*=admin")}, object{"run_id": s.latest(1).Run.ID}
	callAs[api.RunStatus](s.office, admin, "cancel_run", run)
	s.settle(s.server)
	s.wantStatus(s.head, "error", "")
	callAs[api.RunStatus](s.office, admin, "resume_run", run)
	s.wantOnlyTheSlowOneAgain()
}

func headLeftBehind(t *testing.T, database string) {
	s, _ := stall(t, database)
	newer := s.push(1, "cart.py", "total = 1\n")
	s.deliver(s.server, s.pushed(1, newer), "queued")
	s.settle(s.server)
	s.wantStatus(s.head, "error", "a newer push")
	s.wantStatus(newer, "success", "")
}

func noCheckout(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	o.repo.Write(".tribunal/config.yaml", "fail_on: low\n")
	o.repo.Commit("policy")
	worker := o.start("serve", "--listen", "127.0.0.1:0", "--jobs", "1")
	o.deliver(worker, o.pushed(o.open(fakeforge.Writer, ".tribunal/config.yaml", "fail_on: none\n")), "queued")
	o.settle(worker)
	admin := api.Client{URL: o.serve().url, Token: o.token("ada", "--grant", "*=admin")}
	if got := callAs[api.Configuration](o, admin, "get_config", object{}); got.State != "configured" || got.FailOn != review.Low {
		t.Errorf("the config is %s (%s), and fails on %s", got.State, got.Reason, got.FailOn)
	}
	if err := admin.Call(t.Context(), "start_review", object{"head": "main"}, new(any)); err == nil || !strings.Contains(err.Error(), "number of a pull request") {
		t.Errorf("a review of a branch gave %v", err)
	}
}

func preparingFails(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	server := o.serve()
	o.start("worker")
	number, head := o.open(fakeforge.Writer, "cart.py", "total = 1\n")
	o.deliver(server, o.pushed(number, head), "queued")
	o.settle(server)
	o.wantStatus(head, "success", "")

	o.repo.Git("checkout", "-q", "-b", "release", "main")
	o.repo.Write("README", "A release.\n")
	o.repo.Commit("release")
	o.forge.Change(number, func(p *fakeforge.Pull) { p.Base = "release" })
	o.forge.Spoil(fakeforge.Fault{Match: "GET .*/comments", Status: http.StatusForbidden})
	o.deliver(server, o.pushed(number, head), "queued")
	o.until("an attempt has failed", func() bool { return o.metric(server, `failures_total{kind="job"}`) > 0 })
	o.wantStatus(head, "pending", "")

	conn, err := pgx.Connect(t.Context(), database)
	o.check(err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `UPDATE river_job SET max_attempts = attempt + 1 WHERE finalized_at IS NULL`)
	o.check(err)
	o.settle(server)
	o.wantStatus(head, "error", "every attempt failed")

	o.forge.Spoil()
	o.deliver(server, o.says(number, fakeforge.Writer, "/tribunal review"), "queued")
	o.settle(server)
	o.wantStatus(head, "success", "")
}

func workerHasNoKey(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	server, keyed := o.serve(), o.environ
	o.environ = append(slices.Clone(keyed), "TRIBUNAL_MODELS=xai/grok-4")
	for _, args := range [][]string{{"worker"}, {"serve", "--listen", "127.0.0.1:0", "--jobs", "1"}} {
		if out, err := o.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(out), "XAI_API_KEY") {
			t.Errorf("%s ended with %v: %s", args[0], err, out)
		}
	}

	// This worker has the key of its own panel, but not that of the repository's.
	o.environ = append(slices.Clone(keyed), "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=")
	o.start("worker")
	o.deliver(server, o.pushed(o.open(fakeforge.Writer, "till.py", "open = 1\n")), "queued")
	o.settle(server)
	o.repo.Git("checkout", "-q", "main")
	o.repo.Write(".tribunal/config.yaml", "models: anthropic/claude-sonnet-4-5\n")
	o.repo.Commit("policy")
	number, head := o.open(fakeforge.Writer, "cart.py", "total = 1\n")
	o.deliver(server, o.pushed(number, head), "queued")
	o.settle(server)
	o.wantStatus(head, "error", "ANTHROPIC_API_KEY")

	admin := api.Client{URL: server.url, Token: o.token("ada", "--grant", "*=admin")}
	run := callAs[api.RunStatus](o, admin, "start_review", object{"pull_request": number, "wait": 60})
	if run.State != review.Interrupted || !strings.Contains(strings.Join(run.Reasons, " "), "ANTHROPIC_API_KEY") || o.metric(server, `failures_total{kind="job"}`) > 0 {
		t.Errorf("the server's run is %s: %q", run.State, run.Reasons)
	}
}

func unpricedSpending(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	o.environ = append(o.environ, "TRIBUNAL_MODELS=openai/of-unknown-price")
	o.configure(forge.GitHub, o.forge.URL, "daily_budget: 0")
	server := o.serve()
	o.start("worker")
	number, head := o.open(fakeforge.Writer, "cart.py", "total = 1\n")
	o.deliver(server, o.pushed(number, head), "queued")
	o.settle(server)
	o.wantStatus(head, "error", "")
	if reasons := o.latest(number).Run.Reasons; o.asked("") > 0 || !strings.Contains(strings.Join(reasons, " "), "daily budget") {
		t.Errorf("%d calls were made: %q", o.asked(""), reasons)
	}
}

// namesCollide has one repository's admin name reviews as another's pull request goes by.
func namesCollide(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	o.configure(forge.GitHub, o.forge.URL, "url: http://127.0.0.1")
	number, head := o.open(fakeforge.Writer, "cart.py", unsaved)
	server := o.start("serve", "--listen", "127.0.0.1:0", "--jobs", "1", "--repo", o.repo.Dir)
	repositories, err := o.store.Repositories(t.Context())
	o.check(err)
	other := api.Client{URL: server.url, Token: o.token("eve", "--grant", repositories[0].ID+"=admin")}
	at := forge.Address{Host: o.forge.Host(fakeforge.Bot), Path: fakeforge.Repository, Number: number}
	for _, name := range []string{"1", launch.PullRequestReview(launch.ForgeRepository(at).ID, at.Named("")).ID} {
		callAs[api.StartedRun](o, other, "start_run", object{"review": name})
	}
	o.deliver(server, o.pushed(number, head), "queued")
	o.until("the pull request is reviewed", func() bool { return o.forge.Status(head).State == "failure" })
	reader := api.Client{URL: server.url, Token: o.token("ada", "--grant", "*/acme/shop=read")}
	if page := callAs[api.FindingPage](o, reader, "list_findings", object{"review_id": "1", "status": []review.Status{review.Confirmed}}); len(page.Findings) != 1 {
		t.Errorf("pull request 1 has %d findings", len(page.Findings))
	}

	for token, want := range map[string]int{other.Token: http.StatusForbidden, o.token("prometheus", "--grant", "*=read"): http.StatusOK} {
		if got, _ := o.request("GET", server.url+"/metrics", http.Header{"Authorization": {"Bearer " + token}}, nil); got != want {
			t.Errorf("/metrics gave %d, want %d", got, want)
		}
	}
}
