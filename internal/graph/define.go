package graph

import (
	"context"
	"slices"
	"strings"
	"unicode"
)

// maxDefiningFiles is the most files that are parsed to find one name's definition.
const maxDefiningFiles = 4

// Target is what a use stands for.
type Target struct {
	// Symbols are the definitions with the strongest bond, nearest first.
	Symbols []Symbol
	Bond    Bond
	// Rivals counts the definitions that fit equally well, where there are several.
	Rivals int
	// Missing is set for a call that should have a definition in the repository, and has none.
	Missing bool
}

// AddUse asks for all that Hits.Define needs to know about a use.
func (q *Query) AddUse(from *File, use Use) {
	for _, name := range from.spellings(use) {
		q.Add(from.Path, name)
	}
	if receiver := from.receiverType(use); receiver.name != "" && from.Family() != "" {
		q.add(receiver.name, q.graph.scopeOf(from.Path, use.Name))
	}
}

// spellings returns the names under which a use may be defined: its own, and those that imports rename.
func (f *File) spellings(use Use) []string {
	names := []string{use.Name}
	for _, b := range f.bindingsOf(use.Name) {
		if !use.Member && b.name != "" && b.name != use.Name && b.name != "default" {
			names = append(names, b.name)
		}
	}
	return names
}

// Define finds what a use stands for. The query must have held the use.
func (h *Hits) Define(from *File, use Use) Target {
	g := h.graph
	if symbols := g.imported(from, use); len(symbols) > 0 && slices.ContainsFunc(symbols, hasBody) {
		return Target{Symbols: bodiesFirst(symbols), Bond: Certain}
	}
	var target Target
	consider := func(f *File, name string) {
		for _, s := range symbolsOf(f, name) {
			switch bond := g.bond(from, use, s); {
			case bond > target.Bond:
				target.Symbols, target.Bond = []Symbol{s}, bond
			case bond == target.Bond && bond != Unrelated:
				target.Symbols = append(target.Symbols, s)
			}
		}
	}
	consider(from, use.Name)
	if target.Bond == Certain && slices.ContainsFunc(target.Symbols, hasBody) || h.isOutside(from, use) {
		target.Symbols = bodiesFirst(target.Symbols)
		return target
	}
	defining := 0
	for _, name := range from.spellings(use) {
		files, total := h.defining(from, use, name)
		defining += total
		for _, f := range files {
			consider(f, name)
		}
	}
	target.Symbols = bodiesFirst(target.Symbols)
	if target.Rivals = rivals(target); target.Bond == ByName && defining > maxDefiningFiles {
		target.Rivals = defining
	}
	target.Missing = len(target.Symbols) == 0 && g.needsDefinition(from, use)
	return target
}

func hasBody(s Symbol) bool { return s.Kind != Signature }

func bodiesFirst(symbols []Symbol) []Symbol {
	signatures := slices.DeleteFunc(slices.Clone(symbols), hasBody)
	return append(slices.DeleteFunc(symbols, func(s Symbol) bool { return !hasBody(s) }), signatures...)
}

// rivals counts a target's definitions, without overloads, constructors and declarations. One alone is no rival.
func rivals(t Target) int {
	distinct := map[[2]string]bool{}
	for _, s := range t.Symbols {
		if hasBody(s) && s.Name != s.Owner {
			distinct[[2]string{s.File.Path, s.Owner}] = true
		}
	}
	if len(distinct) < 2 {
		return 0
	}
	return len(distinct)
}

// importsFor returns the imports that bind a use's name, or its qualifier.
func importsFor(from *File, use Use) []binding {
	switch {
	case !use.Member:
		return from.bindingsOf(use.Name)
	case use.Qualifier != "":
		return from.bindingsOf(use.Qualifier)
	}
	return nil
}

// imported follows the file's imports to a use's definition, with no search.
func (g *Graph) imported(from *File, use Use) []Symbol {
	var symbols []Symbol
	for _, b := range importsFor(from, use) {
		name := use.Name
		if !use.Member && b.name != "" {
			name = b.name
		}
		symbols = append(symbols, g.exported(from, b, name, maxExportHops)...)
	}
	return symbols
}

// isOutside reports whether a use is built in, or imported from outside the repository.
func (h *Hits) isOutside(from *File, use Use) bool {
	l := from.language
	if !l.has(mustImport) {
		return false
	}
	imports := importsFor(from, use)
	if len(imports) == 0 {
		return !use.Member && !l.isGo() && l.isBuiltin(use.Name) || h.graph.isOutsideType(from, from.receiverType(use))
	}
	return !l.has(renamedRoots) && len(h.graph.boundFiles(from, imports[0])) == 0
}

