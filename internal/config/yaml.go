package config

import (
	"errors"
	"fmt"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a config file. The YAML parser takes quadratic time on many keys and on deep nesting.
const (
	maxFileBytes = 64 << 10
	maxNesting   = 32
)

// document returns the top-level entries of the file's one document.
func (f *file) document(text []byte) ([]entry, error) {
	if len(text) > maxFileBytes {
		return nil, &Error{Origin: f.origin, Err: fmt.Errorf("the file is larger than the limit of %d KB", maxFileBytes>>10)}
	}
	tokens := lexer.Tokenize(string(text))
	if line := tooDeep(tokens); line > 0 {
		return nil, &Error{Origin: f.at(line), Err: fmt.Errorf("nested deeper than the limit of %d", maxNesting)}
	}
	tree, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, &Error{Origin: f.at(syntax.GetToken().Position.Line), Err: fmt.Errorf("not valid YAML: %s", syntax.GetMessage())}
	} else if err != nil {
		return nil, &Error{Origin: f.origin, Err: err}
	}
	var body ast.Node
	for _, doc := range tree.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, f.fault(doc.Body, "", errors.New("a second YAML document starts here; keep one"))
		}
		body = doc.Body
	}
	if body == nil {
		return nil, nil
	}
	f.anchors = map[string]ast.Node{}
	for _, node := range ast.Filter(ast.AnchorType, body) {
		anchor := node.(*ast.AnchorNode)
		f.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	return f.entries(body, "")
}

// tooDeep returns the line on which brackets, or dashes on one line, pass maxNesting.
func tooDeep(tokens token.Tokens) int {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		}
		if dashes++; t.Type != token.SequenceEntryType || t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
			dashes = 0
		}
		if brackets+dashes > maxNesting {
			return t.Position.Line
		}
	}
	return 0
}

type entry struct {
	name       string
	key, value ast.Node
}

func (f *file) entries(node ast.Node, where string) ([]entry, error) {
	var pairs []*ast.MappingValueNode
	switch n := f.resolve(node).(type) {
	case *ast.MappingNode:
		pairs = n.Values
	case *ast.NullNode:
	default:
		return nil, f.fault(node, where, errors.New("expected lines of key: value"))
	}
	entries := make([]entry, len(pairs))
	for i, pair := range pairs {
		name, _ := f.scalar(pair.Key)
		entries[i] = entry{name, pair.Key, pair.Value}
	}
	return entries, nil
}

// resolve looks through anchors, aliases and tags. It gives nil for an alias that leads nowhere.
func (f *file) resolve(node ast.Node) ast.Node {
	for range maxNesting {
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.AliasNode:
			node = f.anchors[n.Value.GetToken().Value]
		default:
			return node
		}
	}
	return nil
}

func (f *file) scalar(node ast.Node) (string, bool) {
	switch n := f.resolve(node).(type) {
	case *ast.LiteralNode:
		return n.Value.Value, true
	case *ast.NullNode:
		return "", true
	case ast.ScalarNode:
		return n.GetToken().Value, true
	}
	return "", false
}
