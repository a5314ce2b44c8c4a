package git

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/tribunal-review/tribunal/internal/diff"
)

// Entry is a file of a tree. As an edit to a tree, one with no id deletes the file.
type Entry struct {
	Path, ID string
	Mode     uint32
}

// List returns the files of a tree or commit, in order; all of them, or those at or below the given paths.
func (r *Repo) List(ctx context.Context, tree string, paths ...string) ([]Entry, error) {
	out, err := r.Run(ctx, append([]string{"ls-tree", "-r", "-z", "--full-tree", "--end-of-options", tree}, paths...)...)
	if err != nil {
		return nil, err
	}
	lines := records(out)
	entries := make([]Entry, len(lines))
	for i, line := range lines {
		facts, name, _ := strings.Cut(line, "\t")
		mode, _, _ := strings.Cut(facts, " ")
		entries[i] = Entry{Path: name, ID: facts[strings.LastIndexByte(facts, ' ')+1:], Mode: diff.ParseMode(mode)}
	}
	return entries, nil
}

// ReadFile returns a regular file of a tree or commit, or fs.ErrNotExist.
func (r *Repo) ReadFile(ctx context.Context, revision, name string) ([]byte, error) {
	files, err := r.FS(ctx, revision)
	if err != nil {
		return nil, err
	}
	return fs.ReadFile(files, name)
}

// FS returns the files of a tree or commit. It is meant for a few small files, such as
// policy: opening a folder reads the files in it. A symbolic link is listed, and cannot be opened.
func (r *Repo) FS(ctx context.Context, revision string) (fs.FS, error) {
	tree, err := r.Line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{tree}")
	if saysNo(err) {
		err = fmt.Errorf("%q %w", revision, ErrUnknownRevision)
	}
	if err != nil {
		return nil, err
	}
	return treeFS{ctx, r, tree}, nil
}

type treeFS struct {
	ctx  context.Context
	repo *Repo
	tree string
}

func (t treeFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	// All of the first folder is listed, to see a link on the way.
	first, _, _ := strings.Cut(name, "/")
	entries, err := t.repo.List(t.ctx, t.tree, first)
	if err != nil {
		return nil, err
	}
	reader := t.repo.Reader()
	defer reader.Close()
	files := fstest.MapFS{}
	for _, e := range entries {
		if e.Mode == diff.Symlink && strings.HasPrefix(name+"/", e.Path+"/") {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fmt.Errorf("%s is a symbolic link, which is not followed in a commit: put the file itself there", diff.Quote(e.Path))}
		}
		if e.Mode == diff.Symlink {
			files[e.Path] = &fstest.MapFile{Mode: fs.ModeSymlink}
		}
		if e.Mode == diff.Symlink || e.Mode == diff.Submodule {
			continue
		}
		files[e.Path] = &fstest.MapFile{Mode: 0o444}
		if e.Path == name || path.Dir(e.Path) == name {
			object, err := reader.Read(e.ID)
			if err != nil && e.Path == name {
				return nil, &fs.PathError{Op: "open", Path: name, Err: err}
			}
			files[e.Path].Data = object.Data
		}
	}
	return files.Open(name)
}
