package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/store"
)

// ErrNoPullRequest says that nothing names a pull request.
var ErrNoPullRequest = errors.New("no pull request is named; add --pr NUMBER or --pr URL")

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
	job, err := hosts.Job(s.Getenv)
	switch {
	case err != nil:
		return job.Address, err
	case name == "" && job.Number == 0:
		return job.Address, ErrNoPullRequest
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

// Publish sends a run to its pull request; with dryRun it only shows what would go.
// A zero options.Severity is the site's setting.
func (s *Site) Publish(ctx context.Context, runID string, options publish.Options, dryRun bool) (*publish.Outbox, error) {
	st, err := s.anyStore(ctx)
	if err != nil {
		return nil, err
	}
	place, err := st.Locate(ctx, store.KindRun, runID)
	if err != nil {
		return nil, err
	}
	v, err := st.Review(ctx, place.ReviewID)
	if err != nil {
		return nil, err
	}
	if v.PullRequest == nil {
		return nil, fmt.Errorf("%w: run %s reviewed %s; review the pull request with --pr, which reuses what is unchanged", ErrNotPullRequest, runID, v.Name)
	}
	target, err := s.Target(ctx, v.PullRequest.URL)
	if err != nil {
		return nil, err
	}
	if options.Severity == "" {
		options.Severity = s.Settings.PublishSeverity
	}
	if dryRun {
		return target.Preview(ctx, st, runID, options)
	}
	return target.Publish(ctx, st, runID, options)
}

// ErrNotPullRequest says that a run has no pull request to go to.
var ErrNotPullRequest = errors.New("only a pull request's run can be published")

// Reply applies a pull request's /tribunal commands there, and in the store where that knows its review.
func (s *Site) Reply(ctx context.Context, name string, dryRun bool) (*publish.Outbox, error) {
	target, err := s.Target(ctx, name)
	if err != nil {
		return nil, err
	}
	sent, err := target.Reply(ctx, dryRun)
	if err != nil || dryRun || !s.Kept() {
		return sent, err
	}
	st, err := s.Store(ctx)
	if err != nil {
		return sent, err
	}
	return sent, sent.Restore(ctx, st, PullRequestReview(s.Identity().ID, target.Named("")).ID)
}
