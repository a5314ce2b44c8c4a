package signin

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/issuer"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

type object = map[string]any

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// pair is two servers on one store, which take requests in turn.
type pair struct {
	url, dir string
	store    *store.Store
	issuer   *issuer.Server
}

func newPair(t *testing.T) *pair {
	p := &pair{issuer: issuer.Start(t), dir: t.TempDir()}
	p.store = must(store.Open(t.Context(), store.Options{Dir: p.dir}))
	t.Cleanup(func() { _ = p.store.Close() })
	for id, name := range map[string]string{"shop": "github.com/Acme/shop", "vault": "github.com/other/vault"} {
		must(0, p.store.Register(t.Context(), review.Repository{ID: id, Name: name}))
	}
	var servers [2]http.Handler
	var turn atomic.Int64
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { servers[turn.Add(1)%2].ServeHTTP(w, r) }))
	t.Cleanup(balancer.Close)
	p.url = balancer.URL
	for i := range servers {
		gate := must(New(t.Context(), p.store, config.Team{
			URL: p.url, OIDC: &config.OIDC{Issuer: p.issuer.URL, ClientID: issuer.ClientID},
			Rights: map[string]map[string]string{
				"*@example.com": {"github.com/acme/*": "read"}, "Group:shop": {"github.com/acme/shop": "triage"}, "sub:root": {"*": "admin"},
			},
		}, func(string) string { return issuer.ClientSecret }))
		server := api.New(api.Options{Store: p.store, Authenticator: gate.Authenticator(nil)})
		gate.Mount(server)
		server.Handle("/", func(w http.ResponseWriter, _ *http.Request, caller api.Caller) { _ = json.NewEncoder(w).Encode(caller) })
		servers[i] = gate.Watch(server)
	}
	return p
}

func browser() *http.Client { return &http.Client{Jar: must(cookiejar.New(nil))} }

