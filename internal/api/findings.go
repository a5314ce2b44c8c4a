package api

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// ShownFinding is a finding with what the API composes for it.
type ShownFinding struct {
	review.Finding
	Promoted   bool   `json:"promoted" doc:"It has a section."`
	AuthorText string `json:"author_text,omitempty" doc:"Exactly what the author would get."`
	Permalink  string `json:"permalink,omitempty" doc:"Its lines on the forge, when a pull request's finding is read."`
}

func show(f review.Finding) ShownFinding {
	return ShownFinding{Finding: f, Promoted: f.Section != "", AuthorText: report.AuthorText(f)}
}

func showAll(findings []review.Finding) []ShownFinding {
	shown := make([]ShownFinding, len(findings))
	for i, f := range findings {
		shown[i] = show(f)
	}
	return shown
}

// FindingQuery is the input of list_findings. A list matches any of its values.
type FindingQuery struct {
	RunOrReview
	RepositoryID string               `json:"repository_id,omitempty" doc:"Where to look for the branch or number."`
	Assignment   []string             `json:"assignment,omitempty" maxItems:"100"`
	Lens         []string             `json:"lens,omitempty" maxItems:"100"`
	Severity     []Severity           `json:"severity,omitempty" maxItems:"100"`
	Section      []string             `json:"section,omitempty" maxItems:"100"`
	FixGroup     []string             `json:"fix_group,omitempty" maxItems:"100"`
	Path         []string             `json:"path,omitempty" maxItems:"100"`
	Status       []review.Status      `json:"status,omitempty" maxItems:"100"`
	Post         []review.PostState   `json:"post,omitempty" maxItems:"100"`
	FollowUp     []review.FollowUp    `json:"follow_up,omitempty" maxItems:"100"`
	Anchor       []review.AnchorState `json:"anchor,omitempty" maxItems:"100"`
	Since        []review.Since       `json:"since,omitempty" maxItems:"100"`
	Blocks       *bool                `json:"blocks,omitempty" doc:"The gate's decision."`
	Blocking     *bool                `json:"blocking,omitempty" doc:"A reviewer's advice."`
	Promoted     *bool                `json:"promoted,omitempty" doc:"It has a section."`
	Dismissed    *bool                `json:"dismissed,omitempty"`
	Merged       bool                 `json:"merged,omitempty" doc:"Also list findings that are merged into another."`
	Text         string               `json:"text,omitempty" maxLength:"500" doc:"Words that the finding, or its assignment's report, must all have."`
	Full         bool                 `json:"full,omitempty" doc:"Include candidates, source excerpts and the author's text."`
	Paging
}

// FindingPage is one page of findings, in report order.
type FindingPage struct {
	RunID      string         `json:"run_id"`
	Findings   []ShownFinding `json:"findings"`
	Total      int            `json:"total"`
	NextOffset int            `json:"next_offset,omitempty" doc:"Absent on the last page."`
}

func listFindings(ctx context.Context, c *Call, q FindingQuery) (FindingPage, error) {
	filter := store.FindingFilter{
		RunID: c.Place.RunID, ReviewID: c.Place.ReviewID, Assignments: q.Assignment, Lenses: q.Lens, Sections: q.Section,
		FixGroups: q.FixGroup, Paths: q.Path, Statuses: q.Status, Posts: q.Post, FollowUps: q.FollowUp, Anchors: q.Anchor, Since: q.Since,
		Blocks: q.Blocks, Blocking: q.Blocking, Promoted: q.Promoted, Dismissed: q.Dismissed, Merged: q.Merged,
		Text: q.Text, Limit: q.limit(), Offset: q.Offset,
	}
	for _, severity := range q.Severity {
		filter.Severities = append(filter.Severities, review.Severity(severity))
	}
	findings, total, err := c.Store.Findings(ctx, filter)
	if err == nil && (total == 0 || max(len(q.Lens), len(q.Section), len(q.Assignment)) > 1) {
		err = c.checkNames(ctx, q)
	}
	page := FindingPage{RunID: c.Place.RunID, Findings: make([]ShownFinding, len(findings)), Total: total}
	for i, f := range findings {
		if q.Full {
			page.Findings[i] = show(f)
			continue
		}
		f.Candidates, f.Excerpt, f.First, f.Edits = nil, nil, nil, nil
		page.Findings[i] = ShownFinding{Finding: f, Promoted: f.Section != ""}
	}
	if next := q.Offset + len(findings); next < total {
		page.NextOffset = next
	}
	link := c.permalinks(ctx)
	for i, f := range findings {
		page.Findings[i].Permalink = link(f)
	}
	return page, err
}

