package graph

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	// maxRemoved is how many removed definitions are checked, and maxDanglingFiles how many files are parsed for each.
	maxRemoved       = 500
	maxDanglingFiles = 50
	maxRelated       = 5
)

// removal is a definition of the base that its file no longer has.
type removal struct {
	Symbol
	changed *diff.File
	// now is the file at the head, or nil where it was deleted.
	now *File
}

// DanglingReferences reports removed or renamed definitions that the head still
// names. It speaks only where the language's own rules leave the name no other
// meaning: a Go package's names, what Python, JavaScript, TypeScript and Rust
// import from a file, and Java's static members.
func (g *Graph) DanglingReferences(ctx context.Context) ([]review.Claim, error) {
	var mu sync.Mutex
	byFile := map[*diff.File][]removal{}
	if _, err := g.eachChanged(ctx, func(changed *diff.File) ([]review.Claim, error) {
		removed := g.removals(changed)
		mu.Lock()
		defer mu.Unlock()
		byFile[changed] = removed
		return nil, nil
	}); err != nil {
		return nil, err
	}
	var removed []removal
	for _, changed := range g.snap.Files {
		removed = append(removed, byFile[changed]...)
	}
	if len(removed) == 0 || len(g.Paths()) == 0 {
		return nil, nil
	}
	removed = removed[:min(len(removed), maxRemoved)]
	query := g.NewQuery()
	for _, r := range removed {
		query.AddSymbol(r.Symbol)
	}
	hits, err := query.Search(ctx)
	if err != nil {
		return nil, err
	}
	var claims []review.Claim
	for _, r := range removed {
		if uses := hits.dangling(r); len(uses) > 0 {
			claims = append(claims, g.danglingClaim(r, uses))
		}
	}
	return claims, ctx.Err()
}

func (g *Graph) removals(changed *diff.File) []removal {
	l := languageOf(changed.Path)
	checked := l.has(mustImport) || l.name == "Rust" || l.name == "Java"
	moved := changed.Change == diff.Renamed && (!l.isGo() || folderOf(changed.Path) != folderOf(changed.OldPath))
	if !checked || moved || changed.Excluded != "" && changed.Change == diff.Deleted || !slices.ContainsFunc(changed.Hunks, removesLines) {
		return nil
	}
	base, err := g.File(review.Base, changed.BasePath())
	if err != nil || base.fault != nil || base.language != l {
		return nil
	}
	var now *File
	if changed.Change != diff.Deleted {
		if now, err = g.File(review.Head, changed.Path); err != nil || !now.Parsed() || now.fault != nil {
			return nil
		}
	}
	var removed []removal
	for _, d := range base.Definitions {
		isMember := d.Owner != ""
		if d.Local || d.Kind == Scope || d.Name == "default" || isMember != (l.name == "Java") {
			continue
		}
		again := slices.ContainsFunc(removed, func(r removal) bool { return r.Name == d.Name })
		if !again && (now == nil || !slices.ContainsFunc(now.Named(d.Name), func(kept Definition) bool { return kept.Owner == d.Owner })) {
			removed = append(removed, removal{Symbol{base, d}, changed, now})
		}
	}
	return removed
}

func removesLines(h diff.Hunk) bool {
	return slices.ContainsFunc(h.Lines, func(l diff.Line) bool { return l.Op == diff.Remove })
}

// dangling returns the uses that certainly mean a removed definition.
func (h *Hits) dangling(r removal) []Site {
	hits := h.of(r.File.Path, r.Name)
	if len(hits) == 0 {
		return nil
	}
	find := h.graph.importedUses
	switch {
	case r.File.language.isGo():
		if !h.goneFromPackage(r, hits) {
			return nil
		}
		find = h.graph.goUses
	case r.now != nil && !r.goneFromFile():
		return nil
	}
	var sites []Site
	for _, f := range h.best(hits, maxDanglingFiles, func(found hit, name string) int {
		isNamed := slices.ContainsFunc(r.companions(), func(word string) bool { return h.holds(found.file, word) })
		distance := Distance(r.File.Path, name)
		if isSample(name) || !isNamed && distance > 0 && !strings.Contains(stemOf(r.File.Path), "-") {
			return -1
		}
		return max(20-distance, 0)
	}) {
		if f.Parsed() && f.fault == nil {
			for _, use := range find(r, f) {
				sites = append(sites, Site{f, use, Certain})
			}
		}
	}
	return sites
}

