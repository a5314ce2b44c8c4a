package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// TokenPrefix starts every secret that CreateToken makes.
const TokenPrefix = "trb_"

// Token says who holds a secret, and what they may do. The secret itself is never stored.
type Token struct {
	ID string `json:"id"`
	// Name goes on all that the holder writes.
	Name string `json:"name"`
	// Person is set where the holder is no program.
	Person bool `json:"person"`
	// Grants are rights by repository name or glob.
	Grants map[string]string `json:"grants,omitempty"`
	// Identities are set on a browser's session: all that the identity provider vouched for.
	Identities []string  `json:"identities,omitempty"`
	Created    time.Time `json:"created"`
	Expires    time.Time `json:"expires,omitzero"`
}

// CreateToken stores a token, and returns it with its secret, which cannot be read again.
func (s *Store) CreateToken(ctx context.Context, token Token) (_ Token, secret string, err error) {
	token.ID, token.Created = strings.ToLower(rand.Text()[:12]), time.Now().UTC()
	// With 130 random bits there is nothing to guess, so a fast hash is enough.
	secret = TokenPrefix + rand.Text()
	expires := int64(math.MaxInt64)
	if !token.Expires.IsZero() {
		expires = token.Expires.UnixMilli()
	}
	return token, secret, s.write(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM tokens WHERE expires < ?`, token.Created.UnixMilli()); err != nil {
			return err
		}
		return t.put(`INSERT INTO tokens (id, hash, session, expires, doc) VALUES (?, ?, ?, ?, ?)`,
			token, token.ID, review.Hash(secret), len(token.Identities) > 0, expires)
	})
}

// Token finds the token of a secret. One that is revoked or has expired gives ErrNotFound.
func (s *Store) Token(ctx context.Context, secret string) (Token, error) {
	return first(documents[Token](s.look(ctx), `SELECT doc FROM tokens WHERE hash = ? AND expires > ?`, review.Hash(secret), time.Now().UnixMilli()))
}

// Tokens lists the tokens that hold, or the browser sessions that do.
func (s *Store) Tokens(ctx context.Context, sessions bool) ([]Token, error) {
	return documents[Token](s.look(ctx), `SELECT doc FROM tokens WHERE session = ? AND expires > ? ORDER BY id`, sessions, time.Now().UnixMilli())
}

// RevokeToken ends a token or a session at once, on every server.
func (s *Store) RevokeToken(ctx context.Context, id string) error {
	return s.write(ctx, func(t *tx) error {
		n, err := t.affect(`DELETE FROM tokens WHERE id = ?`, id)
		if err == nil && n == 0 {
			err = fmt.Errorf("token %q: %w", id, ErrNotFound)
		}
		return err
	})
}
