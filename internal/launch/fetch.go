package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
)

// Folders of the state that hold what was fetched. Deleting them loses nothing.
const (
	fetchedFolder = "fetched"
	mirrorFolder  = "mirrors"
)

// firstDepth reaches the merge base of most pull requests.
const firstDepth = "--depth=100"

// source is a repository that fetches, and the remote that it asks.
type source struct {
	repo   *git.Repo
	remote string
}

// fetch gets a pull request's commits and makes them the change. A whole
// checkout of that repository lends its objects and gets none; without one, a
// bare mirror stands in. Only a CI job's shallow clone is written to.
func (s *Site) fetch(ctx context.Context, at forge.Address, pr forge.PullRequest) (err error) {
	remote, related := s.remoteOf(ctx, at, pr.Base)
	mirrored := !related || s.Repo.Shallow && !config.InCI(s.Getenv) || s.partial(ctx)
	var from source
	switch {
	case mirrored:
		var unlock func()
		if from, unlock, err = s.openMirror(ctx, at, remote); err != nil {
			return err
		}
		defer unlock()
	case s.Repo.Shallow:
		from = source{s.Repo, remote}
	default:
		dir, err := s.folderFor(fetchedFolder, s.Repo.CommonDir)
		if err != nil {
			return err
		}
		from = source{s.Repo.WithObjects(filepath.Join(s.Repo.CommonDir, "objects")).With("GIT_OBJECT_DIRECTORY=" + dir), remote}
		s.Change.Alternates = append(s.Change.Alternates, dir)
		s.Repo = s.Repo.WithObjects(dir)
	}
	if err = s.authorize(ctx, at, &from); err == nil && pr.Base == "" {
		pr.Base, err = from.tip(ctx, pr.BaseBranch)
	}
	if err == nil {
		err = from.get(ctx, mirrored, pr.Base, pr.Head)
	}
	if err != nil {
		if token, _ := at.Token(ctx); token == "" {
			err = fmt.Errorf("%w; if the repository is private, %s", err, at.TokenHint())
		}
		return fmt.Errorf("fetch %s: %s", at.Page(), s.Masker().Mask(err.Error()))
	}
	if s.recovered != nil && s.recovered.Head != "" && !from.repo.Shallow {
		// A verifier is told what changed since the last head. After a forced push the forge may have dropped that.
		_ = from.get(ctx, mirrored, s.recovered.Head)
	}
	s.Change.Range = pr.Base + "..." + pr.Head
	return nil
}

// remoteOf says whether the checkout is of the pull request's repository, and from where it fetches that.
func (s *Site) remoteOf(ctx context.Context, at forge.Address, base string) (name string, related bool) {
	name = at.RepositoryURL() + ".git"
	if s.Repo == nil {
		return name, false
	}
	remotes := s.remotes(ctx)
	for _, r := range remotes {
		if other, ok := (forge.Hosts{at.Host}).Remote(r.written); ok && strings.EqualFold(other.Path, at.Path) {
			return r.name, true
		}
	}
	job, _ := s.hosts().Job(s.Getenv)
	_, err := s.Repo.Resolve(ctx, base)
	if related = err == nil || job.RepositoryURL() == at.RepositoryURL(); related && len(remotes) > 0 && forge.RemoteHost(remotes[0].written) == "" {
		// A clone of a local cache fetches from that.
		name = remotes[0].name
	}
	return name, related
}

// partial reports whether the checkout left out objects that it would fetch on demand.
func (s *Site) partial(ctx context.Context) bool {
	_, err := s.Repo.Run(ctx, "config", "--get-regexp", `^remote\..*\.partialclonefilter$`)
	return err == nil
}

