package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// Options choose a change. With none of Staged, Range, Revision and Patch, it is the worktree's.
type Options struct {
	Dir string
	// Env is git's whole environment.
	Env []string
	// Base is the branch that the worktree is compared with; empty is the default branch.
	Base            string
	Staged          bool
	Range, Revision string
	Patch           io.Reader
	// PatchName names the patch for people. ContextRoot is a folder with the files of its head.
	PatchName, ContextRoot string
	// Paths are globs that narrow the change, relative to Dir.
	Paths []string
	// Generated are further globs to exclude; Include are globs to review though a rule excludes them.
	Generated, Include []string
	// StateDir keeps the objects of uncommitted work. Where it is empty or cannot be written, they last until Close.
	StateDir string
	Masker   *secret.Masker
	// Alternates are further object folders.
	Alternates []string
}

func (o Options) check() error {
	var chosen []string
	for flag, set := range map[string]bool{"--staged": o.Staged, "--range": o.Range != "", "--revision": o.Revision != "", "--patch": o.Patch != nil} {
		if set {
			chosen = append(chosen, flag)
		}
	}
	slices.Sort(chosen)
	if len(chosen) > 1 {
		return fmt.Errorf("%s exclude each other: choose one scope", strings.Join(chosen, " and "))
	}
	if o.ContextRoot != "" && o.Patch == nil {
		return errors.New("--context-root supplies the files of a patch: use it with --patch")
	}
	return checkGlobs(slices.Concat(o.Paths, o.Generated, o.Include))
}

// Freeze takes a snapshot. It changes nothing in the repository and runs nothing from it.
func Freeze(ctx context.Context, o Options) (*Snapshot, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	s := &Snapshot{masker: o.Masker}
	freeze := s.freezeRepository
	if o.Patch != nil {
		freeze = s.freezePatch
	}
	if err := freeze(ctx, o); err != nil {
		return nil, errors.Join(explain(err), s.Close())
	}
	s.maskFiles()
	return s, nil
}

func (s *Snapshot) freezeRepository(ctx context.Context, o Options) error {
	repo, err := git.Open(ctx, o.Dir, o.Env)
	if errors.Is(err, git.ErrNoRepository) {
		return fmt.Errorf("%w: run tribunal inside one, or give it a patch with --patch", err)
	}
	if err != nil {
		return err
	}
	s.use(repo.WithObjects(o.Alternates...))
	if s.Paths, err = rootGlobs(repo.Root, repo.Prefix, o.Paths); err != nil {
		return err
	}
	var unread map[string]string
	switch {
	case o.Range != "":
		err = s.chooseRange(ctx, o.Range)
	case o.Revision != "":
		err = s.chooseRevision(ctx, o.Revision)
	case repo.Bare:
		err = errors.New("this repository has no worktree: choose commits with --range or --revision")
	case o.Staged:
		err = s.chooseStaged(ctx, o.StateDir)
	default:
		unread, err = s.chooseWorktree(ctx, o.Base, o.StateDir)
	}
	if err != nil {
		return err
	}
	s.labelPaths()
	return s.compare(ctx, rules{generated: o.Generated, include: o.Include}, unread)
}

func (s *Snapshot) labelPaths() {
	if len(s.Paths) > 0 {
		s.Label += ", only " + strings.Join(s.Paths, ", ")
	}
}

// compare diffs the two trees and decides what is excluded. Unread gives the
// reason for each file whose uncommitted edits are not in the head.
func (s *Snapshot) compare(ctx context.Context, r rules, unread map[string]string) error {
	s.base, s.head = s.gitTree(s.Base), s.gitTree(s.Head)
	var patches git.Patches
	var files []*diff.File
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		patches, err = s.repo.Patches(inner, s.Base, s.Head)
		return err
	})
	group.Go(func() (err error) {
		if files, err = s.changes(inner); err != nil {
			return err
		}
		if r.attributes, err = s.repo.AttributesAt(inner, s.Base, bothNames(files), attributeNames...); err != nil {
			return err
		}
		r.marked, err = s.markedGenerated(files)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	for _, f := range files {
		if err := s.fill(f, patches[f.Path]); err != nil {
			return err
		}
		f.Excluded = r.reason(f)
		if err := reviewable(f); err != nil {
			return err
		}
	}
	s.setFiles(files)
	s.listUnread(unread)
	return nil
}

// changes lists the changed files in scope, and lets both trees find them without a listing.
func (s *Snapshot) changes(ctx context.Context) ([]*diff.File, error) {
	files, err := s.repo.Changes(ctx, s.Base, s.Head)
	for _, f := range files {
		s.base.known[f.BasePath()] = git.Entry{Path: f.BasePath(), ID: f.OldBlob, Mode: f.OldMode}
		s.head.known[f.Path] = git.Entry{Path: f.Path, ID: f.NewBlob, Mode: f.NewMode}
	}
	return s.inScope(files), err
}

func (s *Snapshot) inScope(files []*diff.File) []*diff.File {
	return slices.DeleteFunc(files, func(f *diff.File) bool { return !Matches(s.Paths, f.Path) && !Matches(s.Paths, f.BasePath()) })
}

// fill gives a file its hunks: git's, or our own where git takes for binary what is source.
func (s *Snapshot) fill(f, patch *diff.File) error {
	if patch == nil {
		return fmt.Errorf("git lists %q as changed but gives no diff of it", f.Path)
	}
	if f.Hunks = patch.Hunks; !patch.Binary {
		return nil
	}
	return s.compareContent(f)
}

func (s *Snapshot) compareContent(f *diff.File) error {
	before, baseErr := s.Raw(review.Base, f.BasePath())
	after, headErr := s.Raw(review.Head, f.Path)
	for _, err := range []error{baseErr, headErr} {
		if errors.Is(err, ErrTooLarge) {
			f.Binary, f.Excluded = true, tooLarge
			return nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if f.Binary = !isSource(f, before, after); !f.Binary {
		f.Hunks = diff.Compare(before, after)
	}
	return nil
}

// reviewable refuses a change that would pass only because some of its source cannot be read.
func reviewable(f *diff.File) error {
	if f.Excluded == tooLarge && f.Change != diff.Deleted && hasSourceName(f.Path) {
		return fmt.Errorf("%q is source and %w: list it under `generated` in the config, or leave it out with --paths", f.Path, ErrTooLarge)
	}
	return nil
}

// listUnread lists as excluded the uncommitted edits that were not read. Where the
// file's committed change is reviewed, they get an entry of their own beside it.
func (s *Snapshot) listUnread(unread map[string]string) {
	files := s.Files
	for path, reason := range unread {
		switch f := s.File(path); {
		case !Matches(s.Paths, path):
		case f == nil:
			files = append(files, &diff.File{Path: path, Change: diff.Modified, Excluded: reason})
		case f.Excluded != "":
			f.Excluded += "; " + reason
		default:
			files = append(files, &diff.File{Path: path + " (uncommitted edits)", Change: diff.Modified, Excluded: reason})
		}
	}
	s.setFiles(files)
}
