package graph

import (
	"cmp"
	"iter"
	"slices"
)

// Kind is the sort of thing that a definition defines.
type Kind uint8

// The kinds of definition. A Signature is a function without a body; a Scope
// only gives its members an owner, as Rust's impl does.
const (
	Function Kind = iota
	Signature
	Type
	Interface
	Scope
	Variable
	Field
)

// Callable reports whether the kind is a function, with or without a body.
func (k Kind) Callable() bool { return k == Function || k == Signature }

// HasMembers reports whether definitions inside one of this kind belong to it.
func (k Kind) HasMembers() bool { return k == Type || k == Interface || k == Scope }

// Definition is a named part of a file. Local variables are not definitions.
type Definition struct {
	Name string
	// Owner is the type that it is a member of.
	Owner string
	// Start includes its comment and annotations; Line holds its name.
	Start, Line, End int
	Kind             Kind
	// Local is set inside a function, where other files cannot see it.
	Local bool
	// Supers are the types that it extends or implements.
	Supers []string
}

// Title is the name with its owner.
func (d Definition) Title() string {
	if d.Owner == "" {
		return d.Name
	}
	if d.Owner == d.Name && d.Kind.Callable() {
		return d.Name + "()"
	}
	return d.Owner + "." + d.Name
}

// Heading says what a piece of source that holds the definition is.
func (d Definition) Heading() string {
	if d.Kind == Signature {
		return "declaration of " + d.Title()
	}
	return "definition of " + d.Title()
}

// binding is one imported name. With no local name, it opens the whole module;
// with a local name alone, that name stands for the module.
type binding struct {
	module, name, local string
	line                int
}

// extent is a range of bytes, without its end.
type extent struct{ from, to int32 }

// outline is all that is kept of a blob's syntax tree.
type outline struct {
	// Definitions are sorted by their start, outer ones first.
	Definitions []Definition
	// furthest holds, for each definition, the last line that it or any before it reaches.
	furthest []int32
	imports  []binding
	// namespace is the package that the file declares.
	namespace     string
	namespaceLine int
	// prose holds the comments and string literals, in order.
	prose []extent
	// Limit says why a file that has a grammar was not parsed.
	Limit string
}

type fault struct {
	line    int
	message string
	// unpaired is set where the tree's brackets do not pair up.
	unpaired bool
}

func (o *outline) sort() {
	slices.SortStableFunc(o.Definitions, func(a, b Definition) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End)
	})
	o.furthest = make([]int32, len(o.Definitions))
	for i, d := range o.Definitions {
		o.furthest[i] = max(int32(d.End), o.furthest[max(i-1, 0)])
	}
	slices.SortFunc(o.prose, func(a, b extent) int { return int(a.from - b.from) })
}

// Around yields the definitions that hold a line, outermost first.
func (o *outline) Around(line int) iter.Seq[*Definition] {
	return func(yield func(*Definition) bool) {
		first, _ := slices.BinarySearch(o.furthest, int32(line))
		for i := first; i < len(o.Definitions) && o.Definitions[i].Start <= line; i++ {
			if line <= o.Definitions[i].End && !yield(&o.Definitions[i]) {
				return
			}
		}
	}
}

// Enclosing returns the innermost function or type that holds a line, or else the variable.
func (o *outline) Enclosing(line int) (found Definition, ok bool) {
	for d := range o.Around(line) {
		if !ok || d.Kind != Field && d.Kind != Variable {
			found, ok = *d, true
		}
	}
	return found, ok
}

// Named returns the definitions of a name.
func (o *outline) Named(name string) []Definition {
	var named []Definition
	for i := range o.Definitions {
		if d := &o.Definitions[i]; d.Name == name && d.Kind != Scope {
			named = append(named, *d)
		}
	}
	return named
}

// supersOf returns what a type of this file extends or implements.
func (o *outline) supersOf(owner string) []string {
	var supers []string
	for i := range o.Definitions {
		if d := &o.Definitions[i]; d.Name == owner {
			supers = append(supers, d.Supers...)
		}
	}
	return supers
}

// ownerAt names the type in which a line stands.
func (o *outline) ownerAt(line int) (owner string) {
	for d := range o.Around(line) {
		if d.Kind.HasMembers() {
			owner = d.Name
		} else if d.Owner != "" {
			owner = d.Owner
		}
	}
	return owner
}

// bindingsOf returns the imports that give a name its meaning in the file; for "", those that open a module.
func (o *outline) bindingsOf(local string) []binding {
	var found []binding
	for _, b := range o.imports {
		if b.local == local {
			found = append(found, b)
		}
	}
	return found
}

// Defines reports whether an occurrence of a name is where it is defined.
func (o *outline) Defines(use Use) bool {
	for d := range o.Around(use.Line) {
		if d.Line == use.Line && d.Name == use.Name && (!use.Member || d.Owner == use.Qualifier) {
			return true
		}
	}
	return false
}

// IsImport reports whether an import, or the name of the file's package, stands on the line.
func (o *outline) IsImport(line int) bool {
	return line == o.namespaceLine || slices.ContainsFunc(o.imports, func(b binding) bool { return b.line == line })
}
