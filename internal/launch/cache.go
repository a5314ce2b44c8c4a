package launch

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/store"
)

// maxSealed bounds a sealed store, which is read whole.
const maxSealed = 512 << 20

// ErrNoCache says why a job goes on without its cache. That costs money, and changes no verdict.
var ErrNoCache = errors.New("the cache is not used")

// sealer binds a store to the signing key and one pull request. Other jobs can write
// to a CI service's cache, and a planted result would pass for a model's.
func (s *Site) sealer(ctx context.Context, pull string) (_ cipher.AEAD, database string, err error) {
	target, err := s.Target(ctx, pull)
	if err != nil {
		return nil, "", err
	}
	secret := strings.TrimSpace(s.Getenv(publish.KeyVariable))
	if secret == "" || s.StateDir() == "" || s.Getenv(DatabaseVariable) != "" {
		return nil, "", fmt.Errorf("%w: it needs %s, and a store in the state folder", ErrNoCache, publish.KeyVariable)
	}
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "tribunal cache "+strings.ToLower(target.Page()), 32)
	if err != nil {
		return nil, "", err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, "", err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return sealer, filepath.Join(s.StateDir(), store.FileName), err
}

// SaveCache writes the store, sealed, to a file.
func (s *Site) SaveCache(ctx context.Context, pull, path string) error {
	sealer, database, err := s.sealer(ctx, pull)
	if err != nil {
		return err
	}
	// The last to close a database folds its log into the one file.
	st, err := store.Open(ctx, store.Options{Dir: s.StateDir()})
	if err == nil {
		err = st.Close()
	}
	if err != nil {
		return err
	}
	plain, err := readSealable(database)
	if err != nil {
		return err
	}
	return replace(s.Path(path), sealer.Seal(nil, nil, plain, nil))
}

// RestoreCache makes a file from SaveCache the store, unless there is one already.
func (s *Site) RestoreCache(ctx context.Context, pull, path string) error {
	sealer, database, err := s.sealer(ctx, pull)
	if err != nil {
		return err
	}
	if _, err := os.Stat(database); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fmt.Errorf("%w: the state folder has a store already", ErrNoCache))
	}
	sealed, err := readSealable(s.Path(path))
	if err != nil {
		return err
	}
	plain, err := sealer.Open(nil, nil, sealed, nil)
	if err != nil {
		return fmt.Errorf("%w: %s was not sealed with this key for this pull request", ErrNoCache, path)
	}
	return replace(database, plain)
}

func readSealable(path string) ([]byte, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSealed {
		return nil, fmt.Errorf("%w: %s is missing, or no file of at most %d MB", ErrNoCache, path, maxSealed>>20)
	}
	return os.ReadFile(path)
}

// replace writes a file whole or not at all, and never through a link that a cache or a checkout put there.
func replace(path string, content []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
