package graph

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// goReader turns the syntax tree of some parts of a Go file into an outline.
type goReader struct {
	*outline
	blob  *blob
	parts []extent
	// starts holds the position of each part in the tree.
	starts []token.Pos
}

func outlineGo(b *blob) *outline {
	prose, skeleton := skimGo(b.source)
	o, err := declaredInGo(b, skeleton)
	if err != nil {
		// Where braces may not pair up, the parser recovers better from the whole text.
		o, _ = declaredInGo(b, []extent{{0, int32(len(b.source))}})
	}
	o.prose = prose
	return o
}

// goFault returns the first syntax error in Go source, or nil.
func goFault(source []byte) *fault {
	_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	// A file in another encoding gets the same result as one in UTF-8.
	list = slices.DeleteFunc(list, func(e *scanner.Error) bool { return strings.HasPrefix(e.Msg, "illegal UTF-8") })
	if len(list) == 0 {
		return nil
	}
	line := 1 + bytes.Count(source[:min(list[0].Pos.Offset, len(source)-min(len(source), 1))], []byte("\n"))
	return &fault{line: line, message: list[0].Msg}
}

// declaredInGo outlines as much of the joined parts as parses.
func declaredInGo(b *blob, parts []extent) (*outline, error) {
	files := token.NewFileSet()
	r := goReader{outline: &outline{}, blob: b, parts: parts, starts: make([]token.Pos, len(parts))}
	text := make([]byte, 0, len(b.source)/4)
	for i, part := range parts {
		r.starts[i] = token.Pos(files.Base() + len(text))
		text = append(text, b.source[part.from:part.to]...)
	}
	tree, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	r.Definitions = make([]Definition, 0, len(tree.Decls))
	if tree.Name.Pos().IsValid() {
		r.namespace, r.namespaceLine = tree.Name.Name, r.line(tree.Name.Pos())
	}
	for _, declaration := range tree.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			r.function(d)
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				r.spec(spec)
			}
		}
	}
	return r.outline, err
}

// line is that of the whole source. It ignores //line directives, which would point outside the file.
func (r *goReader) line(pos token.Pos) int {
	after, _ := slices.BinarySearch(r.starts, pos+1)
	if after == 0 {
		return 0
	}
	return r.blob.lineAt(int(r.parts[after-1].from) + int(pos-r.starts[after-1]))
}

func (r *goReader) define(kind Kind, name *ast.Ident, owner string, node ast.Node) {
	if name.Name == "_" {
		return
	}
	line := r.line(name.Pos())
	r.Definitions = append(r.Definitions, Definition{
		Name: name.Name, Owner: owner, Kind: kind,
		Start: min(line, r.line(node.Pos())), Line: line, End: max(line, r.line(node.End()-1)),
	})
}

func (r *goReader) function(d *ast.FuncDecl) {
	owner := ""
	if d.Recv != nil && len(d.Recv.List) > 0 {
		owner = goTypeName(d.Recv.List[0].Type)
	}
	r.define(Function, d.Name, owner, d)
}

func (r *goReader) spec(spec ast.Spec) {
	switch s := spec.(type) {
	case *ast.ImportSpec:
		module, _ := strconv.Unquote(s.Path.Value)
		local := goPackageName(module)
		if s.Name != nil {
			local = strings.TrimPrefix(s.Name.Name, ".")
		}
		r.imports = append(r.imports, binding{module: module, local: local, line: r.line(s.Pos())})
	case *ast.ValueSpec:
		for _, name := range s.Names {
			r.define(Variable, name, "", s)
		}
	case *ast.TypeSpec:
		switch t := s.Type.(type) {
		case *ast.StructType:
			r.members(s, Type, Field, t.Fields)
		case *ast.InterfaceType:
			r.members(s, Interface, Signature, t.Methods)
		default:
			r.define(Type, s.Name, "", s)
		}
	}
}

func (r *goReader) members(s *ast.TypeSpec, kind, memberKind Kind, members *ast.FieldList) {
	owner := len(r.Definitions)
	r.define(kind, s.Name, "", s)
	if owner == len(r.Definitions) {
		return
	}
	for _, member := range members.List {
		if embedded := goTypeName(member.Type); len(member.Names) == 0 && embedded != "" {
			r.Definitions[owner].Supers = append(r.Definitions[owner].Supers, embedded)
		}
		for _, name := range member.Names {
			r.define(memberKind, name, s.Name.Name, member)
		}
	}
}

func goTypeName(expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.StarExpr:
		return goTypeName(e.X)
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.IndexExpr:
		return goTypeName(e.X)
	case *ast.IndexListExpr:
		return goTypeName(e.X)
	}
	return ""
}

// goPackageName guesses a package's name from its import path, as goimports does.
func goPackageName(module string) string {
	name := path.Base(module)
	if version, ok := strings.CutPrefix(name, "v"); ok && strings.Trim(version, "0123456789") == "" {
		name = path.Base(path.Dir(module))
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	return name
}
