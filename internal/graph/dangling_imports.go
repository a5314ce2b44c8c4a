package graph

import (
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
)

// goneFromFile reports whether nothing in the file can still bind the removed name. Calls of it may remain.
func (r removal) goneFromFile() bool {
	if slices.ContainsFunc(r.now.UsesOf(r.Name), func(u Use) bool { return !u.Call || r.now.language.name != "Python" }) {
		return false
	}
	if r.now.language.name == "Java" {
		return len(r.now.supersOf(r.Owner)) == 0 && len(r.now.Named(r.Owner)) > 0 && !r.now.holdsAny("lombok")
	}
	return len(r.now.bindingsOf("")) == 0 && len(r.now.Named(r.Name)) == 0 &&
		!r.now.holdsAny("__getattr__", "globals()", "locals()", "sys.modules", "exec(", "exports", "export =", "include!", "paste!", "macro_rules!")
}

// importedUses returns the imports of a removed name that can only mean its file.
func (g *Graph) importedUses(r removal, f *File) []Use {
	var uses []Use
	if f.Path == r.File.Path {
		if !f.language.isBuiltin(r.Name) && r.Kind == Function {
			uses = slices.DeleteFunc(f.UsesOf(r.Name), func(u Use) bool { return u.Member })
		}
		return uses
	}
	if f.language.name == "Java" {
		return g.staticUses(r, f)
	}
	for _, b := range f.imports {
		// An indented import in Python may be guarded by try.
		if text := f.line(b.line); f.language.name == "Python" && (text[0] == ' ' || text[0] == '\t') && (!f.inTopImport(b.line)) {
			continue
		}
		if b.name == r.Name && g.namesOnly(f, b, r) {
			uses = append(uses, Use{Name: r.Name, Line: b.line})
			continue
		}
		module := binding{module: b.module, name: b.name}
		if f.language.name != "Python" || b.local == "" || !g.namesOnly(f, module, r) || b.name != "" && b.name != moduleName(r.File.Path) || f.holdsAny("hasattr(", "AttributeError") {
			continue
		}
		// The module's name must not be reused for anything else in the file.
		if !slices.ContainsFunc(f.UsesOf(b.local), func(u Use) bool {
			return !f.IsImport(u.Line) && !u.Member && !strings.Contains(string(f.line(u.Line)), b.local+".")
		}) {
			uses = append(uses, slices.DeleteFunc(f.UsesOf(r.Name), func(u Use) bool { return u.Qualifier != b.local || !u.Call })...)
		}
	}
	return uses
}

// inTopImport reports whether an indented line continues an import that starts in the first column.
func (b *blob) inTopImport(line int) bool {
	for ; line > 0; line-- {
		if text := b.line(line); isWordByte(text[0]) {
			return strings.HasPrefix(string(text), "from ")
		}
	}
	return false
}

// namesOnly reports whether an import leads to the removal's file and to no other.
func (g *Graph) namesOnly(from *File, b binding, r removal) bool {
	l := from.language
	if l.has(pathImports) && !strings.HasPrefix(b.module, ".") || l.name == "Rust" && !strings.HasPrefix(b.module, "crate::") {
		return false
	}
	files := g.boundFiles(from, b)
	if b.name == moduleName(r.File.Path) && b.name != r.Name {
		files = files[:min(len(files), 1)]
	}
	if r.now != nil {
		return len(files) == 1 && files[0] == r.File.Path && (l.name != "Rust" || strings.HasSuffix(b.module, "::"+moduleName(r.File.Path)))
	}
	// A deleted file is still named if the import led to it, and nothing of its name has taken its place.
	before := newTree([]string{r.File.Path}, nil).resolve(moduleKey{l, folderOf(from.Path), b.module})
	replaced := slices.ContainsFunc(g.snap.Files, func(f *diff.File) bool {
		return f.Change != diff.Deleted && (stemOf(f.Path) == stemOf(r.File.Path) || strings.HasSuffix(f.Path, ".gitignore"))
	})
	isOwn := strings.HasPrefix(b.module, ".") || strings.Contains(b.module, ".") || strings.Contains(b.module, "::")
	return len(files) == 0 && len(before) == 1 && !replaced && isOwn
}

// staticUses returns the uses that name a removed member through its class.
func (g *Graph) staticUses(r removal, f *File) []Use {
	imports := f.bindingsOf(r.Owner)
	means := len(imports) == 0 && sharePackage(f, r.File) && len(f.Named(r.Owner)) == 0 || len(imports) == 1 && imports[0].module == r.File.namespace
	if r.now == nil || !means || r.Owner != stemOf(r.File.Path) || r.Name == r.Owner || len(g.tree().byStem[r.Owner]) > 1 || containsAny(r.Name, "valueOf", "values", "toString", "equals", "hashCode") {
		return nil
	}
	return slices.DeleteFunc(f.UsesOf(r.Name), func(u Use) bool {
		return u.Qualifier != r.Owner || strings.Contains(string(f.line(u.Line)), "."+r.Owner+".")
	})
}
