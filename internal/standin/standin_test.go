package standin_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/standin"
	"github.com/tribunal-review/tribunal/internal/store"
)

type fields = map[string]any

var person = api.Caller{Name: "tester", Rights: api.Everything()}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// world has one finished run with one finding. Asked anything, its model tries
// to retitle and dismiss that finding, and replies with what the tools said.
type world struct {
	t       *testing.T
	server  *api.Server
	run     string
	finding string
}

func newWorld(t *testing.T, flags, server config.Flags, answerCosts review.Usage) *world {
	t.Parallel()
	w := &world{t: t}
	fake := model.Start(model.Options{Respond: func(r *model.Request) model.Reply {
		switch {
		case !strings.Contains(r.Prompt, `<task kind="message"`):
			return model.Default(r)
		case len(r.ToolResults) == 0:
			if strings.Contains(r.Prompt, "Race me.") {
				must(api.Do[any](t.Context(), w.server, person, "update_finding", fields{"finding_id": w.finding, "title": "Mine"}))
			}
			return model.Reply{Calls: []model.Call{
				{Name: "update_finding", Args: fields{"finding_id": w.finding, "title": "Clearer"}},
				{Name: "mark_finding", Args: fields{"finding_id": w.finding, "dismiss": "not-applicable"}},
			}}
		default:
			return model.Reply{Calls: []model.Call{{Name: "reply", Args: fields{"text": "Done. " + r.ToolResults[1]}}}, Usage: &answerCosts}
		}
	}})
	t.Cleanup(fake.Close)
	repo := gitrepo.Change(t, map[string]string{"a.txt": "one\n"}, map[string]string{"a.txt": "one\ntwo BUG(high): wrong\n"})
	st := must(store.Open(t.Context(), store.Options{Dir: t.TempDir()}))
	t.Cleanup(func() { _ = st.Close() })
	environ := append(append(fake.Env(), repo.Env...), "TRIBUNAL_STATE="+t.TempDir(), "TRIBUNAL_MODELS=anthropic/claude-sonnet-4-5")
	base := launch.Options{Dir: repo.Dir, Environ: environ, Store: st, Flags: flags}
	r := must(launch.Prepare(t.Context(), base))
	defer r.Close()
	rec := must(r.Run(t.Context()))
	w.server = api.New(api.Options{Store: st, Launcher: api.InPlace(base, "")})
	if w.run = rec.Run.ID; len(rec.Findings) > 0 {
		w.finding = rec.Findings[0].ID
	}

	t.Cleanup(standin.Start(t.Context(), w.server, server))
	return w
}

func (w *world) send(topic fields) api.Message {
	topic["run_id"], topic["finding_id"] = w.run, w.finding
	return must(api.Do[api.Message](w.t.Context(), w.server, person, "send_message", topic))
}

// await returns the message once it is answered, or as it stands after the given time.
func (w *world) await(m api.Message, most time.Duration) api.Message {
	for end := time.Now().Add(most); m.Answer == "" && time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		m = must(api.Do[api.Message](w.t.Context(), w.server, person, "get_message", fields{"message_id": m.ID}))
	}
	return m
}

func TestTheModelEditsButMarksOnlyWhereTheRequestGrantsIt(t *testing.T) {
	w := newWorld(t, nil, nil, review.Usage{OutputTokens: 10})
	m := w.await(w.send(fields{"text": "Reword this."}), time.Minute)
	f := must(w.server.Store.Finding(t.Context(), w.finding))
	if !strings.HasPrefix(m.Answer, "Done.") || f.Title != "Clearer" || f.Status != review.Confirmed || m.Usage == nil {
		t.Fatalf("answer %q, title %q, status %s", m.Answer, f.Title, f.Status)
	}
	m = w.await(w.send(fields{"request": "verify"}), time.Minute)
	if f = must(w.server.Store.Finding(t.Context(), w.finding)); f.Status != review.Dismissed || !f.Triage.Dismissed.Agent {
		t.Fatalf("answer %q, status %s", m.Answer, f.Status)
	}
}

func TestTheModelDoesNotOverwriteAnEditThatItHasNotSeen(t *testing.T) {
	w := newWorld(t, nil, nil, review.Usage{OutputTokens: 10})
	m := w.await(w.send(fields{"text": "Race me."}), time.Minute)
	if f := must(w.server.Store.Finding(t.Context(), w.finding)); m.Answer == "" || f.Title != "Mine" {
		t.Fatalf("answer %q, title %q", m.Answer, f.Title)
	}
}

func TestAnAnswersCostIsInTheRunsTotal(t *testing.T) {
	w := newWorld(t, nil, nil, review.Usage{OutputTokens: 1000})
	want := must(w.server.Store.Run(t.Context(), w.run)).Usage
	m := w.send(fields{"text": "Reword this."})
	refund := fields{"message_id": m.ID, "answer": "Done.", "usage": fields{"cost_usd": -1}}
	if _, err := api.Do[api.Message](t.Context(), w.server, person, "answer_message", refund); err == nil {
		t.Fatal("a negative cost was taken")
	}
	spent := *w.await(m, time.Minute).Usage
	want.Add(spent)
	if got := must(w.server.Store.Run(t.Context(), w.run)).Usage; spent.CostUSD == 0 || got.Calls != want.Calls || math.Abs(got.CostUSD-want.CostUSD) > 1e-9 {
		t.Fatalf("the run has spent %+v, want %+v", got, want)
	}
}

func TestAnswersShareTheLowerBudget(t *testing.T) {
	low := config.Flags{"budget": {"1"}}
	for name, flags := range map[string][2]config.Flags{"of the run": {low, nil}, "of the server": {nil, low}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, flags[0], flags[1], review.Usage{OutputTokens: 100_000})
			w.await(w.send(fields{"text": "First."}), time.Minute)
			if m := w.await(w.send(fields{"text": "Second."}), time.Minute); !strings.Contains(m.Answer, "budget is spent") {
				t.Fatalf("answer %q", m.Answer)
			}
		})
	}
}

func TestAnOutsideAgentComesFirstAndTheConfiguredModelAfterIt(t *testing.T) {
	w := newWorld(t, config.Flags{"models": {review.Builtin}}, nil, review.Usage{OutputTokens: 10})
	reviewID := must(w.server.Store.Run(t.Context(), w.run)).ReviewID
	listen := func(d time.Duration) {
		if err := w.server.Store.Listen(t.Context(), "agent", reviewID, time.Now().Add(d)); err != nil {
			t.Fatal(err)
		}
	}
	listen(time.Hour)
	m := w.await(w.send(fields{"text": "Anyone?"}), 1500*time.Millisecond)
	if m.State != "open" {
		t.Fatalf("the message is %s while an agent listens", m.State)
	}
	listen(-time.Second)
	if m = w.await(m, time.Minute); m.Owner != "anthropic/claude-sonnet-4-5" {
		t.Fatalf("answered by %q: %q", m.Owner, m.Answer)
	}
}
