package web

import (
	"crypto/rand"
	"crypto/subtle"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	signInPath = "/sign-in"
	// linkLife is how long a browser has to start.
	linkLife = 2 * time.Minute
)

// LocalSession signs browsers in to a server that the local token guards.
type LocalSession struct {
	token, user string

	mu    sync.Mutex
	codes map[string]time.Time
}

// NewLocalSession makes browsers that show the token, or a Link, act as the user.
func NewLocalSession(token, user string) *LocalSession {
	return &LocalSession{token: token, user: user, codes: map[string]time.Time{}}
}

// Mount adds the pages, and the way to sign in to them, to a server that uses Authenticate.
func (l *LocalSession) Mount(server *api.Server) {
	s := mount(server, signInPath, "")
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		server.HandleOpen(method+" "+signInPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { l.signIn(s, w, r) }))
	}
}

// Link makes a path that signs one browser in, once. It holds no token, so it may stay in the history.
func (l *LocalSession) Link() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.codes, func(_ string, end time.Time) bool { return time.Now().After(end) })
	code := rand.Text()
	l.codes[code] = time.Now().Add(linkLife)
	return signInPath + "?code=" + code
}

func (l *LocalSession) redeem(code string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	end := l.codes[code]
	delete(l.codes, code)
	return time.Now().Before(end)
}

// cookie is named after the port, since a browser keeps one jar for all ports of a host.
func (l *LocalSession) cookie(r *http.Request) *http.Cookie {
	return &http.Cookie{
		Name: "tribunal_session_" + (&url.URL{Host: r.Host}).Port(), Value: review.Hash("session", r.Host, l.token),
		Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
}

// Authenticate is an api.Authenticator that takes the token or the session's cookie.
func (l *LocalSession) Authenticate(r *http.Request) (api.Caller, error) {
	want := l.cookie(r)
	if got, err := r.Cookie(want.Name); err != nil || api.Bearer(r) != "" || !l.matches(got.Value, want.Value) {
		return api.LocalToken(l.token, l.user)(r)
	}
	// SameSite takes another port of this host for the same site, and lets its pages
	// send the cookie. The server has checked Origin where there is one.
	from := r.Header.Get("Sec-Fetch-Site")
	embedded := from != "" && from != "same-origin" && r.Header.Get("Sec-Fetch-Dest") != "document"
	if embedded || r.Method != http.MethodGet && r.Method != http.MethodHead && r.Header.Get("Origin") == "" {
		return api.Caller{}, api.Fail(http.StatusForbidden, "a browser's session holds only for this server's own pages")
	}
	return api.Caller{Name: l.user, Rights: api.Everything()}, nil
}

func (l *LocalSession) matches(got, want string) bool {
	return l.token != "" && subtle.ConstantTimeCompare([]byte(got), []byte(want)) == 1
}

type signInView struct {
	chrome
	Next, Refusal string
}

func (l *LocalSession) signIn(s *site, w http.ResponseWriter, r *http.Request) {
	next := r.FormValue("next")
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsAny(next, "\\\t\r\n") {
		next = "/"
	}
	code := r.URL.Query().Get("code")
	_, stranger := l.Authenticate(r)
	if l.redeem(code) || l.matches(strings.TrimSpace(r.PostFormValue("token")), l.token) || stranger == nil {
		http.SetCookie(w, l.cookie(r))
		http.Redirect(w, r, next, http.StatusSeeOther)
		return
	}
	shown, status := signInView{chrome: (&visit{Request: r}).chrome("Sign in", ""), Next: next}, http.StatusUnauthorized
	switch {
	case r.Method == http.MethodPost:
		shown.Refusal = "That is not this server's token."
	case code != "":
		shown.Refusal = "That link has been used, or is too old."
	default:
		status = http.StatusOK
	}
	s.render(w, status, view{template: "sign-in", data: shown})
}
