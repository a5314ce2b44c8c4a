package api

import (
	"context"
	"fmt"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// RepositoryList is the registered repositories, by name.
type RepositoryList struct {
	Repositories []review.Repository `json:"repositories"`
}

func listRepositories(ctx context.Context, c *Call, _ struct{}) (RepositoryList, error) {
	repositories, err := c.readable(ctx)
	return RepositoryList{repositories}, err
}

// ReviewQuery is the input of list_reviews.
type ReviewQuery struct {
	RepositoryID string `json:"repository_id,omitempty" doc:"Default: all."`
	Paging
}

// ReviewSummary is a review with its latest run.
type ReviewSummary struct {
	review.Review
	Repository review.Repository `json:"repository"`
	Latest     *RunSummary       `json:"latest_run,omitempty"`
}

// RunSummary is a run in a list.
type RunSummary struct {
	ID         string          `json:"id"`
	State      review.State    `json:"state"`
	Verdict    review.Verdict  `json:"verdict"`
	Summary    string          `json:"summary"`
	Started    time.Time       `json:"started"`
	Ended      time.Time       `json:"ended,omitzero"`
	Supersedes string          `json:"supersedes,omitempty"`
	Snapshot   review.Snapshot `json:"snapshot"`
	Counts     review.Counts   `json:"counts"`
	Usage      review.Usage    `json:"usage"`
}

func summarize(r review.Run) RunSummary {
	return RunSummary{r.ID, r.State, r.Verdict, r.Summary, r.Started, r.Ended, r.Supersedes, r.Snapshot, r.Counts, r.Usage}
}

// ReviewList is one page of reviews, the latest run's first.
type ReviewList struct {
	Reviews    []ReviewSummary `json:"reviews"`
	NextOffset int             `json:"next_offset,omitempty" doc:"Absent on the last page."`
}

func listReviews(ctx context.Context, c *Call, in ReviewQuery) (ReviewList, error) {
	out := ReviewList{Reviews: []ReviewSummary{}}
	ids, err := c.within(ctx, in.RepositoryID)
	if err != nil {
		return out, err
	}
	reviews, err := c.Store.Reviews(ctx, store.ReviewFilter{RepositoryIDs: ids, Limit: in.limit() + 1, Offset: in.Offset})
	if len(reviews) > in.limit() {
		reviews, out.NextOffset = reviews[:in.limit()], in.Offset+in.limit()
	}
	for _, v := range reviews {
		detail, err := c.describeReview(ctx, v, 1)
		if err != nil {
			return out, err
		}
		out.Reviews = append(out.Reviews, detail.ReviewSummary)
	}
	return out, err
}

// ReviewDetail is a review with its runs, newest first.
type ReviewDetail struct {
	ReviewSummary
	Runs []RunSummary `json:"runs" doc:"The latest 200 at most."`
}

func getReview(ctx context.Context, c *Call, _ ReviewName) (ReviewDetail, error) {
	v, err := c.Store.Review(ctx, c.Place.ReviewID)
	if err != nil {
		return ReviewDetail{}, err
	}
	return c.describeReview(ctx, v, 200)
}

func (c *Call) describeReview(ctx context.Context, v review.Review, most int) (detail ReviewDetail, err error) {
	detail.Review, detail.Runs = v, []RunSummary{}
	if detail.Repository, err = c.Store.Repository(ctx, v.RepositoryID); err != nil {
		return detail, err
	}
	runs, err := c.Store.Runs(ctx, store.RunFilter{ReviewID: v.ID, Limit: most})
	for _, run := range runs {
		detail.Runs = append(detail.Runs, summarize(run))
	}
	if len(runs) > 0 {
		detail.Latest = &detail.Runs[0]
	}
	return detail, err
}

// RunQuery is the input of get_run.
type RunQuery struct {
	RunName
	Waiting
}

// RunStatus is a run as it stands. Its verdict is incomplete until it has finished,
// and its gaps are listed only once it has ended.
type RunStatus struct {
	review.Run
	Progress RunProgress `json:"progress"`
	Rollup   Rollup      `json:"rollup"`
}

// RunProgress counts the assignments that are not skipped.
type RunProgress struct {
	Done   int `json:"done"`
	Failed int `json:"failed"`
	Total  int `json:"total"`
}

func status(r *review.Record) RunStatus {
	s := RunStatus{Run: r.Run, Rollup: RollUp(r)}
	// These hold the author's description, which finders are not to see.
	s.Settings = nil
	if s.State == review.Underway {
		// Each poll would list every hunk that is yet to be read.
		s.Gaps, s.Coverage.Gaps = nil, []review.Gap{}
	}
	for _, a := range r.Assignments {
		switch a.Status {
		case review.Skipped:
			continue
		case review.Failed:
			s.Progress.Failed++
			s.Progress.Done++
		case review.Complete:
			s.Progress.Done++
		}
		s.Progress.Total++
	}
	return s
}

func getRun(ctx context.Context, c *Call, in RunQuery) (out RunStatus, err error) {
	err = c.await(ctx, []store.Place{c.Place}, in.duration(), func() (bool, error) {
		r, err := c.Store.Record(ctx, c.Place.RunID)
		if err != nil {
			return false, err
		}
		out = status(r)
		if p := out.Progress; c.Progress != nil {
			c.Progress(p.Done, p.Total, fmt.Sprintf("run %s: %d of %s done", out.ID, p.Done, review.Count(p.Total, "assignment")))
		}
		return out.State != review.Underway, nil
	})
	return out, err
}

func getRecord(ctx context.Context, c *Call, _ RunName) (*review.Record, error) {
	return c.Store.Record(ctx, c.Place.RunID)
}

// ProseEdit is the input of update_run.
type ProseEdit struct {
	RunName
	Recommendation *string `json:"recommendation,omitempty" maxLength:"4000" doc:"What you advise, in a sentence or two."`
	Summary        *string `json:"summary,omitempty" maxLength:"60000" doc:"For the author."`
	ReviewerNotes  *string `json:"reviewer_notes,omitempty" maxLength:"60000" doc:"For the reviewer only."`
	Expectation
}

func updateRun(ctx context.Context, c *Call, in ProseEdit) (RunStatus, error) {
	return c.amendRun(ctx, func(r *review.Record) error {
		prose := &r.Run.Prose
		err := in.check(prose)
		set(&prose.Recommendation, in.Recommendation)
		set(&prose.Summary, in.Summary)
		set(&prose.ReviewerNotes, in.ReviewerNotes)
		return err
	})
}

// Briefing is the input of put_briefing, and the answer of get_briefing.
type Briefing struct {
	RunName
	Briefing string `json:"briefing" minLength:"1" maxLength:"200000" doc:"A factual map of the change, in Markdown, with no opinions."`
}

func putBriefing(ctx context.Context, c *Call, in Briefing) (Briefing, error) {
	_, err := c.amendRun(ctx, func(r *review.Record) error {
		if c.Created = r.Run.Briefing == ""; !c.Created && r.Run.Briefing != in.Briefing {
			return Conflict("the run has its briefing, which is put once so that every reviewer reads the same one")
		}
		r.Run.Briefing = in.Briefing
		return nil
	})
	return in, err
}

func getBriefing(ctx context.Context, c *Call, in RunName) (Briefing, error) {
	run, err := c.Store.Run(ctx, c.Place.RunID)
	if err == nil && run.Briefing == "" {
		err = notFound("run %s has no briefing yet; put_briefing stores one", run.ID)
	}
	return Briefing{in, run.Briefing}, err
}

// WaiverNote is the input of waive_run.
type WaiverNote struct {
	RunName
	Note string `json:"note" minLength:"1" maxLength:"4000" doc:"Why the gaps are acceptable."`
}

func waiveRun(ctx context.Context, c *Call, in WaiverNote) (RunStatus, error) {
	if c.Caller.Agent {
		return RunStatus{}, forbidden("only a person can waive a run's gaps")
	}
	return c.amendRun(ctx, func(r *review.Record) error {
		if r.Run.Verdict != review.Incomplete || r.Run.State == review.Underway {
			return Conflict("only a run that has ended incomplete can be waived; this one is %s and %s", r.Run.State, r.Run.Verdict)
		}
		r.Review.Waivers = append(r.Review.Waivers,
			review.Waiver{Head: r.Run.Snapshot.Head, Gaps: r.Run.Gaps, Note: in.Note, By: c.Caller.Name, At: time.Now().UTC()})
		return nil
	})
}

func (c *Call) amendRun(ctx context.Context, fn func(*review.Record) error) (RunStatus, error) {
	r, err := c.Store.Amend(ctx, c.Place.RunID, fn)
	if err != nil {
		return RunStatus{}, err
	}
	return status(r), nil
}
