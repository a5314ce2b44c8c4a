package eval

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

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
}

// Mine finds fixes and reverts, newest first, and makes a case of each commit that
// one of them shows, beyond doubt, to have brought a defect.
func Mine(ctx context.Context, repo *git.Repo, masker *secret.Masker, o MineOptions) (*Mined, error) {
	history, err := readLog(ctx, repo, o.Revision, o.Depth)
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
		traces, err := t.traceAll(ctx, batch)
		if err != nil {
			return nil, err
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
	if found.ambiguity != "" {
		m.Dropped[found.ambiguity]++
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

func (t *tracer) traceAll(ctx context.Context, fixes []commit) ([]trace, error) {
	traces := make([]trace, len(fixes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, fix := range fixes {
		group.Go(func() (err error) {
			if traces[i], err = t.trace(ctx, fix); err != nil {
				return fmt.Errorf("trace commit %.12s: %w", fix.id, err)
			}
			return nil
		})
	}
	return traces, group.Wait()
}

func readLog(ctx context.Context, repo *git.Repo, revision string, depth int) ([]commit, error) {
	id, err := repo.Resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	out, err := repo.Run(ctx, "log", "-z", "--no-notes", "--no-patch", "--format=%H %P%n%B", fmt.Sprintf("--max-count=%d", depth), id, "--")
	if err != nil {
		return nil, err
	}
	var commits []commit
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
		line, message, _ := strings.Cut(entry, "\n")
		ids := strings.Fields(line)
		commits = append(commits, commit{ids[0], ids[1:], strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n"))})
	}
	return commits, nil
}
