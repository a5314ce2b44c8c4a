package main

import (
	"fmt"
	"os"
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

// TestRealChaos sends 200 events about 40 pull requests, in two waves. In each,
// workers are killed with calls in flight and the database crashes.
func TestRealChaos(t *testing.T) {
	const pulls = 40
	database := postgres.Start(t)
	o := newOffice(t, database.Database(), forge.GitHub, model.Options{Duration: 300 * time.Millisecond})
	servers := []*member{o.serve(), o.serve()}
	workers := []*member{o.start("worker", "--jobs", "3"), o.start("worker", "--jobs", "3"), o.start("worker", "--jobs", "3")}
	ada := o.token("ada", "--person", "--grant", "*=triage")

	events, kills := 0, 0
	send := func(d delivery) {
		o.deliver(servers[events%2], d, "result")
		events++
	}
	disturb := func(step int) {
		switch step {
		case 10, 25, 39:
			calls := len(o.model.Requests())
			o.until("a call is in flight", func() bool {
				return len(o.model.Requests()) > calls || o.metric(servers[0], `queue_running{queue="runs"}`) > 0
			})
			dying := workers[kills%3]
			_ = dying.stop(syscall.SIGKILL)
			// Its git processes may still be writing there.
			_ = os.RemoveAll(dying.Dir)
			workers[kills%3], kills = o.start("worker", "--jobs", "3"), kills+1
		case 18, 32:
			database.Restart()
		}
	}
	bug := func(severity string, number int) string {
		return fmt.Sprintf("value_%s_%d = None  # BUG(%s): %s fault number %d\n", severity, number, severity, severity, number)
	}

	first, second := map[int]string{}, map[int]string{}
	for n := 1; n <= pulls; n++ {
		_, first[n] = o.open(fakeforge.Writer, "cart.py", bug("high", n))
		opened := o.pushed(n, first[n])
		if n%2 == 0 {
			send(opened)
		} else {
			// A push overtakes the opening.
			first[n] = o.push(n, "cart.py", bug("high", n)+"more = 1\n")
			send(o.pushed(n, first[n]))
		}
		send(opened)
		disturb(n)
	}
	o.settle(servers[0])

	findings := map[int]string{}
	for n := 1; n <= pulls; n++ {
		o.wantStatus(first[n], "failure", "")
		findings[n] = o.latest(n).Findings[0].ID
	}
	dismisser := func(n int) string { return []string{fakeforge.Writer, "ada", fakeforge.Writer, ""}[n%4] }
	for n := 1; n <= pulls; n++ {
		before := o.pushed(n, first[n])
		switch dismisser(n) {
		case fakeforge.Writer:
			before = o.says(n, fakeforge.Writer, "/tribunal dismiss "+findings[n]+" as intended")
		case "ada":
			o.until("the mark is taken", func() bool {
				return api.Client{URL: servers[n/4%2].url, Token: ada}.Call(t.Context(), "mark_finding",
					object{"finding_id": findings[n], "dismiss": "waived"}, new(any)) == nil
			})
		}
		second[n] = o.push(n, "stock.py", bug("medium", n))
		send(before)
		send(o.pushed(n, second[n]))
		send(before)
		disturb(n)
	}
	o.settle(servers[1])

	for n := 1; n <= pulls; n++ {
		record, by := o.latest(n), ""
		if run := record.Run; run.Snapshot.HeadCommit != second[n] || run.State != review.Finished || run.Verdict == review.Incomplete {
			t.Errorf("#%d: the latest run, of %.7s, is %s and %s: %q", n, run.Snapshot.HeadCommit, run.State, run.Verdict, run.Reasons)
		}
		for _, f := range record.Findings {
			if f.ID == findings[n] && f.Triage.Dismissed != nil {
				by = f.Triage.Dismissed.By
			}
		}
		if by != dismisser(n) {
			t.Errorf("#%d: the finding is dismissed by %q, want %q", n, by, dismisser(n))
		}
		o.wantStatus(second[n], map[bool]string{true: "failure", false: "success"}[dismisser(n) == ""], "")
		got := [4]int{o.posted(n, forge.Conversation, ""), o.posted(n, forge.OnLine, "high fault"), o.posted(n, forge.OnLine, "medium fault"), o.posted(n, forge.ReviewBody, "")}
		if got != [4]int{1, 1, 1, 2} {
			t.Errorf("#%d: summaries, comments on each finding, and reviews: %v", n, got)
		}
	}
	runs, err := o.store.Runs(t.Context(), store.RunFilter{})
	if o.check(err); events != 200 || len(runs) != 2*pulls {
		t.Errorf("%d events made %d runs, want one for each of the %d heads", events, len(runs), 2*pulls)
	}
	lost := o.metric(servers[0], `failures_total{kind="lease"}`)
	if t.Logf("%d kills cost %g leases; %g attempts failed; %d calls", kills, lost, o.metric(servers[0], `failures_total{kind="job"}`), len(o.model.Requests())); lost < 1 {
		t.Error("no killed worker held a job, so nothing was shown")
	}
}
