package team

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// The words of statuses that are no verdict. Whatever ends the work on a head replaces reviewing.
const (
	reviewing   = "Reviewing"
	notReviewed = "Not reviewed: "
)

// status is ours on the request's head, or the zero one.
func (v *visit) status(ctx context.Context, pr forge.PullRequest) (forge.Check, error) {
	checks, err := v.target.Client.Checks(ctx, pr)
	if i := slices.IndexFunc(checks, func(c forge.Check) bool { return c.Name == forge.StatusName }); i >= 0 {
		return checks[i], err
	}
	return forge.Check{}, err
}

// tell sets a status that is no verdict, unless the head has it already.
func (v *visit) tell(ctx context.Context, state forge.State, words string) error {
	words = fmt.Sprintf("%.*s", forge.MaxDescription, report.Line(words))
	if v.told == words {
		return nil
	}
	// Where setting it fails, so does the visit.
	v.told = words
	if status, err := v.status(ctx, v.pr); err == nil && status.Description == words {
		return nil
	}
	return v.target.Client.SetStatus(ctx, v.pr, forge.Status{State: state, Description: words})
}

func (v *visit) publishUnlessDone(ctx context.Context) error {
	status, err := v.status(ctx, v.pr)
	if err != nil || status.State != "" && status.State != string(forge.Pending) && !strings.HasPrefix(status.Description, notReviewed) {
		return err
	}
	return v.publish(ctx)
}

// leave ends the status of a head whose run will not be published. That holds
// nothing up if it fails: the forge may have dropped the commit.
func (v *visit) leave(ctx context.Context, head string) {
	left, why := v.pr.At(head), "a newer push replaced it"
	if !v.pr.Open {
		why = "the pull request was closed"
	}
	status, err := v.status(ctx, left)
	if err == nil && status.Description == reviewing {
		err = v.target.Client.SetStatus(ctx, left, forge.Status{State: forge.Errored, Description: notReviewed + why})
	}
	if err != nil {
		v.log.Warn("an earlier head keeps its status", "head", head, "error", v.site.Masker().Mask(err.Error()))
	}
}

// giveUp says on the pull request that a job has failed for good, unless its head has a verdict or will get one.
func (v *visit) giveUp(ctx context.Context) error {
	status, err := v.status(ctx, v.pr)
	retargeted := len(v.runs) > 0 && v.runs[0].Snapshot.HeadCommit == v.pr.Head && !v.current()
	switch {
	case err != nil || !v.pr.Open || status.State != "" && status.Description != reviewing && !retargeted:
		return err
	case v.current() && v.runs[0].State == review.Underway:
		return v.work(ctx, v.runs[0])
	case v.current() && v.publish(ctx) == nil:
		return nil
	}
	return v.tell(ctx, forge.Errored, notReviewed+"every attempt failed, and the workers' logs say why. Reply /tribunal review to try again")
}
