package graph

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Site is a use with its file, and how surely it means the definition that was asked about.
type Site struct {
	File *File
	Use
	Bond Bond
}

// companions are the words that a file which really uses a definition is likely to hold too.
func (s Symbol) companions() []string {
	if s.File.language.isGo() {
		return []string{s.Owner, s.File.namespace}
	}
	return []string{s.Owner, lastWord(moduleName(s.File.Path))}
}

// relatives are the types whose subtypes may define a member again.
func (s Symbol) relatives() []string {
	if s.Owner == "" {
		return nil
	}
	return append(s.File.supersOf(s.Owner), s.Owner)
}

// maxMethods is how many of a Go interface's methods are used to find its implementations.
const maxMethods = 6

// methods names the methods of a Go interface, or of the one that s belongs to.
func (s Symbol) methods() []string {
	if !s.File.language.isGo() || s.Kind != Interface && s.Kind != Signature {
		return nil
	}
	var names []string
	for _, d := range s.File.Definitions {
		if d.Kind == Signature && d.Owner == cmp.Or(s.Owner, s.Name) && len(names) < maxMethods {
			names = append(names, d.Name)
		}
	}
	return names
}

// Constructs returns the type whose name stands for a constructor in calls.
func (s Symbol) Constructs() (Symbol, bool) {
	if s.Kind == Function && slices.Contains([]string{s.Owner, "__init__", "__construct", "constructor", "initialize"}, s.Name) {
		for _, owner := range symbolsOf(s.File, s.Owner) {
			if owner.Kind == Type {
				return owner, true
			}
		}
	}
	return Symbol{}, false
}

// isEntry reports whether the runtime or the test runner is what calls a function.
func (s Symbol) isEntry() bool {
	return s.Name == "main" || s.Name == "init" && s.File.language.isGo() && s.Owner == "" ||
		IsTest(s.File.Path) && s.Kind == Function && strings.HasPrefix(strings.ToLower(s.Name), "test")
}

// Uses returns the uses of a definition in the head, the surest and nearest
// first. It parses at most limit files of source and half as many of tests, and
// counts the files that hold the name and were not read. The query must have held the symbol.
func (h *Hits) Uses(s Symbol, limit int) (sites []Site, unread int) {
	if s.isEntry() {
		return nil, 0
	}
	hits := h.of(s.File.Path, s.Name)
	companions := s.companions()
	rank := func(tests bool) func(hit, string) int {
		return func(found hit, name string) int {
			if IsTest(name) != tests || name == s.File.Path {
				return -1
			}
			distance := Distance(s.File.Path, name)
			rank := 20 + max(9-distance, 0)
			for _, companion := range companions {
				if h.holds(found.file, companion) {
					rank += 12
				}
			}
			if distance == 0 && s.File.language.has(folderPackages) || Tests(name, s.File.Path) {
				rank += 20
			}
			// A file with its own definition of the name most likely means that one.
			if found.likeness == likeDefinition {
				rank -= 20
			}
			return rank
		}
	}
	files := h.graph.heads(s.File.Path)
	if !s.Local {
		files = slices.Concat(files, h.best(hits, limit, rank(false)), h.best(hits, (limit+1)/2, rank(true)))
	}
	for _, f := range files {
		sites = append(sites, h.graph.sitesIn(f, s)...)
	}
	slices.SortStableFunc(sites, func(a, b Site) int { return int(b.Bond - a.Bond) })
	return sites, max(len(hits)-len(files), 0)
}

// sitesIn returns the uses of a definition in one file, under its own name or an imported alias.
func (g *Graph) sitesIn(f *File, s Symbol) []Site {
	names := []string{s.Name}
	for _, b := range f.imports {
		if b.name == s.Name && !slices.Contains(names, b.local) {
			names = append(names, b.local)
		}
	}
	type shape struct {
		qualifier, owner string
		receiver         typeName
		member           bool
	}
	var sites []Site
	for _, name := range names {
		bonds := map[shape]Bond{}
		for _, use := range f.UsesOf(name) {
			isRecursion := f.Path == s.File.Path && f.Side == s.File.Side && s.Start <= use.Line && use.Line <= s.End
			if f.Defines(use) || isRecursion || f.IsImport(use.Line) {
				continue
			}
			key := shape{use.Qualifier, f.ownerAt(use.Line), f.receiverType(use), use.Member}
			if _, known := bonds[key]; !known {
				bonds[key] = g.bond(f, use, s)
			}
			if bonds[key] != Unrelated {
				sites = append(sites, Site{f, use, bonds[key]})
			}
		}
	}
	return sites
}

