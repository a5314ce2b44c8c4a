// Package store keeps reviews, runs, findings and marks in SQLite or PostgreSQL.
// Its logic is written once; a dialect holds the little that differs.
//
// Every write that touches a review first locks that review, so writers of one
// review take turns and writers of different reviews do not wait for each other.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// The errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrNewer    = errors.New("the store was written by a newer release of tribunal")
)

// Options say where the store is: in PostgreSQL at URL, or else in SQLite in Dir.
type Options struct {
	Dir, URL string
}

// Store is safe for use by many goroutines, and its database by many processes.
type Store struct {
	// Separate pools let a function that runs inside a write still read.
	readers, writers *sql.DB
	dialect          *dialect
	// scratch is the folder to remove on Close.
	scratch string

	vocabularies vocabularies
	shelves      struct {
		findings    shelf[review.Finding]
		assignments shelf[review.Assignment]
		candidates  shelf[review.Candidate]
	}

	mu    sync.Mutex
	plans map[string]*review.Plan
	// written is closed and replaced whenever this process commits events.
	written chan struct{}
}

// Open opens the store, and creates or upgrades it where needed.
func Open(ctx context.Context, o Options) (*Store, error) {
	s := &Store{plans: map[string]*review.Plan{}, written: make(chan struct{})}
	where, err := o.Dir, error(nil)
	if o.URL != "" {
		where, err = "PostgreSQL", s.connectPostgres(o.URL)
	} else {
		err = s.connectSQLite(o.Dir)
	}
	if err == nil {
		if err = s.migrate(ctx); err != nil {
			_ = s.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", where, err)
	}
	return s, nil
}

// Memory opens an empty store that is forgotten on Close.
func Memory(ctx context.Context) (*Store, error) {
	dir, err := os.MkdirTemp("", "tribunal-store-")
	if err != nil {
		return nil, err
	}
	s, err := Open(ctx, Options{Dir: dir})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.scratch = dir
	return s, nil
}

// Close releases the store's connections.
func (s *Store) Close() error {
	return errors.Join(s.readers.Close(), s.writers.Close(), os.RemoveAll(s.scratch))
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.readers.PingContext(ctx) }

// NewID returns an id that sorts after those made earlier.
func NewID() string {
	return fmt.Sprintf("%013x", time.Now().UnixMicro()) + strings.ToLower(rand.Text()[:5])
}