// goneFromPackage reports whether no Go file beside the removed definition has it, or could generate it.
func (h *Hits) goneFromPackage(r removal, hits []hit) bool {
	folder := folderOf(r.File.Path)
	if r.Name == "init" || r.Name == "main" || r.File.language.isBuiltin(r.Name) || r.File.holdsAny("DO NOT EDIT", "//go:build ignore") {
		return false
	}
	mentioned := false
	for _, found := range hits {
		if name := h.paths[found.file]; folderOf(name) == folder {
			mentioned = true
			f, err := h.graph.File(review.Head, name)
			if err != nil || f.fault != nil || f.namespace == r.File.namespace && slices.ContainsFunc(f.Named(r.Name), func(d Definition) bool { return d.Owner == "" }) {
				return false
			}
		}
	}
	if !mentioned && !token.IsExported(r.Name) {
		return false
	}
	// The search passes over large files, and a generator may now write the definition.
	for _, changed := range h.graph.snap.Files {
		if folderOf(changed.Path) != folder || changed.Change == diff.Deleted || !languageOf(changed.Path).isGo() {
			continue
		}
		if f, err := h.graph.File(review.Head, changed.Path); err != nil || !f.Parsed() || addsText(changed, "//go:generate") {
			return false
		}
	}
	return true
}

func addsText(changed *diff.File, text string) bool {
	return slices.ContainsFunc(changed.Hunks, func(h diff.Hunk) bool {
		return slices.ContainsFunc(h.Lines, func(l diff.Line) bool { return l.Op == diff.Add && strings.Contains(l.Text, text) })
	})
}

// goUses asks go/parser which names no scope of the file declares.
func (g *Graph) goUses(r removal, f *File) []Use {
	folder := folderOf(r.File.Path)
	if f.holdsAny("//go:build ignore", "// +build ignore") || containsAny("/"+f.Path, "/_", "/.") {
		return nil
	}
	inPackage := folderOf(f.Path) == folder && f.namespace == r.File.namespace && len(f.bindingsOf("")) == 0 && len(f.bindingsOf(r.Name)) == 0
	qualifier := ""
	for _, b := range f.imports {
		if imported, own := g.goModuleOf(folderOf(f.Path)).folderOf(b.module); own && imported == folder && g.goModuleOf(folder) == g.goModuleOf(folderOf(f.Path)) && !strings.HasSuffix(r.File.Path, "_test.go") {
			qualifier = b.local
		}
	}
	if !inPackage && qualifier == "" {
		return nil
	}
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, "", f.source, 0)
	if err != nil {
		return nil
	}
	var uses []Use
	for _, name := range tree.Unresolved { //nolint:staticcheck // Scopes within one file are all that is needed here.
		at := files.PositionFor(name.Pos(), false).Offset
		if inPackage && name.Name == r.Name || name.Name == qualifier && selects(f.source[at:], name, r.Name) {
			uses = append(uses, Use{Name: r.Name, Line: f.lineAt(at)})
		}
	}
	return uses
}

func selects(source []byte, qualifier *ast.Ident, member string) bool {
	selector := qualifier.Name + "." + member
	return len(source) > len(selector) && string(source[:len(selector)]) == selector && !isWordByte(source[len(selector)])
}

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

func (g *Graph) danglingClaim(r removal, uses []Site) review.Claim {
	removed := g.locate(review.Base, r.File.Path, r.Line)
	removed.Path = r.changed.Path
	first := uses[0]
	claim := review.Claim{
		Location: g.locate(review.Head, first.File.Path, first.Line),
		Title:    fmt.Sprintf("%s is removed but still used", r.Title()),
		Body:     fmt.Sprintf("The change removes or renames %s in %s, and %s:%d still refers to it.", r.Title(), r.changed.Path, first.File.Path, first.Line),
		Fix:      fmt.Sprintf("Update or remove each use of %s, or keep its definition.", r.Name),
		Severity: review.High, Confidence: "high", Category: "correctness", Kind: review.Breaks,
		Cause: &removed, Related: []review.Location{removed},
	}
	for _, other := range uses[1:min(len(uses), 1+maxRelated)] {
		claim.Related = append(claim.Related, g.locate(review.Head, other.File.Path, other.Line))
	}
	return claim
}
