package store

import (
	"fmt"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
)

// saveFindings writes the rows of the findings that changed, and deletes those of the ones that are gone.
func (t *tx) saveFindings(runID string, findings []review.Finding, before map[string]version[review.Finding]) error {
	kept := make(map[string]bool, len(findings))
	for i := range findings {
		f := &findings[i]
		if f.ID == "" || kept[f.ID] {
			return fmt.Errorf("finding %q of run %s needs an id of its own", f.Title, runID)
		}
		f.RunID, f.ReviewID, kept[f.ID] = runID, t.place.ReviewID, true
		if err := t.putFinding(f, before[f.ID]); err != nil {
			return err
		}
	}
	for id := range before {
		if !kept[id] {
			t.emit(KindFinding, runID, id, true)
			if err := t.deleteFinding(runID, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tx) putFinding(f *review.Finding, before version[review.Finding]) error {
	doc, err := before.changed(f)
	if err != nil || doc == "" {
		return err
	}
	raisedBy, err := encode(f.RaisedBy)
	if err != nil {
		return err
	}
	t.emit(KindFinding, f.RunID, f.ID, false)
	if err := t.deleteFinding(f.RunID, f.ID); err != nil {
		return err
	}
	err = t.exec(`INSERT INTO findings (run_id, id, review_id, shard, standing, path, line, status, severity, section, fix_group,
		post, follow_up, anchor, since, blocks, blocking, merged, confirmed, raised_by, blob_id, digest, doc)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		f.RunID, f.ID, f.ReviewID, f.Shard, f.Standing(), indexed(f.Path), f.Line, string(f.Status), string(f.Severity), f.Section, f.FixGroup,
		string(f.Triage.Post), string(f.Triage.FollowUp), string(f.Anchor), string(f.Since), f.Blocks, f.Blocking, f.MergedInto != "",
		f.Status == review.Confirmed || f.ConfirmedIn != nil || f.Fact, raisedBy, f.Blob, digestOf(doc), doc)
	if err != nil {
		return err
	}
	var sources [][2]string
	for _, c := range f.Candidates {
		sources = append(sources, [2]string{c.AssignmentID, c.Lens})
	}
	for _, s := range f.RaisedBy {
		if !slices.ContainsFunc(sources, func(have [2]string) bool { return have[1] == s.Lens }) {
			sources = append(sources, [2]string{"", s.Lens})
		}
	}
	for _, s := range sources {
		if err := t.exec(`INSERT INTO sources (run_id, finding_id, assignment_id, lens) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			f.RunID, f.ID, s[0], s[1]); err != nil {
			return err
		}
	}
	return t.index(f.RunID, f.ID, findingText(f))
}

func (t *tx) deleteFinding(runID, id string) error {
	if n, err := t.affect(`DELETE FROM findings WHERE run_id = ? AND id = ?`, runID, id); err != nil || n == 0 {
		return err
	}
	if err := t.exec(`DELETE FROM sources WHERE run_id = ? AND finding_id = ?`, runID, id); err != nil {
		return err
	}
	return t.unindex(runID, id)
}
