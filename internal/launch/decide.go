package launch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Mark sets a person's mark on a finding, and returns that finding and its
// review's latest run, decided again.
func (s *Site) Mark(ctx context.Context, id string, mark review.Mark) (f review.Finding, _ *review.Record, err error) {
	if f, err = s.Finding(ctx, id, ""); err != nil {
		return f, nil, err
	}
	st, err := s.Store(ctx)
	if err != nil {
		return f, nil, err
	}
	if same := f.Suppressed; mark.Action == review.Undismiss && f.Triage.Dismissed == nil && same != nil {
		if same.Ignored {
			return f, nil, fmt.Errorf("%s is hidden by the entry %s of %s; remove that", f.ID, same.SameAs, config.IgnoreFile)
		}
		return f, nil, fmt.Errorf("%s is hidden as a repeat of %s; undo that one's dismissal", f.ID, same.SameAs)
	}
	mark.FindingID, mark.By, mark.At, mark.Note = f.ID, s.Person(ctx), time.Now().UTC(), s.Masker().Mask(mark.Note)
	declined, err := st.Mark(ctx, f.ReviewID, []review.Mark{mark})
	if reason := declined[f.ID]; err == nil && reason != "" {
		err = errors.New(reason)
	}
	if err != nil {
		return f, nil, err
	}
	place, err := st.Locate(ctx, store.KindReview, f.ReviewID)
	if err != nil {
		return f, nil, err
	}
	record, err := st.Record(ctx, place.RunID)
	return f, record, err
}

// Waive accepts the gaps that an incomplete run has now, and returns the run decided again.
func (s *Site) Waive(ctx context.Context, runName, note string) (*review.Record, error) {
	if strings.TrimSpace(note) == "" {
		return nil, errors.New("a waiver goes on the record; say why with --note")
	}
	record, err := s.Record(ctx, runName)
	if err != nil {
		return nil, err
	}
	switch run := record.Run; {
	case run.Waiver != nil:
		return record, nil
	case run.Verdict != review.Incomplete:
		return nil, fmt.Errorf("run %s is %s, not incomplete, so there is nothing to waive; tribunal dismiss clears a finding", run.ID, run.Verdict)
	case run.State == review.Underway:
		return nil, fmt.Errorf("run %s has not ended, so its gaps are not known; let it end, or run the review again", run.ID)
	}
	st, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	return st.Waive(ctx, record.Run.ID, review.Waiver{
		Head: record.Run.Snapshot.Head, Gaps: record.Run.Gaps, Note: s.Masker().Mask(note), By: s.Person(ctx), At: time.Now().UTC(),
	})
}

// Ignore adds a finding to the worktree's ignore file, unless it is there.
func (s *Site) Ignore(ctx context.Context, id, runName, reason string) (f review.Finding, added bool, err error) {
	root, err := s.Worktree()
	if err != nil {
		return f, false, err
	}
	if f, err = s.Finding(ctx, id, runName); err != nil {
		return f, false, err
	}
	st, err := s.Store(ctx)
	if err != nil {
		return f, false, err
	}
	entry, err := engine.Ignore(ctx, st, f, s.Masker().Mask(reason))
	if err != nil {
		return f, false, err
	}
	added, err = config.Ignore(root, entry)
	return f, added, err
}

// Worktree is the folder that holds .tribunal.
func (s *Site) Worktree() (string, error) {
	if s.Repo == nil || s.Repo.Bare {
		return "", errors.New("this writes into .tribunal, so run it inside a git worktree")
	}
	return s.Repo.Root, nil
}
