// Package team makes one service of any number of servers and workers that share
// only a database. Servers turn webhooks and API calls into jobs; workers do them.
//
// There are two kinds of job, and each is safe to repeat. A pull job compares a pull
// request with its latest run, and then starts, cancels or publishes. A run job works a stored run.
package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/team/queue"
	"github.com/tribunal-review/tribunal/internal/team/signin"
)

// lease is how long a dead worker keeps its jobs and assignments.
const lease = 15 * time.Second

// Options are what a process brings to the team.
type Options struct {
	Settings config.Team
	Store    *store.Store
	// Base is where launches on a forge's repositories start. Its Dir is no checkout.
	Base launch.Options
	// Local launches on repositories that have a folder.
	Local api.Launcher
	// Masker is told of the team's secrets. Log should use it.
	Masker *secret.Masker
	Log    *slog.Logger
}

// Team is one process's part in the service.
type Team struct {
	Options
	getenv func(string) string
	forges map[string]*host
	// queue is nil on SQLite, where a server works its own runs.
	queue *queue.Queue
	// appTokens holds a forge.TokenSource by repository URL.
	appTokens sync.Map
}

// Open checks the settings and, on PostgreSQL, connects to the queue. Close the team after use.
func Open(ctx context.Context, o Options) (_ *Team, err error) {
	t := &Team{Options: o, getenv: config.Getenv(o.Base.Environ), forges: map[string]*host{}}
	if err := t.check(); err != nil {
		return nil, err
	}
	for name, settings := range o.Settings.Forges {
		if t.forges[name], err = t.newHost(name, settings); err != nil {
			return nil, fmt.Errorf("team.forges.%s: %w", name, err)
		}
	}
	if o.Settings.OIDC != nil {
		o.Masker.Add(t.getenv(signin.SecretVariable(o.Settings.OIDC)))
	}
	database := t.getenv(launch.DatabaseVariable)
	if database == "" {
		return t, nil
	}
	o.Masker.Add(database)
	if err := t.register(ctx); err != nil {
		return nil, err
	}
	if t.queue, err = queue.Open(ctx, database, slog.New(warnings{o.Log.Handler()})); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Team) check() error {
	s := t.Settings
	public, err := url.Parse(s.URL)
	switch {
	case s.URL != "" && (err != nil || public.Host == "" || !slices.Contains([]string{"http", "https"}, public.Scheme) || len(public.Path) > 1):
		return fmt.Errorf("team.url: write %q as https://HOST, with no path", s.URL)
	case len(s.Forges) > 0 && t.getenv(launch.DatabaseVariable) == "":
		return errors.New("team.forges: webhooks need the queue in PostgreSQL; set " + launch.DatabaseVariable)
	case len(s.Forges) > 0 && len(s.Repositories) == 0:
		return errors.New("team.repositories: name those that may be reviewed, as in github.com/acme/*: {}")
	}
	for glob := range s.Repositories {
		if err := signin.CheckGlob(glob); err != nil {
			return fmt.Errorf("team.repositories: %w", err)
		}
	}
	return nil
}

// Queued reports whether runs are jobs, which makes the team an api.Starter.
func (t *Team) Queued() bool { return t.queue != nil }

// Close releases the queue.
func (t *Team) Close() {
	if t.Queued() {
		t.queue.Close()
	}
}

// Launcher implements api.Launcher. It adds the repository's daily budget and its forge's token.
func (t *Team) Launcher(ctx context.Context, repository review.Repository, run *review.Run) (o launch.Options, err error) {
	at, hosted := t.addressOf(repository)
	switch {
	case hosted && run == nil && !t.allows(repository.Name):
		return o, api.Conflict("%s is not among team.repositories", repository.Name)
	case hosted:
		o = t.Base
		o.Hosts, o.Environ = forge.Hosts{at.Host}, t.environ(at)
	default:
		o, err = t.Local(ctx, repository, run)
	}
	o.Store, o.Repository, o.PolicyFromBase, o.Spend, o.Lease = t.Store, &repository, true, t.spend(ctx, repository), lease
	return o, err
}
