package graph

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"time"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// queryFiles hold one query for each grammar; queries/README.md explains the captures.
//
//go:embed queries/*.scm
var queryFiles embed.FS

const (
	parseTimeout = 3 * time.Second
	// readChunk bounds each read, because the binding copies and keeps all that it is handed.
	readChunk = 16 << 10
	// maxDepth bounds how deep in a tree a query may start to match.
	maxDepth = 200
)

var definitionCaptures = map[string]Kind{
	"function": Function, "signature": Signature, "type": Type, "interface": Interface,
	"scope": Scope, "variable": Variable, "field": Field,
}

// compiled holds each language's query, which takes tens of milliseconds to build.
var compiled memo[*language, *sitter.Query]

func (l *language) query() *sitter.Query {
	return compiled.get(l, func() *sitter.Query {
		var text []byte
		for _, name := range l.queries {
			file, err := queryFiles.ReadFile("queries/" + name + ".scm")
			if err != nil {
				panic(err)
			}
			text = append(text, file...)
		}
		query, err := sitter.NewQuery(sitter.NewLanguage(l.grammar()), string(text))
		if err != nil {
			panic(fmt.Sprintf("the bundled query for %s: %v", l.name, err))
		}
		return query
	})
}

// parse returns nil when it runs out of time. The caller closes the tree.
func (l *language) parse(source []byte) *sitter.Tree {
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(sitter.NewLanguage(l.grammar())); err != nil {
		panic(fmt.Sprintf("the bundled grammar for %s: %v", l.name, err))
	}
	deadline := time.Now().Add(parseTimeout)
	return parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		return source[min(offset, len(source)):min(offset+readChunk, len(source))]
	}, nil, &sitter.ParseOptions{ProgressCallback: func(sitter.ParseState) bool {
		return time.Now().After(deadline)
	}})
}

// treeReader turns a query's matches into an outline.
type treeReader struct {
	*outline
	source []byte
	nodes  []definitionNode
	supers []extent
}

type definitionNode struct {
	Definition
	extent
	nameAt uint
}

// outlineTree also reports whether the source may have a syntax error.
func outlineTree(l *language, source []byte) (*outline, bool) {
	tree := l.parse(source)
	if tree == nil {
		return &outline{Limit: "parsing took too long"}, false
	}
	defer tree.Close()
	query, cursor := l.query(), sitter.NewQueryCursor()
	defer cursor.Close()
	depth := uint(maxDepth)
	cursor.SetMaxStartDepth(&depth)

	r := treeReader{outline: &outline{}, source: source}
	names, captures := query.CaptureNames(), map[string]*sitter.Node{}
	matches := cursor.Matches(query, tree.RootNode(), source)
	for match := matches.Next(); match != nil; match = matches.Next() {
		clear(captures)
		for i := range match.Captures {
			captures[names[match.Captures[i].Index]] = &match.Captures[i].Node
		}
		r.read(captures)
	}
	r.nest()
	return r.outline, tree.RootNode().HasError()
}

func extentOf(node *sitter.Node) extent {
	return extent{int32(node.StartByte()), int32(node.EndByte())}
}

func lineOf(node *sitter.Node) int { return int(node.StartPosition().Row) + 1 }

func (r *treeReader) text(node *sitter.Node) string {
	if node == nil {
		return ""
	}
	return node.Utf8Text(r.source)
}

func (r *treeReader) read(captures map[string]*sitter.Node) {
	switch {
	case captures["text"] != nil:
		r.prose = append(r.prose, extentOf(captures["text"]))
	case captures["super"] != nil:
		r.supers = append(r.supers, extentOf(captures["super"]))
	case captures["package"] != nil:
		r.namespace, r.namespaceLine = r.text(captures["package"]), lineOf(captures["package"])
	case captures["name"] != nil:
		r.define(captures)
	case captures["module"] != nil || captures["path"] != nil:
		r.bind(captures)
	}
}

