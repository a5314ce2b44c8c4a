package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
)

// Changes lists the files that differ between two trees, with renames and without hunks. Paths narrow it.
func (r *Repo) Changes(ctx context.Context, base, head string, paths ...string) ([]*diff.File, error) {
	out, err := r.diffTree(ctx, base, head, paths, "--raw", "-z")
	if err != nil {
		return nil, err
	}
	return parseRaw(records(out)), nil
}

// Patches are the hunks of a diff, by the path that Changes gives.
type Patches map[string]*diff.File

// Patches diffs two trees. A file that git takes for binary, or whose type changes, is Binary and has no hunks.
func (r *Repo) Patches(ctx context.Context, base, head string, paths ...string) (Patches, error) {
	out, err := r.diffTree(ctx, base, head, paths, "--patch", "--unified=3", "--diff-algorithm=myers", "--indent-heuristic",
		"--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", "--no-color")
	if err != nil {
		return nil, err
	}
	sections, err := diff.Sections(string(out))
	if err != nil {
		return nil, fmt.Errorf("read git's diff: %w", err)
	}
	patches := Patches{}
	for _, f := range sections {
		if patches[f.Path] != nil {
			f.Binary, f.Hunks = true, nil
		}
		patches[f.Path] = f
	}
	return patches, nil
}

func (r *Repo) diffTree(ctx context.Context, base, head string, paths []string, options ...string) ([]byte, error) {
	// With no worktree and no index, git finds no attributes that could shape the diff.
	bare := r.withoutIndex().With("GIT_WORK_TREE="+r.CommonDir).
		WithConfig("core.attributesFile", os.DevNull).WithConfig("core.bigFileThreshold", strconv.Itoa(MaxObject))
	bare.Root = r.CommonDir
	args := append([]string{"diff-tree", "-r", "--find-renames", "-l2000", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "--no-abbrev"}, options...)
	return bare.Run(ctx, slices.Concat(args, []string{"--end-of-options", base, head, "--"}, paths)...)
}

func (r *Repo) withoutIndex() *Repo {
	return r.With("GIT_INDEX_FILE=" + filepath.Join(r.CommonDir, "no-index"))
}

// parseRaw reads git's raw diff format. An unmerged file has no Change.
func parseRaw(fields []string) []*diff.File {
	var files []*diff.File
	for len(fields) >= 2 {
		facts := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		f := &diff.File{
			Path: fields[1], Change: diff.Modified,
			OldMode: diff.ParseMode(facts[0]), NewMode: diff.ParseMode(facts[1]),
			OldBlob: diff.ParseID(facts[2]), NewBlob: diff.ParseID(facts[3]),
		}
		fields = fields[2:]
		switch facts[4][0] {
		case 'A':
			f.Change = diff.Added
		case 'D':
			f.Change = diff.Deleted
		case 'U':
			f.Change = ""
		case 'R':
			f.Change, f.OldPath, f.Path, fields = diff.Renamed, f.Path, fields[0], fields[1:]
		}
		files = append(files, f)
	}
	return files
}
