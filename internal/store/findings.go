package store

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tribunal-review/tribunal/internal/review"
)

// FindingFilter chooses findings. Zero fields match all; a list matches any of its values.
type FindingFilter struct {
	// RunID names the run. Without it, the review's latest counts.
	RunID, ReviewID string

	IDs, Assignments, Lenses, Sections, FixGroups, Paths []string

	Severities []review.Severity
	Statuses   []review.Status
	Posts      []review.PostState
	FollowUps  []review.FollowUp
	Anchors    []review.AnchorState
	Since      []review.Since
	// Prefix is how the id starts, in any letter case.
	Prefix string
	// Blocks is the gate's decision and Blocking a reviewer's advice. Promoted findings have a section.
	Blocks, Blocking, Promoted, Dismissed *bool
	// Merged also lists findings that are merged into another.
	Merged bool
	// Text must match, word by word, the finding or the report of an assignment that raised it.
	Text          string
	Limit, Offset int
}

// Findings lists one page of findings in report order, and counts all that match.
// With a RunID it may write, so it must not be called from inside a write.
func (s *Store) Findings(ctx context.Context, filter FindingFilter) (findings []review.Finding, total int, err error) {
	if filter.RunID != "" {
		err = s.catchUp(ctx, filter.RunID)
	} else {
		var place Place
		if place, err = s.Locate(ctx, KindReview, filter.ReviewID); err == nil && place.RunID == "" {
			return []review.Finding{}, 0, nil
		}
		filter.RunID = place.RunID
	}
	if err != nil {
		return nil, 0, err
	}
	c := filter.clauses()
	err = s.read(ctx, func(t *tx) (err error) {
		ids, err := t.ids(`SELECT id FROM findings`+c.where()+` ORDER BY standing, path, line, id`, c.args...)
		if err == nil && filter.Text != "" {
			ids, err = t.matching(filter.RunID, filter.Text, ids)
		}
		if err != nil {
			return err
		}
		total, ids = len(ids), ids[min(max(filter.Offset, 0), len(ids)):]
		if filter.Limit > 0 {
			ids = ids[:min(filter.Limit, len(ids))]
		}
		findings, err = t.findingsByID(filter.RunID, ids)
		return err
	})
	return findings, total, err
}

// idsAtOnce is the most ids that one statement names.
const idsAtOnce = 500

// findingsByID reads some of a run's findings, in the order of their ids.
func (t *tx) findingsByID(runID string, ids []string) ([]review.Finding, error) {
	findings, position := make([]review.Finding, len(ids)), make(map[string]int, len(ids))
	for i, id := range ids {
		position[id] = i
	}
	for some := range slices.Chunk(ids, idsAtOnce) {
		found, _, err := t.shelves.findings.read(t, "findings", inRun(runID, some), "")
		if err != nil {
			return nil, err
		}
		for i := range found {
			findings[position[found[i].ID]] = found[i]
		}
	}
	return findings, nil
}

// catchUp applies to an earlier run the marks that were set after it. Marking
// itself updates only the latest run.
func (s *Store) catchUp(ctx context.Context, runID string) error {
	behind, err := value[int](s.look(ctx), `SELECT (SELECT count(*) FROM marks m WHERE m.review_id = r.review_id) - r.marks FROM runs r WHERE id = ?`, runID)
	if err != nil || behind == 0 {
		return named(err, KindRun, runID)
	}
	return s.writeTo(ctx, KindRun, runID, func(t *tx) error { return t.redecide(runID) })
}

func (filter FindingFilter) clauses() *clauses {
	c := new(inRun(filter.RunID, filter.IDs))
	if filter.Prefix != "" {
		c.add("lower(substr(id, 1, ?)) = ?", utf8.RuneCountInString(filter.Prefix), strings.ToLower(filter.Prefix))
	}
	among(c, "section IN %s", filter.Sections)
	among(c, "fix_group IN %s", filter.FixGroups)
	var paths []string
	for _, path := range filter.Paths {
		paths = append(paths, indexed(path))
	}
	among(c, "path IN %s", paths)
	among(c, "severity IN %s", filter.Severities)
	among(c, "status IN %s", filter.Statuses)
	among(c, "post IN %s", filter.Posts)
	among(c, "follow_up IN %s", filter.FollowUps)
	among(c, "anchor IN %s", filter.Anchors)
	among(c, "since IN %s", filter.Since)
	for column, values := range map[string][]string{"lens": filter.Lenses, "assignment_id": filter.Assignments} {
		if len(values) > 0 {
			var sources clauses
			sources.add("run_id = ?", filter.RunID)
			among(&sources, column+" IN %s", values)
			// As an expression, id cannot draw the planner away from the index that has the order.
			c.add("id || '' IN (SELECT finding_id FROM sources"+sources.where()+")", sources.args...)
		}
	}
	flag := func(condition string, want *bool) {
		if want != nil {
			c.add("("+condition+") = ?", *want)
		}
	}
	flag("blocks", filter.Blocks)
	flag("blocking", filter.Blocking)
	flag("section <> ''", filter.Promoted)
	flag("status = 'dismissed'", filter.Dismissed)
	if !filter.Merged {
		c.add("NOT merged")
	}
	return c
}

// MergedInto lists the findings of a run that one of them shows.
func (s *Store) MergedInto(ctx context.Context, runID, id string) ([]review.Finding, error) {
	merged, err := documents[review.Finding](s.look(ctx), `SELECT doc FROM findings WHERE run_id = ? AND merged ORDER BY id`, runID)
	return slices.DeleteFunc(merged, func(f review.Finding) bool { return f.MergedInto != id }), err
}

// indexed shortens a path to what PostgreSQL can keep in an index.
func indexed(path string) string { return path[:min(len(path), 600)] }

// Finding reads a finding as the latest run that has it sees it, with its current marks.
func (s *Store) Finding(ctx context.Context, id string) (review.Finding, error) {
	place, err := s.Locate(ctx, KindFinding, id)
	if err != nil {
		return review.Finding{}, err
	}
	history, err := s.History(ctx, place.ReviewID, id)
	slices.Reverse(history)
	return first(history, err)
}

func (t *tx) finding(reviewID, id string) (review.Finding, error) {
	return first(documents[review.Finding](t, `SELECT doc FROM findings WHERE id = ? AND review_id = ? ORDER BY run_id DESC LIMIT 1`, id, reviewID))
}

// History returns a finding as each stored run saw it, oldest first. The last
// version carries the current marks.
func (s *Store) History(ctx context.Context, reviewID, id string) (history []review.Finding, err error) {
	err = s.read(ctx, func(t *tx) (err error) {
		history, err = documents[review.Finding](t, `SELECT doc FROM findings WHERE id = ? AND review_id = ? ORDER BY run_id`, id, reviewID)
		if _, err := first(history, err); err != nil {
			return named(err, KindFinding, id)
		}
		place, err := t.locate(KindReview, reviewID, "")
		last := history[len(history)-1:]
		if err != nil || last[0].RunID == place.RunID {
			return err
		}
		err = t.foldMarks(reviewID, last, place.RunID)
		review.Derive(last, review.Rules{FailOn: review.None})
		return err
	})
	return history, err
}
