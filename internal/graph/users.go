package graph

import (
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

// Destructors returns what runs, with no call to show it, when a Rust type that the
// definition is or returns goes out of scope. Only the definition's file is looked at.
func (s Symbol) Destructors() []Symbol {
	return slices.DeleteFunc(symbolsOf(s.File, "drop"), func(drop Symbol) bool {
		return s.File.language.name != "Rust" || !slices.Contains(s.File.supersOf(drop.Owner), "Drop") ||
			!slices.ContainsFunc(s.File.Uses(s.Line, s.Line), func(u Use) bool { return u.Name == drop.Owner })
	})
}

// isEntry reports whether no code names a definition: the runtime or the test runner calls it, or it is a default export.
func (s Symbol) isEntry() bool {
	return s.Name == "main" || s.Name == "default" && s.Kind == Variable || s.Name == "init" && s.File.language.isGo() && s.Owner == "" ||
		IsTest(s.File.Path) && s.Kind == Function && strings.HasPrefix(strings.ToLower(s.Name), "test")
}

// isDefaultExport reports whether importers give a definition a name of their own choice.
func (s Symbol) isDefaultExport() bool {
	return s.Owner == "" && !s.Local && slices.ContainsFunc(s.File.Named("default"), func(d Definition) bool {
		return d.Line == s.Line || d.Line == d.End && slices.ContainsFunc(s.File.Uses(d.Line, d.Line), func(u Use) bool { return u.Name == s.Name })
	})
}

// Uses returns the uses of a definition in the head, the surest and nearest
// first. It parses at most limit files of source and half as many of tests, and
// counts the files that hold the name and were not read. The query must have held the symbol.
func (h *Hits) Uses(s Symbol, limit int) (sites []Site, unread int) {
	if s.isEntry() {
		return nil, 0
	}
	hits := h.of(s.File.Path, s.Name)
	if s.isDefaultExport() {
		hits = h.of(s.File.Path, lastWord(moduleName(s.File.Path)))
	}
	subject := subjectOf(s.File.Path)
	rank := func(tests bool) func(hit, *searched) int {
		companions := h.holding(s.companions()...)
		return func(found hit, file *searched) int {
			if file.isTest != tests || file.path == s.File.Path {
				return -1
			}
			distance := Distance(s.File.Path, file.path)
			rank := 20 + max(9-distance, 0) + 12*companions(found)
			if distance == 0 && s.File.language.has(folderPackages) || file.isTest && file.subject == subject {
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
		if (b.name == s.Name || b.name == "default" && s.isDefaultExport() && g.leadsTo(f, b, s.File)) && !slices.Contains(names, b.local) {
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
