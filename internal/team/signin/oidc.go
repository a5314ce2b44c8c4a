package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/store"
)

// The routes of signing in.
const (
	loginPath    = "/auth/login"
	callbackPath = "/auth/callback"
	// LogoutPath ends a browser's session, by POST.
	LogoutPath = "/auth/logout"
)

const (
	sessionCookie = "tribunal_team"
	attemptCookie = "tribunal_login_"
	sessionLife   = 12 * time.Hour
	attemptLife   = 10 * time.Minute
)

type provider struct {
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
	client   *http.Client
}

// SecretVariable names the variable that holds the client's secret.
func SecretVariable(o *config.OIDC) string { return cmp.Or(o.SecretEnv, "TRIBUNAL_OIDC_SECRET") }

func discover(ctx context.Context, team config.Team, getenv func(string) string) (*provider, error) {
	o := team.OIDC
	issuer, err := url.Parse(o.Issuer)
	switch {
	case o.Issuer == "" || o.ClientID == "":
		return nil, errors.New("set both issuer and client_id")
	case team.URL == "":
		return nil, errors.New("set team.url too: the provider sends people back to it")
	case err != nil || issuer.Scheme != "https" && !api.IsLoopback(issuer.Host):
		return nil, fmt.Errorf("the issuer %q must be an https URL", o.Issuer)
	case o.SecretEnv != "" && getenv(o.SecretEnv) == "":
		return nil, fmt.Errorf("%s is not set", o.SecretEnv)
	}
	client := &http.Client{Timeout: 15 * time.Second}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, client), o.Issuer)
	if err != nil {
		return nil, fmt.Errorf("read the configuration of %s: %w", o.Issuer, err)
	}
	return &provider{client: client, verifier: found.Verifier(&oidc.Config{ClientID: o.ClientID}), oauth: oauth2.Config{
		ClientID: o.ClientID, ClientSecret: getenv(SecretVariable(o)), Endpoint: found.Endpoint(),
		RedirectURL: strings.TrimSuffix(team.URL, "/") + callbackPath, Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, o.Scopes...),
	}}, nil
}

// Mount adds the routes by which people sign in and out, and returns the path at which signing in starts.
func (g *Gate) Mount(server *api.Server) string {
	if g.provider == nil {
		server.HandleOpen("GET "+loginPath, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			api.WriteError(w, api.Fail(http.StatusUnauthorized, "this server takes only tokens; people can sign in once team.oidc is set"))
		}))
		return loginPath
	}
	server.HandleOpen("GET "+loginPath, http.HandlerFunc(g.login))
	server.HandleOpen("GET "+callbackPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := g.callback(w, r); err != nil {
			server.Log.Warn("sign-in failed", "error", err)
			api.WriteError(w, api.Fail(http.StatusUnauthorized, "signing in failed, and the server's log says why; start again at %s", loginPath))
		}
	}))
	server.HandleOpen("POST "+LogoutPath, http.HandlerFunc(g.logout))
	return loginPath
}

// login keeps the attempt in a cookie named by its state, which ties the answer
// to this browser and lets several tabs sign in at once.
func (g *Gate) login(w http.ResponseWriter, r *http.Request) {
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"nonce": {nonce}, "verifier": {verifier}, "next": {ownPath(r.URL.Query().Get("next"))}}
	g.setCookie(w, attemptCookie+state, attempt.Encode(), attemptLife)
	http.Redirect(w, r, g.provider.oauth.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusFound)
}

func (g *Gate) callback(w http.ResponseWriter, r *http.Request) error {
	answer := r.URL.Query()
	cookie, err := r.Cookie(g.cookieName(attemptCookie + answer.Get("state")))
	if err != nil {
		return errors.New("the browser began no sign-in with that state, or took too long")
	}
	g.setCookie(w, attemptCookie+answer.Get("state"), "", -time.Second)
	if refusal := answer.Get("error"); refusal != "" {
		return fmt.Errorf("the provider answered %.100q", refusal)
	}
	attempt, err := url.ParseQuery(cookie.Value)
	if err != nil {
		return err
	}
	id, err := g.provider.redeem(r.Context(), answer.Get("code"), attempt)
	if err != nil {
		return err
	}
	session, err := sessionOf(id, cmp.Or(g.team.OIDC.GroupsClaim, "groups"))
	if err != nil {
		return err
	}
	_, secret, err := g.store.CreateToken(r.Context(), session)
	if err != nil {
		return err
	}
	g.setCookie(w, sessionCookie, secret, sessionLife)
	http.Redirect(w, r, ownPath(attempt.Get("next")), http.StatusSeeOther)
	return nil
}

func (p *provider) redeem(ctx context.Context, code string, attempt url.Values) (*oidc.IDToken, error) {
	ctx = oidc.ClientContext(ctx, p.client)
	token, err := p.oauth.Exchange(ctx, code, oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return nil, err
	}
	signed, _ := token.Extra("id_token").(string)
	id, err := p.verifier.Verify(ctx, signed)
	if err == nil && (id.Nonce == "" || subtle.ConstantTimeCompare([]byte(id.Nonce), []byte(attempt.Get("nonce"))) != 1) {
		return nil, errors.New("the ID token belongs to another sign-in: its nonce differs")
	}
	return id, err
}

// sessionOf names a person by an address that the provider has not called unverified,
// or else by their subject. A name that people choose themselves could be anyone's.
func sessionOf(id *oidc.IDToken, groupsClaim string) (store.Token, error) {
	var claims map[string]any
	if err := id.Claims(&claims); err != nil {
		return store.Token{}, err
	}
	subject := subjectPrefix + id.Subject
	session := store.Token{Name: report.Line(subject), Person: true, Identities: []string{subject}, Expires: time.Now().Add(sessionLife).UTC()}
	// Some providers send the flag as a string, and some send none.
	if address, _ := claims["email"].(string); address != "" && fmt.Sprint(claims["email_verified"]) != "false" {
		session.Name, session.Identities = report.Line(address), append(session.Identities, emailPrefix+address)
	}
	groups, isList := claims[groupsClaim].([]any)
	if !isList {
		groups = []any{claims[groupsClaim]}
	}
	for _, group := range groups {
		if name, ok := group.(string); ok {
			session.Identities = append(session.Identities, groupPrefix+name)
		}
	}
	return session, nil
}

func (g *Gate) logout(w http.ResponseWriter, r *http.Request) {
	session, err := g.store.Token(r.Context(), g.secret(r))
	if err == nil && len(session.Identities) > 0 {
		err = g.store.RevokeToken(r.Context(), session.ID)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		api.WriteError(w, err)
		return
	}
	g.setCookie(w, sessionCookie, "", -time.Second)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, "You are signed out.")
}

// ownPath keeps a redirect on this server. Browsers read a backslash as a slash.
func ownPath(next string) string {
	const longest = 1000
	if _, err := url.Parse(next); err != nil || len(next) > longest || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func (g *Gate) secure() bool { return strings.HasPrefix(g.team.URL, "https://") }

// cookieName takes the prefix that stops a sibling domain from planting the cookie.
func (g *Gate) cookieName(name string) string {
	if g.secure() {
		return "__Host-" + name
	}
	return name
}

func (g *Gate) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: g.secure(), SameSite: http.SameSiteLaxMode,
	})
}
