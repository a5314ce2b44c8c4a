package launch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tribunal-review/tribunal/internal/git"
)

const (
	// mirrorLife is how long a mirror keeps a commit that no review asks for.
	mirrorLife = 7 * 24 * time.Hour
	// fetchedLife is how long a checkout's fetched commits outlast its last review of a pull request.
	fetchedLife = 24 * time.Hour
	// fetchedRefs holds DAY/COMMIT for each day on which a commit was asked for.
	fetchedRefs = "refs/fetched/"
)

// keepFetched tells the next fetch what the mirror has, and PruneFetched since when.
func keepFetched(ctx context.Context, mirror *git.Repo, commits []string, now time.Time) error {
	var updates strings.Builder
	for _, id := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		fmt.Fprintf(&updates, "update %s%s/%s %[3]s\n", fetchedRefs, now.UTC().Format(time.DateOnly), id)
	}
	_, err := mirror.Feed(ctx, strings.NewReader(updates.String()), "update-ref", "--stdin")
	return err
}

// PruneFetched drops from a state folder the commits that no review has lately
// asked for, and returns how many whole folders went. Runs keep their stored files.
func PruneFetched(ctx context.Context, stateDir string, environ []string, now time.Time) (removed int, failure error) {
	for _, kind := range []string{fetchedFolder, mirrorFolder} {
		entries, err := os.ReadDir(filepath.Join(stateDir, kind))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return removed, err
		}
		for _, entry := range entries {
			dir := filepath.Join(stateDir, kind, entry.Name())
			gone, err := pruneFolder(dir, func(used time.Time) (idle bool, err error) {
				if kind == fetchedFolder {
					return now.Sub(used) > fetchedLife, nil
				}
				return trimMirror(ctx, dir, environ, now.Add(-mirrorLife))
			})
			if err != nil {
				failure = errors.Join(failure, fmt.Errorf("prune %s, which may be deleted by hand: %w", dir, err))
			} else if gone {
				removed++
			}
		}
	}
	return removed, failure
}

// pruneFolder removes a folder that is idle. It passes over one that a fetch has locked.
func pruneFolder(dir string, idle func(used time.Time) (bool, error)) (gone bool, err error) {
	lock, err := os.Open(dir)
	if err != nil {
		return false, err
	}
	defer lock.Close()
	info, err := lock.Stat()
	if err != nil || !info.IsDir() || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false, err
	}
	if gone, err = idle(info.ModTime()); gone && err == nil {
		err = os.RemoveAll(dir)
	}
	return gone, err
}

// trimMirror drops what was last asked for before a day, and packs the rest. It reports whether nothing would be left.
func trimMirror(ctx context.Context, dir string, environ []string, before time.Time) (empty bool, err error) {
	mirror, err := git.Mirror(ctx, dir, withoutCheckout(environ))
	if err != nil {
		return false, err
	}
	// Where the mirror is damaged, git must not settle on a repository around it.
	mirror = mirror.With("GIT_DIR=" + dir)
	refs, err := mirror.Line(ctx, "for-each-ref", "--format=%(refname)", fetchedRefs)
	if err != nil {
		return false, err
	}
	var deletions strings.Builder
	empty, oldest := true, fetchedRefs+before.UTC().Format(time.DateOnly)
	for ref := range strings.FieldsSeq(refs) {
		if ref < oldest {
			fmt.Fprintln(&deletions, "delete", ref)
		} else {
			empty = false
		}
	}
	if empty {
		return true, nil
	}
	if _, err = mirror.Feed(ctx, strings.NewReader(deletions.String()), "update-ref", "--stdin"); err == nil {
		_, err = mirror.Run(ctx, "gc", "--quiet", "--prune=now")
	}
	return false, err
}

// withoutCheckout drops the variables that would point git at a checkout, as they do inside a hook.
func withoutCheckout(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
}
