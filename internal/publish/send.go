package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Publish sends a run to its pull request, and returns what went. The store gets
// the marks from replies, and notes what is posted. After an error, publish again.
func (t *Target) Publish(ctx context.Context, st *store.Store, runID string, options Options) (*Outbox, error) {
	if err := t.Ready(ctx); err != nil {
		return nil, err
	}
	o, err := t.Preview(ctx, st, runID, options)
	if err != nil {
		return nil, err
	}
	if options.Digest != "" && options.Digest != o.Digest {
		return nil, fmt.Errorf("the outbox has changed since its preview, so %w; look at it again", ErrUnready)
	}
	if err := t.send(ctx, o); err != nil {
		return nil, err
	}
	rec, err := st.Record(ctx, runID)
	if err != nil {
		return nil, err
	}
	var marks []review.Mark
	for _, f := range rec.Shown() {
		inline := slices.ContainsFunc(o.Comments, func(c Inline) bool { return c.FindingID == f.ID })
		th, e := o.thread(f), o.ledger.entry(f.ID)
		if f.Triage.Post != review.Posted && (inline || th != nil || e != nil && e.Listed) {
			url := cmp.Or(cmp.Or(th, &thread{}).URL, o.SummaryURL)
			marks = append(marks, review.Mark{FindingID: f.ID, Action: review.Post, URL: url, By: cmp.Or(options.By, o.board.self)})
		}
	}
	if _, err := st.Mark(ctx, rec.Run.ReviewID, marks); err != nil {
		return nil, err
	}
	return o, o.ledger.restore(ctx, st, rec.Run.ReviewID)
}

// Reply applies the pull request's /tribunal commands to the record that it
// holds, and sets the summary, the threads and the status again. It needs no
// store, checkout or model. An outbox may come with an error, for commands that wait.
func (t *Target) Reply(ctx context.Context, dryRun bool) (*Outbox, error) {
	if err := t.Ready(ctx); err != nil {
		return nil, err
	}
	o, err := t.open(ctx)
	if err != nil {
		return nil, err
	}
	if o.board.ledger == nil {
		return nil, fmt.Errorf("%w; publish a review first, and give both jobs the same %s", ErrNoRecord, KeyVariable)
	}
	var waiting error
	o.Answers, waiting = t.obey(ctx, o.board, o.ledger)
	if err := t.compose(o); err != nil {
		return nil, err
	}
	if o.pr.Head != o.Head {
		// That review may be writing its record now, which this older one must not replace.
		o.Moved, o.Status, o.Threads = true, nil, []ThreadChange{}
		o.Notices = append(o.Notices, fmt.Sprintf("nothing is posted: the head has moved to %.12s, whose review will take these replies into account", o.pr.Head))
	} else if !dryRun {
		if err := t.send(ctx, o); err != nil {
			return nil, err
		}
	}
	return o, waiting
}

// Restore gives a store's review the marks and waivers that the outbox holds.
func (o *Outbox) Restore(ctx context.Context, st *store.Store, reviewID string) error {
	return o.ledger.restore(ctx, st, reviewID)
}

// send tries every step, so that no failure leaves an older, greener status standing.
func (t *Target) send(ctx context.Context, o *Outbox) error {
	var failure error
	for _, step := range []func(context.Context, *Outbox) error{t.sendReview, t.sendThreads, t.sendSummary, t.sendStatus} {
		failure = cmp.Or(failure, step(ctx, o))
	}
	if errors.Is(failure, forge.ErrDenied) {
		cause := "give it write access to pull requests and commit statuses"
		if o.pr.Fork {
			cause = "a fork's job gets a read-only token, so publish from a job of the base repository"
		}
		return fmt.Errorf("the token may not write to %s: %s (%w)", t.Page(), cause, failure)
	}
	return failure
}

// sendReview tries one review. Where the forge will not have that, it posts the
// comments that it takes, lists the others in the summary, and gives the event alone.
func (t *Target) sendReview(ctx context.Context, o *Outbox) error {
	if o.Review == "" {
		return nil
	}
	whole := forge.Review{Head: o.Head, Event: o.Event, Body: o.Review}
	if o.Event != forge.JustComment {
		whole.Body = o.board.signer.seal(o.Review, eventKind, o.eventMarker(), o.board.self)
	}
	for _, c := range o.Comments {
		c.at.Body = o.board.signer.seal(c.Body, threadKind, c.marker.String(), o.board.self)
		whole.Inline = append(whole.Inline, c.at)
	}
	posted, err := t.Client.Review(ctx, whole)
	if errors.Is(err, forge.ErrInvalid) && posted < len(whole.Inline) {
		var refused []int
		if refused, err = t.sendHalves(ctx, whole, posted, len(whole.Inline)); len(refused) > 0 {
			for _, i := range slices.Backward(refused) {
				o.list(o.Comments[i].FindingID)
				o.Comments = slices.Delete(o.Comments, i, i+1)
			}
			o.Notices = append(o.Notices, "the forge refused "+review.Count(len(refused), "inline comment")+", which the summary now holds")
			err = cmp.Or(err, t.compose(o))
		}
		if whole.Inline = nil; err == nil && whole.Event != forge.JustComment {
			_, err = t.Client.Review(ctx, whole)
		}
	}
	if err != nil {
		return fmt.Errorf("submit the review: %w", err)
	}
	return nil
}

