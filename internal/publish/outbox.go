package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Options choose what goes. Staged findings always do.
type Options struct {
	// All adds every finding that blocks, and other confirmed ones at or above Severity.
	All      bool
	Severity review.Severity
	// Findings adds these, by id.
	Findings []string
	// Digest, if set, is that of a preview, from which the outbox must not differ.
	Digest string
	// Event is the review's kind; empty is a comment.
	Event forge.Event
	// By names who publishes, for the marks.
	By string
}

// Outbox is all that publishing sends. Bodies are shown without their hidden markers.
type Outbox struct {
	PullRequest string         `json:"pull_request"`
	Head        string         `json:"head"`
	Verdict     review.Verdict `json:"verdict"`
	Event       forge.Event    `json:"event"`
	// Review is the body of the review; empty where none is submitted.
	Review   string   `json:"review,omitempty"`
	Comments []Inline `json:"comments"`
	// Listed are the ids of the findings that are new in the summary, since they cannot be inline.
	Listed  []string       `json:"listed"`
	Threads []ThreadChange `json:"threads"`
	Summary string         `json:"summary"`
	// SummaryURL is empty until there is a summary comment.
	SummaryURL string `json:"summary_url,omitempty"`
	// Status is nil for a run that is narrowed to some paths.
	Status  *forge.Status `json:"status,omitempty"`
	Answers []Outcome     `json:"commands,omitempty"`
	Notices []string      `json:"notices,omitempty"`
	// Moved is set where replies were not posted, since a newer head awaits its review.
	Moved bool `json:"moved,omitempty"`
	// Digest changes with anything that would be posted, apart from the kind of review.
	Digest string `json:"digest"`

	board  *board
	ledger *ledger
	pr     forge.PullRequest
	// before is the record as it stood, to tell whether it changed.
	before string
	// narrowed is set where the run that goes saw only some paths.
	narrowed bool
}

// Inline is one new inline comment.
type Inline struct {
	FindingID string      `json:"finding_id"`
	Path      string      `json:"path"`
	Line      int         `json:"line"`
	EndLine   int         `json:"end_line"`
	Side      review.Side `json:"side"`
	Body      string      `json:"body"`

	at     forge.Inline
	marker threadMarker
}

// ThreadChange closes a finding's thread, or opens it again.
type ThreadChange struct {
	FindingID string `json:"finding_id"`
	URL       string `json:"url"`
	Close     bool   `json:"close"`
	Body      string `json:"body"`

	thread thread
}

// open reads the pull request into an outbox that would change nothing.
func (t *Target) open(ctx context.Context) (o *Outbox, err error) {
	o = &Outbox{PullRequest: t.Page(), Event: forge.JustComment, Comments: []Inline{}, Listed: []string{}, Threads: []ThreadChange{}}
	if o.pr, err = t.PullRequest(ctx); err != nil {
		return nil, err
	}
	if o.board, err = t.read(ctx); err != nil {
		return nil, err
	}
	o.ledger, o.Notices = cmp.Or(o.board.ledger, &ledger{}), o.board.notices
	if summary := o.board.summary; summary != nil {
		m, _ := parseMarker(summary.Body)
		o.SummaryURL, o.before = summary.URL, m.payload
	}
	return o, nil
}

// Preview is what Publish would send now. It writes nothing, there or in the store.
func (t *Target) Preview(ctx context.Context, st *store.Store, runID string, options Options) (*Outbox, error) {
	rec, err := st.Record(ctx, runID)
	if err != nil {
		return nil, err
	}
	event := cmp.Or(options.Event, forge.JustComment)
	switch pr := rec.Review.PullRequest; {
	case eventWords[event] == "":
		return nil, fmt.Errorf("unknown kind of review %q: use comment, approve or request_changes", event)
	case pr == nil || !strings.EqualFold(pr.URL, t.Page()):
		return nil, fmt.Errorf("run %s is no review of %s; review that with --pr first", runID, t.Page())
	case rec.Run.State == review.Underway:
		return nil, fmt.Errorf("run %s has not ended, so %w; let it end, then publish", runID, ErrUnready)
	}
	o, err := t.open(ctx)
	if err != nil {
		return nil, err
	}
	if reviewed := rec.Run.Snapshot.HeadCommit; reviewed != o.pr.Head {
		return nil, fmt.Errorf("%w from %.12s to %.12s, so nothing is posted; review it again", ErrMoved, reviewed, o.pr.Head)
	}
	o.Event, o.narrowed = event, len(rec.Run.Snapshot.Paths) > 0
	marks, err := st.Marks(ctx, rec.Run.ReviewID)
	if err != nil {
		return nil, err
	}
	patch, err := st.Blob(ctx, rec.Plan.PatchBlob)
	if err != nil {
		return nil, fmt.Errorf("read the patch of run %s: %w", runID, err)
	}
	files, err := diff.Sections(string(patch))
	if err != nil && len(rec.Plan.Files) > 0 {
		return nil, err
	}

	// Commands go first, so that a waiver meets the run that its writer saw.
	l := o.ledger
	if o.Answers, err = t.obey(ctx, o.board, l); err != nil {
		o.Notices = append(o.Notices, err.Error())
	}
	if comments := o.board.comments; len(comments) > 0 && l.Snapshot.Head != rec.Run.Snapshot.Head {
		l.Since = momentOf(comments[len(comments)-1])
	}
	t.mask(rec)
	l.advance(rec, func(f review.Finding) bool { return options.tells(f) || o.thread(f) != nil })
	for _, m := range marks {
		if m.Note = t.masker.Mask(m.Note); l.entry(m.FindingID) != nil {
			l.mark(m)
		}
	}
	l.decide()
	for _, f := range rec.Shown() {
		// The record's status counts, since a reply may be newer than the store.
		if e := l.entry(f.ID); e != nil && !e.Withheld && !e.Listed && o.thread(f) == nil {
			if f.Status, f.Blocks = e.Status, e.Blocks; options.sends(f) {
				o.add(t.Kind, f, files)
			}
		}
	}
	return o, t.compose(o)
}