// folderFor makes a folder of the state, or one that lasts until Close.
func (s *Site) folderFor(kind, key string) (_ string, err error) {
	if s.StateDir() == "" && s.scratch == "" {
		if s.scratch, err = os.MkdirTemp("", "tribunal-fetched"); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(cmp.Or(s.StateDir(), s.scratch), kind, shortID(key))
	// Its time tells PruneFetched that it is in use.
	return dir, cmp.Or(os.MkdirAll(dir, 0o700), os.Chtimes(dir, time.Time{}, time.Now()))
}

// openMirror makes the repository's mirror the site's repository, and locks it against other fetches.
func (s *Site) openMirror(ctx context.Context, at forge.Address, remote string) (from source, unlock func(), err error) {
	if from.remote = remote; s.Repo != nil {
		if from.remote, err = s.Repo.Line(ctx, "ls-remote", "--get-url", "--", remote); err != nil {
			return from, nil, err
		}
	}
	dir, err := s.folderFor(mirrorFolder, strings.ToLower(at.RepositoryURL()))
	if err != nil {
		return from, nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return from, nil, err
	}
	s.Environ = withoutCheckout(s.Environ)
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err == nil {
		s.Repo, err = git.Mirror(ctx, dir, s.Environ)
	}
	if err != nil {
		return from, nil, errors.Join(fmt.Errorf("open the mirror in %s: %w", dir, err), lock.Close())
	}
	// The URL may hold credentials, so no command line shows it.
	s.Change.Mirror = dir
	return source{s.Repo.WithConfig("remote.forge.url", from.remote), "forge"}, func() { _ = lock.Close() }, nil
}

// authorize hands git the token through its environment, for that one URL and with redirects off.
func (s *Site) authorize(ctx context.Context, at forge.Address, from *source) error {
	url, err := from.repo.Line(ctx, "ls-remote", "--get-url", "--", from.remote)
	if err != nil {
		return err
	}
	credential, err := at.GitCredential(ctx, url)
	if credential != "" {
		s.Masker().Add(credential)
		// The empty header drops any that a CI checkout left; a server refuses two.
		key := "http." + url
		from.repo = from.repo.WithConfig(key+".extraHeader", "").WithConfig(key+".extraHeader", "Authorization: Basic "+credential).
			WithConfig(key+".followRedirects", "false")
	}
	return err
}

// tip is the commit of one of the remote's branches.
func (from source) tip(ctx context.Context, branch string) (string, error) {
	line, err := from.repo.Line(ctx, "ls-remote", "--exit-code", "--", from.remote, "refs/heads/"+branch)
	id, _, _ := strings.Cut(line, "\t")
	return id, err
}

// get fetches the commits, unless they are there with all the history between them.
func (from source) get(ctx context.Context, keep bool, commits ...string) error {
	args := []string{"--", from.remote}
	for _, id := range commits {
		if len(id) != 40 && len(id) != 64 || strings.Trim(id, "0123456789abcdef") != "" {
			return fmt.Errorf("the forge gave %q for a commit; try again when it has prepared the pull request", id)
		}
		args = append(args, id)
	}
	depths := [][]string{nil}
	if from.repo.Shallow {
		depths = [][]string{{firstDepth}, {"--depth=2147483647"}}
	}
	for _, depth := range depths {
		if from.holds(ctx, commits) {
			break
		}
		quietly := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-write-commit-graph", "--no-recurse-submodules", "--refmap="}
		if _, err := from.repo.Run(ctx, slices.Concat(quietly, depth, args)...); err != nil {
			return err
		}
	}
	if keep {
		return keepFetched(ctx, from.repo, commits, time.Now())
	}
	return nil
}

// holds reports whether the commits are whole. In a shallow clone, no cut may lie between them and their merge base.
func (from source) holds(ctx context.Context, commits []string) bool {
	if !from.repo.Shallow {
		_, err := from.repo.Run(ctx, slices.Concat([]string{"rev-list", "--quiet", "--objects"}, commits, []string{"--not", "--all"})...)
		return err == nil
	}
	roots, err := from.repo.Line(ctx, "rev-list", "--max-parents=0", strings.Join(commits, "..."))
	return err == nil && roots == ""
}

// refetch gets a stored run's commits into this machine's mirror, where Pull names their pull request.
func (s *Site) refetch(ctx context.Context, snap review.Snapshot) error {
	if s.Pull.Name == "" {
		return nil
	}
	target, err := s.Target(ctx, s.Pull.Name)
	if err != nil {
		return err
	}
	return s.fetch(ctx, target.Address, forge.PullRequest{Base: snap.BaseCommit, Head: snap.HeadCommit})
}
