package snapshot

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// Query asks for the lines of the head that match any of the patterns.
type Query struct {
	Patterns []string
	// Regexp reads patterns as RE2 and not as plain text. Word wants whole words.
	Regexp, Word, IgnoreCase bool
	Globs                    []string
	// Limit is the most matches to return; zero is DefaultLimit.
	Limit int
	// FilesOnly returns only the first match in each file.
	FilesOnly bool
}

// DefaultLimit is the most matches that a query with no limit returns.
const DefaultLimit = 100_000

// Match is a line that matched. Its text is masked.
type Match struct {
	Path string
	Line int
	Text string
}

// Search returns matches in order of path and line, and whether there are more.
// A line counts only if it still matches when masked, so that no secret can be spelled out by asking.
func (s *Snapshot) Search(ctx context.Context, q Query) (matches []Match, truncated bool, err error) {
	if len(q.Patterns) == 0 {
		return nil, false, nil
	}
	m, err := compile(q)
	if err != nil {
		return nil, false, err
	}
	if q.Limit <= 0 {
		q.Limit = DefaultLimit
	}
	all, err := s.head.entries()
	if err != nil {
		return nil, false, err
	}
	entries := slices.DeleteFunc(slices.Clone(all), func(e git.Entry) bool {
		return e.Mode == diff.Submodule || hasBinaryName(e.Path) || !Matches(q.Globs, e.Path)
	})
	batches := slices.Collect(slices.Chunk(entries, batchFiles))
	results := make([][]Match, len(batches))
	// Batches are taken in order and always finished, so stopping early leaves no hole.
	var next, found atomic.Int64
	var group errgroup.Group
	for range min(runtime.GOMAXPROCS(0), maxReaders, len(batches)) {
		group.Go(func() error {
			reader, done := s.ownReader()
			defer done()
			for ctx.Err() == nil && found.Load() <= int64(q.Limit) {
				b := int(next.Add(1)) - 1
				if b >= len(batches) {
					break
				}
				err := s.each(s.head, reader, batches[b], func(i int, data []byte) {
					results[b] = s.searchFile(results[b], q, m, batches[b][i].Path, data)
				})
				if err != nil {
					return err
				}
				found.Add(int64(len(results[b])))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, false, err
	}
	matches = slices.Concat(results...)
	return matches[:min(len(matches), q.Limit)], len(matches) > q.Limit, nil
}

// maxReaders bounds the git processes of one search.
const maxReaders = 4

func (s *Snapshot) searchFile(matches []Match, q Query, m matcher, path string, data []byte) []Match {
	if len(matches) > q.Limit || s.IsBinary(path, data) {
		return matches
	}
	var file *secret.File
	number, counted := 1, 0
	for at := range m.candidates(data) {
		if at < counted {
			continue
		}
		start := bytes.LastIndexByte(data[:at], '\n') + 1
		line, _, _ := bytes.Cut(data[start:], []byte("\n"))
		number += bytes.Count(data[counted:start], []byte("\n")) + 1
		counted = min(start+len(line)+1, len(data))
		if line = trimEnding(line); !m.matches(line) {
			continue
		}
		if file == nil {
			file = s.maskFor(review.Head, path, data)
		}
		masked, hits := file.Line(number-1, string(line))
		if len(hits) > 0 && !m.matches([]byte(masked)) {
			continue
		}
		if matches = append(matches, Match{path, number - 1, readable(masked)}); q.FilesOnly || len(matches) > q.Limit {
			break
		}
	}
	return matches
}