// mask covers what people and agents wrote into the record after the run masked it.
func (t *Target) mask(rec *review.Record) {
	texts := []*string{&rec.Run.ReviewedAs, &rec.Run.Prose.Summary, &rec.Run.Prose.Recommendation}
	for i := range rec.Findings {
		f := &rec.Findings[i]
		texts = append(texts, &f.Title, &f.Body, &f.Why, &f.Fix, &f.Replacement, &f.Quote)
		if f.Ruling != nil {
			texts = append(texts, &f.Ruling.Reason, &f.Ruling.Quote)
		}
		// Edits are part of the fields by now, and would be applied again unmasked.
		if len(f.Edits) > 0 {
			f.Edits, f.Claimed, f.Lowered = nil, f.Severity, ""
			if f.Ruling != nil {
				f.Ruling.Severity = ""
			}
		}
	}
	for _, text := range texts {
		*text = t.masker.Mask(*text)
	}
}

// sends reports whether a finding gets a comment.
func (o Options) sends(f review.Finding) bool {
	worthIt := f.Status == review.Confirmed && !f.OutOfScope && f.Severity.Reaches(cmp.Or(o.Severity, review.Medium)) && f.Audience != review.ForReviewer
	chosen := f.Triage.Post == review.Staged || slices.Contains(o.Findings, f.ID)
	return chosen && f.Status != review.Dismissed || o.All && (f.Blocks || worthIt)
}

// tells reports whether a finding's text may go on the record, which anyone who sees the pull request can decode.
func (o Options) tells(f review.Finding) bool {
	marked := f.Triage.Dismissed != nil || f.Triage.FollowUp == review.Wanted || f.Triage.FollowUp == review.Ticketed
	return o.sends(f) || f.Audience != review.ForReviewer && (marked || o.All && f.Status != review.Rejected)
}

// thread is a finding's inline comment, or nil.
func (o *Outbox) thread(f review.Finding) *thread {
	i := slices.IndexFunc(o.board.threads, func(th thread) bool {
		return th.marker.id == f.ID || o.ledger.entry(th.marker.id) == nil && th.marker.print == printOf(f)
	})
	if i < 0 {
		return nil
	}
	return &o.board.threads[i]
}

// add puts a finding inline where the forge allows, else in the summary.
func (o *Outbox) add(kind forge.Kind, f review.Finding, files []*diff.File) {
	at, lines, ok := place(files, f)
	if !ok || len(o.Comments) == forge.MaxInline {
		o.list(f.ID)
		return
	}
	c := Inline{
		FindingID: f.ID, Path: f.Path, Line: at.First.New, EndLine: at.Last.New, Side: review.Head, at: at,
		Body: strings.TrimSpace(findingText(f, maxText) + "\n\n" + suggestion(kind, f, lines)), marker: threadMarker{id: f.ID, print: printOf(f)},
	}
	if at.OnBase {
		c.Line, c.EndLine, c.Side = at.First.Old, at.Last.Old, review.Base
	}
	o.Comments = append(o.Comments, c)
}

func (o *Outbox) list(id string) {
	o.ledger.entry(id).Listed = true
	o.Listed = append(o.Listed, id)
}

var eventWords = map[forge.Event]string{forge.JustComment: "Reviewed", forge.Approve: "Approved", forge.RequestChanges: "Changes requested on"}

func (o *Outbox) eventMarker() string { return string(o.Event) + "," + o.Head }

// compose words all that follows from the record: review, threads, summary and status.
func (t *Target) compose(o *Outbox) error {
	l := o.ledger
	rec := l.decide()
	o.Head, o.Verdict, o.Status = l.Snapshot.HeadCommit, rec.Run.Verdict, l.status(rec.Run)
	if o.narrowed {
		o.Status = nil
	}
	if o.eventMarker() == o.board.event {
		o.Event = forge.JustComment
	}
	if o.Review = ""; len(o.Comments) > 0 || o.Event != forge.JustComment {
		o.Review = fmt.Sprintf("%s `%.12s`. tribunal's summary comment has the verdict.", eventWords[o.Event], o.Head)
	}
	o.Threads = o.Threads[:0]
	for _, th := range o.board.threads {
		e := l.about(th)
		if e == nil || e.Withheld || e.Past {
			continue
		}
		// A pre-existing finding is real, and has a thread only where somebody wanted one.
		closed := !e.Status.Open() && e.Status != review.PreExisting
		if closed == th.marker.closed {
			continue
		}
		body := visible(th.Body)
		if closed {
			body = closedMark + closure(e.Finding) + "\n\n" + body
		} else if strings.HasPrefix(body, closedMark) {
			_, body, _ = strings.Cut(body, "\n")
		}
		o.Threads = append(o.Threads, ThreadChange{FindingID: e.ID, URL: th.URL, Close: closed, Body: strings.TrimSpace(body), thread: th})
	}
	payload, err := l.pack()
	if err != nil {
		return err
	}
	o.Summary = l.summary(t.Named(""), rec, o.Answers, forge.MaxBody-len(payload))
	posted, err := json.Marshal([]any{o.Head, o.Comments, o.Threads, o.Summary, o.Status})
	o.Digest = review.Hash(string(posted))[:16]
	return err
}
