package store

import (
	"context"
	"errors"
	"time"
)

const (
	// lockLease is how long a lock outlives a holder that died.
	lockLease = 15 * time.Second
	lockRetry = 15 * time.Millisecond
)

// Exclusive runs fn while no other caller, in any process, runs one under the
// same name. It is for work that spans several transactions.
func (s *Store) Exclusive(ctx context.Context, name string, fn func() error) error {
	holder := NewID()
	take := func(ctx context.Context) (taken bool, err error) {
		err = s.write(ctx, func(t *tx) error {
			n, err := t.affect(`INSERT INTO locks (name, holder, expires) VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE
				SET holder = excluded.holder, expires = excluded.expires WHERE locks.holder = excluded.holder OR locks.expires < ?`,
				name, holder, time.Now().Add(lockLease).UnixMilli(), time.Now().UnixMilli())
			taken = n > 0
			return err
		})
		return taken, err
	}
	for {
		taken, err := take(ctx)
		if err != nil {
			return err
		}
		if taken {
			break
		}
		time.Sleep(lockRetry)
	}
	keep := context.WithoutCancel(ctx)
	done, released := make(chan struct{}), make(chan error, 1)
	go func() {
		for {
			select {
			case <-time.After(lockLease / 3):
				// A missed renewal is made up by the next.
				_, _ = take(keep)
			case <-done:
				released <- s.write(keep, func(t *tx) error { return t.exec(`DELETE FROM locks WHERE name = ? AND holder = ?`, name, holder) })
				return
			}
		}
	}()
	err := func() error {
		defer close(done)
		return fn()
	}()
	return errors.Join(err, <-released)
}
