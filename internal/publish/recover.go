package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Recovered is what a pull request knows of its own review, with the latest replies applied.
type Recovered struct {
	// Findings carry their ids, rulings and marks.
	Findings []review.Finding
	// Head is the commit that was last reviewed, if any.
	Head    string
	Notices []string

	ledger *ledger
}

// Recover reads our earlier comments and people's commands. It writes nothing.
func (t *Target) Recover(ctx context.Context) (*Recovered, error) {
	b, err := t.read(ctx)
	if err != nil {
		return nil, err
	}
	r := &Recovered{ledger: cmp.Or(b.ledger, &ledger{}), Notices: b.notices}
	if b.ledger == nil {
		return r, nil
	}
	if _, err := t.obey(ctx, b, r.ledger); err != nil {
		r.Notices = append(r.Notices, err.Error())
	}
	r.ledger.decide()
	r.Head = r.ledger.Snapshot.HeadCommit
	for _, e := range r.ledger.Entries {
		if d := e.Triage.Dismissed; d != nil && d.Reason == review.FixedVerified {
			e.Triage.Dismissed, e.Status = nil, ""
		}
		if !e.Withheld {
			r.Findings = append(r.Findings, e.Finding)
		}
	}
	return r, nil
}

// Restore gives the store the marks and waivers that it lacks. A mark needs its
// finding, so call it before a run is planned and again once that is stored.
func (r *Recovered) Restore(ctx context.Context, st *store.Store, reviewID string) error {
	return r.ledger.restore(ctx, st, reviewID)
}

func (l *ledger) restore(ctx context.Context, st *store.Store, reviewID string) error {
	if len(l.Marks)+len(l.Waivers) == 0 {
		return nil
	}
	runs, err := st.Runs(ctx, store.RunFilter{ReviewID: reviewID, Limit: 1})
	if err != nil || len(runs) == 0 {
		return err
	}
	stored, err := st.Marks(ctx, reviewID)
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(slices.Clone(l.Marks), func(m review.Mark) bool {
		return m.Reason == review.FixedVerified || !m.At.After(lastOn(stored, m).At)
	})
	// Marks on findings that this store never had are declined, and stay on the pull request.
	if _, err := st.Mark(ctx, reviewID, fresh); err != nil {
		return err
	}
	v, err := st.Review(ctx, reviewID)
	for _, w := range l.Waivers {
		if !slices.ContainsFunc(v.Waivers, func(had review.Waiver) bool { return had.Head == w.Head && had.At.Equal(w.At) }) {
			_, failure := st.Waive(ctx, runs[0].ID, w)
			err = errors.Join(err, failure)
		}
	}
	return err
}
