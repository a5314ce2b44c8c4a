package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// maxContextFiles bounds the files below a context root.
const maxContextFiles = 200_000

var errChanged = errors.New("it has changed since the review began")

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// freezeFolder notes the size and time of each file below a folder. The files are not
// copied: one that has changed by the time it is read gives an error, never other text.
func (s *Snapshot) freezeFolder(dir string) (surroundings, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return surroundings{}, fmt.Errorf("--context-root: %w", err)
	}
	s.closers = append(s.closers, root.Close)
	stamp := func(path string) (git.Entry, bool) {
		info, err := root.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return git.Entry{}, false
		}
		return git.Entry{Path: path, Mode: modeOf(info), ID: privateID + review.Hash(dir, path, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))}, true
	}
	var entries []git.Entry
	err = fs.WalkDir(root.FS(), ".", func(path string, d fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil, d.IsDir() && d.Name() == ".git":
			return fs.SkipDir
		case len(entries) >= maxContextFiles:
			return fmt.Errorf("--context-root %s holds more than the limit of %d files: name the project's own folder", dir, maxContextFiles)
		case d.Type()&fs.ModeSymlink != 0 && hidesTarget(dir, path):
			return nil
		}
		if e, ok := stamp(path); ok {
			entries = append(entries, e)
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b git.Entry) int { return cmp.Compare(a.Path, b.Path) })
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	return surroundings{id: review.Hash(ids...), tree: &tree{
		entries: func() ([]git.Entry, error) { return entries, nil },
		read: func(e git.Entry) ([]byte, error) {
			data, err := readRegular(root, e.Path)
			if now, _ := stamp(e.Path); err == nil && now != e {
				return nil, errChanged
			}
			return data, err
		},
	}}, err
}

// hidesTarget reports whether a link would show, under a harmless name, a file that is masked or skipped by its own.
func hidesTarget(dir, link string) bool {
	target, err := filepath.EvalSymlinks(filepath.Join(dir, link))
	return err != nil || secret.HoldsCredentials(target) || matchesAny([]string{".git"}, target)
}
