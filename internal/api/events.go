package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/store"
)

// heartbeat is the longest that a stream stays silent.
const heartbeat = 10 * time.Second

// Subjects name the runs and reviews that a caller follows.
type Subjects struct {
	Subject      []string `json:"subject,omitempty" maxItems:"100" doc:"Each is run:ID, review:NAME, pr:NUMBER or a bare id."`
	RepositoryID string   `json:"repository_id,omitempty" doc:"Where to look for a name or number."`
}

// places locates subjects. RunID is empty where a subject is a whole review.
func (c *Call) places(ctx context.Context, in Subjects) ([]store.Place, error) {
	places := make([]store.Place, len(in.Subject))
	for i, subject := range in.Subject {
		kind := store.KindReview
		prefix, name, found := strings.Cut(subject, ":")
		if !found || !slices.Contains([]string{"run", "review", "pr"}, prefix) {
			if _, err := c.Store.Locate(ctx, store.KindRun, subject); err == nil {
				kind = store.KindRun
			}
			name = subject
		} else if prefix == "run" {
			kind = store.KindRun
		}
		if name == "" {
			return nil, Invalid("subject: %q names nothing; write run:ID, review:NAME or pr:NUMBER", subject)
		}
		place, err := c.Find(ctx, Read, kind, name, in.RepositoryID)
		if err != nil {
			return nil, err
		}
		if kind == store.KindReview {
			place.RunID = ""
		}
		places[i] = place
	}
	return places, nil
}

// covers reports whether something of a review, or of one run of it, is among the subjects.
func covers(subjects []store.Place, reviewID, runID string) bool {
	return slices.ContainsFunc(subjects, func(s store.Place) bool {
		return s.ReviewID == reviewID && (s.RunID == "" || runID == "" || s.RunID == runID)
	})
}

// EventQuery chooses events. With no subject, it matches all that the caller may read.
type EventQuery struct {
	Subjects
	After *int64 `json:"after,omitempty" minimum:"0" doc:"The last event seen. Default: the latest."`
}

// EventPoll is the input of list_events.
type EventPoll struct {
	EventQuery
	Waiting
}

// Waiting lets a call wait for something to report.
type Waiting struct {
	Wait int `json:"wait,omitempty" minimum:"0" maximum:"600" doc:"Seconds to wait at most."`
}

func (w Waiting) duration() time.Duration { return time.Duration(w.Wait) * time.Second }

// EventPage is the events after a cursor.
type EventPage struct {
	Events []store.Event `json:"events"`
	Cursor int64         `json:"cursor" doc:"Pass it as after."`
}

// watch follows the event log for one caller.
type watch struct {
	store  *store.Store
	cursor int64
	wants  func(store.Event) bool
}

func (c *Call) watch(ctx context.Context, subjects []store.Place, after *int64) (*watch, error) {
	latest, err := c.Store.LatestEvent(ctx)
	if after != nil {
		latest = min(*after, latest)
	}
	return &watch{c.Store, latest, func(e store.Event) bool {
		return c.Caller.May(Read, e.RepositoryID) && (len(subjects) == 0 || covers(subjects, e.ReviewID, e.RunID))
	}}, err
}

// next returns the next events, or none once the wait is over.
func (w *watch) next(ctx context.Context, wait time.Duration) ([]store.Event, error) {
	const batch = 500
	waiting, stop := context.WithTimeout(ctx, wait)
	defer stop()
	for {
		events, err := w.store.Events(ctx, w.cursor, batch)
		if err == nil && len(events) == 0 {
			if events, err = w.store.AwaitEvents(waiting, w.cursor, batch); err != nil && waiting.Err() != nil {
				return []store.Event{}, ctx.Err()
			}
		}
		if err != nil {
			return nil, err
		}
		if events[0].ID != w.cursor+1 && w.cursor > 0 {
			return nil, Fail(http.StatusGone, "the events after %d were pruned: read the current state, and go on without after", w.cursor)
		}
		w.cursor = events[len(events)-1].ID
		if events = slices.DeleteFunc(events, func(e store.Event) bool { return !w.wants(e) }); len(events) > 0 {
			return events, nil
		}
	}
}

// await calls done at once and after each change to the subjects, until it
// returns true or the wait is over.
func (c *Call) await(ctx context.Context, subjects []store.Place, wait time.Duration, done func() (bool, error)) error {
	w, err := c.watch(ctx, subjects, nil)
	for deadline := time.Now().Add(wait); err == nil; {
		if ok, err := done(); ok || err != nil || !time.Now().Before(deadline) {
			return err
		}
		_, err = w.next(ctx, min(time.Until(deadline), heartbeat))
	}
	return err
}

func (c *Call) watchQuery(ctx context.Context, q EventQuery) (*watch, error) {
	subjects, err := c.places(ctx, q.Subjects)
	if err != nil {
		return nil, err
	}
	return c.watch(ctx, subjects, q.After)
}

func listEvents(ctx context.Context, c *Call, in EventPoll) (EventPage, error) {
	w, err := c.watchQuery(ctx, in.EventQuery)
	if err != nil {
		return EventPage{}, err
	}
	events, err := w.next(ctx, in.duration())
	return EventPage{events, w.cursor}, err
}

func streamEvents(ctx context.Context, c *Call, in EventQuery) (none store.Event, err error) {
	w, err := c.watchQuery(ctx, in)
	for wait := time.Duration(0); err == nil; wait = heartbeat {
		var events []store.Event
		if events, err = w.next(ctx, wait); err == nil && len(events) == 0 {
			err = c.Send(strconv.FormatInt(w.cursor, 10), nil)
		}
		for _, e := range events {
			err = errors.Join(err, c.Send(strconv.FormatInt(e.ID, 10), e))
		}
	}
	return none, err
}
