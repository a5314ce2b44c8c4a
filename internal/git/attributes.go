package git

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
)

const attributesFile = ".gitattributes"

// maxNamed is the number of paths past which listing a whole tree is quicker than naming them.
const maxNamed = 200

// IsAttributes reports whether a path is that of a .gitattributes file.
func IsAttributes(name string) bool { return path.Base(name) == attributesFile }

// Attributes are the values of attributes by path and name: "set", "unset" or a value.
type Attributes map[string]map[string]string

// AttributesAt looks attributes up in a tree's files, not in the worktree's.
func (r *Repo) AttributesAt(ctx context.Context, tree string, paths []string, names ...string) (Attributes, error) {
	sources, err := r.attributeFiles(ctx, tree, paths)
	if len(sources) == 0 {
		return nil, err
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

// attributeFiles finds the .gitattributes files of a tree that bear on the paths.
func (r *Repo) attributeFiles(ctx context.Context, tree string, paths []string) ([]Entry, error) {
	wanted := map[string]bool{}
	for _, name := range paths {
		for name != "." && name != "/" {
			name = path.Dir(name)
			wanted[path.Join(name, attributesFile)] = true
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	var named []string
	if len(wanted) <= maxNamed {
		named = slices.Collect(maps.Keys(wanted))
	}
	entries, err := r.List(ctx, tree, named...)
	return slices.DeleteFunc(entries, func(e Entry) bool { return !wanted[e.Path] || e.Mode == diff.Symlink }), err
}
