package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/team"
	"github.com/tribunal-review/tribunal/internal/team/signin"
)

// joinTeam makes the hosting launch as the team's settings say and, on PostgreSQL, queue its runs.
func (h *hosting) joinTeam(ctx context.Context) (*team.Team, error) {
	base := h.site.Options
	if base.Dir = h.site.StateDir(); base.Dir == "" && len(h.team.Forges) > 0 {
		return nil, errors.New("mirrors of the team's repositories need a state folder; set TRIBUNAL_STATE to one that can be written")
	}
	t, err := team.Open(ctx, team.Options{Settings: h.team, Store: h.Store, Base: base, Local: h.Launcher, Masker: h.Masker, Log: h.Log})
	if err != nil {
		return nil, err
	}
	if h.Launcher = t.Launcher; t.Queued() {
		h.Starter = t
	}
	return t, nil
}

// gate refuses a server that others could reach and nobody could sign in to.
func (h *hosting) gate(ctx context.Context, listen string, loopback bool) (*signin.Gate, error) {
	gate, err := signin.New(ctx, h.Store, h.team, h.site.Getenv)
	if err != nil || loopback {
		return gate, err
	}
	admits, err := gate.Admits(ctx)
	if err == nil && !admits {
		err = fmt.Errorf("--listen %s: the local token is for this machine only, and listening beyond it needs sign-in; "+
			"set team.oidc, or run tribunal token create, or listen on 127.0.0.1", listen)
	}
	return gate, err
}

// mountTeam adds webhooks and metrics. Metrics need a token unless only this machine can ask.
func mountTeam(server *api.Server, t *team.Team, loopback bool) error {
	switch {
	case !t.Queued():
		return nil
	case loopback && t.Settings.URL == "":
		server.HandleOpen("GET /metrics", http.HandlerFunc(t.Metrics))
	default:
		server.Handle("GET /metrics", func(w http.ResponseWriter, r *http.Request, caller api.Caller) {
			if !caller.May(api.Read, api.AnyRepository) {
				api.WriteError(w, api.Fail(http.StatusForbidden, "metrics add up every repository, so they need a token made with --grant '*=read'"))
				return
			}
			t.Metrics(w, r)
		})
	}
	return t.MountWebhooks(server)
}
