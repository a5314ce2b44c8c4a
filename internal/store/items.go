package store

import (
	"context"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Item is what messages, notes, tickets, provenance links and edits have in
// common. Their own types embed it. An item belongs to a review and outlives its run.
type Item struct {
	ID       string `json:"id"`
	ReviewID string `json:"review_id"`
	RunID    string `json:"run_id,omitempty"`
	State    string `json:"state,omitempty"`
	By       string `json:"by"`
	// Agent is set where By is a program, not a person.
	Agent   bool      `json:"agent,omitempty"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// Document is a pointer to a type that embeds Item.
type Document interface{ item() *Item }

func (i *Item) item() *Item { return i }

// ItemFilter chooses a review's items of one kind. Other zero fields match all.
type ItemFilter struct {
	Kind            Kind
	ReviewID, RunID string
	States          []string
}

// Items lists items, oldest first.
func Items[T any](ctx context.Context, s *Store, filter ItemFilter) ([]T, error) {
	var c clauses
	c.add("review_id = ? AND kind = ?", filter.ReviewID, string(filter.Kind))
	c.equal("run_id", filter.RunID)
	among(&c, "state IN %s", filter.States)
	return documents[T](s.look(ctx), `SELECT doc FROM items`+c.where()+` ORDER BY id`, c.args...)
}

// ReadItem reads one of a review's items.
func ReadItem[T any](ctx context.Context, s *Store, kind Kind, reviewID, id string) (T, error) {
	item, err := first(documents[T](s.look(ctx), `SELECT doc FROM items WHERE id = ? AND kind = ? AND review_id = ?`, id, string(kind), reviewID))
	return item, named(err, kind, id)
}

// Writer makes several changes to one review in one transaction.
type Writer struct{ t *tx }

// Change runs fn with the review locked, so what fn reads from the store stays
// true until it returns. Such reads do not see the Writer's own changes.
func (s *Store) Change(ctx context.Context, reviewID string, fn func(Writer) error) error {
	return s.writeTo(ctx, KindReview, reviewID, func(t *tx) error { return fn(Writer{t}) })
}

// Put stores an item, and fills in its id, review and times.
func (w Writer) Put(kind Kind, doc Document) error {
	i := doc.item()
	i.ReviewID, i.Updated = w.t.place.ReviewID, time.Now().UTC()
	if i.ID == "" {
		i.ID, i.Created = NewID(), i.Updated
	}
	w.t.emit(kind, i.RunID, i.ID, false)
	return w.t.put(`INSERT INTO items (id, kind, review_id, run_id, state, doc) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, doc = excluded.doc`, doc, i.ID, string(kind), i.ReviewID, i.RunID, i.State)
}

// Delete removes an item.
func (w Writer) Delete(kind Kind, i Item) error {
	w.t.emit(kind, i.RunID, i.ID, true)
	return w.t.exec(`DELETE FROM items WHERE id = ? AND review_id = ?`, i.ID, w.t.place.ReviewID)
}

// Mark is Store.Mark within the transaction.
func (w Writer) Mark(marks []review.Mark) (declined map[string]string, err error) {
	return w.t.mark(marks)
}

// Amend is Store.Amend within the transaction, for a run of the locked review.
func (w Writer) Amend(runID string, fn func(*review.Record) error) (*review.Record, error) {
	return w.t.amend(runID, fn)
}

// Listen records that an agent waits for a review's messages until the given
// time. A time in the past takes that back.
func (s *Store) Listen(ctx context.Context, listener, reviewID string, until time.Time) error {
	return s.writeTo(ctx, KindReview, reviewID, func(t *tx) error {
		err := t.exec(`DELETE FROM listeners WHERE review_id = ? AND (id = ? OR expires < ?)`, reviewID, listener, time.Now().UnixMilli())
		if err != nil || until.Before(time.Now()) {
			return err
		}
		return t.exec(`INSERT INTO listeners (review_id, id, expires) VALUES (?, ?, ?)`, reviewID, listener, until.UnixMilli())
	})
}

// Listening reports whether some agent, on any server, waits for a review's messages.
func (s *Store) Listening(ctx context.Context, reviewID string) (bool, error) {
	n, err := value[int](s.look(ctx), `SELECT count(*) FROM listeners WHERE review_id = ? AND expires >= ?`, reviewID, time.Now().UnixMilli())
	return n > 0, err
}
