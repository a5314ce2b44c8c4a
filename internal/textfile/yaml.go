package textfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on YAML. The parser takes quadratic time on many keys, and quadratic memory on deep nesting.
const (
	MaxNesting = 32
	MaxKeys    = 5000
)

// YAML parses a text of one document, whose root is nil where it is empty. An error comes with its line.
func YAML(text string) (root ast.Node, line int, err error) {
	tokens := lexer.Tokenize(text)
	if line, err := checkSize(tokens); err != nil {
		return nil, line, err
	}
	if i := slices.IndexFunc(tokens, hidesSyntax); i >= 0 {
		return nil, tokens[i].Position.Line, errors.New("a no-break space, as copied from a web page, stands where YAML needs a plain one: retype it")
	}
	tree, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, syntax.GetToken().Position.Line, fmt.Errorf("not valid YAML: %s", syntax.GetMessage())
	} else if err != nil {
		return nil, 1, err
	}
	for _, doc := range tree.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, doc.Body.GetToken().Position.Line, errors.New("a second YAML document starts here; keep one")
		}
		root = doc.Body
	}
	return root, 0, nil
}

// hidesSyntax reports whether unquoted text would be an indent, a key or an item, but for a no-break space.
func hidesSyntax(t *token.Token) bool {
	if t.Type != token.StringType || t.PreviousType() == token.LiteralType || t.PreviousType() == token.FoldedType {
		return false
	}
	word, _, _ := strings.Cut(t.Value, " ")
	before, _, found := strings.Cut(word, "\u00a0")
	return found && (before == "" || before == "-" || strings.HasSuffix(before, ":"))
}

// checkSize counts keys, and nesting by indentation and by brackets.
func checkSize(tokens token.Tokens) (line int, err error) {
	var columns []int
	var brackets []token.Type
	colons, commas := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.MappingValueType:
			colons++
		case token.SequenceStartType, token.MappingStartType:
			brackets = append(brackets, t.Type)
		case token.SequenceEndType, token.MappingEndType:
			brackets = brackets[:max(len(brackets)-1, 0)]
		case token.CollectEntryType:
			// In braces, a key needs no colon.
			if len(brackets) > 0 && brackets[len(brackets)-1] == token.MappingStartType {
				commas++
			}
		}
		if len(brackets) == 0 && (t.Type == token.SequenceEntryType || t.NextType() == token.MappingValueType) {
			outer, _ := slices.BinarySearch(columns, t.Position.Column)
			columns = append(columns[:outer], t.Position.Column)
		}
		switch {
		case len(columns)+len(brackets) > MaxNesting:
			return t.Position.Line, fmt.Errorf("nested deeper than the limit of %d", MaxNesting)
		case max(colons, commas) > MaxKeys:
			return t.Position.Line, fmt.Errorf("more than the limit of %d keys", MaxKeys)
		}
	}
	return 0, nil
}
