package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
)

// ErrNotPullRequest says that a run has no pull request to go to.
var ErrNotPullRequest = errors.New("only a pull request's run can be published")

func (s *Site) hosts() forge.Hosts {
	return slices.Concat(s.Hosts, forge.KnownHosts(s.Environ, s.Getenv))
}

// Target connects to the pull request with that number or URL, or with no name to the CI job's.
func (s *Site) Target(ctx context.Context, name string) (*publish.Target, error) {
	at, err := s.Address(ctx, name)
	if err != nil {
		return nil, err
	}
	return publish.Connect(at, s.Getenv(publish.KeyVariable), s.Masker())
}

// Address is the pull request that Target would connect to.
func (s *Site) Address(ctx context.Context, name string) (forge.Address, error) {
	hosts := s.hosts()
	number, err := strconv.Atoi(strings.TrimLeft(strings.TrimSpace(name), "#!"))
	if name != "" && (err != nil || number <= 0) {
		at, err := hosts.Parse(name)
		if err == nil && at.Kind == forge.GitHub && !slices.ContainsFunc(hosts, func(h forge.Host) bool { return h.URL == at.URL }) {
			at.Host = forge.LoggedIn(at.URL, s.Environ, s.Getenv)
		}
		return at, err
	}
	if name != "" && s.Repository != nil {
		if at, known := hosts.Remote(s.Repository.URL); known {
			at.Number = number
			return at, nil
		}
	}
	job, err := hosts.Job(s.Getenv)
	switch {
	case err != nil:
		return job.Address, err
	case name == "" && job.Number == 0:
		return job.Address, errors.New("no pull request is named; add --pr NUMBER or --pr URL")
	case name == "":
		return job.Address, nil
	case job.Path != "":
		job.Number = number
		return job.Address, nil
	}
	for _, remote := range s.remotes(ctx) {
		at, known := hosts.Remote(remote.written)
		if name := forge.RemoteHost(remote.written); !known && name != "" {
			enterprise := forge.LoggedIn(name, s.Environ, s.Getenv)
			if token, _ := enterprise.Token(ctx); token != "" {
				at, known = forge.Hosts{enterprise}.Remote(remote.written)
			}
		}
		if at.Number = number; known {
			return at, nil
		}
	}
	return forge.Address{}, fmt.Errorf("no git remote here is on a known forge, so the number %d is not enough; "+
		"give the pull request's URL, or name the forge in GITHUB_SERVER_URL, GITLAB_HOST or GITEA_URL", number)
}

// remote is a git remote, with its URL as the config has it.
type remote struct{ name, written string }

// remotes puts upstream first, then origin: in a fork's clone, pull requests are upstream's.
func (s *Site) remotes(ctx context.Context) (remotes []remote) {
	if s.Repo == nil {
		return nil
	}
	lines, _ := s.Repo.Line(ctx, "config", "--get-regexp", `^remote\..*\.url$`) // git fails where there is none
	for line := range strings.Lines(lines) {
		key, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		remotes = append(remotes, remote{strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url"), url})
	}
	rank := func(r remote) int { return slices.Index([]string{"origin", "upstream"}, r.name) }
	slices.SortStableFunc(remotes, func(a, b remote) int { return rank(b) - rank(a) })
	return remotes
}

// PullRun is the run that Run finds, or with no such name the latest of a pull request.
func (s *Site) PullRun(ctx context.Context, pull, runName string) (review.Run, error) {
	if pull == "" {
		return s.Run(ctx, runName)
	}
	at, err := s.Address(ctx, pull)
	if err != nil {
		return review.Run{}, err
	}
	runs, err := s.Runs(ctx)
	if err == nil && runName != "" {
		runs = []review.Run{{}}
		runs[0], err = s.Run(ctx, runName)
	}
	if err != nil {
		return review.Run{}, err
	}
	id := PullRequestReview(s.Identity().ID, at.Named("")).ID
	if i := slices.IndexFunc(runs, func(r review.Run) bool { return r.ReviewID == id }); i >= 0 {
		return runs[i], nil
	}
	return review.Run{}, fmt.Errorf("%w, and this is no run of %s; review it with tribunal --pr %s", ErrNotPullRequest, at.Page(), pull)
}

// Publish sends a run to its pull request; with dryRun it only shows what would go.
// Where neither the options nor the site set a severity, it is the run's own.
func (s *Site) Publish(ctx context.Context, runID string, options publish.Options, dryRun bool) (sent *publish.Outbox, err error) {
	st, err := s.anyStore(ctx)
	if err != nil {
		return nil, err
	}
	run, err := st.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	v, err := st.Review(ctx, run.ReviewID)
	if err != nil {
		return nil, err
	}
	if v.PullRequest == nil {
		return nil, fmt.Errorf("%w, and run %s reviewed %s; review the pull request with --pr, which reuses what is unchanged", ErrNotPullRequest, runID, v.Name)
	}
	target, err := s.Target(ctx, v.PullRequest.URL)
	if err != nil {
		return nil, err
	}
	options.Severity = cmp.Or(options.Severity, s.publishSeverity(run))
	if dryRun {
		return target.Preview(ctx, st, runID, options)
	}
	err = st.Hold(ctx, outboxLock(target), func(ctx context.Context) (err error) {
		sent, err = target.Publish(ctx, st, runID, options)
		return err
	})
	return sent, err
}

func outboxLock(target *publish.Target) string { return "outbox " + strings.ToLower(target.Page()) }

// publishSeverity prefers the run's setting to the site's files: its policy was the base's.
func (s *Site) publishSeverity(run review.Run) review.Severity {
	const key = "publish_severity"
	var was saved
	if s.Settings.Origins[key].Layer < config.Environment && json.Unmarshal(run.Settings, &was) == nil && was.Settings[key] != nil {
		return review.Severity(fmt.Sprint(was.Settings[key]))
	}
	return s.Settings.PublishSeverity
}

// Reply applies a pull request's /tribunal commands there, and in the store where that knows its review.
func (s *Site) Reply(ctx context.Context, name string, dryRun bool) (sent *publish.Outbox, err error) {
	target, err := s.Target(ctx, name)
	if err != nil {
		return nil, err
	}
	if dryRun {
		return target.Reply(ctx, true)
	}
	st, err := s.anyStore(ctx)
	if err != nil {
		return nil, err
	}
	err = st.Hold(ctx, outboxLock(target), func(ctx context.Context) (err error) {
		if sent, err = target.Reply(ctx, false); sent == nil {
			return err
		}
		return errors.Join(err, sent.Restore(ctx, st, PullRequestReview(s.Identity().ID, target.Named("")).ID))
	})
	return sent, err
}
