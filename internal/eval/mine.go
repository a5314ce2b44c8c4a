package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// MineOptions say how much history to read.
type MineOptions struct {
	// Revision is the newest commit to read, and Depth how many.
	Revision string
	Depth    int
	// Limit is the most cases to keep.
	Limit int
	// MaxLines is the most lines that a case's commit may change.
	MaxLines int
}

// Mined is what a history yielded.
type Mined struct {
	Cases []Case
	// Commits counts those read, and Traced the fixes and reverts among them that were followed up.
	Commits, Traced int
	// Dropped counts, by reason, the traced commits that gave no defect.
	Dropped map[Ambiguity]int
	// Unread is git's first failure to follow a fix. The others are still followed.
	Unread error
}

// Mine finds fixes and reverts, newest first, and makes a case of each commit to
// which one of them, and to no other, traces a defect.
func Mine(ctx context.Context, repo *git.Repo, masker *secret.Masker, o MineOptions) (*Mined, error) {
	newest, err := repo.Resolve(ctx, o.Revision)
	if err != nil {
		return nil, err
	}
	history, err := readLog(ctx, repo, newest, o.Depth)
	if err != nil {
		return nil, err
	}
	mined := &Mined{Commits: len(history), Dropped: map[Ambiguity]int{}}
	t := &tracer{repo: repo, masker: masker, maxLines: o.MaxLines}
	for _, c := range history {
		t.reverted = append(t.reverted, c.named(revertedLine())...)
	}
	fixes := slices.DeleteFunc(history, func(c commit) bool { return len(c.parents) != 1 || !c.isFix() && !c.isRevert() })
	const batchSize = 16
	for batch := range slices.Chunk(fixes, batchSize) {
		traces := t.traceAll(ctx, batch)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, found := range traces {
			if len(mined.Cases) == o.Limit {
				return mined, nil
			}
			mined.add(repo.Root, found)
		}
	}
	return mined, nil
}

func (m *Mined) add(repository string, found trace) {
	m.Traced++
	if found.err != nil {
		why, ambiguous := errors.AsType[Ambiguity](found.err)
		if !ambiguous {
			why, m.Unread = unreadable, cmp.Or(m.Unread, found.err)
		}
		m.Dropped[why]++
		return
	}
	i := slices.IndexFunc(m.Cases, func(c Case) bool { return c.Commit == found.culprit })
	if i < 0 {
		i = len(m.Cases)
		m.Cases = append(m.Cases, Case{ID: found.culprit[:12], Change: Change{Repository: repository, Commit: found.culprit}})
	}
	// A fix that was also picked onto another branch is one defect.
	if !slices.ContainsFunc(m.Cases[i].Defects, func(d Defect) bool { return d.Location == found.defect.Location }) {
		m.Cases[i].Defects = append(m.Cases[i].Defects, found.defect)
	}
}

func (t *tracer) traceAll(ctx context.Context, fixes []commit) []trace {
	traces := make([]trace, len(fixes))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, fix := range fixes {
		group.Go(func() error {
			traces[i] = t.trace(ctx, fix)
			return nil
		})
	}
	_ = group.Wait()
	return traces
}

func readLog(ctx context.Context, repo *git.Repo, id string, depth int) ([]commit, error) {
	out, err := repo.Run(ctx, "log", "-z", "--no-notes", "--no-patch", "--format=%ct %H %P%n%B", fmt.Sprintf("--max-count=%d", depth), id, "--")
	if err != nil {
		return nil, err
	}
	var commits []commit
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		line, message, _ := strings.Cut(entry, "\n")
		fields := strings.Fields(line)
		if len(fields) < 2 {
			return nil, fmt.Errorf("git's log has the entry %q", line)
		}
		seconds, _ := strconv.ParseInt(fields[0], 10, 64)
		commits = append(commits, commit{fields[1], fields[2:], time.Unix(seconds, 0), strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n"))})
	}
	return commits, nil
}
