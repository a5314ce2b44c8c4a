package graph

import (
	"cmp"
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Symbol is a definition with its file.
type Symbol struct {
	File *File
	Definition
}

// same holds across the two sides, so that a removed definition can be compared with what still uses it.
func (s Symbol) same(other Symbol) bool {
	return s.File.Path == other.File.Path && s.Name == other.Name && s.Owner == other.Owner
}

func symbolsOf(f *File, name string) []Symbol {
	var symbols []Symbol
	for _, d := range f.Named(name) {
		symbols = append(symbols, Symbol{f, d})
	}
	return symbols
}

// Bond is how sure it is that a use means a definition. Without types, a call
// on a value is never more than likely.
type Bond int

// The strengths of a bond. ByName means that nothing but the name speaks for it.
const (
	Unrelated Bond = iota
	ByName
	Near
	Likely
	VeryLikely
	Certain
)

// maxExportHops is how many re-exports are followed from an import.
const maxExportHops = 2

func (g *Graph) bond(from *File, use Use, to Symbol) Bond {
	switch {
	case to.Local && (from.Path != to.File.Path || use.Member):
		return Unrelated
	case from.language.isGo() && !token.IsExported(to.Name) && folderOf(from.Path) != folderOf(to.File.Path):
		return Unrelated
	case !from.Parsed():
		return ByName
	case use.Member:
		return g.memberBond(from, use, to)
	}
	return g.bareBond(from, use, to)
}

func (g *Graph) bareBond(from *File, use Use, to Symbol) Bond {
	if imports := from.bindingsOf(use.Name); len(imports) > 0 {
		return g.importBond(from, imports, "", to)
	}
	l := from.language
	isConstructor := to.Name == to.Owner
	if to.Owner != "" && !isConstructor {
		switch owner := from.ownerAt(use.Line); {
		case l.has(implicitSelf) && owner == to.Owner && g.sees(from, to.File):
			return Certain
		case l.has(implicitSelf) && (from.Path == to.File.Path || slices.Contains(from.supersOf(owner), to.Owner)):
			return VeryLikely
		case (to.Kind == Field || to.Kind.HasMembers() || l.has(implicitSelf)) && g.sees(from, to.File) && from.mentions(to.Owner):
			// A key of a literal, a keyword argument, a nested type or a static import.
			return Near
		case l.has(bareCalls):
			return ByName
		}
		return Unrelated
	}
	switch {
	case from.Path == to.File.Path:
		return Certain
	case slices.ContainsFunc(from.Named(use.Name), func(d Definition) bool { return d.Kind != Signature && (d.Owner == "" || l.has(implicitSelf)) }):
		return Unrelated
	case sharePackage(from, to.File) || g.importBond(from, from.bindingsOf(""), to.Name, to) == Certain:
		return Certain
	case l.has(mustImport) && (len(from.imports) > 0 || !l.has(renamedRoots)):
		return Unrelated
	case folderOf(from.Path) == folderOf(to.File.Path):
		return Near
	}
	return ByName
}

func (g *Graph) memberBond(from *File, use Use, to Symbol) Bond {
	if selves()[use.Qualifier] && to.Owner != "" {
		switch owner := from.ownerAt(use.Line); {
		case owner == to.Owner && (from.Path == to.File.Path || g.sees(from, to.File)):
			return Certain
		case slices.Contains(from.supersOf(owner), to.Owner):
			return VeryLikely
		}
		return ByName
	}
	if imports := from.bindingsOf(use.Qualifier); use.Qualifier != "" && len(imports) > 0 {
		bond := g.importBond(from, imports, use.Name, to)
		// What was imported may be a value, whose type is defined anywhere.
		if bond != Unrelated || to.Owner == "" || imports[0].name == "" || to.Owner == imports[0].name || len(g.boundFiles(from, imports[0])) == 0 {
			return bond
		}
	}
	sees := g.sees(from, to.File)
	if to.Owner == "" {
		switch {
		case from.language.has(mustImport) && (from.language.isGo() || !sees):
			return Unrelated
		case use.Qualifier == moduleName(to.File.Path):
			return VeryLikely
		case sees:
			return Near
		}
		return ByName
	}
	if elsewhere := from.bindingsOf(to.Owner); len(elsewhere) > 0 && !sees {
		return Unrelated
	}
	receiver := from.receiverType(use)
	if receiver.name == to.Owner && g.mayBe(from, receiver, to) {
		if sees {
			return Certain
		}
		return VeryLikely
	}
	if g.isOutsideType(from, receiver) {
		return Unrelated
	}
	if receiver.name != "" && receiver.name != "New" {
		// The declared type may be a supertype of the owner, or inherit from it.
		if sees || slices.Contains(to.File.supersOf(to.Owner), receiver.name) {
			return Near
		}
		return ByName
	}
	bond := ByName
	for _, sign := range []bool{sees, from.mentions(to.Owner) && (sees || !from.language.isGo()), resembles(use.Qualifier, to.Owner) || from.ownerAt(use.Line) == to.Owner} {
		if sign {
			bond++
		}
	}
	return bond
}

// mayBe reports whether a type's package, where it is written, is that of a definition.
func (g *Graph) mayBe(from *File, t typeName, to Symbol) bool {
	imports := from.bindingsOf(t.qualifier)
	if t.qualifier == "" || len(imports) == 0 {
		return !from.language.isGo() || sharePackage(from, to.File)
	}
	return !from.language.isGo() || g.leadsTo(from, imports[0], to.File)
}

// isOutsideType reports whether a type is imported from outside the repository.
func (g *Graph) isOutsideType(from *File, t typeName) bool {
	imports := from.bindingsOf(cmp.Or(t.qualifier, t.name))
	return t.name != "" && len(imports) > 0 && from.language.has(mustImport) && !from.language.has(renamedRoots) && len(g.boundFiles(from, imports[0])) == 0
}

// resembles reports whether a variable is named after a type, as userStore is after Store.
func resembles(variable, owner string) bool {
	variable, owner = strings.ToLower(strings.ReplaceAll(variable, "_", "")), strings.ToLower(owner)
	return len(variable) > 2 && (strings.Contains(owner, variable) || strings.HasSuffix(variable, owner))
}

// importBond says whether imports lead to a definition: to what they name, or to its member of the given name.
func (g *Graph) importBond(from *File, imports []binding, member string, to Symbol) Bond {
	bond := Unrelated
	for _, b := range imports {
		name := b.name
		if member != "" {
			name = member
			if to.Owner != "" && to.Owner != b.name && b.name != "default" && b.local != "" && !from.language.has(renamedRoots) {
				continue
			}
		}
		if g.leadsTo(from, b, to.File) && (name == to.Name || name == "" || name == "default") {
			return Certain
		}
		wanted := to
		if member != "" && to.Owner == b.name && b.name != "" {
			name, wanted.Name, wanted.Owner = b.name, b.name, ""
		}
		if slices.ContainsFunc(g.exported(from, b, name, maxExportHops), wanted.same) {
			return Certain
		}
		// The import of a deleted file leads nowhere, but still spells its name.
		if name == to.Name && to.File.Side == review.Base && len(g.boundFiles(from, b)) == 0 && slices.Contains(to.companions(), lastWord(b.module)) {
			bond = Likely
		}
		// A build tool may map the module to a folder of its name.
		if tail := lastWord(b.module); name == to.Name && from.language.has(renamedRoots) && inFolder(to.File.Path, tail, path.Base(b.module)) {
			bond = max(bond, Near)
		}
	}
	return bond
}

// leadsTo reports whether an import names a file or its package.
func (g *Graph) leadsTo(from *File, b binding, to *File) bool {
	if !from.language.isGo() && to.namespace != "" && (to.namespace == b.module || to.namespace+"."+stemOf(to.Path) == b.module) {
		return true
	}
	return slices.ContainsFunc(g.boundFiles(from, b), func(name string) bool {
		// A header stands for the source file of its name.
		return name == to.Path || from.language.has(macros) && stemOf(name) == stemOf(to.Path) && Distance(name, to.Path) <= 3 ||
			from.language.isGo() && folderOf(name) == folderOf(to.Path)
	})
}

// exported returns what an import gives a name, through the files that only pass it on.
// Packages that are folders are left to the search, which knows the files that hit.
func (g *Graph) exported(from *File, b binding, name string, hops int) []Symbol {
	files := g.boundFiles(from, b)
	if name == "" || from.language.isGo() || len(files) > maxModuleFiles {
		return nil
	}
	var symbols []Symbol
	for _, f := range g.heads(slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !g.mayExport(path, name) })...) {
		own := slices.DeleteFunc(symbolsOf(f, name), func(s Symbol) bool {
			return s.Local || f.IsImport(s.Line) || s.Owner != "" && !f.language.has(implicitSelf) && s.Owner != b.name && b.name != "default" && b.name != ""
		})
		if name == "default" && len(defaultExports(f)) > 0 {
			own = defaultExports(f)
		}
		symbols = append(symbols, own...)
		if len(own) > 0 || hops == 0 || f.language.has(folderPackages) {
			continue
		}
		for _, passed := range f.bindingsOf(name) {
			symbols = append(symbols, g.exported(f, passed, passed.name, hops-1)...)
		}
		if open := f.bindingsOf(""); len(open) <= 4*maxModuleFiles && !f.language.has(macros) {
			for _, passed := range open {
				symbols = append(symbols, g.exported(f, passed, name, hops-1)...)
			}
		}
	}
	return symbols
}

// defaultExports returns the named definition that a file exports by default, if it has one.
func defaultExports(f *File) []Symbol {
	for _, d := range f.Definitions {
		if s := (Symbol{f, d}); d.Name != "default" && s.isDefaultExport() {
			return []Symbol{s}
		}
	}
	return nil
}

// mayExport spares the parsing of a file that neither holds a name nor passes on all of another's.
func (g *Graph) mayExport(path, name string) bool {
	source, _ := g.snap.Raw(review.Head, path)
	text := &blob{source: source}
	return text.holdsAny(name, "export *", "import *", "::*", "require")
}

// maxModuleFiles is the most files that are parsed to follow one import.
const maxModuleFiles = 6

func sharePackage(a, b *File) bool {
	if !a.language.has(folderPackages) || a.namespace != b.namespace {
		return false
	}
	return folderOf(a.Path) == folderOf(b.Path) || a.namespace != "" && !a.language.isGo()
}

// sees reports whether from is, imports or shares a package with a file.
func (g *Graph) sees(from, to *File) bool {
	return from.Path == to.Path || sharePackage(from, to) ||
		slices.ContainsFunc(from.imports, func(b binding) bool { return g.leadsTo(from, b, to) })
}
