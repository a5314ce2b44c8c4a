// Package standin has the configured model answer the messages that no outside
// agent is listening for. It acts through the API's operations, as a caller that
// the message confines, so it can set only the marks that the request grants.
package standin

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/worker"
)

const (
	// patience is how long an outside agent has to claim a message, each time we look.
	patience = 500 * time.Millisecond
	// lease outlasts the longest conversation.
	lease = 20 * time.Minute
	// recentReviews are searched at start-up for messages that still wait.
	recentReviews = 100
)

type standIn struct {
	*api.Server
	flags config.Flags
	group sync.WaitGroup
	// watched holds, as keys, the reviews that a goroutine is looking after.
	watched sync.Map
}

// Start answers messages in the background, under the flags that the server was
// started with. Stop returns once that has ended.
func Start(ctx context.Context, server *api.Server, flags config.Flags) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s := &standIn{Server: server, flags: flags}
	s.group.Go(func() { s.watch(ctx) })
	return func() {
		cancel()
		s.group.Wait()
	}
}

func (s *standIn) watch(ctx context.Context) {
	cursor, err := s.Store.LatestEvent(ctx)
	s.complain(ctx, err)
	reviews, err := s.Store.Reviews(ctx, store.ReviewFilter{Limit: recentReviews})
	s.complain(ctx, err)
	for _, v := range reviews {
		s.wake(ctx, v.ID)
	}
	for ctx.Err() == nil {
		events, err := s.Store.AwaitEvents(ctx, cursor, 1000)
		if s.complain(ctx, err); err != nil {
			_ = worker.Pause(ctx, 10*patience)
		}
		for _, e := range events {
			if cursor = e.ID; e.Kind == store.KindMessage {
				s.wake(ctx, e.ReviewID)
			}
		}
	}
}

// wake has a review's messages looked at. One goroutine takes them in turn,
// so that each answer knows what the earlier ones cost.
func (s *standIn) wake(ctx context.Context, reviewID string) {
	value, running := s.watched.LoadOrStore(reviewID, make(chan struct{}, 1))
	signal := value.(chan struct{})
	select {
	case signal <- struct{}{}:
	default:
	}
	if running {
		return
	}
	s.group.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-signal:
				s.complain(ctx, s.drain(ctx, reviewID))
			}
		}
	})
}

// drain returns once no person's message waits, or there is no model to answer one.
func (s *standIn) drain(ctx context.Context, reviewID string) error {
	for worker.Pause(ctx, patience) == nil {
		messages, err := store.Items[api.Message](ctx, s.Store, store.ItemFilter{Kind: store.KindMessage, ReviewID: reviewID})
		if err != nil {
			return err
		}
		listening, err := s.Store.Listening(ctx, reviewID)
		if err != nil {
			return err
		}
		var next *api.Message
		waiting := false
		for i := range messages {
			m := &messages[i]
			waiting = waiting || (!m.Agent && m.AnsweredAt.IsZero())
			if next == nil && !m.Agent && m.Free() && !listening {
				next = m
			}
		}
		if !waiting {
			return nil
		}
		if next == nil {
			// An outside agent may yet leave, or lose its lease.
			_ = worker.Pause(ctx, 4*patience)
			continue
		}
		if err := s.answer(ctx, *next, messages); errors.Is(err, launch.ErrNoStandIn) {
			return nil
		} else if err != nil && !errors.Is(err, errTaken) {
			return err
		}
	}
	return nil
}

var errTaken = errors.New("another agent claimed the message")

// answer claims one message and has the model deal with it. A failure is the answer, so that the person learns of it.
func (s *standIn) answer(ctx context.Context, m api.Message, all []api.Message) error {
	place, err := s.Store.Locate(ctx, store.KindReview, m.ReviewID)
	if err != nil {
		return err
	}
	if m.RunID != "" {
		place.RunID = m.RunID
	}
	r, err := s.Reopen(ctx, place.RunID, nil)
	if err != nil {
		return err
	}
	defer r.Close()
	rec := r.Pass.Record()
	model, meter, err := r.StandIn(ctx, s.flags, rec.Run.Usage)
	if err != nil {
		return err
	}

	caller := api.Caller{Name: model.Reviewer().Name, Agent: true, Rights: api.Rights{place.RepositoryID: api.Triage}, Message: m.ID}
	claim := api.MessageClaim{MessageName: api.MessageName{MessageID: m.ID}, Lease: api.Lease{LeaseSeconds: int(lease.Seconds())}}
	if _, err := api.Do[api.Message](ctx, s.Server, caller, "claim_message", claim); err != nil {
		if api.Problem(err).Status < 500 {
			return errTaken
		}
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, lease-time.Minute)
	defer cancel()
	out, err := model.Work(bounded, newJob(newDesk(s.Server, caller, r), meter, m, rec, all))
	if err != nil {
		out.Answer.Summary = "The model could not answer: " + err.Error()
	}
	reply := api.MessageAnswer{MessageName: claim.MessageName, Answer: frame.Clip(out.Answer.Summary, answerBytes), Usage: spent(out.Usage)}
	_, err = api.Do[api.Message](context.WithoutCancel(ctx), s.Server, caller, "answer_message", reply)
	return err
}

func spent(u review.Usage) *api.TokenUsage {
	if u.Calls == 0 {
		return nil
	}
	return new(api.TokenUsage(u))
}

func (s *standIn) complain(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.Log.Error("answering messages", "error", s.Masker.Mask(err.Error()))
	}
}
