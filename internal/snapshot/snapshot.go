// Package snapshot freezes the base and head of a change and serves their files.
// All text that it hands out is masked, except by Raw, RawAt and Scan.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// ErrTooLarge says that a file is too large to read.
var ErrTooLarge = git.ErrTooLarge

// Snapshot is a frozen change. It is safe for concurrent use.
type Snapshot struct {
	review.Snapshot
	// Files are the changed files in order of path, excluded ones too. Their hunks are masked.
	Files []*diff.File

	masker *secret.Masker
	// repo is nil where there is no repository to ask.
	repo       *git.Repo
	reader     *git.Reader
	base, head *tree
	// tip is the last commit of the change, also where edits lie on top of it.
	tip string
	// mailed holds the commit messages that came with a patch.
	mailed string
	byPath map[string]*diff.File
	hits   map[string][]secret.Hit
	cache  cache
	// folder holds the objects of uncommitted work, where this snapshot froze some.
	folder *folder
	// closers run in reverse at Close.
	closers []func() error
}

// Close releases the snapshot's processes and temporary files.
func (s *Snapshot) Close() error {
	var err error
	for _, release := range slices.Backward(s.closers) {
		err = errors.Join(err, release())
	}
	s.closers = nil
	return err
}

// use makes repo the source of objects.
func (s *Snapshot) use(repo *git.Repo) {
	reader := repo.Reader()
	s.repo, s.reader = repo, reader
	s.closers = append(s.closers, func() error { reader.Close(); return nil })
}

func (s *Snapshot) setFiles(files []*diff.File) {
	slices.SortFunc(files, func(a, b *diff.File) int { return cmp.Compare(a.Path, b.Path) })
	s.Files, s.byPath = files, map[string]*diff.File{}
	for _, f := range files {
		s.byPath[f.BasePath()] = f
	}
	for _, f := range files {
		s.byPath[f.Path] = f
	}
}

// File returns the change to a file, by either of its names, or nil.
func (s *Snapshot) File(path string) *diff.File { return s.byPath[path] }

// Ledger lists the changed files for a plan.
func (s *Snapshot) Ledger() []review.File {
	ledger := make([]review.File, len(s.Files))
	for i, f := range s.Files {
		added, removed := f.Count()
		ledger[i] = review.File{
			Path: f.Path, OldPath: f.OldPath, Change: string(f.Change), BaseBlob: f.OldBlob, HeadBlob: f.NewBlob,
			Added: added, Removed: removed, Excluded: f.Excluded,
		}
	}
	return ledger
}

// Patch is the whole change as a masked git patch.
func (s *Snapshot) Patch() []byte { return diff.Format(s.Files...) }

// Hits lists the secrets in a file's added lines. A stored snapshot has them only if git still has its trees.
func (s *Snapshot) Hits(path string) []secret.Hit { return s.hits[path] }

func (s *Snapshot) side(side review.Side) *tree {
	if side == review.Base {
		return s.base
	}
	return s.head
}

// List returns the paths of a side's files, in order.
func (s *Snapshot) List(side review.Side) ([]string, error) {
	entries, err := s.side(side).entries()
	paths := make([]string, 0, len(entries))
	for _, e := range entries {
		if e.Mode != diff.Submodule {
			paths = append(paths, e.Path)
		}
	}
	return paths, err
}

// BlobID identifies a file's content. It is empty where the side lacks the file.
func (s *Snapshot) BlobID(side review.Side, path string) string {
	e, _ := s.side(side).find(path)
	return e.ID
}

// Partial reports whether a file is known only by the lines that a patch shows. Its other lines read as empty.
func (s *Snapshot) Partial(side review.Side, path string) bool {
	return strings.HasPrefix(s.BlobID(side, path), partialID)
}

// Raw returns a file's content, unmasked, for parsers and analyzers. The caller must
// not change it. A symbolic link gives its target's name, and is never followed.
func (s *Snapshot) Raw(side review.Side, path string) ([]byte, error) {
	e, err := s.side(side).find(path)
	if err != nil {
		return nil, err
	}
	return s.content(s.side(side), e)
}

func (s *Snapshot) content(t *tree, e git.Entry) ([]byte, error) {
	if data, ok := s.cache.get(e.ID); ok {
		return data, nil
	}
	if e.Mode == diff.Submodule {
		return nil, fmt.Errorf("%s is a submodule: %w", e.Path, fs.ErrNotExist)
	}
	data, err := t.read(e)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", e.Path, err)
	}
	data = asUTF8(data)
	s.cache.put(e.ID, data)
	return data, nil
}

// RawAt returns a file of any tree that git still has, unmasked.
func (s *Snapshot) RawAt(tree, path string) ([]byte, error) {
	if s.repo == nil || diff.ParseID(tree) == "" {
		return nil, fmt.Errorf("read %s: %w", path, fs.ErrNotExist)
	}
	object, err := s.reader.Read(tree + ":" + path)
	if err == nil && object.Type != "blob" {
		return nil, fmt.Errorf("%s is no file: %w", path, fs.ErrNotExist)
	}
	return asUTF8(object.Data), err
}

// maxMessages bounds the commit messages, in commits and in bytes.
const (
	maxMessages     = 100
	maxMessageBytes = 32 << 10
)

// Messages returns the masked messages of the change's commits, oldest first.
func (s *Snapshot) Messages(ctx context.Context) string {
	text := s.masker.Mask(cmp.Or(s.mailed, s.committed(ctx)))
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), maxMessageBytes)], ""))
}

func (s *Snapshot) committed(ctx context.Context) string {
	if s.repo == nil || s.tip == "" {
		return ""
	}
	args := []string{"log", "--reverse", "--no-notes", "--format=%B", fmt.Sprintf("--max-count=%d", maxMessages), s.tip}
	if s.BaseCommit != "" {
		args = append(args, "^"+s.BaseCommit)
	}
	// Messages only inform, so a review goes on without them.
	out, _ := s.repo.Run(ctx, append(args, "--")...)
	return string(out)
}
