package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// lockLease is how long a lock outlives a holder that died.
	lockLease = 15 * time.Second
	// lockMargin is how long before its lease ends a holder that cannot renew it is told to stop.
	lockMargin    = 4 * time.Second
	lockRetry     = 15 * time.Millisecond
	lockRetryMost = 250 * time.Millisecond
)

// Exclusive runs fn while no other caller, in any process, runs one under the
// same name. It is for work that spans several transactions.
func (s *Store) Exclusive(ctx context.Context, name string, fn func() error) error {
	return s.Hold(ctx, name, func(context.Context) error { return fn() })
}

// Hold is Exclusive for work outside the store, which would go on while the
// database is away. The context of fn ends before the lock can pass to another.
func (s *Store) Hold(ctx context.Context, name string, fn func(context.Context) error) error {
	l := lock{s, name, NewID()}
	safeUntil, err := l.take(ctx)
	for pause := lockRetry; err == nil && safeUntil.IsZero(); pause = min(pause*5/4, lockRetryMost) {
		time.Sleep(pause)
		safeUntil, err = l.take(ctx)
	}
	if err != nil {
		return err
	}
	held, end := context.WithCancelCause(ctx)
	defer end(nil)
	lapse := time.AfterFunc(time.Until(safeUntil), func() { end(fmt.Errorf("the lock %q could not be renewed", name)) })
	defer lapse.Stop()
	keep := context.WithoutCancel(ctx)
	done, released := make(chan struct{}), make(chan error, 1)
	go func() {
		for {
			select {
			case <-time.After(lockLease / 5):
				// A missed renewal is made up by the next.
				if safeUntil, err := l.take(keep); err == nil {
					lapse.Reset(time.Until(safeUntil))
				}
			case <-done:
				released <- s.write(keep, func(t *tx) error { return t.exec(`DELETE FROM locks WHERE name = ? AND holder = ?`, name, l.holder) })
				return
			}
		}
	}()
	err = func() error {
		defer close(done)
		return fn(held)
	}()
	return errors.Join(err, <-released)
}

type lock struct {
	store        *Store
	name, holder string
}

// take gets or renews the lock, and says until when it is surely held: the zero time where another has it.
func (l lock) take(ctx context.Context) (safeUntil time.Time, err error) {
	err = l.store.write(ctx, func(t *tx) error {
		now := time.Now()
		n, err := t.affect(`INSERT INTO locks (name, holder, expires) VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE
			SET holder = excluded.holder, expires = excluded.expires WHERE locks.holder = excluded.holder OR locks.expires < ?`,
			l.name, l.holder, now.Add(lockLease).UnixMilli(), now.UnixMilli())
		if n > 0 {
			safeUntil = now.Add(lockLease - lockMargin)
		}
		return err
	})
	return safeUntil, err
}
