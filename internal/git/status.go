package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
)

// Status is how the index and the worktree differ from HEAD.
type Status struct {
	// Commit is empty before the first commit, and Branch where HEAD is detached.
	Commit, Branch string
	// Staged are the edits that make the index of HEAD's tree.
	Staged []Entry
	// Unstaged are the files that differ from the index, untracked ones too. The id is
	// the index's. The mode is the worktree's: zero for a deleted file, Untracked for a new one.
	Unstaged []Entry
}

// Untracked stands for the mode of a file that git does not know.
const Untracked uint32 = 1

// Status compares without running a filter or refreshing the index.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	unfiltered, err := r.unfiltered(ctx)
	if err != nil {
		return Status{}, err
	}
	out, err := unfiltered.Run(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=dirty")
	var s Status
	for _, record := range records(out) {
		switch record[0] {
		case '#':
			if id, ok := strings.CutPrefix(record, "# branch.oid "); ok {
				s.Commit = diff.ParseID(id)
			} else if name, ok := strings.CutPrefix(record, "# branch.head "); ok && name != "(detached)" {
				s.Branch = name
			}
		case '?':
			s.Unstaged = append(s.Unstaged, Entry{Path: record[2:], Mode: Untracked})
		case 'u': // u XY sub m1 m2 m3 mW h1 h2 h3 path
			f := strings.SplitN(record, " ", 11)
			s.Unstaged = append(s.Unstaged, Entry{Path: f[10], ID: diff.ParseID(f[8]), Mode: diff.ParseMode(f[6])})
		case '1': // 1 XY sub mH mI mW hH hI path
			f := strings.SplitN(record, " ", 9)
			if f[1][0] != '.' {
				s.Staged = append(s.Staged, Entry{Path: f[8], ID: diff.ParseID(f[7]), Mode: diff.ParseMode(f[4])})
			}
			if f[1][1] != '.' {
				s.Unstaged = append(s.Unstaged, Entry{Path: f[8], ID: diff.ParseID(f[7]), Mode: diff.ParseMode(f[5])})
			}
		}
	}
	return s, err
}

// unfiltered returns the repository with every configured filter switched off.
func (r *Repo) unfiltered(ctx context.Context) (*Repo, error) {
	filters, err := r.Filters(ctx)
	for name := range filters {
		for _, key := range []string{"clean", "smudge", "process", "required"} {
			r = r.WithConfig("filter."+name+"."+key, "")
		}
	}
	return r, err
}

// Filters is the set of filters that have a program configured.
func (r *Repo) Filters(ctx context.Context) (map[string]bool, error) {
	settings, err := r.settings(ctx, `^filter\..*\.(clean|smudge|process|required)$`)
	filters := map[string]bool{}
	for _, s := range settings {
		filters[s.key[len("filter."):strings.LastIndexByte(s.key, '.')]] = true
	}
	return filters, err
}

// Staged lists the edits that make the index of a tree.
func (r *Repo) Staged(ctx context.Context, tree string) ([]Entry, error) {
	out, err := r.Run(ctx, "diff", "--cached", "--no-ext-diff", "--no-textconv", "-O"+os.DevNull, "--raw", "-z", "--no-abbrev", "--no-renames", "--ita-invisible-in-index",
		"--ignore-submodules=none", tree, "--")
	var edits []Entry
	for _, f := range parseRaw(records(out)) {
		if f.Change == "" {
			return nil, fmt.Errorf("%q has an unresolved merge conflict, so nothing of it is staged: resolve it and run `git add`, or review the worktree without --staged", f.Path)
		}
		edits = append(edits, Entry{Path: f.Path, ID: f.NewBlob, Mode: f.NewMode})
	}
	return edits, err
}

// SubmoduleHead is the commit that is checked out in a submodule.
func (r *Repo) SubmoduleHead(ctx context.Context, path string) (string, error) {
	inner := *r
	inner.env = append(without(r.env, "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR="), "GIT_DIR="+filepath.Join(r.Root, path, ".git"))
	return inner.Line(ctx, "rev-parse", "--verify", "HEAD")
}
