package graph

import (
	"context"
	"fmt"
	"go/token"
	"runtime"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"
)

const (
	// MaxSearchFiles is the most files that are searched for a name. Past it, the search stays in a folder above the asking file.
	MaxSearchFiles = 20000
	// filterBits sizes the bit set that spares most words a map look-up.
	filterBits = 1 << 20
)

// Query collects names, so that one pass over the files serves them all.
type Query struct {
	graph *Graph
	names map[string]int32
	// scopes holds each family and folder in which some name is wanted.
	scopes map[scope]bool
}

type scope struct {
	family, folder string
	// deep includes the folders below.
	deep bool
}

func (s scope) holds(name string) bool {
	if !s.deep {
		return folderOf(name) == s.folder
	}
	return s.folder == "" || len(name) > len(s.folder) && name[len(s.folder)] == '/' && name[:len(s.folder)] == s.folder
}

// NewQuery starts an empty query.
func (g *Graph) NewQuery() *Query {
	return &Query{graph: g, names: map[string]int32{}, scopes: map[scope]bool{}}
}

// Add asks for a name as the file at path sees it.
func (q *Query) Add(path, name string) {
	if IsCode(path) {
		q.add(name, q.graph.scopeOf(path, name))
	}
}

func (q *Query) add(name string, in scope) {
	if name == "" {
		return
	}
	if _, known := q.names[name]; !known {
		q.names[name] = int32(len(q.names))
	}
	q.scopes[in] = true
}

// AddSymbol asks for all that Hits.Uses and Hits.Variants need to know about a definition.
func (q *Query) AddSymbol(s Symbol) {
	in := q.graph.scopeOf(s.File.Path, s.Name)
	for _, name := range slices.Concat([]string{s.Name}, s.companions(), s.relatives(), s.methods()) {
		q.add(name, in)
	}
	for _, name := range s.methods() {
		q.Add(s.File.Path, name)
	}
}

// scopeOf says where a name that the file at path uses or defines can occur.
func (g *Graph) scopeOf(path, name string) scope {
	if languageOf(path).isGo() && !token.IsExported(name) {
		return scope{family: "go", folder: folderOf(path)}
	}
	return g.reach(path)
}

// reach is the widest folder above a file that holds at most MaxSearchFiles of its family.
func (g *Graph) reach(path string) scope {
	family := familyOf(path)
	in := scope{family, "", true}
	members := g.family(family)
	for i := 0; i < len(path) && len(members) > MaxSearchFiles; i++ {
		if path[i] == '/' {
			in.folder = path[:i]
			members = members[sort.SearchStrings(members, in.folder+"/"):sort.SearchStrings(members, in.folder+"0")]
		}
	}
	return in
}

// family lists the searchable files of a family, in order.
func (g *Graph) family(family string) []string {
	return g.families.get(family, func() []string {
		var members []string
		for _, name := range g.tree().paths {
			if familyOf(name) == family && (!isForeign(name) || g.snap.File(name) != nil) {
				members = append(members, name)
			}
		}
		return members
	})
}

// Reach names the folder to which searches from a file are confined, or "" for the whole repository.
func (g *Graph) Reach(path string) string { return g.reach(path).folder }

// Search reads the files in the query's scopes once, on all cores, and keeps none of them.
func (q *Query) Search(ctx context.Context) (*Hits, error) {
	if err := q.graph.tree().err; err != nil {
		return nil, fmt.Errorf("list the files to search for names: %w", err)
	}
	paths := q.paths()
	h := newHits(q, paths)
	filter := make([]uint64, filterBits/64)
	for name := range q.names {
		bit := hashWord([]byte(name)) % filterBits
		filter[bit/64] |= 1 << (bit % 64)
	}
	parts := make([][][]hit, min(runtime.GOMAXPROCS(0), 4, (len(paths)+99)/100))
	group, ctx := errgroup.WithContext(ctx)
	for p := range parts {
		parts[p] = make([][]hit, len(q.names))
		from, to := len(paths)*p/len(parts), len(paths)*(p+1)/len(parts)
		group.Go(func() error {
			return q.graph.snap.Scan(ctx, paths[from:to], MaxParseBytes, func(i int, text []byte) {
				q.scan(text, filter, int32(from+i), parts[p])
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("search for names: %w", err)
	}
	for id := range h.byName {
		for _, part := range parts {
			h.byName[id], part[id] = append(h.byName[id], part[id]...), nil
		}
	}
	return h, nil
}

func (q *Query) paths() []string {
	var paths []string
	for in := range q.scopes {
		if !in.deep && q.scopes[scope{in.family, "", true}] {
			continue
		}
		for _, name := range q.graph.family(in.family) {
			if in.holds(name) {
				paths = append(paths, name)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// hashWord looks at a word's length and a few of its bytes, which is enough for a filter.
func hashWord(word []byte) uint32 {
	n := len(word)
	mixed := uint32(word[0]) | uint32(word[n/2])<<8 | uint32(word[n-1])<<16 | uint32(n+int(word[n/4])<<3)<<24
	return mixed * 0x9e3779b1 >> 12
}

func (q *Query) scan(text []byte, filter []uint64, file int32, found [][]hit) {
	for start, end := range words(text) {
		if bit := hashWord(text[start:end]) % filterBits; filter[bit/64]&(1<<(bit%64)) == 0 {
			continue
		}
		id, wanted := q.names[string(text[start:end])]
		if !wanted {
			continue
		}
		if n := len(found[id]); n == 0 || found[id][n-1].file != file {
			found[id] = append(found[id], hit{file: file})
		}
		if last := &found[id][len(found[id])-1]; last.likeness < likeDefinition && (start == 0 || text[start-1] != '(') {
			last.likeness = max(last.likeness, likenessAt(text, start, end))
		}
	}
}
