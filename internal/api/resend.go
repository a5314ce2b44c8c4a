package api

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// dropStaleEdits lets each field that was sent again with a new value beat an earlier
// edit of it, which would otherwise hide the write. An agent leaves a person's edits alone.
func (c *Call) dropStaleEdits(ctx context.Context, findings []review.Finding, changed []review.Candidate) error {
	resent := map[review.Slot]review.Candidate{}
	for _, now := range changed {
		resent[now.Slot()] = now
	}
	affected := func(f review.Finding) (review.Candidate, bool) {
		if len(f.Candidates) == 0 {
			return review.Candidate{}, false
		}
		now, found := resent[f.Candidates[0].Slot()]
		return now, found && !now.Withdrawn && (len(f.Edits) > 0 || f.Pinned || now.Curation != f.Candidates[0].Curation)
	}
	if !slices.ContainsFunc(findings, func(f review.Finding) bool { _, is := affected(f); return is }) {
		return nil
	}
	log, err := store.Items[Change](ctx, c.Store, store.ItemFilter{Kind: store.KindEdit, ReviewID: c.Place.ReviewID})
	if err != nil {
		return err
	}
	_, err = c.Store.Amend(ctx, c.Place.RunID, func(r *review.Record) (err error) {
		for i := range r.Findings {
			f := &r.Findings[i]
			if now, is := affected(*f); is {
				err = errors.Join(err, dropEdits(f, now, func(fields ...string) bool {
					return c.Caller.Agent && slices.ContainsFunc(log, func(e Change) bool {
						return !e.Agent && e.FindingID == f.ID && slices.ContainsFunc(e.Fields, func(name string) bool { return slices.Contains(fields, name) })
					})
				}))
			}
		}
		return err
	})
	return err
}

func dropEdits(f *review.Finding, now review.Candidate, kept func(fields ...string) bool) error {
	old := f.Candidates[0]
	before, errBefore := fieldsOf[any](old)
	after, errAfter := fieldsOf[any](now)
	for name := range f.Edits {
		if !reflect.DeepEqual(before[name], after[name]) && !kept(name) {
			delete(f.Edits, name)
		}
	}
	if old.Severity != now.Severity {
		delete(f.Edits, review.ClaimedEdit)
	}
	f.Pinned = f.Pinned && (old.Location == now.Location || kept("path", "line", "end_line", "side", "quote"))
	f.Curation = now.Curation
	return errors.Join(errBefore, errAfter)
}
