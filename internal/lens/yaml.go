package lens

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// value is a YAML or JSON value that knows where it was written. The zero value is null.
type value struct {
	node ast.Node
	file string
}

// field is one key of a mapping, in lower case.
type field struct {
	key, where string
	value      value
}

func parseYAML(text, file string) (value, error) {
	root, line, err := textfile.YAML(text + "\n")
	if err != nil {
		return value{}, fmt.Errorf("%s:%d: %w", file, line, err)
	}
	return value{root, file}, nil
}

func (v value) null() bool { return v.node == nil || v.node.Type() == ast.NullType }

func (v value) where() string {
	return fmt.Sprintf("%s:%d", v.file, v.node.GetToken().Position.Line)
}

func (v value) fields() ([]field, error) {
	if v.null() {
		return nil, nil
	}
	mapping, ok := v.node.(*ast.MappingNode)
	if !ok {
		return nil, fmt.Errorf("%s: expected settings in the form key: value", v.where())
	}
	var fields []field
	for _, pair := range mapping.Values {
		f := field{strings.ToLower(pair.Key.GetToken().Value), value{pair.Key, v.file}.where(), value{pair.Value, v.file}}
		if slices.ContainsFunc(fields, func(earlier field) bool { return earlier.key == f.key }) {
			return nil, fmt.Errorf("%s: %s is set twice", f.where, f.key)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func (v value) items() ([]value, bool) {
	sequence, ok := v.node.(*ast.SequenceNode)
	if !ok {
		return nil, false
	}
	items := make([]value, len(sequence.Values))
	for i, node := range sequence.Values {
		items[i] = value{node, v.file}
	}
	return items, true
}

// list reads each item of a list, or of one value that commas part. Only null gives nil.
func (v value) list(read func(text string) (string, error)) ([]string, error) {
	if v.null() {
		return nil, nil
	}
	items, isList := v.items()
	if !isList {
		items = []value{v}
	}
	results := []string{}
	for _, item := range items {
		text, err := item.text()
		if err != nil {
			return nil, err
		}
		texts := []string{text}
		if !isList && text != "" {
			texts = textfile.SplitList(text)
		}
		for _, text := range texts {
			if text, err = read(text); err != nil {
				return nil, err
			} else if text != "" {
				results = append(results, text)
			}
		}
	}
	return results, nil
}

func (v value) text() (string, error) {
	if v.null() {
		return "", nil
	}
	switch node := v.node.(type) {
	case *ast.AliasNode, *ast.AnchorNode, *ast.TagNode:
		return "", errors.New("YAML reads a leading *, & or ! as its own syntax: put the value in quotes")
	case *ast.LiteralNode:
		return strings.TrimSpace(node.Value.Value), nil
	case ast.ScalarNode:
		return strings.TrimSpace(node.GetToken().Value), nil
	}
	return "", errors.New("expected one value, not a list or a mapping")
}

// word reads one of the choices. Null gives the empty word.
func (v value) word(choices ...string) (string, error) {
	text, err := v.text()
	if err != nil {
		return "", err
	}
	return oneOf(text, choices...)
}

// oneOf returns the choice that the text spells in any letter case, or the empty word for no text.
func oneOf(text string, choices ...string) (string, error) {
	word := strings.ToLower(text)
	if word != "" && !slices.Contains(choices, word) {
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
	return word, nil
}
