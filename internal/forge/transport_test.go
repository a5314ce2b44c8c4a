package forge_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/forge"
)

func TestAnswersThatMustFail(t *testing.T) {
	const token = "the-secret-token"
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another host was followed") }))
	defer stranger.Close()
	for want, answer := range map[string]http.HandlerFunc{
		"another host": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, stranger.URL, http.StatusTemporaryRedirect)
		},
		"has moved": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/new", http.StatusMovedPermanently) },
		"Bearer [token]; check the token": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, `{"message": "`+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		},
		"rate limit, so try again in 1h": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusForbidden)
		},
	} {
		server := httptest.NewServer(answer)
		for _, kind := range []forge.Kind{forge.GitHub, forge.GitLab, forge.Gitea} {
			client, err := forge.Open(forge.Address{Host: forge.NewHost(kind, server.URL, forge.StaticToken(token)), Path: "o/r", Number: 1})
			if err == nil {
				_, err = client.Post(t.Context(), "Hello")
			}
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) || errors.Is(err, forge.ErrDenied) {
				t.Errorf("%s: got %v, want %q", kind, err, want)
			}
		}
		server.Close()
	}
}

func TestAnAppSignsOnceForItsToken(t *testing.T) {
	fake := fakeforge.Start(t, forge.GitHub)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	source, err := forge.AppToken(forge.Address{Host: fake.Host(""), Path: fakeforge.Repository}, "12", text)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if token, err := source(t.Context()); err != nil || token != fakeforge.Token(fakeforge.Bot) {
			t.Fatal(token, err)
		}
	}
	requests := fake.Requests()
	parts := strings.Split(strings.TrimPrefix(requests[0].Authorization, "Bearer "), ".")
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	if err := rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, digest[:], signature); err != nil || len(requests) != 2 {
		t.Errorf("%d requests; %v", len(requests), err)
	}
}
