package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// Limits on a config file. The YAML parser takes quadratic time on deep nesting.
const (
	maxFileBytes = 256 << 10
	maxNesting   = 32
)

// file decodes one config file over the settings so far. It walks the syntax
// tree itself so that every error can name its key and line.
type file struct {
	origin Origin
	// dir and home resolve the paths in the user's file.
	dir, home string
	anchors   map[string]ast.Node
}

func (f *file) load(s *Settings, root fs.FS, name string) error {
	text, err := readText(root, name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		if _, err := fs.Stat(root, strings.TrimSuffix(name, "yaml")+"yml"); err == nil {
			return &Error{Origin: f.origin, Err: errors.New("found config.yml in its place; rename that to config.yaml")}
		}
		return nil
	}
	if err != nil {
		return &Error{Origin: f.origin, Err: err}
	}
	body, err := f.parse(text)
	if err != nil || body == nil {
		return err
	}
	entries, err := f.entries(body, "")
	if err != nil {
		return err
	}
	// The version goes first: a newer file's keys would be reported as unknown.
	if i := slices.IndexFunc(entries, func(e entry) bool { return strings.EqualFold(e.name, "version") }); i >= 0 {
		if text, _ := f.scalar(entries[i].value); text != strconv.Itoa(Version) {
			return f.fault(entries[i].key, "version", fmt.Errorf("unknown version %q; this tribunal reads version %d", text, Version))
		}
		entries = slices.Delete(entries, i, i+1)
	}
	return f.fields(reflect.ValueOf(s).Elem(), entries, "", s.Origins)
}

// parse returns the body of the file's one document, or nil where it is empty.
func (f *file) parse(text []byte) (ast.Node, error) {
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
	f.anchors = map[string]ast.Node{}
	if body != nil {
		for _, node := range ast.Filter(ast.AnchorType, body) {
			anchor := node.(*ast.AnchorNode)
			f.anchors[anchor.Name.GetToken().Value] = anchor.Value
		}
	}
	return body, nil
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

// fields decodes a struct. Origins is given for the top level only.
func (f *file) fields(v reflect.Value, entries []entry, prefix string, origins map[string]Origin) error {
	keys, seen := keysOf(v.Type()), map[string]bool{}
	for _, e := range entries {
		i := slices.IndexFunc(keys, func(k Key) bool { return strings.EqualFold(k.Name, e.name) })
		switch {
		case i < 0:
			return f.fault(e.key, prefix+e.name, unknownKey(e.name, keys))
		case seen[keys[i].Name]:
			return f.fault(e.key, prefix+e.name, errors.New("the key is set twice"))
		case f.origin.Layer == Repository && origins != nil && !keys[i].Policy:
			return f.fault(e.key, e.name, errors.New("a repository may not set this key; put it in your own config, or pass it as a flag"))
		}
		k := keys[i]
		seen[k.Name] = true
		if _, blank := f.resolve(e.value).(*ast.NullNode); blank {
			continue
		}
		if err := f.value(k, k.in(v), e.value, prefix+k.Name); err != nil {
			return err
		}
		if origins != nil {
			origins[k.Name] = f.at(e.key.GetToken().Position.Line)
		}
	}
	return nil
}

func (f *file) value(k Key, v reflect.Value, node ast.Node, where string) error {
	if line, ok := f.scalar(node); ok && v.Type() == reflect.TypeFor[Command]() {
		v.Set(reflect.ValueOf(Command{Run: line}))
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return f.value(k, v.Elem(), node, where)
	case reflect.Struct:
		entries, err := f.entries(node, where)
		if err != nil {
			return err
		}
		return f.fields(v, entries, where+".", nil)
	case reflect.Map:
		entries, err := f.entries(node, where)
		v.Set(reflect.MakeMap(v.Type()))
		for _, e := range entries {
			item := reflect.New(v.Type().Elem()).Elem()
			if err := f.value(k, item, e.value, where+"."+e.name); err != nil {
				return err
			}
			v.SetMapIndex(reflect.ValueOf(e.name), item)
		}
		return err
	}
	nodes := []ast.Node{node}
	if list, ok := f.resolve(node).(*ast.SequenceNode); ok && v.Kind() == reflect.Slice {
		nodes, k.whole = list.Values, true
	}
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		text, ok := f.scalar(n)
		if !ok {
			return f.fault(n, where, errors.New("expected a single value; quote it if it starts with *, [ or {"))
		}
		if k.path && text != "" {
			if text, ok = f.path(text); !ok {
				return f.fault(n, where, errors.New("a repository may only name paths inside itself, relative to its root"))
			}
		}
		texts[i] = text
	}
	if err := k.set(v, texts); err != nil {
		return f.fault(node, where, err)
	}
	return nil
}

// path resolves a path from the user's file against its folder, and confines one from a repository.
func (f *file) path(text string) (string, bool) {
	if f.origin.Layer == Repository {
		text = path.Clean(text)
		first, _, _ := strings.Cut(text, "/")
		return text, fs.ValidPath(text) && first != "~" && !strings.EqualFold(first, ".git") && !strings.Contains(text, `\`)
	}
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		return filepath.Join(f.home, rest), true
	}
	if filepath.IsAbs(text) {
		return text, true
	}
	return filepath.Join(f.dir, text), true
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

func (f *file) at(line int) Origin { return Origin{f.origin.Layer, f.origin.Source, line} }

func (f *file) fault(node ast.Node, key string, err error) error {
	return &Error{f.at(node.GetToken().Position.Line), key, err}
}

// unknownKey suggests the key that differs only in punctuation, order of letters or a plural.
func unknownKey(name string, keys []Key) error {
	letters := func(s string) string {
		runes := []rune(strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.TrimSuffix(strings.ToLower(s), "s")))
		slices.Sort(runes)
		return string(runes)
	}
	for _, k := range keys {
		if letters(k.Name) == letters(name) {
			return fmt.Errorf("unknown key; did you mean %s?", k.Name)
		}
	}
	return errors.New("unknown key; docs/config.md lists the keys")
}
