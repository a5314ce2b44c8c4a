package launch

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

// setUp makes a change with one defect, and a fake model that is its panel.
func setUp(t *testing.T) (*gitrepo.Repo, *model.Server, Options) {
	repo := gitrepo.Change(t, map[string]string{"a.txt": "one\n"}, map[string]string{"a.txt": "two # BUG(medium): the total is never saved\n"})
	server := model.Start(model.Options{})
	t.Cleanup(server.Close)
	return repo, server, Options{
		Dir: repo.Dir, Environ: slices.Concat(repo.Env, server.Env(), []string{"TRIBUNAL_STATE=" + t.TempDir()}),
		Flags: config.Flags{"models": {"openai/gpt-5"}},
	}
}

// start stores a run and leaves it undriven.
func start(t *testing.T, o Options) *review.Record {
	t.Helper()
	r, err := Prepare(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if _, err := r.Pass.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return r.Pass.Record()
}

func drive(t *testing.T, environ []string, runID string) (*Review, *review.Record) {
	t.Helper()
	r, err := Reopen(t.Context(), Options{Environ: environ}, runID)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	record, err := r.Pass.Drive(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return r, record
}

func TestReopenGoesOnWithTheSettingsThatTheRunBeganWith(t *testing.T) {
	for name, disturb := range map[string]func(*gitrepo.Repo){
		"broken config":   func(repo *gitrepo.Repo) { repo.Write(config.RepositoryFile, "nonsense: [") },
		"repository gone": func(repo *gitrepo.Repo) { _ = os.RemoveAll(repo.Dir) },
	} {
		t.Run(name, func(t *testing.T) {
			repo, server, o := setUp(t)
			repo.Write(config.RepositoryFile, "fail_on: medium\nmax_tokens: 2000000\njudge: anthropic/claude-sonnet-4-5\n")
			o.Description = "Keep the running total."
			runID := start(t, o).Run.ID
			disturb(repo)

			r, record := drive(t, o.Environ, runID)
			if record.Run.Verdict != review.Blocked || r.Site.Settings.MaxTokens != 2000000 {
				t.Fatalf("got %s %q", record.Run.Verdict, record.Run.Reasons)
			}
			if by := record.Findings[0].Ruling.By; by != "anthropic/claude-sonnet-4-5" {
				t.Errorf("ruled by %s", by)
			}
			if !slices.ContainsFunc(server.Requests(), func(r *model.Request) bool { return strings.Contains(r.Prompt, o.Description) }) {
				t.Error("the description was lost")
			}
		})
	}
}

func TestReopenWithoutAKeyNeverPasses(t *testing.T) {
	_, _, o := setUp(t)
	runID := start(t, o).Run.ID
	r, record := drive(t, append(o.Environ, "OPENAI_API_KEY=", "OPENAI_API_KEY_FILE="+t.TempDir()+"/none"), runID)
	if r.Unready == nil || record.Run.Verdict != review.Incomplete {
		t.Errorf("got %s; unready: %v", record.Run.Verdict, r.Unready)
	}
}

func TestSavedSettingsHoldNoKey(t *testing.T) {
	_, _, o := setUp(t)
	o.Flags["command"] = []string{"mine=review --key " + model.Key}
	o.Description, o.Checks = "uses "+model.Key, "printed "+model.Key
	if settings := string(start(t, o).Run.Settings); strings.Contains(settings, model.Key) || !strings.Contains(settings, "mine=review") {
		t.Errorf("saved %s", settings)
	}
}

func TestWhichReviewARunBelongsTo(t *testing.T) {
	repo, _, o := setUp(t)
	reviewOf := func(o Options, name string, pr *review.PullRequest) review.Review {
		o.Flags, o.PullRequest = config.Flags{"models": {"builtin"}}, pr
		if name != "" {
			o.Flags["review_id"] = []string{name}
		}
		return start(t, o).Review
	}
	branch := reviewOf(o, "", nil)
	if again := reviewOf(o, branch.ID, nil); branch.Name != "change" || again.ID != branch.ID || again.Name != "change" {
		t.Errorf("a review's id gave %+v, want %+v", again, branch)
	}
	if pull := reviewOf(o, "named", &review.PullRequest{Number: 7}); pull.Name != "#7" {
		t.Errorf("a pull request gave %+v", pull)
	}
	if odd := reviewOf(o, "a/b c", nil); odd.Name != "a/b c" || strings.ContainsAny(odd.ID, "/ ") {
		t.Errorf("an odd name gave %+v", odd)
	}
	here, elsewhere := reviewOf(o, "named", nil), o
	elsewhere.Dir = t.TempDir()
	repo.Git("clone", "-q", repo.Dir, elsewhere.Dir)
	if there := reviewOf(elsewhere, "named", nil); here.ID != "named" || there.ID == here.ID {
		t.Errorf("two repositories gave %+v and %+v", here, there)
	}
}

func TestAPullRequestTakesItsPolicyFromTheBase(t *testing.T) {
	repo, _, o := setUp(t)
	repo.Write(config.RepositoryFile, "fail_on: none\n")
	repo.Commit("Loosen")
	o.Change.Range, o.PullRequest = "main...change", &review.PullRequest{Number: 7}
	if got := start(t, o).Run.Rules.FailOn; got != review.High {
		t.Errorf("fail_on is %s", got)
	}
}
