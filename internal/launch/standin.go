package launch

import (
	"context"
	"errors"
	"slices"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// ErrNoStandIn says that no model which can call tools is set up.
var ErrNoStandIn = errors.New("no model that can call tools is set up")

// StandIn returns the model that answers a person's messages about a run: the run's
// judge or first reviewer, else the one configured under the server's flags. Its meter
// holds it to what used has left of the run's budget, or of a lower one among those flags.
func (r *Review) StandIn(ctx context.Context, server config.Flags, used review.Usage) (worker.Worker, worker.Meter, error) {
	w := talker(r.Panel)
	if w == nil {
		o := r.Site.Options
		o.Flags = server
		site, err := Open(ctx, o)
		if err != nil {
			return nil, nil, errors.Join(ErrNoStandIn, err)
		}
		defer site.Close()
		configured, err := panel.Build(ctx, site.PanelOptions())
		if err != nil || talker(configured) == nil {
			return nil, nil, errors.Join(ErrNoStandIn, err)
		}
		w = talker(configured)
	}
	limit := r.request.Budget
	if server["budget"] != nil {
		set, err := config.Load(config.Sources{Flags: server, Getenv: r.Site.Getenv})
		if err != nil {
			return nil, nil, err
		}
		limit = budget(min(limit.USD, set.Budget), min(limit.Tokens, set.TokenBudget()))
	}
	return w, limit.Meter(w.Reviewer(), used, r.Site.Spend), nil
}

func talker(p *panel.Panel) worker.Worker {
	for _, w := range slices.Concat([]worker.Worker{p.Judge}, p.Workers) {
		if w != nil && !w.Reviewer().Opaque && !w.Reviewer().NoTools {
			return w
		}
	}
	return nil
}
