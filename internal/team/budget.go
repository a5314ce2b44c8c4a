package team

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/team/signin"
)

// allows reports whether a repository's pull requests may be reviewed.
func (t *Team) allows(name string) bool {
	for glob := range t.Settings.Repositories {
		if signin.Matches(glob, name) {
			return true
		}
	}
	return false
}

// dailyBudget is that of the longest key that fits the repository and sets one, else the team's.
func (t *Team) dailyBudget(name string) float64 {
	budget, longest := math.Inf(1), 0
	if t.Settings.DailyBudget != nil {
		budget = *t.Settings.DailyBudget
	}
	for glob, r := range t.Settings.Repositories {
		if r.DailyBudget != nil && signin.Matches(glob, name) && (len(glob) > longest || len(glob) == longest && *r.DailyBudget < budget) {
			budget, longest = *r.DailyBudget, len(glob)
		}
	}
	return budget
}

// spend charges each call to the repository's day in the store before it is made,
// so the cap holds however many workers spend at once. It is nil where there is no cap.
func (t *Team) spend(ctx context.Context, repository review.Repository) engine.Spend {
	ctx, budget := store.Patient(context.WithoutCancel(ctx)), t.dailyBudget(repository.Name)
	if math.IsInf(budget, 1) {
		return nil
	}
	return func(usd float64, tokens int, paid bool) error {
		limit := budget
		if paid {
			limit = math.Inf(1)
		}
		allowed, err := t.Store.Spend(ctx, repository.ID, time.Now(), usd+float64(tokens)/config.TokensPerDollar, limit)
		if err == nil && !allowed {
			err = fmt.Errorf("the repository's daily budget of $%g is used up until 00:00 UTC", budget)
		}
		return err
	}
}
