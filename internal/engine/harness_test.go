package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// reviewer is a scripted worker. With no script it finds nothing and confirms everything.
type reviewer struct {
	review.Reviewer
	find   func(*worker.Job) ([]review.Claim, error)
	verify func(job *worker.Job, id string) *review.Ruling

	mu   sync.Mutex
	jobs []*worker.Job
}

type scripted struct{ *reviewer }

func (s scripted) Reviewer() review.Reviewer { return s.reviewer.Reviewer }
func (s scripted) Identity() string          { return s.Name }

var askedID = regexp.MustCompile(`<finding id="([^"]+)"`)

func (s scripted) Work(_ context.Context, job *worker.Job) (out worker.Output, err error) {
	out.Usage = review.Usage{Calls: 1, InputTokens: len(job.Prompt.String()) / 4}
	if err := job.Meter.Charge(out.Usage); err != nil {
		return worker.Output{}, err
	}
	s.mu.Lock()
	s.jobs = append(s.jobs, job)
	s.mu.Unlock()
	claims, rulings := []review.Claim{}, []review.Ruling{}
	if job.Assignment.Kind == review.Find && s.find != nil {
		found, err := s.find(job)
		if err != nil {
			return out, err
		}
		claims = append(claims, found...)
	}
	for _, m := range askedID.FindAllStringSubmatch(job.Prompt.Task, -1) {
		r := &review.Ruling{Ruling: review.Present}
		if s.verify != nil {
			r = s.verify(job, m[1])
		}
		if r != nil {
			r.ID, r.Reason = m[1], "scripted"
			rulings = append(rulings, *r)
		}
	}
	answer := map[string]any{"findings": claims}
	if job.Assignment.Kind == review.Verify {
		answer = map[string]any{"rulings": rulings}
	}
	raw, _ := json.Marshal(answer)
	out.Answer, err = job.Accept(raw)
	return out, err
}

// asked returns the jobs of one kind since the last call, and forgets them.
func (r *reviewer) asked(kind review.Task) (jobs []*worker.Job) {
	r.jobs = slices.DeleteFunc(r.jobs, func(j *worker.Job) bool {
		if j.Assignment.Kind == kind {
			jobs = append(jobs, j)
		}
		return j.Assignment.Kind == kind
	})
	return jobs
}

func named(name string) *reviewer {
	return &reviewer{Reviewer: review.Reviewer{Name: name, Vendor: name}}
}

// raising is a reviewer whose generalist makes each claim when it is shown the quote.
func raising(name string, claims ...review.Claim) *reviewer {
	r := named(name)
	r.find = func(job *worker.Job) ([]review.Claim, error) {
		return slices.DeleteFunc(slices.Clone(claims), func(c review.Claim) bool {
			return job.Assignment.Lens != review.Generalist || !strings.Contains(job.Prompt.Shared, c.Quote)
		}), nil
	}
	return r
}

func ruling(r review.Ruling) func(*worker.Job, string) *review.Ruling {
	return func(*worker.Job, string) *review.Ruling { return new(r) }
}

// bench is a repository on a branch, with a store.
type bench struct {
	t     *testing.T
	repo  *gitrepo.Repo
	store *store.Store
}

var masker = sync.OnceValue(func() *secret.Masker { return secret.New() })

func newBench(t *testing.T, base, head map[string]string) *bench {
	return &bench{t, gitrepo.Change(t, base, head), memoryStore(t)}
}

func memoryStore(t *testing.T) *store.Store {
	st, err := store.Memory(t.Context())
	must(t, err)
	t.Cleanup(func() { _ = st.Close() })
	return st
}

func (b *bench) freeze(change func(*snapshot.Options)) *snapshot.Snapshot {
	o := snapshot.Options{Dir: b.repo.Dir, Env: b.repo.Env, Masker: masker()}
	if change != nil {
		change(&o)
	}
	snap, err := snapshot.Freeze(b.t.Context(), o)
	must(b.t, err)
	b.t.Cleanup(func() { _ = snap.Close() })
	return snap
}

func (b *bench) start(req engine.Request, panel ...*reviewer) *engine.Pass {
	b.t.Helper()
	req.Repository, req.Masker = review.Repository{ID: "repo"}, masker()
	if req.Review.ID == "" {
		req.Review.ID = "review"
	}
	req.Review.RepositoryID, req.Review.Name = "repo", req.Review.ID
	req.Lenses = append([]review.Lens{{ID: review.Generalist, Brief: "Find bugs."}}, req.Lenses...)
	if req.Snapshot == nil {
		req.Snapshot = b.freeze(nil)
	}
	for _, r := range panel {
		req.Panel = append(req.Panel, scripted{r})
	}
	pass, err := engine.Plan(b.t.Context(), b.store, req)
	must(b.t, err)
	_, err = pass.Start(b.t.Context())
	must(b.t, err)
	return pass
}

func (b *bench) run(req engine.Request, panel ...*reviewer) *review.Record {
	b.t.Helper()
	rec, err := b.start(req, panel...).Drive(b.t.Context())
	must(b.t, err)
	return rec
}

func (b *bench) dismiss(id string, reason review.Dismissal) {
	b.t.Helper()
	declined, err := b.store.Mark(b.t.Context(), "review", []review.Mark{{FindingID: id, Action: review.Dismiss, Reason: reason, By: "tester"}})
	if must(b.t, err); len(declined) > 0 {
		b.t.Fatal(declined)
	}
}

func (b *bench) ignore(f review.Finding) []review.Ignored {
	b.t.Helper()
	entry, err := engine.Ignore(b.t.Context(), b.store, f, "")
	must(b.t, err)
	return []review.Ignored{entry}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect checks the verdict, and each shown finding as "path:line status since".
func expect(t *testing.T, rec *review.Record, verdict review.Verdict, findings ...string) {
	t.Helper()
	var got []string
	for _, f := range rec.Shown() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", f.Where(), f.Status, f.Since, f.Origin)))
	}
	if rec.Run.Verdict != verdict || !slices.Equal(got, findings) {
		t.Fatalf("got %s %q (%q), want %s %q", rec.Run.Verdict, got, rec.Run.Reasons, verdict, findings)
	}
}

const (
	payBase = "def total(items):\n    check(items)\n    return sum(items)\n"
	payHead = "def total(items):\n    check(items)\n    return sum(items)\n\n\ndef mean(items):\n    # items is never empty\n    return total(items) / len(items)\n"
)

var (
	byZero = review.Claim{
		Location: review.Location{Path: "pay.py", Line: 8, Quote: "return total(items) / len(items)"}, Severity: review.High,
		Title: "Division by zero for an empty list", Body: "mean divides by len(items), which is zero for an empty list, so it raises ZeroDivisionError.",
	}
	rounding = review.Claim{
		Location: byZero.Location, Severity: review.High,
		Title: "Money becomes a float", Body: "True division turns integer cents into a binary float and later amounts lose precision.",
	}
)

func payBench(t *testing.T) *bench {
	t.Parallel()
	return newBench(t, map[string]string{"pay.py": payBase, "other.py": "limit = 1\n"}, map[string]string{"pay.py": payHead})
}

// filler is a file of about that many kilobytes.
func filler(kb int) string {
	var text strings.Builder
	for i := 0; text.Len() < kb<<10; i++ {
		text.WriteString("entry number " + strconv.Itoa(i) + " of a long and plain list of words\n")
	}
	return text.String()
}
