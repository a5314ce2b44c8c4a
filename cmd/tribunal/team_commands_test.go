package main

import (
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/forge"
)

// expect runs a command, and returns what it printed.
func expect(t *testing.T, cmd *exec.Cmd, code int, words string) string {
	t.Helper()
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), words) {
		t.Fatalf("%v exited %d, want %d and %q:\n%s", cmd.Args[1:], cmd.ProcessState.ExitCode(), code, words, out)
	}
	return string(out)
}

func remoteCommands(t *testing.T, database string) {
	o := newOffice(t, database, forge.GitHub, model.Options{})
	expect(t, o.command("serve", "--listen", "0.0.0.0:0"), 2, "needs sign-in")
	ada, ci := o.token("ada@example.com", "--person", "--grant", "*/acme/*=triage"), o.token("ci", "--grant", "*=read")
	o.environ = append(o.environ, "TRIBUNAL_TOKEN=a-local-token")
	public := o.start("serve", "--listen", "0.0.0.0:0")
	for path, want := range map[string]int{"/healthz": 200, "/metrics": 401, "/api/reviews": 401} {
		if got, _ := o.request("GET", public.url+path, http.Header{"Authorization": {"Bearer a-local-token"}}, nil); got != want {
			t.Errorf("beyond loopback, the local token gets %d from %s", got, path)
		}
	}
	server := o.start("serve", "--listen", "127.0.0.1:0", "--jobs", "1")
	number, head := o.open(fakeforge.Writer, "cart.py", unsaved)
	o.deliver(public, o.pushed(number, head), "queued")
	o.settle(server)
	id := o.latest(number).Findings[0].ID

	// A laptop has a token, and neither the database nor the forge.
	laptop := func(token string, args ...string) *exec.Cmd {
		cmd := o.command(append(args, "--server", public.url)...)
		cmd.Env = append(environment(t), "HOME="+cmd.Dir, "TRIBUNAL_TOKEN="+token)
		return cmd
	}
	expect(t, laptop(ci, "findings", "--review-id", "1", "--status", "open", "--search", "saved"), 0, id)
	expect(t, laptop(ci, "findings", "--severity", "low"), 0, "no finding")
	expect(t, laptop(ci, "show", "--json"), 0, `"verdict": "blocked"`)
	expect(t, laptop(ci, "dismiss", id, "--as", "waived"), 2, "triage")
	expect(t, laptop(ada, "dismiss", id[:6], "--as", "waived", "--note", "saved elsewhere"), 0, "dismissed as waived")
	if mark := o.latest(number).Findings[0].Triage.Dismissed; mark == nil || mark.By != "ada@example.com" || mark.Agent {
		t.Errorf("the mark is %+v", mark)
	}
	expect(t, laptop(ada, "publish"), 2, "--pr")
	expect(t, laptop(ci, "publish", "--pr", "1", "--dry-run"), 0, "Nothing was posted")
	o.wantStatus(head, "failure", "")
	expect(t, laptop(ada, "publish", "--pr", o.latest(number).Review.PullRequest.URL), 0, "status success")
	o.wantStatus(head, "success", "")

	// A message that one server takes reaches an agent that listens on another.
	listen := laptop(ada, "agent", "listen", "pr:1", "--max", "1", "--timeout", "2m")
	var heard strings.Builder
	listen.Stdout = &heard
	o.check(listen.Start())
	o.until("the agent listens", func() bool { on, _ := o.store.Listening(t.Context(), o.latest(number).Review.ID); return on })
	o.request("POST", server.url+"/api/messages", http.Header{"Authorization": {"Bearer " + ada}}, []byte(`{"review_id": "1", "text": "Is it fixed?"}`))
	if o.check(listen.Wait()); !strings.Contains(heard.String(), "Is it fixed?") {
		t.Errorf("the agent heard %q", heard.String())
	}

	expect(t, o.command("token", "revoke", ci), 0, "is revoked")
	expect(t, laptop(ci, "findings"), 2, "revoked")
	if list := expect(t, o.command("token", "list", "--json"), 0, "ada@example.com"); strings.Contains(list, ada) || strings.Contains(list, `"ci"`) {
		t.Errorf("the list holds a secret or a revoked token:\n%s", list)
	}
}

func storeIsCopied(t *testing.T, database string) {
	d := newDesk(t, model.Options{})
	target := "TRIBUNAL_DATABASE_URL=" + database
	expect(t, d.command("db", "copy", "--to", database), 2, "no store to copy")
	d.repo.Write("a.txt", unsaved)
	d.repo.Write("empty.txt", "")
	id := d.review(oneGeneralist...).Findings[0].ID
	expect(t, d.command("dismiss", id, "--as", "waived"), 0, "")
	expect(t, d.command("token", "create", "ci", "--grant", "*=read"), 0, "")
	views := func() (all []string) {
		for _, args := range [][]string{{"show", "--json"}, {"findings", "--search", "saved", "--json"}, {"token", "list"}} {
			all = append(all, expect(t, d.command(args...), 0, ""))
		}
		return all
	}
	before := views()
	d.environ = append(d.environ, target)
	expect(t, d.command("db", "copy"), 0, "copied and checked")
	if after := views(); !slices.Equal(before, after) {
		t.Errorf("SQLite showed\n%s\nand PostgreSQL shows\n%s", before, after)
	}
	expect(t, d.command("db", "copy"), 2, "not empty")

	// Marks and candidates go on counting from where they were.
	expect(t, d.command("dismiss", id, "--undo"), 0, "no longer dismissed")
	if again := d.review(oneGeneralist...); again.Findings[0].ID != id || !again.Findings[0].Blocks || again.Usage.Reused == 0 {
		t.Errorf("the next run has %+v and %+v", again.Findings[0], again.Usage)
	}

	conn, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), `UPDATE schema_version SET version = 999`); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"db", "copy"}, {"serve", "--listen", "127.0.0.1:0"}, {"worker"}} {
		expect(t, d.command(args...), 2, "newer release")
	}
	touched := true
	err = conn.QueryRow(t.Context(), `SELECT to_regclass('river_job') IS NOT NULL OR version <> 999 FROM schema_version`).Scan(&touched)
	if touched {
		t.Errorf("a store from a newer release was changed: %v", err)
	}
}
