package store

import (
	"context"
	"time"
)

// Event says that something changed. It holds no content: read the subject.
type Event struct {
	// ID counts up by one, in the order of commits.
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	Place
	Kind Kind `json:"kind"`
	// Subject is the id of what changed; for a mark, the finding's.
	Subject string `json:"subject"`
	Deleted bool   `json:"deleted,omitempty"`
}

// pollInterval is how soon a watcher learns of another process's writes.
const pollInterval = 100 * time.Millisecond

func (t *tx) emit(kind Kind, runID, subject string, deleted bool) {
	place := t.place
	place.RunID = runID
	t.events = append(t.events, Event{Place: place, Kind: kind, Subject: subject, Deleted: deleted})
}

// storeEvents is a transaction's last step. The clock's row stays locked until
// the commit, so no reader sees an event before all earlier ones. A sequence
// would not promise that.
func (t *tx) storeEvents() error {
	if len(t.events) == 0 {
		return nil
	}
	latest, err := value[int64](t, `UPDATE event_clock SET latest = latest + ? RETURNING latest`, len(t.events))
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	for i, e := range t.events {
		e.ID, e.At = latest-int64(len(t.events)-1-i), now
		if err := t.put(`INSERT INTO events (id, stored, doc) VALUES (?, ?, ?)`, e, e.ID, now.UnixMilli()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.written)
	s.written = make(chan struct{})
}

// LatestEvent is the cursor after which only future events come.
func (s *Store) LatestEvent(ctx context.Context) (int64, error) {
	return value[int64](s.look(ctx), `SELECT latest FROM event_clock`)
}

// Events returns the events after a cursor, oldest first.
func (s *Store) Events(ctx context.Context, after int64, limit int) ([]Event, error) {
	return documents[Event](s.look(ctx), `SELECT doc FROM events WHERE id > ? ORDER BY id`+page(limit, 0), after)
}

// AwaitEvents is Events, but waits until there is one or ctx ends.
func (s *Store) AwaitEvents(ctx context.Context, after int64, limit int) ([]Event, error) {
	for {
		s.mu.Lock()
		written := s.written
		s.mu.Unlock()
		if events, err := s.Events(ctx, after, limit); err != nil || len(events) > 0 {
			return events, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-written:
		case <-time.After(pollInterval):
		}
	}
}
