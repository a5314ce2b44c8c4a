package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
)

// OutboxQuery chooses what goes to the pull request.
type OutboxQuery struct {
	RunOrReview
	Event      forge.Event `json:"event,omitempty" enum:"comment,approve,request_changes" doc:"The kind of review. Default: comment."`
	All        bool        `json:"all,omitempty" doc:"Besides staged findings, send every one that blocks, and confirmed ones from publish_severity up."`
	FindingIDs []string    `json:"finding_ids,omitempty" maxItems:"1000" doc:"Also send these."`
	Severity   string      `json:"publish_severity,omitempty" enum:"critical,high,medium,low,none" doc:"Default: the run's own."`
}

// PublishOrder is the input of publish_outbox.
type PublishOrder struct {
	OutboxQuery
	Digest string `json:"digest,omitempty" doc:"The digest of a preview. If the outbox has changed since, nothing is posted."`
}

func getOutbox(ctx context.Context, c *Call, in OutboxQuery) (publish.Outbox, error) {
	return c.outbox(ctx, PublishOrder{OutboxQuery: in}, true)
}

func publishOutbox(ctx context.Context, c *Call, in PublishOrder) (publish.Outbox, error) {
	if c.Caller.Message != "" || c.Caller.Agent && in.Event != "" && in.Event != forge.JustComment {
		return publish.Outbox{}, forbidden("an agent may not approve, request changes, or publish in answer to a message: ask a person to")
	}
	// What was posted must be noted even if the caller has gone.
	return c.outbox(context.WithoutCancel(ctx), in, false)
}

func (c *Call) outbox(ctx context.Context, in PublishOrder, dryRun bool) (none publish.Outbox, err error) {
	if c.Place.RunID == "" {
		return none, notFound("the review has no run yet")
	}
	run, err := c.Store.Run(ctx, c.Place.RunID)
	if err != nil {
		return none, err
	}
	o, err := c.options(ctx, c.Place.RepositoryID, &run, nil)
	if err != nil {
		return none, err
	}
	site, err := launch.Locate(ctx, o)
	if err != nil {
		return none, err
	}
	defer site.Close()
	sent, err := site.Publish(ctx, run.ID, publish.Options{
		All: in.All, Severity: review.Severity(in.Severity), Findings: in.FindingIDs, Event: in.Event, By: c.Caller.Name, Digest: in.Digest,
	}, dryRun)
	for _, conflict := range []error{launch.ErrNotPullRequest, publish.ErrMoved, publish.ErrNoToken, publish.ErrUnready} {
		if errors.Is(err, conflict) {
			return none, Conflict("%v", err)
		}
	}
	if _, refused := errors.AsType[*forge.Error](err); refused {
		return none, Fail(http.StatusBadGateway, "%v", err)
	}
	if err != nil {
		return none, err
	}
	return *sent, nil
}
