// Package launch is the one way into a review. It turns a folder, an
// environment and flags into a planned run, for the command line, the Go API,
// the server and queue workers alike.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/worker/command"
)

// Options say what to review, where and for whom. Only Dir and Environ are needed.
type Options struct {
	// Dir is the working directory, against which the paths in flags are resolved.
	Dir     string
	Environ []string
	Flags   config.Flags
	Change  Change
	Pull    Pull
	// Hosts are forges with their tokens, which come before those of the environment.
	Hosts forge.Hosts

	// PolicyFromBase distrusts the worktree. It is implied in CI and for a pull request.
	PolicyFromBase bool
	// Store, if set, is used in place of the user's own, and is left open.
	Store *store.Store
	// Repository, if set, replaces the identity that is derived from the git folder.
	Repository *review.Repository
	// PullRequest makes the run part of that request's review.
	PullRequest *review.PullRequest
	// Description and Checks hold where no setting names a file for them.
	Description, Checks string
	// Earlier are findings that the store may not know. Since is "last", a run or a bundle's folder.
	Earlier []review.Finding
	Since   string
	Notices []string

	// Outside, Key, Supersedes, Spend, Lease and Progress are as in engine.Request.
	Outside         bool
	Key, Supersedes string
	Spend           engine.Spend
	Lease           time.Duration
	Progress        func(engine.Event)
	// Self is the tribunal program that agent CLIs call back; empty means the one on PATH.
	Self string
	// Ask relays the questions of interactive commands; nil means that nobody can answer.
	Ask command.Ask
}

// Change chooses what to freeze. The zero value is the worktree against its base.
type Change struct {
	Staged          bool
	Range, Revision string
	Patch           io.Reader
	// PatchName names the patch in reports; ContextRoot supplies its head's files.
	PatchName, ContextRoot string
	// Alternates are further object folders, for commits that were fetched aside.
	Alternates []string
	// Mirror is a bare repository that holds the commits, in place of the one at Dir.
	Mirror string
}

// Site is a place where reviews happen: a repository, if there is one, with its settings and store.
type Site struct {
	Options
	Getenv func(string) string
	// Repo is nil outside a repository.
	Repo     *git.Repo
	Settings *config.Settings
	// Policy is the tree that holds .tribunal, or nil. PolicyRevision names it where it is not the worktree.
	Policy         fs.FS
	PolicyRevision string
	// Masker returns the site's one masker, whose rules are loaded on first use.
	Masker func() *secret.Masker
	// Fork is set for a pull request from another repository.
	Fork bool

	recovered  *publish.Recovered
	scratch    string
	unwritable func() error
	opened     *store.Store
	worktree   *os.Root
}

// Open finds the repository and loads the settings. Close the site after use.
func Open(ctx context.Context, o Options) (*Site, error) {
	site, err := Locate(ctx, o)
	if err != nil {
		return nil, err
	}
	if err = site.takePull(ctx); err == nil {
		err = site.Configure(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, site.Close())
	}
	return site, nil
}

// Locate is the half of Open that reads no config: Settings holds the defaults.
func Locate(ctx context.Context, o Options) (site *Site, err error) {
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	site = newSite(o)
	if site.Repo, err = git.Open(ctx, o.Dir, o.Environ); err != nil && !errors.Is(err, git.ErrNoRepository) {
		return nil, err
	}
	return site, nil
}

func newSite(o Options) *Site {
	site := &Site{Options: o, Getenv: config.Getenv(o.Environ), Settings: config.Defaults()}
	site.Masker = sync.OnceValue(func() *secret.Masker { return secret.New() })
	site.unwritable = sync.OnceValue(site.probeState)
	site.PolicyFromBase = o.PolicyFromBase || o.PullRequest != nil || config.InCI(site.Getenv)
	return site
}

// Configure is the other half of Open.
func (s *Site) Configure(ctx context.Context) error {
	if err := s.findPolicy(ctx); err != nil {
		return err
	}
	settings, err := config.Load(config.Sources{Flags: s.Flags, Getenv: s.Getenv, Repository: s.Policy, Revision: s.PolicyRevision})
	if err == nil {
		s.Settings = settings
	}
	return err
}

func (s *Site) findPolicy(ctx context.Context) (err error) {
	switch {
	case s.Repo == nil:
		return nil
	case !s.PolicyFromBase && !s.Repo.Bare:
		// An os.Root follows no symbolic link out of the worktree.
		if s.worktree, err = os.OpenRoot(s.Repo.Root); err == nil {
			s.Policy = s.worktree.FS()
		}
		return err
	}
	revision, err := s.baseRevision(ctx)
	if err != nil || revision == "" {
		return err
	}
	if s.Policy, err = s.Repo.FS(ctx, revision); err != nil {
		return fmt.Errorf("read the review's policy from the base, %s: %w", revision, err)
	}
	s.PolicyRevision = revision
	return nil
}

// baseRevision names a commit that the change cannot have edited, or is empty where there is none.
func (s *Site) baseRevision(ctx context.Context) (string, error) {
	existing := func(revision string) string {
		if _, err := s.Repo.Resolve(ctx, revision); err != nil {
			return ""
		}
		return revision
	}
	switch c := s.Change; {
	case c.Range != "":
		from, _, _ := strings.Cut(c.Range, "..")
		return cmp.Or(from, "HEAD"), nil
	case c.Revision != "":
		return existing(c.Revision + "^"), nil
	case c.Staged:
		return existing("HEAD"), nil
	}
	own, err := config.Load(config.Sources{Flags: s.Flags, Getenv: s.Getenv})
	if err != nil {
		return "", err
	}
	if own.Base != "" {
		return cmp.Or(existing(own.Base), existing("refs/remotes/origin/"+own.Base), own.Base), nil
	}
	// Where there is no base, freezing says so, or the change is a patch that needs none.
	base, _ := s.Repo.DefaultBase(ctx)
	return base, nil
}

// Path resolves a path from a flag against the working directory.
func (s *Site) Path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// PanelOptions are what the panel package needs to know of the site.
func (s *Site) PanelOptions() panel.Options {
	return panel.Options{
		Settings: s.Settings, Getenv: s.Getenv, Environ: s.Environ, ConfigDir: config.UserDir(s.Getenv),
		Masker: s.Masker(), Self: s.Self, Ask: s.Ask,
	}
}

// Close releases the policy's tree and any store that the site opened.
func (s *Site) Close() error {
	errs := []error{os.RemoveAll(s.scratch)}
	if s.opened != nil {
		errs = append(errs, s.opened.Close())
	}
	if s.worktree != nil {
		errs = append(errs, s.worktree.Close())
	}
	return errors.Join(errs...)
}