// sendHalves posts a range of a review's comments in two parts, halving further
// each that is refused, and returns the indexes of the comments at fault.
func (t *Target) sendHalves(ctx context.Context, whole forge.Review, from, to int) (refused []int, err error) {
	middle := (from + to) / 2
	for _, half := range [][2]int{{from, middle}, {middle, to}} {
		start, end := half[0], half[1]
		if start == end {
			continue
		}
		body := fmt.Sprintf("%s `%.12s`.", eventWords[forge.JustComment], whole.Head)
		posted, err := t.Client.Review(ctx, forge.Review{Head: whole.Head, Event: forge.JustComment, Body: body, Inline: whole.Inline[start:end]})
		var faulty []int
		switch start += posted; {
		case !errors.Is(err, forge.ErrInvalid):
		case end-start == 1:
			faulty, err = []int{start}, nil
		default:
			faulty, err = t.sendHalves(ctx, whole, start, end)
		}
		if refused = append(refused, faulty...); err != nil {
			return refused, err
		}
	}
	return refused, nil
}

// sendThreads edits last: the marker then says that all is done.
func (t *Target) sendThreads(ctx context.Context, o *Outbox) error {
	for _, change := range o.Threads {
		th := change.thread
		if err := t.Client.Resolve(ctx, th.Comment, change.Close); errors.Is(err, forge.ErrDenied) || errors.Is(err, forge.ErrNotFound) {
			o.Notices = append(o.Notices, fmt.Sprintf("the thread of %s says where it stands, but the token may not fold or unfold it", change.FindingID))
		} else if err != nil {
			return fmt.Errorf("resolve the thread of %s: %w", change.FindingID, err)
		}
		th.marker.closed = change.Close
		err := t.Client.Edit(ctx, th.Comment, o.board.signer.seal(change.Body, threadKind, th.marker.String(), th.Author.Login))
		if err != nil && !o.anothers(th.Comment, err) {
			return fmt.Errorf("edit the thread of %s: %w", change.FindingID, err)
		}
	}
	return nil
}

// anothers reports whether an edit was denied because another holder of the key wrote the comment.
func (o *Outbox) anothers(c forge.Comment, err error) bool {
	return errors.Is(err, forge.ErrDenied) && !strings.EqualFold(c.Author.Login, o.board.self)
}

func (t *Target) sendSummary(ctx context.Context, o *Outbox) error {
	old := o.board.summary
	if payload, err := o.ledger.pack(); err != nil || o.board.ledger != nil && payload == o.before && visible(old.Body) == o.Summary {
		return err
	}
	o.ledger.Serial++
	payload, err := o.ledger.pack()
	if err != nil {
		return err
	}
	if o.SummaryURL, err = t.writeSummary(ctx, o, payload); err != nil {
		return fmt.Errorf("write the summary: %w", err)
	}
	return nil
}

// writeSummary edits the newest summary; where the forge keeps that to its author, our own; else it posts one.
func (t *Target) writeSummary(ctx context.Context, o *Outbox, payload string) (url string, err error) {
	for _, old := range []*forge.Comment{o.board.summary, o.board.own} {
		if old == nil {
			continue
		}
		if err := t.Client.Edit(ctx, *old, o.board.signer.seal(o.Summary, summaryKind, payload, old.Author.Login)); !o.anothers(*old, err) {
			return old.URL, err
		}
	}
	posted, err := t.Client.Post(ctx, o.board.signer.seal(o.Summary, summaryKind, payload, o.board.self))
	return posted.URL, err
}

func (t *Target) sendStatus(ctx context.Context, o *Outbox) error {
	if o.Status == nil {
		return nil
	}
	o.Status.URL = o.SummaryURL
	if err := t.Client.SetStatus(ctx, o.pr, *o.Status); err != nil {
		return fmt.Errorf("set the status of %.12s: %w", o.Head, err)
	}
	return nil
}