// defining parses the files most likely to define a name, and counts all that seem to.
func (h *Hits) defining(from *File, use Use, name string) (files []*File, total int) {
	hits := h.of(from.Path, name)
	if len(hits) == 0 || len(hits) == 1 && h.files[hits[0].file].path == from.Path {
		return nil, 0
	}
	imports := importsFor(from, use)
	confined := from.language.isGo() && (len(imports) > 0 || !use.Member && len(from.bindingsOf("")) == 0)
	if len(imports) == 0 && !confined {
		imports = from.imports
	}
	var bound []string
	for _, b := range imports {
		bound = append(bound, h.graph.boundFiles(from, b)...)
	}
	visible := make(map[string]bool, len(bound))
	for _, path := range bound {
		visible[path] = true
		if from.language.has(macros) {
			visible[stemOf(path)] = true
		}
	}
	limit := maxDefiningFiles
	if !use.Call && !from.language.has(bareCalls) {
		limit /= 2
	}
	inTest, receiver := IsTest(from.Path), h.holding(from.receiverType(use).name)
	files = h.best(hits, limit, func(found hit, file *searched) int {
		path := file.path
		if found.likeness == likeUse && !use.Call || path == from.Path || !inTest && file.isTest {
			return -1
		}
		distance := Distance(from.Path, path)
		seen := visible[path] || visible[file.stem] || distance == 0 && (!confined || len(imports) == 0)
		if !seen && (confined || found.likeness != likeDefinition) {
			return -1
		}
		if found.likeness == likeDefinition {
			total++
		}
		rank := 20*int(found.likeness) + max(9-distance, 0)
		if seen {
			rank += 30
		}
		if visible[path] || resembles(use.Qualifier, strings.ReplaceAll(file.stem, "_", "")) {
			rank += 10
		}
		return rank + 15*receiver(found)
	})
	return files, total
}

// needsDefinition reports whether a call is one that the repository itself should define.
func (g *Graph) needsDefinition(from *File, use Use) bool {
	if !use.Call || !from.Parsed() || from.language.isBuiltin(use.Name) {
		return false
	}
	if imports := importsFor(from, use); len(imports) > 0 {
		// Where an import's path is only guessed at, the module may as well be from outside.
		isSure := from.language.has(mustImport) && !from.language.has(renamedRoots) || strings.HasPrefix(imports[0].module, ".") || strings.HasPrefix(imports[0].module, "crate")
		return isSure && len(g.boundFiles(from, imports[0])) > 0 && (!use.Member || imports[0].name == "")
	}
	// A capital marks a standard type in most languages; a name that is also mentioned uncalled is a local value.
	isType := unicode.IsUpper(rune(use.Name[0])) && !from.language.isGo()
	return !use.Member && !isType && !slices.ContainsFunc(from.UsesOf(use.Name), func(u Use) bool { return !u.Call })
}

const (
	// maxForwarderLines is the length of the longest definition that counts as only passing a call on.
	maxForwarderLines = 4
	maxForwards       = 2
	// maxFolderFiles is the size of the largest folder that is searched for a forwarded name.
	maxFolderFiles = 60
)

// Forwards returns the definitions to which a short wrapper or an alias passes its work.
func (g *Graph) Forwards(ctx context.Context, wrappers []Symbol) ([][]Symbol, error) {
	query := g.NewQuery()
	passed := make([][]Use, len(wrappers))
	for i, s := range wrappers {
		passed[i] = s.forwarded()
		for _, use := range passed[i] {
			for _, folder := range g.foldersFor(s.File, use) {
				for _, name := range append(s.File.spellings(use), s.File.receiverType(use).name) {
					query.add(name, scope{family: s.File.language.family, folder: folder})
				}
			}
		}
	}
	hits, err := query.Search(ctx)
	if err != nil {
		return nil, err
	}
	targets := make([][]Symbol, len(wrappers))
	for i, s := range wrappers {
		for _, use := range passed[i] {
			if t := hits.Define(s.File, use); t.Bond >= Near && t.Rivals == 0 && !t.Symbols[0].same(s) {
				targets[i] = append(targets[i], t.Symbols[0])
			}
		}
	}
	return targets, nil
}

// forwarded returns what a definition calls or renames, if that is all it does.
func (s Symbol) forwarded() []Use {
	if s.Kind != Function && s.Kind != Variable || s.End-s.Line > 3*maxForwarderLines {
		return nil
	}
	uses := slices.DeleteFunc(s.File.Uses(s.Line, s.End), func(u Use) bool {
		return u.Name == s.Name && u.Line == s.Line && !u.Member || s.File.language.isBuiltin(u.Name) && !u.Member
	})
	lines := map[int]bool{}
	for _, use := range uses {
		lines[use.Line] = true
	}
	if len(lines) > maxForwarderLines {
		return nil
	}
	if calls := slices.DeleteFunc(slices.Clone(uses), func(u Use) bool { return !u.Call }); len(calls) > 0 || s.Kind == Function && !s.File.language.has(bareCalls) {
		uses = calls
	}
	return uses[max(len(uses)-maxForwards, 0):]
}

// foldersFor returns the folders in which a use's definition can be found cheaply: none where its file has it.
func (g *Graph) foldersFor(from *File, use Use) []string {
	if !use.Member && slices.ContainsFunc(symbolsOf(from, use.Name), hasBody) {
		return nil
	}
	folders := []string{folderOf(from.Path)}
	imports := importsFor(from, use)
	if len(imports) > 0 {
		folders = nil
	} else if !from.language.isGo() {
		imports = from.imports
	}
	for _, b := range imports {
		if files := g.boundFiles(from, b); len(files) > 0 && len(folders) < maxDefiningFiles && !slices.Contains(folders, folderOf(files[0])) {
			folders = append(folders, folderOf(files[0]))
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return len(g.tree().byFolder[folder]) > maxFolderFiles })
}
