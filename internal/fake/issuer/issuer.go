// Package issuer is an OpenID Connect provider on loopback. It signs everyone in
// at once, and holds the client to its secret, redirect address and PKCE challenge.
package issuer

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"
)

// The one client.
const (
	ClientID     = "tribunal"
	ClientSecret = "the-secret-of-the-client"
)

type object = map[string]any

// Server is closed when its test ends.
type Server struct {
	URL string
	// Claims go into the next ID token, over the usual ones. Forge signs it with a key that is not published.
	Claims map[string]any
	Forge  bool

	// grants holds, by code, the query that asked for it.
	grants sync.Map
}

// keys are the published key and another.
var keys = sync.OnceValue(func() (pair [2]*rsa.PrivateKey) {
	for i := range pair {
		pair[i], _ = rsa.GenerateKey(rand.Reader, 2048)
	}
	return pair
})

var encode = base64.RawURLEncoding.EncodeToString

// Start starts a provider.
func Start(t testing.TB) *Server {
	s, routes := &Server{}, http.NewServeMux()
	routes.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		write(w, http.StatusOK, object{"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
			"jwks_uri": s.URL + "/keys", "id_token_signing_alg_values_supported": []string{"RS256"}})
	})
	routes.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		write(w, http.StatusOK, object{"keys": []object{{"kty": "RSA", "n": encode(keys()[0].N.Bytes()), "e": "AQAB"}}})
	})
	routes.HandleFunc("GET /authorize", func(w http.ResponseWriter, r *http.Request) {
		asked, code := r.URL.Query(), rand.Text()
		s.grants.Store(code, asked)
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
	})
	routes.HandleFunc("POST /token", s.token)
	listener := httptest.NewServer(routes)
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	grant, _ := s.grants.LoadAndDelete(r.FormValue("code"))
	asked, _ := grant.(url.Values)
	id, secret, _ := r.BasicAuth()
	challenge := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if id != ClientID || secret != ClientSecret || asked.Get("redirect_uri") != r.FormValue("redirect_uri") ||
		asked.Get("code_challenge_method") != "S256" || asked.Get("code_challenge") != encode(challenge[:]) {
		write(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	claims := object{"iss": s.URL, "aud": ClientID, "sub": "1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce")}
	maps.Copy(claims, s.Claims)
	payload, _ := json.Marshal(claims)
	text, key := encode([]byte(`{"alg":"RS256"}`))+"."+encode(payload), keys()[0]
	if s.Forge {
		key = keys()[1]
	}
	digest := sha256.Sum256([]byte(text))
	signature, _ := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	write(w, http.StatusOK, object{"access_token": "unused", "token_type": "Bearer", "id_token": text + "." + encode(signature)})
}

func write(w http.ResponseWriter, status int, document object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document)
}
