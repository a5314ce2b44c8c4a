package store

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Stats say what reviewers and lenses have yielded over the stored runs.
type Stats struct {
	Reviews   int     `json:"reviews"`
	Runs      int     `json:"runs"`
	Total     Yield   `json:"total"`
	Reviewers []Yield `json:"reviewers" doc:"The most confirmed findings first."`
	Lenses    []Yield `json:"lenses" doc:"The most confirmed findings first."`
}

// Yield is one reviewer's or lens's share. A finding counts once, however many runs saw it.
type Yield struct {
	Name             string   `json:"name"`
	Raised           int      `json:"raised"`
	Confirmed        int      `json:"confirmed" doc:"Confirmed in some run."`
	Alone            int      `json:"alone" doc:"Confirmed, and raised by no other. In the total: by one reviewer only."`
	Fixed            int      `json:"fixed" doc:"Resolved by a later run, or dismissed as fixed-verified."`
	Dismissed        int      `json:"dismissed" doc:"Dismissed for any other reason, or ignored."`
	CostUSD          float64  `json:"cost_usd" doc:"Spent on finding."`
	VerifyCostUSD    float64  `json:"verify_cost_usd" doc:"Spent on verifying anyone's findings."`
	UnpricedCalls    int      `json:"unpriced_calls" doc:"Calls whose price is unknown, which the costs leave out."`
	CostPerConfirmed *float64 `json:"cost_per_confirmed_usd" doc:"Of finding; in the total, of verifying too. Null with nothing confirmed or a price unknown."`
}

// Stats adds up the runs of the given repositories; with none, of all.
func (s *Store) Stats(ctx context.Context, repositoryIDs ...string) (stats Stats, err error) {
	var c clauses
	among(&c, "review_id IN (SELECT id FROM reviews WHERE repository_id IN %s)", repositoryIDs)
	total, reviewers, lenses := &Yield{Name: "all"}, yields{}, yields{}
	err = s.read(ctx, func(t *tx) error {
		counts := []any{&stats.Runs, &stats.Reviews}
		if err := t.each(`SELECT count(*), count(DISTINCT review_id) FROM runs`+c.where(), c.args, counts, func() error { return nil }); err != nil {
			return err
		}
		fates, err := t.fates(&c)
		if err != nil {
			return err
		}
		for _, f := range fates {
			total.count(f, len(f.reviewers))
			for name := range f.reviewers {
				reviewers.of(name).count(f, len(f.reviewers))
			}
			for name := range f.lenses {
				lenses.of(name).count(f, len(f.lenses))
			}
		}
		var doc []byte
		return t.each(`SELECT doc FROM assignments WHERE run_id IN (SELECT id FROM runs`+c.where()+`)`, c.args, []any{&doc}, func() error {
			var a review.Assignment
			err := json.Unmarshal(doc, &a)
			// Neither an analyzer nor work that nobody took up costs anything, so these get a row only from a finding.
			if err == nil && a.Reviewer != review.Builtin && a.Reviewer != "" && a.Status != review.Skipped {
				total.spend(a)
				reviewers.of(a.Reviewer).spend(a)
				if a.Kind == review.Find {
					lenses.of(a.Lens).spend(a)
				}
			}
			return err
		})
	})
	total.price(total.CostUSD + total.VerifyCostUSD)
	stats.Total, stats.Reviewers, stats.Lenses = *total, reviewers.ranked(), lenses.ranked()
	return stats, err
}

// fate is what became of one finding over all runs of its review.
type fate struct {
	reviewers, lenses map[string]bool
	confirmed, merged bool
	status            review.Status
	dismissal         review.Dismissal
}

func (t *tx) fates(c *clauses) (map[[2]string]*fate, error) {
	fates := map[[2]string]*fate{}
	var key [2]string
	var doc []byte
	row := []any{&key[0], &key[1], &doc}
	var status, raisedBy string
	var confirmed, merged bool
	// Few lists of sources differ.
	sources := map[string][]review.Source{}
	version := []any{&key[0], &key[1], &status, &confirmed, &merged, &raisedBy}
	err := t.each(`SELECT review_id, id, status, confirmed, merged, raised_by FROM findings`+c.where()+` ORDER BY run_id`, c.args, version, func() error {
		if sources[raisedBy] == nil {
			var list []review.Source
			if err := decodeInto([]byte(raisedBy), &list); err != nil {
				return err
			}
			sources[raisedBy] = list
		}
		f := fates[key]
		if f == nil {
			f = &fate{reviewers: map[string]bool{}, lenses: map[string]bool{}}
			fates[key] = f
		}
		for _, source := range sources[raisedBy] {
			f.reviewers[source.Reviewer], f.lenses[source.Lens] = true, true
		}
		f.confirmed, f.status, f.merged = f.confirmed || confirmed, review.Status(status), merged
		return nil
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(fates, func(_ [2]string, f *fate) bool { return f.merged })
	// A mark updates the rows of the latest run only, which may not have the finding.
	return fates, t.each(`SELECT review_id, finding_id, doc FROM marks`+c.where()+` ORDER BY seq`, c.args, row, func() error {
		var m review.Mark
		err := json.Unmarshal(doc, &m)
		if f := fates[key]; f != nil && m.Action == review.Dismiss {
			f.dismissal = m.Reason
		} else if f != nil && m.Action == review.Undismiss {
			f.dismissal = ""
		}
		return err
	})
}

func (y *Yield) count(f *fate, raisers int) {
	y.Raised++
	if f.confirmed {
		y.Confirmed++
		if raisers == 1 {
			y.Alone++
		}
	}
	switch claimedFixed := f.dismissal == review.FixedVerified; {
	case f.status == review.Resolved, claimedFixed && f.status == review.Dismissed:
		y.Fixed++
	case f.status == review.Dismissed, f.dismissal != "" && !claimedFixed:
		y.Dismissed++
	}
}

func (y *Yield) spend(a review.Assignment) {
	y.UnpricedCalls += a.Usage.Unpriced
	if a.Kind == review.Verify {
		y.VerifyCostUSD += a.Usage.CostUSD
	} else {
		y.CostUSD += a.Usage.CostUSD
	}
}

func (y *Yield) price(usd float64) {
	if y.Confirmed > 0 && y.UnpricedCalls == 0 {
		y.CostPerConfirmed = new(usd / float64(y.Confirmed))
	}
}

type yields map[string]*Yield

func (all yields) of(name string) *Yield {
	if all[name] == nil {
		all[name] = &Yield{Name: name}
	}
	return all[name]
}

func (all yields) ranked() []Yield {
	list := make([]Yield, 0, len(all))
	for _, y := range all {
		y.price(y.CostUSD)
		list = append(list, *y)
	}
	slices.SortFunc(list, func(a, b Yield) int { return cmp.Or(b.Confirmed-a.Confirmed, cmp.Compare(a.Name, b.Name)) })
	return list
}