// permalinks links the findings of the call's review. A link is empty without a pull request, or for a pruned run.
func (c *Call) permalinks(ctx context.Context) func(review.Finding) string {
	v, _ := c.Store.Review(ctx, c.Place.ReviewID)
	runs := map[string]review.Run{}
	return func(f review.Finding) string {
		if _, read := runs[f.RunID]; !read && v.PullRequest != nil {
			runs[f.RunID], _ = c.Store.Run(ctx, f.RunID)
		}
		return forge.Permalink(v.PullRequest, runs[f.RunID].Snapshot, f.Location)
	}
}

// checkNames keeps a misspelt lens, section or assignment from looking like a clean result.
func (c *Call) checkNames(ctx context.Context, q FindingQuery) error {
	if c.Place.RunID == "" || len(q.Lens)+len(q.Section)+len(q.Assignment) == 0 {
		return nil
	}
	run, runErr := c.Store.Run(ctx, c.Place.RunID)
	all, err := c.Store.Assignments(ctx, c.Place.RunID)
	if err := cmp.Or(runErr, err); err != nil {
		return err
	}
	known := map[string][]string{"section": RunSections(run)}
	for _, a := range all {
		known["lens"], known["assignment"] = append(known["lens"], a.Lens), append(known["assignment"], a.ID)
	}
	for name, values := range map[string][]string{"lens": q.Lens, "section": q.Section, "assignment": q.Assignment} {
		for _, value := range values {
			if slices.Contains(known[name], value) {
				continue
			}
			// A finding may have brought the name along from an earlier run.
			filter := map[string]store.FindingFilter{
				"lens": {Lenses: []string{value}}, "section": {Sections: []string{value}}, "assignment": {Assignments: []string{value}},
			}[name]
			filter.RunID, filter.Merged, filter.Limit = run.ID, true, 1
			if _, total, err := c.Store.Findings(ctx, filter); err != nil || total == 0 {
				return cmp.Or(err, Invalid("%s: the run has no %s %q", name, name, value))
			}
		}
	}
	return nil
}

// FindingName names a finding in an input.
type FindingName struct {
	FindingID string `json:"finding_id"`
}

// FindingDetail is a finding with its past.
type FindingDetail struct {
	ShownFinding
	History []Version     `json:"history" doc:"How each stored run saw it, oldest first."`
	Marks   []review.Mark `json:"marks" doc:"Every mark, oldest first."`
	Changes []Change      `json:"changes" doc:"Who edited which fields, oldest first."`
}

// Version is a finding in one run.
type Version struct {
	RunID    string             `json:"run_id"`
	Status   review.Status      `json:"status"`
	Since    review.Since       `json:"since"`
	Severity review.Severity    `json:"severity"`
	Title    string             `json:"title"`
	Path     string             `json:"path"`
	Line     int                `json:"line"`
	Anchor   review.AnchorState `json:"anchor,omitempty"`
	Ruling   *review.Ruling     `json:"ruling,omitempty"`
}

func getFinding(ctx context.Context, c *Call, in FindingName) (detail FindingDetail, err error) {
	history, err := c.Store.History(ctx, c.Place.ReviewID, in.FindingID)
	if err != nil {
		return detail, err
	}
	for _, f := range history {
		detail.History = append(detail.History, Version{f.RunID, f.Status, f.Since, f.Severity, f.Title, f.Path, f.Line, f.Anchor, f.Ruling})
	}
	detail.ShownFinding = show(history[len(history)-1])
	detail.Permalink = c.permalinks(ctx)(detail.Finding)
	marks, err := c.Store.Marks(ctx, c.Place.ReviewID)
	if err != nil {
		return detail, err
	}
	detail.Marks = slices.DeleteFunc(marks, func(m review.Mark) bool { return m.FindingID != in.FindingID })
	changes, err := store.Items[Change](ctx, c.Store, store.ItemFilter{Kind: store.KindEdit, ReviewID: c.Place.ReviewID})
	detail.Changes = slices.DeleteFunc(changes, func(e Change) bool { return e.FindingID != in.FindingID })
	return detail, err
}

// lookUp finds a finding by its id, its label (SECURITY-1) or its number (F1).
func lookUp(findings []review.Finding, name string) *review.Finding {
	for _, matches := range []func(*review.Finding) bool{
		func(f *review.Finding) bool { return f.ID == name },
		func(f *review.Finding) bool {
			return f.Label != "" && slices.ContainsFunc(f.Candidates, func(c review.Candidate) bool { return strings.EqualFold(label(c.Lens, c.Index), name) })
		},
		func(f *review.Finding) bool {
			return f.Number > 0 && strings.EqualFold("F"+strconv.Itoa(f.Number), name)
		},
	} {
		for i := range findings {
			if name != "" && matches(&findings[i]) {
				return &findings[i]
			}
		}
	}
	return nil
}
