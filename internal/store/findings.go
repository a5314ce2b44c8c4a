package store

import (
	"context"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
)

// FindingFilter chooses findings. Zero fields match all; a list matches any of its values.
type FindingFilter struct {
	// RunID names one run. Without it the latest run counts: of the review, of
	// each review of the repository, or of every review.
	RunID, ReviewID, RepositoryID string

	IDs, Assignments, Lenses, Sections, FixGroups, Paths []string

	Severities []review.Severity
	Statuses   []review.Status
	Posts      []review.PostState
	FollowUps  []review.FollowUp
	Anchors    []review.AnchorState
	Since      []review.Since
	// Blocks is the gate's decision and Blocking a reviewer's advice. Promoted findings have a section.
	Blocks, Blocking, Promoted, Dismissed *bool
	// Merged also lists findings that are merged into another.
	Merged bool
	// Text must match, word by word, the finding or the report of an assignment that raised it.
	Text          string
	Limit, Offset int
}

// Findings lists one page of findings in report order, and counts all that match.
func (s *Store) Findings(ctx context.Context, filter FindingFilter) (findings []review.Finding, total int, err error) {
	if filter.RunID != "" {
		err = s.catchUp(ctx, filter.RunID)
	} else if filter.ReviewID != "" {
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
		// Sorting keys alone spares the database from carrying documents through the sort.
		var doc string
		var docs []string
		err = t.each(`SELECT g.doc, p.total FROM (SELECT run_id, id, standing, path, line, count(*) OVER () AS total FROM findings f`+c.where()+
			` ORDER BY standing, path, line, id, run_id`+page(filter.Limit, filter.Offset)+`) p
			JOIN findings g ON g.run_id = p.run_id AND g.id = p.id ORDER BY p.standing, p.path, p.line, p.id, p.run_id`,
			c.args, []any{&doc, &total}, func() error {
				docs = append(docs, doc)
				return nil
			})
		if err != nil {
			return err
		}
		if findings, err = decode[review.Finding](docs); err != nil || len(docs) > 0 || filter.Offset == 0 {
			return err
		}
		total, err = value[int](t, `SELECT count(*) FROM findings f`+c.where(), c.args...)
		return err
	})
	return findings, total, err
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
	var runs clauses
	switch {
	case filter.RunID != "":
		runs.add("run_id = ?", filter.RunID)
	case filter.RepositoryID != "":
		runs.add("run_id IN (SELECT latest_run FROM reviews WHERE repository_id = ?)", filter.RepositoryID)
	default:
		runs.add("run_id IN (SELECT latest_run FROM reviews)")
	}
	c := &clauses{slices.Clone(runs.sql), slices.Clone(runs.args)}
	among(c, "f.id IN %s", filter.IDs)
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
	const source = "EXISTS (SELECT 1 FROM sources s WHERE s.run_id = f.run_id AND s.finding_id = f.id AND "
	among(c, source+"s.lens IN %s)", filter.Lenses)
	among(c, source+"s.assignment_id IN %s)", filter.Assignments)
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
	if filter.Text != "" {
		hits, args := matching(runs, filter.Text)
		c.add(`f.id IN (WITH hits AS MATERIALIZED (`+hits+`) SELECT subject FROM hits UNION ALL
			SELECT finding_id FROM sources`+runs.where()+` AND assignment_id IN (SELECT subject FROM hits))`, slices.Concat(args, runs.args)...)
	}
	return c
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
		marks, err := t.marks(reviewID)
		fold(last, marks, place.RunID)
		review.Derive(last, review.Rules{FailOn: review.None})
		return err
	})
	return history, err
}
