// Package signin tells a team's server who calls: a token's holder, or a person
// who signed in by OpenID Connect. All that it knows of them is in the store, so
// any server can take any request.
package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Gate authenticates requests.
type Gate struct {
	store *store.Store
	team  config.Team
	// provider is nil where people cannot sign in.
	provider *provider
}

// New checks the settings, and reads the identity provider's own where there is one.
func New(ctx context.Context, st *store.Store, team config.Team, getenv func(string) string) (_ *Gate, err error) {
	for who, grants := range team.Rights {
		if err := errors.Join(checkPeople(who), CheckGrants(grants)); err != nil {
			return nil, fmt.Errorf("team.rights: %w", err)
		}
	}
	g := &Gate{store: st, team: team}
	if team.OIDC != nil {
		if g.provider, err = discover(ctx, team, getenv); err != nil {
			return nil, fmt.Errorf("team.oidc: %w", err)
		}
	}
	return g, nil
}

// Admits reports whether anybody could get in.
func (g *Gate) Admits(ctx context.Context) (bool, error) {
	tokens, err := g.store.Tokens(ctx, false)
	return g.provider != nil || len(tokens) > 0, err
}

// Authenticator knows stored tokens and sessions. It leaves a request with neither
// to local, or refuses it where local is nil.
func (g *Gate) Authenticator(local api.Authenticator) api.Authenticator {
	return func(r *http.Request) (api.Caller, error) {
		secret := g.secret(r)
		if secret == "" && local != nil {
			return local(r)
		}
		token, err := g.store.Token(r.Context(), secret)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return api.Caller{}, api.Fail(http.StatusUnauthorized,
				"sign in, or send a token that is neither revoked nor expired as Authorization: Bearer; `tribunal token create` makes one")
		case err != nil:
			return api.Caller{}, api.Fail(http.StatusServiceUnavailable, "the store does not answer")
		}
		caller := api.Caller{Name: token.Name, Agent: !token.Person}
		// The agent's name is its own choice, so it is only ever shown beside the holder's.
		if agent := report.Line(r.Header.Get(api.AgentHeader)); agent != "" {
			caller.Name, caller.Agent = fmt.Sprintf("%s (%.100s)", token.Name, agent), true
		}
		caller.Rights, err = g.rights(r.Context(), token)
		return caller, err
	}
}

// secret is the request's stored token or session, if it has one.
func (g *Gate) secret(r *http.Request) string {
	secret := api.Bearer(r)
	if cookie, err := r.Cookie(g.cookieName(sessionCookie)); err == nil && secret == "" {
		secret = cookie.Value
	}
	if !strings.HasPrefix(secret, store.TokenPrefix) {
		return ""
	}
	return secret
}

// recheck is how long a stream can outlive its token.
const recheck = 5 * time.Second

// Watch ends a stream or a long poll once its token is revoked or has expired.
func (g *Gate) Watch(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, end := context.WithCancel(r.Context())
		defer end()
		if secret := g.secret(r); secret != "" {
			go func() {
				for tick := time.Tick(recheck); ; {
					select {
					case <-ctx.Done():
						return
					case <-tick:
						if _, err := g.store.Token(ctx, secret); errors.Is(err, store.ErrNotFound) {
							end()
						}
					}
				}
			}()
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
