package graph

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
)

// goneFromPackage reports whether no Go file beside the removed definition has it, or could generate it.
func (h *Hits) goneFromPackage(r removal, hits []hit) bool {
	folder := folderOf(r.File.Path)
	if r.Name == "init" || r.Name == "main" || r.File.language.isBuiltin(r.Name) || r.File.holdsAny("DO NOT EDIT", "//go:build ignore") {
		return false
	}
	mentioned := false
	for _, found := range hits {
		if name := h.files[found.file].path; folderOf(name) == folder {
			mentioned = true
			f, err := h.graph.File(review.Head, name)
			if err != nil || f.fault() != nil || f.namespace == r.File.namespace && slices.ContainsFunc(f.Named(r.Name), func(d Definition) bool { return d.Owner == "" }) {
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
