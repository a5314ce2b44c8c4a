package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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

// FS returns the regular files of a tree or commit. It is meant for a few small
// files, such as policy: opening a folder reads the files in it.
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
	entries, err := t.repo.List(t.ctx, t.tree, name)
	if err != nil {
		return nil, err
	}
	reader := t.repo.Reader()
	defer reader.Close()
	files := fstest.MapFS{}
	for _, e := range entries {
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

// IsAttributes reports whether a path is that of a .gitattributes file.
func IsAttributes(name string) bool { return path.Base(name) == ".gitattributes" }

// Attributes are the values of attributes by path and name: "set", "unset" or a value.
type Attributes map[string]map[string]string

// AttributesFrom looks attributes up in the given .gitattributes files, not in the worktree's.
func (r *Repo) AttributesFrom(ctx context.Context, sources []Entry, paths []string, names ...string) (Attributes, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "tribunal-attributes-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var index bytes.Buffer
	for _, e := range sources {
		fmt.Fprintf(&index, "%o %s\t%s\x00", e.Mode, e.ID, e.Path)
	}
	private := r.With("GIT_INDEX_FILE="+filepath.Join(dir, "index")).WithConfig("core.splitIndex", "false").
		WithConfig("core.sparseCheckout", "false").WithConfig("core.attributesFile", os.DevNull)
	if _, err := private.Feed(ctx, &index, "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	return private.attributes(ctx, paths, append([]string{"--cached"}, names...))
}

// Attributes looks attributes up in the worktree's files. The index is left out: git would write trees to expand a sparse one.
func (r *Repo) Attributes(ctx context.Context, paths []string, names ...string) (Attributes, error) {
	return r.withoutIndex().attributes(ctx, paths, names)
}

func (r *Repo) attributes(ctx context.Context, paths, args []string) (Attributes, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := r.Feed(ctx, strings.NewReader(strings.Join(paths, "\x00")+"\x00"), append([]string{"check-attr", "-z", "--stdin"}, args...)...)
	found := Attributes{}
	for fields := records(out); len(fields) >= 3; fields = fields[3:] {
		if name, attribute, value := fields[0], fields[1], fields[2]; value != "unspecified" {
			if found[name] == nil {
				found[name] = map[string]string{}
			}
			found[name][attribute] = value
		}
	}
	return found, err
}