func (r *treeReader) define(captures map[string]*sitter.Node) {
	for capture, node := range captures {
		kind, ok := definitionCaptures[capture]
		name := lastWord(r.text(captures["name"]))
		if !ok || name == "" {
			continue
		}
		end := node.EndPosition()
		if end.Column > 0 {
			end.Row++
		}
		owner := lastWord(r.text(captures["owner"]))
		if qualified := outerWords([]byte(r.text(captures["name"]))); owner != "" && len(qualified) > 1 {
			owner = qualified[len(qualified)-2]
		}
		line := lineOf(captures["name"])
		r.nodes = append(r.nodes, definitionNode{Definition{
			Name: name, Owner: owner, Kind: kind,
			Start: lineOf(node), Line: line, End: max(line, int(end.Row)),
		}, extentOf(node), captures["name"].StartByte()})
	}
}

func (r *treeReader) bind(captures map[string]*sitter.Node) {
	b := binding{
		module: strings.Trim(r.text(captures["module"]), "\"'<>"),
		name:   r.text(captures["imported"]),
		line:   lineOf(cmp.Or(captures["imported"], captures["path"], captures["module"])),
	}
	if whole := r.text(captures["path"]); whole != "" {
		b.name = lastWord(whole)
		b.module = strings.TrimRight(strings.TrimSuffix(whole, b.name), ".:\\")
	}
	if captures["default"] != nil {
		b.name, b.local = "default", r.text(captures["default"])
	}
	b.local = cmp.Or(r.text(captures["alias"]), b.local, b.name)
	r.imports = append(r.imports, b)
}

// nest gives each definition its owner and its supertypes, and drops local variables.
func (r *treeReader) nest() {
	// Where two patterns match one name, the kind that says more sorts first and stays.
	slices.SortStableFunc(r.nodes, func(a, b definitionNode) int {
		return cmp.Or(cmp.Compare(a.nameAt, b.nameAt), cmp.Compare(a.Kind, b.Kind))
	})
	r.nodes = slices.CompactFunc(r.nodes, func(a, b definitionNode) bool { return a.nameAt == b.nameAt })
	slices.SortStableFunc(r.nodes, func(a, b definitionNode) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to))
	})
	r.inherit()

	var open []definitionNode
	fields := map[string]bool{}
	for _, node := range r.nodes {
		for len(open) > 0 && open[len(open)-1].to < node.to {
			open = open[:len(open)-1]
		}
		for _, outer := range slices.Backward(open) {
			if outer.Kind.HasMembers() {
				node.Owner = cmp.Or(node.Owner, outer.Name)
				break
			}
			if outer.Kind.Callable() && node.Kind != Field && outer.Name != "default" {
				node.Local = true
				break
			}
		}
		if node.Kind == Variable && node.Owner != "" {
			node.Kind = Field
		}
		// A field that is defined by assignment counts where it is first assigned.
		if node.Kind == Variable && node.Local || node.Kind == Field && fields[node.Title()] {
			continue
		}
		fields[node.Title()] = node.Kind == Field
		open = append(open, node)
		r.Definitions = append(r.Definitions, node.Definition)
	}
}

// inherit gives the names in each list of supertypes to the innermost type around it.
func (r *treeReader) inherit() {
	for _, list := range r.supers {
		for i, node := range slices.Backward(r.nodes) {
			if node.Kind.HasMembers() && node.from <= list.from && list.to <= node.to {
				r.nodes[i].Supers = append(node.Supers, outerWords(r.source[list.from:list.to])...)
				break
			}
		}
	}
}

// treeFault describes the first syntax error in the source, if it has one.
func treeFault(l *language, source []byte) *fault {
	tree := l.parse(source)
	if tree == nil {
		return nil
	}
	defer tree.Close()
	root := tree.RootNode()
	if !root.HasError() {
		return nil
	}
	cursor := root.Walk()
	defer cursor.Close()
	first := &fault{line: 1, message: "the parser cannot go on from here"}
	var found bool
	var brackets balance
	for more := true; more; {
		node := cursor.Node()
		if !found && (node.IsError() || node.IsMissing()) {
			first.line = lineOf(node)
			if node.IsMissing() {
				first.message = fmt.Sprintf("%q is missing", node.Kind())
			}
			// An error that spans the whole file says less than one inside it.
			found = cursor.Depth() > 0
		}
		if cursor.GotoFirstChild() {
			continue
		}
		if !node.IsNamed() && !node.IsMissing() {
			brackets.add([]byte(node.Kind()))
		}
		for more && !cursor.GotoNextSibling() {
			more = cursor.GotoParent()
		}
	}
	first.unpaired = brackets != balance{}
	return first
}
