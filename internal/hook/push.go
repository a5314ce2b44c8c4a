package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/git"
)

// Change is a range of commits, or a first commit, which no range includes.
type Change struct{ Range, Revision string }

// Changes reads the lines that git gives a pre-push hook, and returns what they add to the remote.
func Changes(ctx context.Context, repo *git.Repo, lines string) (changes []Change, err error) {
	seen := map[string]bool{}
	for line := range strings.Lines(lines) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) < 4 {
			return nil, fmt.Errorf("%q is not what git gives a pre-push hook: LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID", strings.TrimSpace(line))
		}
		// The local ref is as the user typed it, and may hold spaces.
		name, id, before := fields[0], fields[len(fields)-3], fields[len(fields)-1]
		head, err := repo.Resolve(ctx, id)
		if errors.Is(err, git.ErrUnknownRevision) || seen[head+before] {
			continue // a deletion, or a tag on something that is no commit
		}
		if err != nil {
			return nil, err
		}
		seen[head+before] = true
		// By its name, a branch's run joins that branch's review and its dismissals.
		if named, _ := repo.Resolve(ctx, name); named != head {
			name = head
		}
		added, err := changesTo(ctx, repo, name, before)
		if err != nil {
			return nil, err
		}
		changes = append(changes, slices.DeleteFunc(added, func(c Change) bool { return slices.Contains(changes, c) })...)
	}
	return changes, nil
}

// changesTo starts from what the remote has of the ref, else from the default branch, else from nothing.
func changesTo(ctx context.Context, repo *git.Repo, head, before string) ([]Change, error) {
	if known, err := repo.Resolve(ctx, before); err == nil {
		if forward, err := repo.IsAncestor(ctx, known, head); err != nil || forward && !caughtUp(ctx, repo, known, head) {
			return []Change{{Range: known + ".." + head}}, err
		}
	}
	// A local default branch is no base for itself: the remote may have none of it.
	if base, err := repo.DefaultBase(ctx); err == nil {
		pushed, _ := repo.IsAncestor(ctx, head, base)
		if _, err := repo.MergeBase(ctx, base, head); err == nil && (!pushed || strings.HasPrefix(base, "refs/remotes/")) {
			return []Change{{Range: base + "..." + head}}, nil
		}
	}
	root, err := repo.Line(ctx, "rev-list", "--first-parent", "--max-parents=0", "--end-of-options", head)
	if tip, _ := repo.Resolve(ctx, head); tip == root {
		return []Change{{Revision: head}}, err
	}
	return []Change{{Revision: root}, {Range: root + ".." + head}}, err
}

// caughtUp reports whether head has merged in more of the remote's default branch than known had.
// Those commits are other people's, and the remote has them.
func caughtUp(ctx context.Context, repo *git.Repo, known, head string) bool {
	base, _ := repo.DefaultBase(ctx)
	if !strings.HasPrefix(base, "refs/remotes/") {
		return false
	}
	shared, err := repo.MergeBase(ctx, base, head)
	if err != nil {
		return false
	}
	had, err := repo.IsAncestor(ctx, shared, known)
	return err == nil && !had
}
