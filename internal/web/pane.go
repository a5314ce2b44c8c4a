package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// findingView is one finding with all that is known about it.
type findingView struct {
	report.Entry
	Frame  *frame
	Row    findingRow
	Detail api.FindingDetail
}

func findingPart(v *visit) view {
	f := v.frame("findings")
	if v.err != nil {
		return view{}
	}
	return view{template: "pane", data: v.finding(f, v.query.Get("finding"))}
}

func (v *visit) finding(f *frame, id string) *findingView {
	at := slices.IndexFunc(f.Record.Findings, func(f review.Finding) bool { return f.ID == id })
	if at < 0 {
		v.err = api.Fail(http.StatusNotFound, "this run has no finding %q", id)
		return nil
	}
	shown := &findingView{Frame: f, Entry: report.Entry{Finding: f.Record.Findings[at]}, Row: findingRow{Finding: &f.Record.Findings[at]}}
	// Only merged findings can add to its entry.
	related := []review.Finding{f.Record.Findings[at]}
	for i := range f.Record.Findings {
		if i != at && f.Record.Findings[i].MergedInto != "" {
			related = append(related, f.Record.Findings[i])
		}
	}
	for _, entry := range report.Entries(&review.Record{Findings: related}) {
		if entry.ID == id {
			shown.Entry = entry
		}
	}
	shown.Detail = do[api.FindingDetail](v, "get_finding", fields{"finding_id": id})
	return shown
}

// Words are the claims of every reviewer who raised the finding or one merged into it.
func (f *findingView) Words() []review.Candidate {
	words := slices.Clone(f.Candidates)
	for _, merged := range f.Merged {
		words = append(words, merged.Candidates...)
	}
	return words
}

// Code is the excerpt, highlighted.
func (f *findingView) Code() (lines []codeLine) {
	lexer := newLexer(f.Path)
	for _, l := range f.Source() {
		lines = append(lines, codeLine{Head: l.Number, Cited: l.Cited, Code: lexer.line(l.Text)})
	}
	return lines
}

// happening is one line of a finding's history.
type happening struct {
	At         time.Time
	Who, What  string
	Note, Link string
}

// History tells how runs saw the finding and what was done to it, oldest first.
func (f *findingView) History() (all []happening) {
	for _, version := range f.Detail.History {
		h := happening{Who: "An earlier run", Link: f.Frame.Link("", "run", version.RunID, "finding", f.ID)}
		if n := f.Frame.Ordinal(version.RunID); n > 0 {
			h.Who, h.At = fmt.Sprintf("Run %d", n), f.Frame.Review.Runs[len(f.Frame.Review.Runs)-n].Started
		}
		at := review.Location{Path: version.Path, Line: version.Line}
		h.What = fmt.Sprintf("%s, %s, %s, at %s", words(version.Since), words(version.Status), version.Severity, at.Where())
		all = append(all, h)
	}
	did := map[review.Action]string{
		review.Dismiss: "dismissed it as ", review.Undismiss: "restored it", review.Hold: "held it", review.Stage: "staged it",
		review.Post: "posted it", review.Unpost: "marked it as not posted", review.NoFollowUp: "wanted no ticket",
		review.Want: "wanted a ticket", review.Ticket: "filed a ticket",
	}
	for _, m := range f.Detail.Marks {
		all = append(all, happening{m.At, m.By, did[m.Action] + words(m.Reason), m.Note, m.URL})
	}
	for _, c := range f.Detail.Changes {
		all = append(all, happening{At: c.Created, Who: c.By, What: c.State + " " + cmp.Or(words(strings.Join(c.Fields, ", ")), "it")})
	}
	slices.SortStableFunc(all, func(a, b happening) int { return a.At.Compare(b.At) })
	return all
}