// Variants returns the definitions that must stay in step with one: a type's
// subtypes, a method's overrides, siblings and declarations, and a function's
// versions for other platforms. The query must have held the symbol.
func (h *Hits) Variants(s Symbol, limit int) []Symbol {
	if s.Local || s.isEntry() || s.Kind == Variable || s.Kind == Field {
		return nil
	}
	signs := slices.Concat(s.relatives(), s.methods())
	hits := h.of(s.File.Path, s.Name)
	if s.Kind == Interface && s.File.language.isGo() {
		hits = nil
		for _, method := range s.methods() {
			if found := h.of(s.File.Path, method); len(found) > len(hits) {
				hits = found
			}
		}
	}
	files := h.best(hits, limit, func(found hit, name string) int {
		rank := 0
		for _, sign := range signs {
			if h.holds(found.file, sign) {
				rank += 10
			}
		}
		distance := Distance(s.File.Path, name)
		if name == s.File.Path || s.Kind.Callable() && (found.likeness != likeDefinition || rank == 0 && distance > 0) ||
			s.Kind == Type && s.File.language.isGo() {
			return -1
		}
		if !IsTest(name) {
			rank += 15
		}
		return rank + 10*int(found.likeness) + max(9-distance, 0)
	})
	var variants []Symbol
	for _, f := range append(h.graph.heads(s.File.Path), files...) {
		for _, d := range f.Definitions {
			if other := (Symbol{f, d}); !(other.same(s) && d.Kind == s.Kind) && h.graph.isVariant(s, other) {
				variants = append(variants, other)
			}
		}
	}
	return variants
}

func (g *Graph) isVariant(s, other Symbol) bool {
	isGo := s.File.language.isGo()
	if s.Kind.HasMembers() {
		if isGo && s.Kind == Interface && other.Kind == Type {
			return other.File.implements(other.Name, s.methods())
		}
		return slices.Contains(other.Supers, s.Name) && g.inherits(other.File, s)
	}
	switch {
	case other.Name != s.Name || !other.Kind.Callable() || other.Local:
		return false
	case s.Owner == other.Owner:
		return isGo && sharePackage(s.File, other.File) || s.File.language.has(macros) && (g.sees(s.File, other.File) || g.sees(other.File, s.File))
	case s.Owner == "" || other.Owner == "":
		return false
	case isGo && s.Kind == Signature:
		return other.File.implements(other.Owner, s.methods())
	case isGo:
		return other.Kind == Signature && g.sees(s.File, other.File) && s.File.implements(s.Owner, other.methods())
	}
	relatives := s.relatives()
	return slices.ContainsFunc(other.relatives(), func(name string) bool { return slices.Contains(relatives, name) })
}

// inherits reports whether a supertype's name in a file can mean the given type.
func (g *Graph) inherits(f *File, super Symbol) bool {
	for _, use := range f.UsesOf(super.Name) {
		if !f.IsImport(use.Line) && g.bond(f, use, super) != Unrelated {
			return true
		}
	}
	return false
}

// implements reports whether a Go type has the methods in this file. It may
// lack one, because a method that was just added to an interface is the likeliest to be forgotten.
func (o *outline) implements(owner string, methods []string) bool {
	has := 0
	for _, d := range o.Definitions {
		if d.Kind == Function && d.Owner == owner && slices.Contains(methods, d.Name) {
			has++
		}
	}
	return has > 0 && has >= len(methods)-1
}

// TestsOf returns the nearest test file that is named after a source file, if there is one.
func (g *Graph) TestsOf(source string) []*File {
	best := ""
	for _, name := range g.tests()[subjectOf(source)] {
		if familyOf(name) == familyOf(source) && name != source && (best == "" || testDistance(source, name) < testDistance(source, best)) {
			best = name
		}
	}
	if best == "" || languageOf(source).isGo() && folderOf(best) != folderOf(source) {
		return nil
	}
	return g.heads(best)
}

// testDistance favours a test that mirrors the source's folder in another tree.
func testDistance(source, test string) int {
	if path.Base(folderOf(source)) == path.Base(folderOf(test)) {
		return min(Distance(source, test), 1)
	}
	return 1 + Distance(source, test)
}

// testsBySubject lists the test files by the name of the source that they are named after.
func (g *Graph) testsBySubject() map[string][]string {
	tests := map[string][]string{}
	for _, name := range g.tree().paths {
		if IsTest(name) && !isForeign(name) {
			tests[subjectOf(name)] = append(tests[subjectOf(name)], name)
		}
	}
	return tests
}
