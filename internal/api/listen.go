package api

import (
	"cmp"
	"context"
	"time"

	"github.com/tribunal-review/tribunal/internal/store"
)

// listen records that the caller waits for messages, if it could answer them.
func (c *Call) listen(ctx context.Context, listener string, subjects []store.Place, lease time.Duration) error {
	for _, s := range subjects {
		if !c.Caller.May(Triage, s.RepositoryID) {
			continue
		}
		if err := c.Store.Listen(ctx, listener, s.ReviewID, time.Now().Add(lease)); err != nil {
			return err
		}
	}
	return nil
}

// streamMessages works from the messages' state and keeps no cursor, so a
// listener that comes back has missed nothing.
func streamMessages(ctx context.Context, c *Call, in Subjects) (none Message, err error) {
	subjects, err := c.places(ctx, in)
	if err != nil || len(subjects) == 0 {
		return none, cmp.Or(err, Invalid("subject: name at least one run or review"))
	}
	listener := store.NewID()
	defer func() { _ = c.listen(context.WithoutCancel(ctx), listener, subjects, -1) }()
	// sent holds, for each message sent, its time of update if it was free then.
	sent := map[string]time.Time{}
	for err == nil {
		if err := cmp.Or(c.listen(ctx, listener, subjects, 3*heartbeat), c.Send("", nil)); err != nil {
			return none, err
		}
		err = c.await(ctx, subjects, heartbeat, func() (bool, error) {
			messages, err := c.messages(ctx, subjects, pending)
			for _, m := range messages {
				if last, seen := sent[m.ID]; !seen || m.Free() && !last.Equal(m.Updated) {
					err = cmp.Or(err, c.Send(m.ID, m))
					if sent[m.ID] = (time.Time{}); m.Free() {
						sent[m.ID] = m.Updated
					}
				}
			}
			return false, err
		})
	}
	return none, err
}
