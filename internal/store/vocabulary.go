package store

import (
	"maps"
	"slices"
	"sync"
)

const (
	// vocabularyBytes is the size past which the words kept in memory are dropped.
	vocabularyBytes = 96 << 20
	// replayLimit is how many events are worth reading to spare loading a run's words anew.
	replayLimit = 2000
)

// vocabularies keeps the words of searched runs in memory, where scanning them is
// many times faster than in the database. The event log keeps them current,
// whichever process writes.
type vocabularies struct {
	mu    sync.Mutex
	byRun map[string]*vocabulary
	bytes int
}

// vocabulary is one run's rows of the texts table, as of an event.
type vocabulary struct {
	bySubject map[string]string
	event     int64
}

// hits returns the subjects of a run whose words pass the test.
func (v *vocabularies) hits(t *tx, runID string, test func(words string) bool) (map[string]bool, error) {
	latest, err := value[int64](t, `SELECT latest FROM event_clock`)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byRun == nil || v.byRun[runID] == nil && v.bytes > vocabularyBytes {
		v.byRun, v.bytes = map[string]*vocabulary{}, 0
	}
	run, err := v.refresh(t, runID, latest)
	if err != nil {
		delete(v.byRun, runID)
		return nil, err
	}
	hits := map[string]bool{}
	for subject, words := range run.bySubject {
		if test(words) {
			hits[subject] = true
		}
	}
	return hits, nil
}

func (v *vocabularies) refresh(t *tx, runID string, latest int64) (*vocabulary, error) {
	run := v.byRun[runID]
	if run != nil && run.event >= latest {
		return run, nil
	}
	var events []Event
	var err error
	if run != nil && latest-run.event <= replayLimit {
		if events, err = documents[Event](t, `SELECT doc FROM events WHERE id > ?`, run.event); err != nil {
			return nil, err
		}
	}
	changed := map[string]bool{}
	if run == nil || int64(len(events)) != latest-run.event {
		run, events = &vocabulary{bySubject: map[string]string{}}, nil
		v.byRun[runID] = run
	}
	for _, e := range events {
		if e.RunID == runID {
			changed[e.Subject] = true
			v.bytes -= len(run.bySubject[e.Subject])
			delete(run.bySubject, e.Subject)
		}
	}
	if run.event = latest; len(events) > 0 && len(changed) == 0 {
		return run, nil
	}
	var c clauses
	c.add("run_id = ?", runID)
	among(&c, "subject IN %s", slices.Collect(maps.Keys(changed)))
	var subject, words string
	return run, t.each(`SELECT subject, words FROM texts`+c.where(), c.args, []any{&subject, &words}, func() error {
		run.bySubject[subject] = words
		v.bytes += len(words)
		return nil
	})
}
