package team

import (
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/store"
)

type repositories = map[string]config.TeamRepository

func TestFaultsInTheSettingsAreNamed(t *testing.T) {
	all := repositories{"*": {}}
	for words, settings := range map[string]config.Team{
		"team.url":              {URL: "tribunal.example.com"},
		"team.repositories":     {Forges: map[string]config.TeamForge{"github": {}}},
		"host/owner/name":       {Repositories: repositories{"https://github.com/acme/shop": {}}},
		"forges.work: set kind": {Repositories: all, Forges: map[string]config.TeamForge{"work": {}}},
		"forges.Gitea: set url": {Repositories: all, Forges: map[string]config.TeamForge{"Gitea": {}}},
		"go together":           {Repositories: all, Forges: map[string]config.TeamForge{"github": {AppID: 1}}},
		"no RSA private key":    {Repositories: all, Forges: map[string]config.TeamForge{"github": {AppID: 1, AppKeyFile: "team.go"}}},
	} {
		base := launch.Options{Environ: []string{launch.DatabaseVariable + "=never reached"}}
		if _, err := Open(t.Context(), Options{Settings: settings, Base: base, Masker: secret.New()}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestTheLongestKeySetsTheDailyBudget(t *testing.T) {
	team := &Team{Options: Options{Settings: config.Team{Repositories: repositories{
		"gitlab.com/acme/**": {DailyBudget: new(20.0)}, "gitlab.com/acme/old/*": {DailyBudget: new(0.0)}, "gitlab.com/acme/shop": {},
	}}}}
	for name, want := range map[string]float64{"gitlab.com/Acme/Shop": 20, "gitlab.com/acme/old/till": 0, "gitlab.com/acme-too/shop": math.Inf(1)} {
		if got := team.dailyBudget(name); got != want || team.allows(name) == math.IsInf(want, 1) {
			t.Errorf("%s has $%g, want $%g", name, got, want)
		}
	}
}

func TestRacingChargesStayWithinTheDailyBudget(t *testing.T) {
	st, err := store.Memory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	team := &Team{Options: Options{Store: st, Settings: config.Team{DailyBudget: new(1.0)}}}
	shop := review.Repository{ID: "shop"}
	var allowed atomic.Int64
	var group sync.WaitGroup
	for range 30 {
		group.Go(func() {
			if team.spend(t.Context(), shop)(0.05, 50_000, false) == nil {
				allowed.Add(1)
			}
		})
	}
	group.Wait()
	// What is already paid counts past the cap, and neither another repository nor another day shares it.
	_, dayErr := st.Spend(t.Context(), "shop", time.Now().AddDate(0, 0, 2), 1, 1)
	err = errors.Join(dayErr, team.spend(t.Context(), shop)(0.25, 0, true), team.spend(t.Context(), review.Repository{ID: "till"})(1, 0, false))
	if spent, _ := st.Spent(t.Context(), "shop", time.Now()); err != nil || allowed.Load() != 10 || spent != 1.25 {
		t.Errorf("%d charges were allowed, and $%g spent: %v", allowed.Load(), spent, err)
	}
}

func TestTheLogHoldsNoKeyAndNoQuotedInput(t *testing.T) {
	var out strings.Builder
	NewLog(&out, secret.New("a-known-key-0123456789")).Error("failed", "error", errors.New("a-known-key-0123456789 was refused\n> 3 | total = None"))
	if line := out.String(); !strings.Contains(line, "was refused") || strings.Contains(line, "a-known-key") || strings.Contains(line, "total") {
		t.Error(line)
	}
}