// visit follows redirects, and says whom the last page took the visitor for.
func visit(client *http.Client, address string, headers ...string) (caller api.Caller, response *http.Response) {
	request := must(http.NewRequest(http.MethodGet, address, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response = must(client.Do(request))
	defer response.Body.Close()
	_ = json.NewDecoder(response.Body).Decode(&caller)
	return caller, response
}

func TestPeopleGetTheRightsOfTheirIdentities(t *testing.T) {
	p := newPair(t)
	for _, c := range []struct {
		claims            object
		name, shop, vault string
	}{
		{object{"email": "Ada@Example.com", "email_verified": true}, "Ada@Example.com", "read", ""},
		{object{"email": "ada@example.com", "groups": []string{"shop"}}, "ada@example.com", "triage", ""},
		{object{"email": "ada@example.com", "email_verified": false}, "sub:1", "", ""},
		{object{"email": "ada@example.com", "email_verified": "false"}, "sub:1", "", ""},
		{object{"email": "ada@example.com.test", "groups": "x@example.com"}, "ada@example.com.test", "", ""},
		{object{"email": "group:shop"}, "group:shop", "", ""},
		{object{"sub": "root"}, "sub:root", "admin", "admin"},
	} {
		p.issuer.Claims = c.claims
		caller, response := visit(browser(), p.url+loginPath+"?next=/reviews/1") //nolint:bodyclose // visit closes it
		got := []any{response.Request.URL.Path, caller.Name, caller.Agent, string(caller.Rights["shop"]), string(caller.Rights["vault"])}
		if want := []any{"/reviews/1", c.name, false, c.shop, c.vault}; !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %v, want %v", c.claims, got, want)
		}
	}
}

func status(client *http.Client, address string, headers ...string) int {
	_, response := visit(client, address, headers...) //nolint:bodyclose // visit closes it
	return response.StatusCode
}

func TestABadIDTokenSignsNobodyIn(t *testing.T) {
	p := newPair(t)
	for name, claims := range map[string]object{
		"nonce": {"nonce": "another"}, "no nonce": {"nonce": nil}, "audience": {"aud": "another"},
		"issuer": {"iss": "https://example.com"}, "expiry": {"exp": 1}, "signature": nil,
	} {
		p.issuer.Claims, p.issuer.Forge = claims, name == "signature"
		client := browser()
		if got, after := status(client, p.url+loginPath), status(client, p.url); got != 401 || after != 401 {
			t.Errorf("a wrong %s gives %d, then %d", name, got, after)
		}
	}
}

func TestAnAnswerHoldsOnlyInTheBrowserThatAsked(t *testing.T) {
	p := newPair(t)
	begin := func() (client *http.Client, answer *url.URL) {
		client = browser()
		client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
			if answer = r.URL; r.URL.Path == callbackPath {
				return http.ErrUseLastResponse
			}
			return nil
		}
		status(client, p.url+loginPath)
		client.CheckRedirect = nil
		return client, answer
	}
	ada, adas := begin()
	eve, eves := begin()
	if got := status(eve, adas.String()); got != 401 {
		t.Errorf("another browser's state gives %d", got)
	}
	_, third := begin()
	if got := status(eve, p.url+callbackPath+"?state="+eves.Query().Get("state")+"&code="+third.Query().Get("code")); got != 401 {
		t.Errorf("another browser's code gives %d", got)
	}
	if first, again := status(ada, adas.String()), status(ada, adas.String()); first != 200 || again != 401 {
		t.Errorf("the answer gives %d, and once more %d", first, again)
	}
	session := ada.Jar.Cookies(adas)[0].String()
	left, err := ada.Post(p.url+LogoutPath, "", nil)
	must(0, err)
	defer left.Body.Close()
	if got := status(http.DefaultClient, p.url, "Cookie", session); got != 401 {
		t.Errorf("after signing out, a copy of the cookie gives %d", got)
	}
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	for _, next := range []string{"", "https://example.com", "//example.com", `/\example.com`, "/\t/example.com", "reviews"} {
		if got := ownPath(next); got != "/" {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestTokens(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	token, secret, err := p.store.CreateToken(t.Context(), store.Token{Name: "ada", Person: true, Grants: map[string]string{"vault": "triage"}})
	must(0, err)
	bearer := []string{"Authorization", "Bearer " + secret}
	caller, _ := visit(http.DefaultClient, p.url, append(bearer, api.AgentHeader, "grace")...) //nolint:bodyclose // visit closes it
	if caller.Name != "ada (grace)" || !caller.Agent || !caller.May(api.Triage, "vault") || caller.May(api.Read, "shop") {
		t.Errorf("got %+v", caller)
	}
	for _, file := range must(filepath.Glob(filepath.Join(p.dir, "*"))) {
		if bytes.Contains(must(os.ReadFile(file)), []byte(strings.TrimPrefix(secret, store.TokenPrefix))) {
			t.Errorf("%s holds the secret", file)
		}
	}
	_, expired, err := p.store.CreateToken(t.Context(), store.Token{Name: "old", Expires: time.Now().Add(-time.Second)})
	if got := status(http.DefaultClient, p.url, "Authorization", "Bearer "+must(expired, err)); got != 401 {
		t.Errorf("an expired token gives %d", got)
	}

	request := must(http.NewRequest(http.MethodGet, p.url+"/api/stream/events", nil))
	request.Header.Set(bearer[0], bearer[1])
	stream, err := (&http.Client{Timeout: time.Minute}).Do(request)
	must(0, err)
	defer stream.Body.Close()
	must(0, p.store.RevokeToken(t.Context(), token.ID))
	if got := status(http.DefaultClient, p.url, bearer...); got != 401 {
		t.Errorf("a revoked token gives %d", got)
	}
	if _, err := io.ReadAll(stream.Body); stream.StatusCode != 200 || err != nil {
		t.Errorf("the stream that it had open got %d, and ended with %v", stream.StatusCode, err)
	}
}
