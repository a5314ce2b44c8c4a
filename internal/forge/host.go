package forge

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/proc"
)

// TokenSource gives a token that is good now, or "" for none. It is asked before each request.
type TokenSource func(ctx context.Context) (string, error)

// StaticToken is a token that never changes.
func StaticToken(token string) TokenSource {
	return func(context.Context) (string, error) { return strings.TrimSpace(token), nil }
}

// Host is one forge, with the token that goes to it and nowhere else.
type Host struct {
	Kind Kind
	// URL is its front page and API the root of its REST API, both with no final slash.
	URL, API string
	Token    TokenSource
	// apiOnly is set where the token was given for an API that may not be this host's own.
	apiOnly bool
}

// Hosts are the forges that the user has vouched for. The first match counts.
type Hosts []Host

const githubCom = "https://github.com"

// NewHost is a forge with its API at the usual place. A bare name means https, and a nil token none.
func NewHost(kind Kind, address string, token TokenSource) Host {
	h := Host{Kind: kind, URL: root(address), Token: token}
	if token == nil {
		h.Token = StaticToken("")
	}
	h.API = h.URL + routes[kind].api
	if kind == GitHub && (h.URL == githubCom || strings.HasSuffix(h.URL, ".ghe.com")) {
		h.API = strings.Replace(h.URL, "://", "://api.", 1)
	}
	return h
}

func root(address string) string {
	if address = strings.TrimSpace(address); address != "" && !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return origin(u) + strings.TrimRight(u.Path, "/")
	}
	return address
}

// KnownHosts are the forges that the usual variables name, then the public ones.
// Each token variable belongs to exactly one of them.
func KnownHosts(environ []string, getenv func(string) string) Hosts {
	first := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, strings.TrimSpace(getenv(name)))
		}
		return value
	}
	var hosts Hosts
	add := func(kind Kind, address, api, token string) {
		if address == "" {
			return
		}
		h := NewHost(kind, address, StaticToken(token))
		if h.API = cmp.Or(root(api), h.API); kind == GitHub && token == "" {
			h.Token = ghToken(h.URL, environ, getenv)
		}
		hosts = append(hosts, h)
	}

	gitea, giteaToken := first("GITEA_SERVER_URL", "GITEA_URL", "FORGEJO_SERVER_URL", "FORGEJO_URL"), first("GITEA_TOKEN", "FORGEJO_TOKEN")
	server, api, token := root(first("GITHUB_SERVER_URL")), root(first("GITHUB_API_URL")), first("GH_TOKEN", "GITHUB_TOKEN")
	enterprise := first("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
	switch ghHost := root(first("GH_HOST")); {
	case actionsKind(getenv) == Gitea:
		// Gitea's runner speaks of its own server in GitHub's variables.
		gitea, giteaToken = cmp.Or(server, gitea), cmp.Or(giteaToken, first("GITHUB_TOKEN"))
	case server != "":
		add(GitHub, server, api, cmp.Or(token, enterpriseOnly(server, enterprise)))
	case strings.HasSuffix(api, routes[GitHub].api):
		add(GitHub, strings.TrimSuffix(api, routes[GitHub].api), api, cmp.Or(token, enterprise))
	case api != "":
		add(GitHub, strings.Replace(api, "://api.", "://", 1), api, token)
		add(GitHub, githubCom, api, token)
		hosts[len(hosts)-1].apiOnly = true
	case strings.HasSuffix(ghHost, ".ghe.com"):
		add(GitHub, ghHost, "", token)
	default:
		add(GitHub, githubCom, "", token)
		add(GitHub, ghHost, "", enterprise)
	}
	add(Gitea, gitea, "", giteaToken)

	api = root(first("CI_API_V4_URL"))
	server = cmp.Or(first("CI_SERVER_URL"), strings.TrimSuffix(api, routes[GitLab].api), first("GITLAB_HOST", "GITLAB_URL"), "gitlab.com")
	add(GitLab, server, api, first("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"))

	add(GitHub, githubCom, "", "")
	add(GitLab, "gitlab.com", "", "")
	add(Gitea, "codeberg.org", "", "")
	add(Gitea, "gitea.com", "", "")
	return hosts
}

func enterpriseOnly(server, token string) string {
	if server == githubCom {
		return ""
	}
	return token
}

// LoggedIn is the GitHub host of that name, with the token that gh holds for it, if any.
func LoggedIn(address string, environ []string, getenv func(string) string) Host {
	return NewHost(GitHub, address, ghToken(root(address), environ, getenv))
}

// ghToken asks gh, once, for the login that it has stored for a host.
func ghToken(address string, environ []string, getenv func(string) string) TokenSource {
	var once sync.Once
	var token string
	return func(ctx context.Context) (string, error) {
		once.Do(func() {
			name, secure := strings.CutPrefix(address, "https://")
			program, found := proc.Find("gh", getenv("PATH"))
			if !secure || !found {
				return
			}
			// gh would answer with these variables for any host at all.
			env := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
				variable, _, _ := strings.Cut(entry, "=")
				return strings.HasSuffix(variable, "_TOKEN")
			})
			args := []string{"auth", "token", "--hostname", name}
			if out, err := proc.Run(ctx, proc.Spec{Path: program, Args: args, Env: env, Timeout: 30 * time.Second}); err == nil && out.ExitCode == 0 {
				token = strings.TrimSpace(out.Stdout)
			}
		})
		return token, nil
	}
}

// TokenHint says how to give the host a token.
func (h Host) TokenHint() string {
	switch {
	case h.Kind == GitLab:
		return "set GITLAB_TOKEN, and GITLAB_HOST to " + h.URL
	case h.Kind == Gitea:
		return "set GITEA_TOKEN, and GITEA_URL to " + h.URL
	case h.URL == githubCom:
		return "set GITHUB_TOKEN, or run gh auth login"
	}
	return "set GITHUB_TOKEN, and GITHUB_SERVER_URL to " + h.URL + ", or run gh auth login"
}

// GitCredential is the Basic credential with which git may fetch from a remote's
// URL. It is empty unless that is on this host and has no credentials of its own.
func (h Host) GitCredential(ctx context.Context, remote string) (string, error) {
	u := parseRemote(remote)
	if u == nil || h.apiOnly || u.User != nil || !strings.HasPrefix(origin(u)+u.Path, h.URL+"/") {
		return "", nil
	}
	token, err := h.Token(ctx)
	if token == "" {
		return "", err
	}
	// GitHub wants this user name for an App's token; the others take any.
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token)), err
}
