package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/git"
)

// tree is one side of a snapshot: a git tree, a folder, or files from a patch on top of either.
type tree struct {
	// entries lists the files in order of path.
	entries func() ([]git.Entry, error)
	// known answers for the changed files without a listing; one with no id is absent.
	known map[string]git.Entry
	read  func(git.Entry) ([]byte, error)
}

// privateID starts the id of content that is not a git object.
const (
	privateID = "sha256-"
	partialID = privateID + "partial-"
)

func inGit(e git.Entry) bool { return !strings.HasPrefix(e.ID, privateID) }

func (t *tree) find(path string) (git.Entry, error) {
	e, ok := t.known[path]
	if !ok {
		entries, err := t.entries()
		if err != nil {
			return e, err
		}
		if i, ok := slices.BinarySearchFunc(entries, path, func(e git.Entry, path string) int { return cmp.Compare(e.Path, path) }); ok {
			e = entries[i]
		}
	}
	if e.ID == "" {
		return e, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	return e, nil
}

func (s *Snapshot) gitTree(id string) *tree {
	repo, reader := s.repo, s.reader
	return &tree{
		entries: sync.OnceValues(func() ([]git.Entry, error) { return repo.List(context.Background(), id) }),
		known:   map[string]git.Entry{},
		read: func(e git.Entry) ([]byte, error) {
			object, err := reader.Read(e.ID)
			return object.Data, explain(err)
		},
	}
}

// explain adds the cure to git's complaint that a partial clone lacks an object.
func explain(err error) error {
	if err != nil && (strings.Contains(err.Error(), "promisor remote") || strings.Contains(err.Error(), "lazy fetching disabled")) {
		return fmt.Errorf("this partial clone lacks files that the review needs, and tribunal fetches nothing into your repository: run `git fetch --refetch --no-filter` (%w)", err)
	}
	return err
}

func emptyTree() *tree {
	return &tree{entries: func() ([]git.Entry, error) { return nil, nil }}
}

// overlay is the tree with some files replaced, added or, where their id is empty, removed.
func (t *tree) overlay(files map[string]git.Entry, read func(id string) ([]byte, error)) *tree {
	return &tree{
		known: files,
		entries: sync.OnceValues(func() ([]git.Entry, error) {
			below, err := t.entries()
			entries := slices.DeleteFunc(slices.Clone(below), func(e git.Entry) bool { _, covered := files[e.Path]; return covered })
			entries = slices.DeleteFunc(slices.AppendSeq(entries, maps.Values(files)), func(e git.Entry) bool { return e.ID == "" })
			slices.SortFunc(entries, func(a, b git.Entry) int { return cmp.Compare(a.Path, b.Path) })
			return entries, err
		}),
		read: func(e git.Entry) ([]byte, error) {
			if _, ok := files[e.Path]; ok {
				return read(e.ID)
			}
			return t.read(e)
		},
	}
}

// cacheBytes bounds each of a cache's two generations.
const cacheBytes = 3 << 20

// cache keeps recently read files by id. When the young generation is full, the old one is dropped.
type cache struct {
	mu         sync.Mutex
	young, old map[string][]byte
	bytes      int
}

func (c *cache) get(id string) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, ok := c.young[id]
	if !ok {
		data, ok = c.old[id]
	}
	return data, ok
}

func (c *cache) put(id string, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.bytes+len(data) > cacheBytes {
		c.young, c.old, c.bytes = map[string][]byte{}, c.young, 0
	}
	c.young[id] = data
	c.bytes += len(data)
}
