package web

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

type findingsView struct {
	*frame
	Groups []*group
	Paging paging
	// Filtered counts the filters in force, and Refusal says why the API took none of them.
	Filtered int
	Refusal  string
	Matches  int
	Current  *findingView
	Raised   []review.Candidate
}

// group is findings that are listed, and can be marked, together.
type group struct {
	Name   string
	Folded bool
	Open   bool
	// Rows are those on the page, and Size counts them all.
	Rows []findingRow
	Size int
	rank int
}

// Key names the group's element.
func (g *group) Key() string { return review.Hash(g.Name, fmt.Sprint(g.Folded))[:8] }

type findingRow struct {
	*review.Finding
	Current bool
}

// Name is how people refer to the finding.
func (r findingRow) Name() string {
	if r.Number > 0 {
		return fmt.Sprintf("F%d", r.Number)
	}
	return ""
}

// File is the place in short.
func (r findingRow) File() string {
	at := review.Location{Path: path.Base(r.Path), Line: r.Line}
	return report.Line(at.Where())
}

// Marks is the finding's triage as the browser needs it: to show it, to change it, and to undo that.
func (r findingRow) Marks() (string, error) {
	marks := fields{"post": r.Triage.Post, "follow_up": r.Triage.FollowUp}
	if m := r.Triage.Dismissed; m != nil {
		marks["dismiss"], marks["note"] = m.Reason, m.Note
	}
	if m := r.Triage.FollowUpMark; r.Triage.FollowUp == review.Ticketed && m != nil {
		marks["ticket_url"] = m.URL
	}
	if m := r.Triage.PostMark; r.Triage.Post == review.Posted && m != nil {
		marks["post_url"] = m.URL
	}
	if r.Audience == review.ForReviewer {
		marks["private"] = true
	}
	marks["section"], marks["fix_group"] = r.Section, r.FixGroup
	return toJSON(marks)
}

// Marked lists the marks in force, as marks.js also does.
func (r findingRow) Marked() (names []string) {
	if r.Triage.Dismissed != nil {
		names = append(names, "dismissed")
	}
	if r.Triage.Post != review.Held {
		names = append(names, string(r.Triage.Post))
	}
	if r.Triage.FollowUp != review.FollowUpNone {
		names = append(names, string(r.Triage.FollowUp))
	}
	return names
}

func findingsPage(v *visit) view {
	p := &findingsView{frame: v.frame("findings")}
	if v.err != nil {
		return view{}
	}
	findings, filters := p.Record.Shown(), filterQuery(v.query)
	if p.Filtered = len(filters); p.Filtered > 0 {
		var err error
		if findings, err = v.matching(p.Run.ID, filters); err != nil {
			p.Refusal = err.Error()
		}
	} else {
		p.Raised = v.raised(p.Record)
	}
	p.Matches = len(findings)
	all, current := groups(findings, p.Sections(), v.query.Get("group") == "fix"), v.query.Get("finding")
	p.Paging = p.paginate(len(findings), findingsPerPage, rowOf(all, current), "finding")
	p.Groups = within(all, p.Paging)
	onlyFolded := len(p.Groups) > 0 && p.Groups[0].Folded
	if !slices.ContainsFunc(p.Record.Findings, func(f review.Finding) bool { return f.ID == current }) {
		if current = ""; len(p.Groups) > 0 && (!onlyFolded || p.Filtered > 0) {
			current = p.Groups[0].Rows[0].ID
		}
	}
	for _, g := range p.Groups {
		g.Open = !g.Folded || onlyFolded && p.Filtered > 0
		for i := range g.Rows {
			g.Rows[i].Current = g.Rows[i].ID == current
			g.Open = g.Open || g.Rows[i].Current
		}
	}
	if current != "" {
		p.Current = v.finding(p.frame, current)
	}
	return view{template: "findings", data: p}
}

// groups sorts open findings by section or by fix group, and folds the others by status.
func groups(findings []review.Finding, sections []string, byFix bool) (all []*group) {
	const leftOver, folded = 1 << 20, 1 << 21
	for i := range findings {
		f := &findings[i]
		var g group
		switch {
		case !f.Status.Open():
			g = group{Name: report.Capital(report.StatusWords(f.Status)), Folded: true, rank: folded + slices.Index(review.Statuses(), f.Status)}
		case byFix && f.FixGroup != "":
			g = group{Name: f.FixGroup}
		case byFix:
			g = group{Name: "In no fix group", rank: leftOver}
		case f.Section != "":
			g = group{Name: report.Capital(words(f.Section)), rank: slices.Index(sections, f.Section)}
		case f.Blocks:
			g = group{Name: "Blocking the gate", rank: leftOver}
		default:
			g = group{Name: "Not blocking", rank: leftOver + 1}
		}
		at := slices.IndexFunc(all, func(known *group) bool { return known.Name == g.Name && known.rank == g.rank })
		if at < 0 {
			at, all = len(all), append(all, &g)
		}
		all[at].Rows = append(all[at].Rows, findingRow{Finding: f})
	}
	slices.SortStableFunc(all, func(a, b *group) int { return cmp.Compare(a.rank, b.rank) })
	for _, g := range all {
		slices.SortStableFunc(g.Rows, func(a, b findingRow) int { return cmp.Compare(cmp.Or(a.Number, leftOver), cmp.Or(b.Number, leftOver)) })
	}
	return all
}

// rowOf counts the rows before a finding's. It is 0 for one that is not listed.
func rowOf(all []*group, findingID string) int {
	before := 0
	for _, g := range all {
		if i := slices.IndexFunc(g.Rows, func(r findingRow) bool { return r.ID == findingID }); i >= 0 {
			return before + i
		}
		before += len(g.Rows)
	}
	return 0
}

// within cuts the groups down to the rows of one page.
func within(all []*group, p paging) (shown []*group) {
	before := 0
	for _, g := range all {
		g.Size = len(g.Rows)
		if from, to := max(p.From-before, 0), min(p.To-before, g.Size); from < to {
			g.Rows, shown = g.Rows[from:to], append(shown, g)
		}
		before += g.Size
	}
	return shown
}

// FixGroups lists the fix groups in use.
func (f *frame) FixGroups() []choice {
	var names []string
	for i := range f.Record.Findings {
		names = append(names, f.Record.Findings[i].FixGroup)
	}
	return distinct(names)
}
