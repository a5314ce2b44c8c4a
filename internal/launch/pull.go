package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
)

// Pull chooses a pull request as the change.
type Pull struct {
	// Name is its number or URL. With Detect and no name, it is the CI job's, if there is one.
	Name   string
	Detect bool
	// Head, if set, is the commit to review in place of the newest.
	Head string
}

// ForgeRepository is the identity of a repository that is known by its forge alone.
func ForgeRepository(at forge.Address) *review.Repository {
	_, name, _ := strings.Cut(at.RepositoryURL(), "://")
	return &review.Repository{ID: shortID("repository", strings.ToLower(at.RepositoryURL())), Name: name, URL: at.RepositoryURL()}
}

// takePull makes the pull request the site's change: it reads it, fetches its
// commits aside, and recovers what earlier runs left on it.
func (s *Site) takePull(ctx context.Context) (err error) {
	chosen := s.Change.Staged || s.Change.Range != "" || s.Change.Revision != "" || s.Change.Patch != nil ||
		s.Flags["base"] != nil || s.Getenv("TRIBUNAL_BASE") != ""
	switch {
	case s.Pull.Name != "" && chosen:
		return errors.New("--pr sets both the base and the head; leave out --base, --staged, --range, --revision and --patch")
	case s.Pull.Name == "" && (chosen || !s.Pull.Detect):
		return nil
	}
	job, err := s.hosts().Job(s.Getenv)
	if err != nil || s.Pull.Name == "" && job.Number == 0 {
		return err
	}
	target, err := s.Target(ctx, s.Pull.Name)
	if err != nil {
		return err
	}
	if !strings.EqualFold(job.Page(), target.Page()) {
		job = forge.Job{}
	}
	pr, err := s.readPull(ctx, target, job)
	if err != nil {
		return err
	}
	s.Repository, s.PolicyFromBase, s.Fork = new(s.Identity()), true, pr.Fork
	s.PullRequest = target.Named(s.Masker().Mask(pr.Title))
	s.Description = strings.TrimSpace(pr.Title + "\n\n" + pr.Description)
	return s.fetch(ctx, target.Address, pr)
}

// readPull asks the forge, unless the job has no token and its service has said enough.
func (s *Site) readPull(ctx context.Context, target *publish.Target, job forge.Job) (pr forge.PullRequest, err error) {
	if job.Told.Head != "" && job.Told.BaseBranch+job.Told.Base != "" && errors.Is(target.Ready(ctx), publish.ErrNoToken) {
		s.Notices = append(s.Notices, "there is no token, so check results, earlier findings and replies are not read; "+target.TokenHint())
		if pr = job.Told; job.BaseIsMergeBase && pr.BaseBranch != "" {
			// The author chooses where a branch begins, and so which policy stood there.
			pr.Base = ""
		}
		return pr, nil
	}
	if pr, err = target.PullRequest(ctx); err != nil {
		return pr, err
	}
	pr.Head = cmp.Or(s.Pull.Head, job.Told.Head, pr.Head)
	var checks []forge.Check
	var unread error
	err = together(
		func() (err error) { s.recovered, err = target.Recover(ctx); return err },
		func() error { checks, unread = target.Client.Checks(ctx, pr); return nil },
	)
	if err != nil {
		return pr, err
	}
	if unread != nil {
		s.Notices = append(s.Notices, "the head's check results were not read: "+unread.Error())
	}
	s.Checks, s.Notices = describeChecks(checks), append(s.Notices, s.recovered.Notices...)
	s.Earlier = slices.Concat(s.Earlier, s.recovered.Findings)
	return pr, nil
}

// describeChecks leaves out our own status and job, which would tell a reviewer the last verdict.
func describeChecks(checks []forge.Check) string {
	ours := []string{forge.StatusName, "tribunal-review", "tribunal-reply"}
	var lines []string
	for _, c := range checks {
		if workflow, _, _ := strings.Cut(c.Name, " / "); !slices.Contains(ours, workflow) {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", c.Name, c.State, c.Description), ": "))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// restoreMarks gives the store the marks and waivers that were recovered from the pull request.
func (r *Review) restoreMarks(ctx context.Context) error {
	if r.Site.recovered == nil {
		return nil
	}
	return r.Site.recovered.Restore(ctx, r.Store, r.request.Review.ID)
}

// Start stores the run, with the marks that its pull request holds. See engine.Pass.Start.
func (r *Review) Start(ctx context.Context) (created bool, err error) {
	if created, err = r.Pass.Start(ctx); err != nil {
		return false, err
	}
	return created, r.restoreMarks(ctx)
}

// labelPull words a pull request's scope by its number, not by the range that stands for it.
func (r *Review) labelPull() {
	if pr, snap := r.Site.PullRequest, r.Snapshot; pr != nil {
		snap.Label = fmt.Sprintf("pull request %d (%.7s..%.7s)", pr.Number, snap.BaseCommit, snap.HeadCommit)
	}
}
