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

	"github.com/goccy/go-yaml/ast"

	"github.com/tribunal-review/tribunal/internal/textfile"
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
	if err := checkSpelling(root, path.Dir(name)); err != nil {
		return &Error{Origin: f.origin, Err: err}
	}
	text, err := textfile.ReadExact(root, name, maxFileBytes)
	if absent(err) {
		return nil
	}
	if err != nil {
		return &Error{Origin: f.origin, Err: err}
	}
	return f.decode(s, text)
}

// checkSpelling refuses a name in the config's folder that is nearly one of ours,
// since that file would be passed over in silence, or only where letter case counts.
func checkSpelling(root fs.FS, dir string) error {
	entries, _ := fs.ReadDir(root, dir) // reading the file reports a folder that cannot be read
	for _, e := range entries {
		meant := strings.Replace(strings.TrimSuffix(strings.ToLower(e.Name()), ".txt"), ".yml", ".yaml", 1)
		if slices.Contains([]string{"config.yaml", "ignore.json", "lenses"}, meant) &&
			!slices.ContainsFunc(entries, func(other fs.DirEntry) bool { return other.Name() == meant }) {
			return fmt.Errorf("its folder holds %s, which is not read; rename that to %s", e.Name(), meant)
		}
	}
	return nil
}

func (f *file) decode(s *Settings, text []byte) error {
	entries, err := f.document(text)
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
			return f.fault(n, where, errors.New("expected a single value; quote it if it starts with *, [ or {, or has a space after a colon"))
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
