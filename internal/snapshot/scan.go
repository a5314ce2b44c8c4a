package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
)

// each visits the content of many files, in order, without caching it. The content
// is valid only during the visit. Files that are too large or gone are passed over.
func (s *Snapshot) each(t *tree, reader *git.Reader, entries []git.Entry, visit func(i int, data []byte)) error {
	for first := 0; first < len(entries); {
		var ids []string
		for i := first; reader != nil && i < len(entries) && inGit(entries[i]); i++ {
			ids = append(ids, entries[i].ID)
		}
		if len(ids) == 0 {
			if data, err := t.read(entries[first]); err == nil {
				visit(first, asUTF8(data))
			}
			first++
			continue
		}
		err := reader.Each(ids, func(i int, o git.Object) {
			if o.Err == nil {
				visit(first+i, asUTF8(o.Data))
			}
		})
		if err != nil {
			return explain(err)
		}
		first += len(ids)
	}
	return nil
}

// batchFiles is how many files are read between two looks at whether to go on.
const batchFiles = 256

// ownReader returns a reader that holds up no other, and what closes it. It is nil without a repository.
func (s *Snapshot) ownReader() (*git.Reader, func()) {
	if s.repo == nil {
		return nil, func() {}
	}
	reader := s.repo.Reader()
	return reader, reader.Close
}

// Scan visits the unmasked content of many files of the head, in order. The content is
// valid only during the visit. Files that are absent or larger than maxBytes are passed over.
func (s *Snapshot) Scan(ctx context.Context, paths []string, maxBytes int, visit func(i int, content []byte)) error {
	reader, done := s.ownReader()
	defer done()
	for first := 0; first < len(paths) && ctx.Err() == nil; first += batchFiles {
		var entries []git.Entry
		var numbers []int
		for i, path := range paths[first:min(first+batchFiles, len(paths))] {
			if e, err := s.head.find(path); err == nil && e.Mode != diff.Submodule {
				entries, numbers = append(entries, e), append(numbers, first+i)
			}
		}
		err := s.each(s.head, reader, entries, func(i int, data []byte) {
			if len(data) <= maxBytes {
				visit(numbers[i], data)
			}
		})
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Export writes the head's text files that match the globs into an empty folder, masked and
// read-only. A symbolic link becomes a file that holds its target's name.
func (s *Snapshot) Export(ctx context.Context, dir string, globs []string) error {
	paths, err := s.List(review.Head)
	if err != nil {
		return err
	}
	// A crafted tree can hold a .git folder, whose settings git would obey.
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return !Matches(globs, path) || !filepath.IsLocal(path) || slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
	})
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	workers := runtime.GOMAXPROCS(0)
	var group errgroup.Group
	for share := range slices.Chunk(paths, max(len(paths)/workers+1, batchFiles)) {
		group.Go(func() (failed error) {
			err := s.Scan(ctx, share, git.MaxObject, func(i int, data []byte) {
				if failed == nil && !s.IsBinary(share[i], data) {
					failed = s.exportFile(root, share[i], data)
				}
			})
			return errors.Join(err, failed)
		})
	}
	return group.Wait()
}

func (s *Snapshot) exportFile(root *os.Root, path string, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	masked := s.maskFor(review.Head, path, data).Text(string(data))
	// Names that differ only in letter case are one file on some systems.
	if err := root.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return root.WriteFile(path, []byte(masked), 0o444)
}
