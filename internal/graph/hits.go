package graph

import (
	"slices"
	"sort"
)

// Hits says which files hold the names of a query. It must be asked only for those names.
type Hits struct {
	graph *Graph
	names map[string]int32
	// files are sorted by path, and so is each name's list of hits.
	files  []searched
	byName [][]hit
	// mixed is set where the files are of several families.
	mixed bool
}

// searched is what ranking asks of a file's path, worked out once and not for each name that the file holds.
type searched struct {
	path, family, stem string
	isTest             bool
	// subject is the name of the source that a test is named after.
	subject string
}

type hit struct {
	file     int32
	likeness likeness
}

func newHits(q *Query, paths []string) *Hits {
	h := &Hits{graph: q.graph, names: q.names, files: make([]searched, len(paths)), byName: make([][]hit, len(q.names))}
	for i, name := range paths {
		h.files[i] = searched{path: name, family: familyOf(name), stem: stemOf(name), isTest: IsTest(name)}
		if h.files[i].isTest {
			h.files[i].subject = subjectOf(name)
		}
		h.mixed = h.mixed || h.files[i].family != h.files[0].family
	}
	return h
}

// all returns every hit for a name.
func (h *Hits) all(name string) []hit {
	if id, known := h.names[name]; known {
		return h.byName[id]
	}
	return nil
}

// of returns the hits for a name that the file at path can see.
func (h *Hits) of(path, name string) []hit {
	hits := h.all(name)
	if len(hits) == 0 {
		return nil
	}
	in := h.graph.scopeOf(path, name)
	if in.folder != "" {
		from := func(prefix string) int {
			return sort.Search(len(hits), func(i int) bool { return h.files[hits[i].file].path >= prefix })
		}
		hits = hits[from(in.folder+"/"):from(in.folder+"0")]
	}
	if in.deep && !h.mixed && in.family == h.files[0].family {
		return hits
	}
	isOut := func(found hit) bool {
		return h.files[found.file].family != in.family || !in.holds(h.files[found.file].path)
	}
	if slices.ContainsFunc(hits, isOut) {
		return slices.DeleteFunc(slices.Clone(hits), isOut)
	}
	return hits
}

// holding returns a function that counts how many of the names a hit's file has. It must be asked in the order of the hits.
func (h *Hits) holding(names ...string) func(hit) int {
	rest := make([][]hit, len(names))
	for i, name := range names {
		rest[i] = h.all(name)
	}
	return func(found hit) (count int) {
		for i, hits := range rest {
			for len(hits) > 0 && hits[0].file < found.file {
				hits = hits[1:]
			}
			if rest[i] = hits; len(hits) > 0 && hits[0].file == found.file {
				count++
			}
		}
		return count
	}
}

// Files counts the files that hold a name which the file at path can see, and lists them if they are at most limit.
func (h *Hits) Files(path, name string, limit int) (files []string, count int) {
	hits := h.of(path, name)
	if len(hits) <= limit {
		for _, found := range hits {
			files = append(files, h.files[found.file].path)
		}
	}
	return files, len(hits)
}

// best parses the files of the hits that rank highest, at most limit of them. Those that rank below zero are left out.
func (h *Hits) best(hits []hit, limit int, rank func(hit, *searched) int) []*File {
	var paths []string
	var ranks []int
	for _, found := range hits {
		r := rank(found, &h.files[found.file])
		if at := sort.Search(len(ranks), func(i int) bool { return ranks[i] < r }); r >= 0 && at < limit {
			paths, ranks = slices.Insert(paths, at, h.files[found.file].path), slices.Insert(ranks, at, r)
			paths, ranks = paths[:min(len(paths), limit)], ranks[:min(len(ranks), limit)]
		}
	}
	return h.graph.heads(paths...)
}
