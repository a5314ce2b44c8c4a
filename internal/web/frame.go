package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/review"
)

// frame is what every page of a review shows: the review, one of its runs, and its messages.
type frame struct {
	chrome
	Review    api.ReviewDetail
	Run       review.Run
	Messages  api.MessageList
	Record    *review.Record
	MayTriage bool
	MayStart  bool
	path      string
	query     url.Values
}

func reviewPath(id string) string { return "/reviews/" + url.PathEscape(id) }

// part is the frame of a piece of a page, which leaves out the run's record.
func (v *visit) part(tab string) *frame {
	f := &frame{query: v.query, path: v.URL.Path}
	f.Review = do[api.ReviewDetail](v, "get_review", fields{"review_id": v.PathValue("review")})
	if v.err == nil && f.Review.Latest == nil {
		v.err = api.Fail(http.StatusNotFound, "%s has no stored run; run tribunal on it again", f.Review.Name)
	}
	if v.err != nil {
		return f
	}
	f.chrome = v.chrome(f.Review.Name+" · "+f.Review.Repository.Name, tab)
	f.Run.ID = cmp.Or(v.query.Get("run"), f.Review.Latest.ID)
	f.Messages = do[api.MessageList](v, "list_messages", fields{"review_id": f.Review.ID})
	f.MayTriage, f.MayStart = v.caller.May(api.Triage, f.Review.RepositoryID), v.caller.May(api.Admin, f.Review.RepositoryID)
	return f
}

func (v *visit) frame(tab string) *frame {
	live := v.follow(v.PathValue("review"))
	f := v.part(tab)
	f.Live, f.Record = live, do[*review.Record](v, "get_record", fields{"run_id": f.Run.ID})
	if v.err != nil {
		return f
	}
	if f.Run = f.Record.Run; f.Run.ReviewID != f.Review.ID {
		v.err = api.Fail(http.StatusNotFound, "run %s belongs to another review", f.Run.ID)
	}
	return f
}

// Link leads to another page of the review, on the same run.
func (f *frame) Link(tab string, pairs ...any) string {
	return address(reviewPath(f.Review.ID)+tab, nil, append([]any{"run", f.query.Get("run")}, pairs...)...)
}

// Here is this page's address with some of its query changed.
func (f *frame) Here(pairs ...any) string { return address(f.path, f.query, pairs...) }

// Query is a value of this page's query.
func (f *frame) Query(name string) string { return f.query.Get(name) }

// Ordinal counts a run from the review's first. It is 0 for one that is not listed.
func (f *frame) Ordinal(runID string) int {
	if i := slices.IndexFunc(f.Review.Runs, func(r api.RunSummary) bool { return r.ID == runID }); i >= 0 {
		return len(f.Review.Runs) - i
	}
	return 0
}

// Earlier reports whether the review has a later run than this one.
func (f *frame) Earlier() bool { return f.Run.ID != f.Review.Latest.ID }

// Sections are those to which a finding can be promoted.
func (f *frame) Sections() []string { return api.RunSections(f.Run) }

// Progress counts the run's assignments.
func (f *frame) Progress() (p api.RunProgress) {
	for _, a := range f.Record.Assignments {
		if a.Status != review.Skipped {
			if p.Total++; a.Status.Ended() {
				p.Done++
			}
		}
	}
	return p
}
