package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

const crashShards = 3

var oneGeneralist = []string{"--models", "openai/gpt-5", "--lens", "general", "--no-evidence"}

// writeRound makes a change of one shard for each folder, each with one defect.
func (d *desk) writeRound(round int) {
	for i := range crashShards {
		filler := strings.Repeat("a line that fills the shard up to its size\n", 300)
		d.repo.Write(fmt.Sprintf("p%d/f.txt", i), fmt.Sprintf("work(%d) # BUG(high): defect in p%d\n%sround %d\n", i, i, filler, round))
	}
}

// ledger knows which finds have finished, and fails the test where one is paid for again.
type ledger struct {
	mu       sync.Mutex
	finished map[string]bool
	arrivals chan struct{}
}

func (l *ledger) respond(t *testing.T) func(*model.Request) model.Reply {
	subject := regexp.MustCompile(`(?s)<diff path="(p\d/f.txt)".*\|round (\d+)`)
	return func(r *model.Request) model.Reply {
		l.mu.Lock()
		defer l.mu.Unlock()
		if m := subject.FindStringSubmatch(r.Prompt); m != nil {
			work := m[1] + " " + m[2]
			if r.Kind == "find" && l.finished[work] {
				t.Errorf("the finished find on %s was lost", work)
			}
			// A shard is verified only after its finder has finished.
			l.finished[work] = l.finished[work] || r.Kind == "verify"
		}
		select {
		case l.arrivals <- struct{}{}:
		default:
		}
		return model.Default(r)
	}
}

// readStore adds what the latest run, if it is a new one, has stored as complete.
func (l *ledger) readStore(t *testing.T, st *store.Store, round int, seen map[string]bool) {
	runs, err := st.Runs(t.Context(), store.RunFilter{Limit: 1})
	if err != nil {
		t.Fatal(err)
	}
	if seen[runs[0].ID] {
		return
	}
	seen[runs[0].ID] = true
	record, err := st.Record(t.Context(), runs[0].ID)
	if err != nil {
		t.Fatal(err)
	}
	if record.Run.State != review.Finished && record.Run.Verdict != review.Incomplete {
		t.Errorf("a killed run is %s", record.Run.Verdict)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range record.Assignments {
		for _, shard := range record.Plan.Shards {
			if a.Shard == shard.ID && a.Lens == review.Generalist && a.Status == review.Complete {
				for _, path := range shard.Paths {
					l.finished[fmt.Sprint(path, " ", round)] = true
				}
			}
		}
	}
}

func TestKillLosesNoFinishedResultAndNoMark(t *testing.T) {
	t.Parallel()
	l := &ledger{finished: map[string]bool{}, arrivals: make(chan struct{}, 64)}
	d := newDesk(t, model.Options{Respond: l.respond(t), Duration: 10 * time.Millisecond})
	round := 0
	d.writeRound(round)
	first := d.review(oneGeneralist...)
	if len(first.Findings) != crashShards {
		t.Fatalf("got %d findings", len(first.Findings))
	}
	open := func() *store.Store {
		st, err := store.Open(t.Context(), store.Options{Dir: d.state})
		if err != nil {
			t.Fatal(err)
		}
		return st
	}

	random, seen := rand.New(rand.NewPCG(1, 2)), map[string]bool{first.RunID: true}
	within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	var acknowledged []string
	for kills, attempts := 0, 0; kills < 50; attempts++ {
		if attempts%2 == 0 {
			round++
			d.writeRound(round)
		}
		for len(l.arrivals) > 0 {
			<-l.arrivals
		}
		note := fmt.Sprint("mark ", attempts)
		run, mark := d.command(oneGeneralist...), d.command("dismiss", first.Findings[0].ID, "--as", "waived", "--note", note)
		if run.Start() != nil || mark.Start() != nil {
			t.Fatal("tribunal did not start")
		}
		ended := make(chan struct{})
		go func() { _ = run.Wait(); close(ended) }()
		// Moments count from a model call, so that they fall all over a run on a machine of any speed.
		for range random.IntN(2 * crashShards) {
			select {
			case <-l.arrivals:
			case <-ended:
			}
		}
		time.Sleep(within(20 * time.Millisecond))
		_, _ = run.Process.Kill(), mark.Process.Kill()
		if <-ended; !run.ProcessState.Exited() {
			kills++
		} else if code := run.ProcessState.ExitCode(); code != 1 {
			t.Fatalf("a run after a kill exited %d", code)
		}
		if mark.Wait() == nil {
			acknowledged = append(acknowledged, note)
		}
		st := open()
		l.readStore(t, st, round, seen)
		st.Close()
	}

	last := d.review(oneGeneralist...)
	if last.Verdict != review.Blocked || last.Counts.Blocking != crashShards-1 || len(last.Findings) != crashShards {
		t.Errorf("after the kills: %s, %+v", last.Verdict, last.Counts)
	}
	st := open()
	defer st.Close()
	marks, err := st.Marks(t.Context(), first.ReviewID)
	if err != nil || len(acknowledged) == 0 {
		t.Fatalf("%d marks were acknowledged; %v", len(acknowledged), err)
	}
	for _, note := range acknowledged {
		if !slices.ContainsFunc(marks, func(m review.Mark) bool { return m.Note == note }) {
			t.Errorf("%s was lost", note)
		}
	}
	t.Logf("%d finds finished and %d marks were acknowledged", len(l.finished), len(acknowledged))
}

func TestRunsAtOnceOnOneStoreAllFinish(t *testing.T) {
	t.Parallel()
	d := newDesk(t, model.Options{Duration: 200 * time.Millisecond})
	d.writeRound(0)
	var runs sync.WaitGroup
	for _, name := range []string{"same", "same", "other"} {
		runs.Go(func() {
			got := d.review(slices.Concat(oneGeneralist, []string{"--review-id", name})...)
			if got.Verdict != review.Blocked || got.Counts.ByStatus[review.Confirmed] != crashShards {
				t.Errorf("%s: %s %q, %+v", name, got.Verdict, got.Reasons, got.Counts)
			}
		})
	}
	runs.Wait()
	if got := d.review(slices.Concat(oneGeneralist, []string{"--review-id", "same"})...); len(got.Findings) != crashShards || got.Usage.Calls != 0 {
		t.Errorf("the next run has %d findings after %d calls", len(got.Findings), got.Usage.Calls)
	}
}
