// Package graph answers questions about a snapshot's code from syntax trees:
// what a name stands for, and who uses it. It keeps no index of the repository.
// It searches for names, parses the files that hit, and caches by blob id.
package graph

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// MaxParseBytes is the size of the largest file that is parsed or searched.
const MaxParseBytes = 1 << 20

// Graph is lazy, and safe for concurrent use.
type Graph struct {
	snap     *snapshot.Snapshot
	blobs    memo[blobKey, *blob]
	modules  memo[moduleKey, []string]
	goRoots  memo[string, goModule]
	families memo[string, []string]
	tree     func() *tree
	tests    func() map[string][]string
}

type blobKey struct {
	id       string
	language *language
}

// New does no work until it is asked something.
func New(snap *snapshot.Snapshot) *Graph {
	g := &Graph{snap: snap}
	g.tree = sync.OnceValue(func() *tree { return newTree(snap.List(review.Head)) })
	g.tests = sync.OnceValue(g.testsBySubject)
	return g
}

// File reads and outlines a file. On the base, name is the base's name.
func (g *Graph) File(side review.Side, name string) (*File, error) {
	if g.snap.Partial(side, name) {
		return nil, fmt.Errorf("%s is known only by a patch's lines: %w", name, fs.ErrNotExist)
	}
	key := blobKey{cmp.Or(g.snap.BlobID(side, name), string(side)+":"+name), languageOf(name)}
	b, err := g.blobs.get(key, func() (*blob, error) {
		source, err := g.snap.Raw(side, name)
		if err != nil {
			return nil, err
		}
		return readBlob(key.language, source), nil
	})
	if err != nil {
		return nil, err
	}
	return &File{Path: name, Side: side, blob: b}, nil
}

// heads returns those of the named files that can be read. A lead into any other is simply not followed.
func (g *Graph) heads(names ...string) []*File {
	var files []*File
	for _, name := range names {
		if f, err := g.File(review.Head, name); err == nil {
			files = append(files, f)
		}
	}
	return files
}

// memo computes the value of each key once, however many goroutines ask.
type memo[K comparable, V any] struct{ entries sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValues(compute))
	}
	return entry.(func() (V, error))()
}

// sure is get for a computation that cannot fail.
func (m *memo[K, V]) sure(key K, compute func() V) V {
	value, _ := m.get(key, func() (V, error) { return compute(), nil })
	return value
}

// Paths returns the head's files, sorted. It is empty where a patch came without the files around it.
func (g *Graph) Paths() []string {
	paths := g.tree().paths
	if g.snap.Scope == review.Patch && !slices.ContainsFunc(paths, func(name string) bool { return g.snap.File(name) == nil }) {
		return nil
	}
	return paths
}
