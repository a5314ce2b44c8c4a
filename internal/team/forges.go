package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// host is a forge of the team's.
type host struct {
	forge.Host
	// The variables that hold its webhooks' secret and its token.
	secretVariable, tokenVariable string
	// appKey is set where tribunal acts as the GitHub App appID.
	appID  string
	appKey []byte
}

func (t *Team) newHost(name string, s config.TeamForge) (_ *host, err error) {
	kind := forge.Kind(strings.ToLower(cmp.Or(s.Kind, name)))
	address := cmp.Or(s.URL, map[forge.Kind]string{forge.GitHub: "github.com", forge.GitLab: "gitlab.com"}[kind])
	switch {
	case !slices.Contains([]forge.Kind{forge.GitHub, forge.GitLab, forge.Gitea}, kind):
		return nil, errors.New("set kind to github, gitlab or gitea")
	case address == "":
		return nil, errors.New("set url")
	case (s.AppID != 0) != (s.AppKeyFile != "") || s.AppID != 0 && kind != forge.GitHub:
		return nil, errors.New("app_id and app_key_file go together, and only with GitHub")
	}
	h := &host{
		secretVariable: cmp.Or(s.SecretEnv, "TRIBUNAL_WEBHOOK_SECRET"),
		tokenVariable:  cmp.Or(s.TokenEnv, strings.ToUpper(string(kind))+"_TOKEN"),
	}
	h.Host = forge.NewHost(kind, address, forge.StaticToken(t.getenv(h.tokenVariable)))
	t.Masker.Add(t.getenv(h.secretVariable), t.getenv(h.tokenVariable), t.getenv(publish.KeyVariable))
	if s.AppID != 0 {
		h.appID = strconv.Itoa(s.AppID)
		if h.appKey, err = textfile.Read(s.AppKeyFile); err != nil {
			return nil, fmt.Errorf("read the App's key: %w", err)
		}
		_, err = forge.AppToken(forge.Address{Host: h.Host}, h.appID, h.appKey)
	}
	return h, err
}

// address names a repository on a forge, with the token that is good for it.
func (t *Team) address(h *host, path string) forge.Address {
	at := forge.Address{Host: h.Host, Path: path}
	if h.appKey == nil {
		return at
	}
	source, known := t.appTokens.Load(at.RepositoryURL())
	if !known {
		// newHost has shown that the key is good.
		made, _ := forge.AppToken(at, h.appID, h.appKey)
		source, _ = t.appTokens.LoadOrStore(at.RepositoryURL(), made)
	}
	at.Token = source.(forge.TokenSource)
	return at
}

// addressOf reports false for a repository that is on none of the team's forges.
func (t *Team) addressOf(repository review.Repository) (forge.Address, bool) {
	for _, h := range t.forges {
		if path, ok := strings.CutPrefix(repository.URL, h.URL+"/"); ok && repository.Dir == "" {
			return t.address(h, path), true
		}
	}
	return forge.Address{}, false
}

// environ keeps git from taking a checkout around the state folder for the repository.
// It also gives an App a signing key where the team set none: markers would
// otherwise be signed with its token, which lasts an hour.
func (t *Team) environ(at forge.Address) []string {
	environ := append(slices.Clone(t.Base.Environ), "GIT_CEILING_DIRECTORIES="+filepath.Dir(t.Base.Dir))
	for _, h := range t.forges {
		if h.URL == at.URL && h.appKey != nil && t.getenv(publish.KeyVariable) == "" {
			return append(environ, publish.KeyVariable+"="+review.Hash("markers", strings.Join(strings.Fields(string(h.appKey)), "")))
		}
	}
	return environ
}

// register stores the repositories that the settings name in full, so that the
// API can start a review of one before its first webhook.
func (t *Team) register(ctx context.Context) (err error) {
	for name := range t.Settings.Repositories {
		for _, h := range t.forges {
			_, prefix, _ := strings.Cut(h.URL, "://")
			if path, ok := strings.CutPrefix(name, prefix+"/"); ok && !strings.ContainsAny(path, "*?[{") {
				err = errors.Join(err, t.Store.Register(ctx, *launch.ForgeRepository(t.address(h, path))))
			}
		}
	}
	return err
}
