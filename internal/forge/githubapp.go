package forge

import (
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"
)

// AppToken gives the tokens of a GitHub App for one repository, each good for
// that repository alone and renewed before it ends. The id is the App's id or
// client id. Keep the source: it holds the current token.
func AppToken(repository Address, id string, privateKeyPEM []byte) (TokenSource, error) {
	key, err := parseAppKey(privateKeyPEM)
	if err != nil {
		return nil, err
	}
	asApp := repository.Host
	asApp.Token = func(context.Context) (string, error) { return appJWT(id, key, time.Now()) }
	web, err := newHTTPClient(asApp)
	if err != nil {
		return nil, err
	}
	api, err := githubAPI(asApp, web)
	if err != nil {
		return nil, err
	}
	owner, name := repository.ownerAndName()
	var renewing sync.Mutex
	var current *github.InstallationToken
	return func(ctx context.Context) (string, error) {
		renewing.Lock()
		defer renewing.Unlock()
		if time.Until(current.GetExpiresAt().Time) > callTimeout {
			return current.GetToken(), nil
		}
		installation, _, err := api.Apps.GetRepositoryInstallation(ctx, owner, name)
		if err != nil {
			return "", fmt.Errorf("find the App's installation on %s: %w", repository.Path, err)
		}
		current, _, err = api.Apps.CreateInstallationToken(ctx, installation.GetID(), &github.InstallationTokenOptions{Repositories: []string{name}})
		return current.GetToken(), err
	}, nil
}

func parseAppKey(text []byte) (*rsa.PrivateKey, error) {
	if block, _ := pem.Decode(text); block != nil {
		if key, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
			return key, nil
		}
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(*rsa.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("the GitHub App's key is no RSA private key in PEM form; use the file that GitHub gave you")
}

// appJWT is dated a minute back and ends within GitHub's ten minutes, for clocks that drift.
func appJWT(id string, key *rsa.PrivateKey, now time.Time) (string, error) {
	claims, err := json.Marshal(map[string]any{"iss": id, "iat": now.Add(-time.Minute).Unix(), "exp": now.Add(5 * time.Minute).Unix()})
	if err != nil {
		return "", err
	}
	encode := base64.RawURLEncoding.EncodeToString
	text := encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	return text + "." + encode(signature), err
}
