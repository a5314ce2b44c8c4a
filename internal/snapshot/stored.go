package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// Stored is what a run keeps of its snapshot.
type Stored struct {
	Snapshot review.Snapshot
	Plan     *review.Plan
	// Dir is the repository, if there still is one.
	Dir, StateDir   string
	Env, Alternates []string
	// Blob returns a stored blob: the plan's patch, or a file by its id.
	Blob   func(id string) ([]byte, error)
	Masker *secret.Masker
	// Quick takes the hunks from the stored patch, which spares comparing the trees and masking again. There are then no Hits.
	Quick bool
}

// Open returns the snapshot of an earlier run, with the exclusions that it had. It is read
// from git where the trees still exist, and otherwise holds only the stored patch and files.
func Open(ctx context.Context, stored Stored) (*Snapshot, error) {
	s := &Snapshot{Snapshot: stored.Snapshot, masker: stored.Masker, tip: stored.Snapshot.HeadCommit}
	if s.Scope != review.Patch && stored.Dir != "" && s.openTrees(ctx, stored) == nil {
		return s, nil
	}
	if err := errors.Join(ctx.Err(), s.Close()); err != nil {
		return nil, err
	}
	s = &Snapshot{Snapshot: stored.Snapshot, masker: stored.Masker}
	if err := s.openBlobs(stored); err != nil {
		return nil, fmt.Errorf("git no longer has the snapshot %.12s, and its stored patch cannot be read: %w", s.Head, err)
	}
	return s, nil
}

func (s *Snapshot) openTrees(ctx context.Context, stored Stored) error {
	repo, err := git.Open(ctx, stored.Dir, stored.Env)
	if err != nil {
		return err
	}
	s.use(repo.WithObjects(slices.Concat(stored.Alternates, keptFolders(stored.StateDir, s.Head))...))
	if stored.Quick {
		return s.recall(stored)
	}
	if err := s.compare(ctx, rules{include: []string{"**"}}, nil); err != nil {
		return err
	}
	if stored.Plan != nil {
		s.restore(stored.Plan.Files, s.Files)
	}
	s.maskFiles()
	return nil
}

// recall reads files from git, and takes the change as it was stored.
func (s *Snapshot) recall(stored Stored) error {
	for _, tree := range []string{s.Base, s.Head} {
		if _, err := s.reader.Read(tree); err != nil {
			return err
		}
	}
	if err := s.restorePatch(stored); err != nil {
		return err
	}
	s.base, s.head = s.gitTree(s.Base), s.gitTree(s.Head)
	for _, f := range s.Files {
		// An excluded entry may be a submodule or no file at all, which a listing tells.
		if f.Excluded == "" {
			s.base.known[f.BasePath()] = git.Entry{Path: f.BasePath(), ID: f.OldBlob, Mode: f.OldMode}
			s.head.known[f.Path] = git.Entry{Path: f.Path, ID: f.NewBlob, Mode: f.NewMode}
		}
	}
	return nil
}

// restore sets the files to those of a plan, with the hunks of the given ones.
func (s *Snapshot) restore(planned []review.File, withHunks []*diff.File) {
	s.setFiles(withHunks)
	files := make([]*diff.File, len(planned))
	for i, p := range planned {
		files[i] = &diff.File{Path: p.Path, OldPath: p.OldPath, Change: diff.Change(p.Change), OldBlob: p.BaseBlob, NewBlob: p.HeadBlob, Excluded: p.Excluded}
		if f := s.File(p.Path); f != nil && f.Path == p.Path {
			files[i].OldMode, files[i].NewMode, files[i].Binary, files[i].Hunks = f.OldMode, f.NewMode, f.Binary, f.Hunks
		}
	}
	s.setFiles(files)
}

func (s *Snapshot) restorePatch(stored Stored) (err error) {
	if stored.Plan == nil || stored.Blob == nil {
		return fs.ErrNotExist
	}
	var sections []*diff.File
	if len(stored.Plan.Files) > 0 {
		if sections, err = ReadPatch(stored.Plan.PatchBlob, stored.Blob); err != nil {
			return err
		}
	}
	s.restore(stored.Plan.Files, sections)
	return nil
}

func (s *Snapshot) openBlobs(stored Stored) error {
	if err := s.restorePatch(stored); err != nil {
		return err
	}
	base, head := map[string]git.Entry{}, map[string]git.Entry{}
	outlines := map[string]func() []byte{}
	for _, f := range s.Files {
		base[f.BasePath()] = git.Entry{Path: f.BasePath(), ID: f.OldBlob, Mode: f.OldMode}
		head[f.Path] = git.Entry{Path: f.Path, ID: f.NewBlob, Mode: f.NewMode}
		if len(f.Hunks) > 0 {
			outlines[f.OldBlob] = func() []byte { return diff.Outline(diff.Reverse(f.Hunks)) }
			outlines[f.NewBlob] = func() []byte { return diff.Outline(f.Hunks) }
		}
	}
	read := func(id string) ([]byte, error) {
		data, err := stored.Blob(id)
		switch {
		case err == nil:
			return data, nil
		case outlines[id] != nil:
			return outlines[id](), nil
		}
		return nil, errors.Join(fs.ErrNotExist, err)
	}
	s.base, s.head = emptyTree().overlay(base, read), emptyTree().overlay(head, read)
	return nil
}
