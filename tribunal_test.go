package tribunal_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
)

func options(t *testing.T, head string, fake model.Options) (tribunal.Options, *model.Server) {
	repo := gitrepo.Change(t, map[string]string{"a.txt": "one\n"}, map[string]string{"a.txt": head})
	server := model.Start(fake)
	t.Cleanup(server.Close)
	return tribunal.Options{
		Dir: repo.Dir, Environ: slices.Concat(repo.Env, server.Env(), []string{"TRIBUNAL_STATE=" + t.TempDir()}), Models: []string{"openai/gpt-5"},
	}, server
}

func mustReview(t *testing.T, ctx context.Context, o tribunal.Options, want tribunal.Verdict) *tribunal.Result {
	t.Helper()
	result, err := tribunal.Review(ctx, o)
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != want {
		t.Fatalf("got %s %q, want %s", result.Verdict, result.Reasons, want)
	}
	return result
}

func TestPlanReviewDismiss(t *testing.T) {
	o, server := options(t, "two # BUG(high): the total is never saved\n", model.Options{})
	if plan, err := tribunal.DryRun(t.Context(), o); err != nil || plan.Estimate.Calls == 0 || len(server.Requests()) > 0 {
		t.Fatalf("got %+v, %v", plan, err)
	}
	result := mustReview(t, t.Context(), o, tribunal.Blocked)
	var text strings.Builder
	if err := result.Write(&text, "markdown"); err != nil || !strings.Contains(text.String(), "the total is never saved") {
		t.Errorf("got %s, %v", &text, err)
	}
	if err := tribunal.Dismiss(t.Context(), o, result.Findings[0].ID, "bored", ""); err == nil {
		t.Error("an unknown reason was accepted")
	}
	if err := tribunal.Dismiss(t.Context(), o, result.Findings[0].ID, "waived", "later"); err != nil {
		t.Fatal(err)
	}
	if again := mustReview(t, t.Context(), o, tribunal.Clean); again.Usage.Calls != 0 {
		t.Errorf("the rerun made %d calls", again.Usage.Calls)
	}
}

func TestEarlierFindingsBlockUntilRuled(t *testing.T) {
	o, _ := options(t, "two\n", model.Options{})
	o.Models = []string{"builtin"}
	o.Earlier = []tribunal.Finding{{ID: "mine", Claim: tribunal.Claim{
		Location: tribunal.Location{Path: "a.txt", Line: 1, Quote: "two"}, Title: "should be three", Severity: "high",
	}}}
	if f := mustReview(t, t.Context(), o, tribunal.Blocked).Findings[0]; f.ID != "mine" {
		t.Errorf("got %+v", f)
	}
}

func TestACancelledReviewIsIncomplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	o, _ := options(t, "two\n", model.Options{Respond: func(*model.Request) model.Reply {
		cancel()
		return model.Reply{Fault: model.Hang}
	}})
	mustReview(t, ctx, o, tribunal.Incomplete)
}

func TestRefusals(t *testing.T) {
	o, _ := options(t, "two\n", model.Options{})
	o.Settings = map[string]string{"min_vendors": "2"}
	if _, err := tribunal.Review(t.Context(), o); !errors.Is(err, tribunal.ErrGuard) {
		t.Errorf("got %v", err)
	}
	o.Settings = map[string]string{"failon": "low"}
	if _, err := tribunal.Review(t.Context(), o); err == nil || !strings.Contains(err.Error(), "failon") {
		t.Errorf("got %v", err)
	}
}
