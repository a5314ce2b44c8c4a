package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ErrUnknownRevision says that a name stands for no commit.
var ErrUnknownRevision = errors.New("is not a commit of this repository")

const deepen = "this is a shallow clone: run `git fetch --unshallow`"

// Resolve returns the id of the commit that a revision names. It is never read as an option.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.Line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	switch {
	case err != nil && !saysNo(err):
		return "", err
	case err == nil && !strings.HasPrefix(id, "^"):
		return id, nil
	case r.Shallow:
		return "", fmt.Errorf("%q %w; %s, and `git fetch origin BRANCH:refs/remotes/origin/BRANCH` for a branch that it lacks", revision, ErrUnknownRevision, deepen)
	}
	return "", fmt.Errorf("%q %w: check the name, or run `git fetch`", revision, ErrUnknownRevision)
}

// Branch is the checked-out branch, or empty where HEAD is detached.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if saysNo(err) {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// BranchOf is the local branch that a revision names, directly or as HEAD. It is empty for any other revision.
func (r *Repo) BranchOf(ctx context.Context, revision string) string {
	ref, _ := r.Line(ctx, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return branch
	}
	return ""
}

// DefaultBase is the full name of the remote's default branch, else of main, master
// or trunk. The remote's copy of those comes first, since a local one is often stale.
func (r *Repo) DefaultBase(ctx context.Context) (string, error) {
	names := []string{"main", "master", "trunk"}
	patterns := []string{"refs/remotes/*/HEAD"}
	for _, place := range []string{"refs/remotes/origin/", "refs/heads/", "refs/remotes/*/"} {
		for _, name := range names {
			patterns = append(patterns, place+name)
		}
	}
	out, err := r.Line(ctx, append([]string{"for-each-ref", "--format=%(refname) %(symref)"}, patterns...)...)
	if err != nil {
		return "", err
	}
	for _, pattern := range slices.Concat([]string{"refs/remotes/origin/HEAD"}, patterns) {
		for line := range strings.SplitSeq(out, "\n") {
			ref, target, _ := strings.Cut(line, " ")
			if matched, _ := path.Match(pattern, ref); matched {
				return cmp.Or(target, ref), nil
			}
		}
	}
	if r.Shallow {
		return "", fmt.Errorf("no base branch was found; %s, then `git fetch origin main:refs/remotes/origin/main`, or name a base with --base", deepen)
	}
	return "", errors.New("no base branch was found (the remote's default branch, main, master or trunk): name one with --base, or use --base HEAD for uncommitted work alone")
}

// Heads names the commits that the worktree descends from: HEAD, and the other side of a merge in progress.
func (r *Repo) Heads() []string {
	if _, err := os.Stat(filepath.Join(lookup(r.env, "GIT_DIR"), "MERGE_HEAD")); err == nil {
		return []string{"HEAD", "MERGE_HEAD"}
	}
	return []string{"HEAD"}
}

// MergeBase is the newest ancestor that a commit shares with another, or with the merge of several.
func (r *Repo) MergeBase(ctx context.Context, commit string, others ...string) (string, error) {
	id, err := r.Line(ctx, append([]string{"merge-base", "--end-of-options", commit}, others...)...)
	switch {
	case !saysNo(err):
		return id, err
	case r.Shallow:
		return "", errors.New("no merge base was found; " + deepen)
	}
	return "", errors.New("they share no history: name another base with --base, or compare them with --range A..B")
}

// IsAncestor reports whether a commit is the other or leads to it.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	_, err := r.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant)
	if saysNo(err) {
		return false, nil
	}
	return err == nil, err
}

// RemoteURL is the address of origin, else of the first remote. It is empty where
// there is none, and may hold credentials.
func (r *Repo) RemoteURL(ctx context.Context) (string, error) {
	settings, err := r.settings(ctx, `^remote\..*\.url$`)
	if len(settings) == 0 {
		return "", err
	}
	origin := slices.IndexFunc(settings, func(s setting) bool { return s.key == "remote.origin.url" })
	return settings[max(origin, 0)].value, nil
}

type setting struct{ key, value string }

func (r *Repo) settings(ctx context.Context, pattern string) ([]setting, error) {
	out, err := r.Run(ctx, "config", "-z", "--get-regexp", pattern)
	if saysNo(err) {
		return nil, nil
	}
	var settings []setting
	for _, record := range records(out) {
		key, value, _ := strings.Cut(record, "\n")
		settings = append(settings, setting{key, value})
	}
	return settings, err
}
