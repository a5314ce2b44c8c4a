package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// remote is a server's records. The server says who the caller is, and what they may do.
type remote struct {
	client api.Client
	site   *launch.Site
	// repository is the one that the person named, if any.
	repository string
}

type fields = map[string]any

func ask[O any](ctx context.Context, r *remote, operation string, input any) (output O, err error) {
	err = r.client.Call(ctx, operation, input, &output)
	return output, err
}

// within is the named repository, else the one of this checkout, else "" for all.
func (r *remote) within(ctx context.Context) (string, error) {
	if r.repository != "" || r.site.Repo == nil {
		return r.repository, nil
	}
	origin, _ := r.site.Repo.RemoteURL(ctx) // with none, the folder may still be registered
	list, err := ask[api.RepositoryList](ctx, r, "list_repositories", fields{})
	for _, known := range list.Repositories {
		if known.ID == r.site.Identity().ID || clones(origin, known.URL) {
			return known.ID, nil
		}
	}
	return "", err
}

// clones reports whether a git remote is the repository with that page.
func clones(remote, page string) bool {
	_, name, _ := strings.Cut(strings.ToLower(page), "://")
	_, path, _ := strings.Cut(name, "/")
	remote = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(remote), "/"), ".git")
	return path != "" && forge.RemoteHost(remote) == forge.RemoteHost("https://"+name) &&
		(strings.HasSuffix(remote, "/"+path) || strings.HasSuffix(remote, ":"+path))
}

// latest is the newest run of the review with that id, name or number; with none, of any.
func (r *remote) latest(ctx context.Context, name string) (runID string, err error) {
	repository, err := r.within(ctx)
	if err != nil {
		return "", err
	}
	if name != "" {
		page, err := ask[api.FindingPage](ctx, r, "list_findings", fields{"review_id": name, "repository_id": repository, "limit": 1})
		return page.RunID, err
	}
	list, err := ask[api.ReviewList](ctx, r, "list_reviews", fields{"repository_id": repository, "limit": 1})
	if err != nil {
		return "", err
	}
	if len(list.Reviews) == 0 || list.Reviews[0].Latest == nil {
		return "", fmt.Errorf("%s has no run that you may read", r.client.URL)
	}
	return list.Reviews[0].Latest.ID, nil
}

func (r *remote) Record(ctx context.Context, name string) (_ *review.Record, err error) {
	if launch.NamesLatest(name) {
		if name, err = r.latest(ctx, r.site.Settings.ReviewID); err != nil {
			return nil, err
		}
	}
	return ask[*review.Record](ctx, r, "get_record", api.RunName{RunID: name})
}

func (r *remote) Run(ctx context.Context, name string) (review.Run, error) {
	record, err := r.Record(ctx, name)
	return cmp.Or(record, &review.Record{}).Run, err
}

// PullRun takes no default: the latest run on a team's server may be anyone's.
func (r *remote) PullRun(ctx context.Context, pull, runName string) (run review.Run, err error) {
	if at, err := (forge.Hosts{}).Parse(pull); err == nil {
		r.repository, pull = launch.ForgeRepository(at).ID, strconv.Itoa(at.Number)
	}
	switch latest := launch.NamesLatest(runName); {
	case latest == (pull == ""):
		return run, errors.New("with --server, name either the run or, with --pr, its pull request")
	case latest:
		if runName, err = r.latest(ctx, pull); err != nil {
			return run, err
		}
	}
	return r.Run(ctx, runName)
}

func (r *remote) Finding(ctx context.Context, id, runName string) (review.Finding, error) {
	if runName == "" && r.site.Settings.ReviewID == "" {
		detail, err := ask[api.FindingDetail](ctx, r, "get_finding", api.FindingName{FindingID: id})
		if err == nil || api.Problem(err).Status != http.StatusNotFound {
			return detail.Finding, err
		}
	}
	record, err := r.Record(ctx, runName)
	if err != nil {
		return review.Finding{}, err
	}
	return launch.PickFinding(record.Findings, id)
}

func (r *remote) Findings(ctx context.Context, filter store.FindingFilter) (findings []review.Finding, err error) {
	query := api.FindingQuery{Status: filter.Statuses, Since: filter.Since, Blocks: filter.Blocks, Text: filter.Text, Full: true}
	query.RunID, query.Limit = filter.RunID, 500
	for _, severity := range filter.Severities {
		query.Severity = append(query.Severity, api.Severity(severity))
	}
	for {
		page, err := ask[api.FindingPage](ctx, r, "list_findings", query)
		for _, shown := range page.Findings {
			findings = append(findings, shown.Finding)
		}
		if query.Offset = page.NextOffset; err != nil || query.Offset == 0 {
			return findings, err
		}
	}
}

func (r *remote) Mark(ctx context.Context, id string, mark review.Mark) (review.Finding, *review.Record, error) {
	f, err := r.Finding(ctx, id, "")
	if err != nil {
		return f, nil, err
	}
	marked, err := ask[api.Marked](ctx, r, "mark_findings", api.BulkMarking{
		RunOrReview: api.RunOrReview{ReviewID: f.ReviewID}, FindingIDs: []string{f.ID},
		Marking: api.Marking{Dismiss: mark.Reason, Undismiss: mark.Action == review.Undismiss, Note: mark.Note},
	})
	if err == nil && len(marked.Declined) > 0 {
		err = errors.New(marked.Declined[0].Reason)
	}
	if err != nil {
		return f, nil, err
	}
	runID, err := r.latest(ctx, f.ReviewID)
	if err != nil {
		return f, nil, err
	}
	record, err := r.Record(ctx, runID)
	return f, record, err
}

func (r *remote) Publish(ctx context.Context, runID string, options publish.Options, dryRun bool) (*publish.Outbox, error) {
	query := api.OutboxQuery{RunOrReview: api.RunOrReview{RunID: runID}, Event: options.Event, All: options.All, FindingIDs: options.Findings}
	if r.site.Settings.Origins["publish_severity"].Layer >= config.Environment {
		query.Severity = string(r.site.Settings.PublishSeverity)
	}
	if dryRun {
		return ask[*publish.Outbox](ctx, r, "get_outbox", query)
	}
	return ask[*publish.Outbox](ctx, r, "publish_outbox", query)
}
