package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
)

// History ends at the base: what the author wrote about the change would sway a reviewer.

// ErrNoHistory says that a snapshot has no commits behind its base.
var ErrNoHistory = errors.New("this change comes with no history")

const commitFormat = "--format=%H %as %s"

// shortID is fixed, where git's own abbreviations grow with the repository.
const shortID = 12

// Log lists the latest commits up to the base, one a line; with a path, those that changed it.
func (s *Snapshot) Log(ctx context.Context, path string, limit int) ([]string, error) {
	if s.repo == nil || s.BaseCommit == "" {
		return nil, ErrNoHistory
	}
	args := []string{"log", "--no-notes", "--no-follow", "--no-patch", commitFormat, fmt.Sprintf("--max-count=%d", limit), s.BaseCommit, "--"}
	if path != "" {
		args = append(args, s.basePath(path))
	}
	out, err := s.repo.Run(ctx, args...)
	var commits []string
	for line := range strings.Lines(string(out)) {
		id, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		commits = append(commits, fmt.Sprintf("%.*s %s", shortID, id, readable(s.masker.Mask(rest))))
	}
	return commits, err
}

func (s *Snapshot) basePath(path string) string {
	if f := s.File(path); f != nil {
		return f.BasePath()
	}
	return path
}

// earlier resolves an id to the base or a commit before it. Names are refused, since branches move.
func (s *Snapshot) earlier(ctx context.Context, revision string) (string, error) {
	if s.repo == nil || s.BaseCommit == "" {
		return "", ErrNoHistory
	}
	start := revision[:len(revision)-len(strings.TrimLeft(revision, "0123456789abcdef"))]
	steps, fromBase := strings.CutPrefix(revision, "base")
	if fromBase {
		start = s.BaseCommit
	} else {
		steps = revision[len(start):]
	}
	if len(start) >= 7 && strings.Trim(steps, "~^0123456789") == "" {
		// The starting point is checked, so that no answer depends on a commit of the change.
		if known, _ := s.repo.IsAncestor(ctx, start, s.BaseCommit); known {
			if id, err := s.repo.Resolve(ctx, start+steps); err == nil {
				return id, nil
			}
		}
	}
	return "", fmt.Errorf("%q is not the base or a commit before it: give \"base\" or an id from the log", revision)
}

// Show returns the message and the changes of a commit up to the base; with a path, only those at or below it.
func (s *Snapshot) Show(ctx context.Context, revision, path string) (message string, files []*diff.File, err error) {
	id, err := s.earlier(ctx, revision)
	if err != nil {
		return "", nil, err
	}
	message, err = s.repo.Line(ctx, "log", "--no-notes", "--no-patch", "--max-count=1", commitFormat+"%n%n%b", id, "--")
	if err != nil {
		return "", nil, err
	}
	commit, err := s.commit(id)
	if err != nil {
		return "", nil, err
	}
	parent, err := s.commit(commit.Parent)
	if err != nil {
		return "", nil, err
	}
	files, err = s.pastChanges(ctx, parent.Tree, commit.Tree, path)
	return strings.TrimSpace(readable(s.masker.Mask(message))), files, err
}

// Since returns what changed from an earlier commit up to the base; with a path, only at or below it.
func (s *Snapshot) Since(ctx context.Context, revision, path string) ([]*diff.File, error) {
	id, err := s.earlier(ctx, revision)
	if err != nil {
		return nil, err
	}
	return s.pastChanges(ctx, id, s.Base, path)
}

// maxPastFiles is the number of a commit's files that get hunks; the others are only named.
const maxPastFiles = 20

func (s *Snapshot) pastChanges(ctx context.Context, from, to, path string) ([]*diff.File, error) {
	var paths []string
	if path != "" {
		paths = []string{s.basePath(path)}
	}
	files, err := s.repo.Changes(ctx, from, to, paths...)
	if err != nil || len(files) == 0 {
		return nil, explain(err)
	}
	shown := slices.DeleteFunc(slices.Clone(files), func(f *diff.File) bool { return rules{}.byName(f.Path) != "" })
	shown, paths = shown[:min(len(shown), maxPastFiles)], nil
	for _, f := range shown {
		paths = append(paths, f.Path, f.BasePath())
	}
	if len(shown) == 0 {
		return files, nil
	}
	patches, err := s.repo.Patches(ctx, from, to, paths...)
	for _, f := range shown {
		if patch := patches[f.Path]; patch != nil {
			f.Hunks, f.Binary = patch.Hunks, patch.Binary
		}
		s.maskHunks(f, func(side review.Side, _ string) ([]byte, bool) {
			data := s.blob(map[review.Side]string{review.Base: f.OldBlob, review.Head: f.NewBlob}[side])
			return data, data != nil
		})
	}
	return files, explain(err)
}

// Blamed is a line of the base, with the commit that last changed it as Log gives it.
type Blamed struct {
	Line         int
	Text, Commit string
}

// Blame returns lines start to end of a file of the base.
func (s *Snapshot) Blame(ctx context.Context, path string, start, end int) ([]Blamed, error) {
	if s.repo == nil || s.BaseCommit == "" {
		return nil, ErrNoHistory
	}
	path, start = s.basePath(path), max(start, 1)
	lines, err := s.Lines(review.Base, path, start, end)
	if len(lines) == 0 {
		return nil, err
	}
	out, err := s.repo.Run(ctx, "blame", "--line-porcelain", "--no-textconv", "--no-ignore-revs-file", fmt.Sprintf("-L%d,+%d", start, len(lines)), s.BaseCommit, "--", path)
	var blamed []Blamed
	var id, date, subject string
	for line := range strings.SplitSeq(string(out), "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case strings.HasPrefix(line, "\t") && len(blamed) < len(lines):
			commit := fmt.Sprintf("%.*s %s %s", shortID, id, date, readable(s.masker.Mask(subject)))
			blamed, id = append(blamed, Blamed{start + len(blamed), lines[len(blamed)], commit}), ""
		case id == "":
			id = key
		case key == "author-time":
			seconds, _ := strconv.ParseInt(value, 10, 64)
			date = time.Unix(seconds, 0).UTC().Format(time.DateOnly)
		case key == "summary":
			subject = value
		}
	}
	return blamed, explain(err)
}
