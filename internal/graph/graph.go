// Package graph answers questions about a snapshot's code from syntax trees:
// what a name stands for, and who uses it. It keeps no index of the repository.
// It searches for names, parses the files that hit, and caches by blob id.
package graph

import (
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"weak"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// MaxParseBytes is the size of the largest file that is parsed or searched.
const MaxParseBytes = 1 << 20

// Graph is lazy, and safe for concurrent use.
type Graph struct {
	snap     *snapshot.Snapshot
	blobs    blobCache
	modules  memo[moduleKey, []string]
	goRoots  memo[string, goModule]
	families memo[string, []string]
	tree     func() *tree
	tests    func() map[string][]string
}

// New does no work until it is asked something.
func New(snap *snapshot.Snapshot) *Graph {
	g := &Graph{snap: snap, blobs: blobCache{alive: map[blobKey]weak.Pointer[blob]{}}}
	g.tree = sync.OnceValue(func() *tree { return newTree(snap.List(review.Head)) })
	g.tests = sync.OnceValue(g.testsBySubject)
	return g
}

// File reads and outlines a file. On the base, name is the base's name.
func (g *Graph) File(side review.Side, name string) (*File, error) {
	if g.snap.Partial(side, name) {
		return nil, fmt.Errorf("%s is known only by a patch's lines: %w", name, fs.ErrNotExist)
	}
	key := g.keyOf(side, name)
	b := g.blobs.get(key, nil)
	if b == nil {
		source, err := g.snap.Raw(side, name)
		if err != nil {
			return nil, err
		}
		b = g.blobs.get(key, newBlob(key.language, source))
	}
	return &File{Path: name, Side: side, blob: b.outlined()}, nil
}

func (g *Graph) keyOf(side review.Side, name string) blobKey {
	return blobKey{g.snap.BlobID(side, name), languageOf(name)}
}

// heads returns those of the named files that can be read. A lead into any other is simply not followed.
func (g *Graph) heads(names ...string) []*File {
	files := make([]*File, len(names))
	var reading sync.WaitGroup
	for i, name := range names {
		read := func() { files[i], _ = g.File(review.Head, name) }
		// Go is outlined too quickly to gain from other cores.
		if i == len(names)-1 || languageOf(name).isGo() {
			read()
		} else {
			reading.Go(read)
		}
	}
	reading.Wait()
	return slices.DeleteFunc(files, func(f *File) bool { return f == nil })
}

// Paths returns the head's files, sorted. It is empty where a patch came without the files around it.
func (g *Graph) Paths() []string {
	paths := g.tree().paths
	if g.snap.Scope == review.Patch && !slices.ContainsFunc(paths, func(name string) bool { return g.snap.File(name) == nil }) {
		return nil
	}
	return paths
}
