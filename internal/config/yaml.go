package config

import (
	"errors"

	"github.com/goccy/go-yaml/ast"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

const maxFileBytes = 64 << 10

// document returns the top-level entries of the file's one document.
func (f *file) document(text []byte) ([]entry, error) {
	body, line, err := textfile.YAML(string(text))
	if err != nil {
		return nil, &Error{Origin: f.at(line), Err: err}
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
	for range textfile.MaxNesting {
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
