package graph

import (
	"cmp"
	"slices"
)

// relatives are the types whose subtypes may define a member again.
func (s Symbol) relatives() []string {
	if s.Owner == "" {
		return nil
	}
	return append(s.File.supersOf(s.Owner), s.Owner)
}

// maxMethods is how many of a Go interface's methods are used to find its implementations.
const maxMethods = 6

// methods names the methods of a Go interface, or of the one that s belongs to.
func (s Symbol) methods() []string {
	if !s.File.language.isGo() || s.Kind != Interface && s.Kind != Signature {
		return nil
	}
	var names []string
	for _, d := range s.File.Definitions {
		if d.Kind == Signature && d.Owner == cmp.Or(s.Owner, s.Name) && len(names) < maxMethods {
			names = append(names, d.Name)
		}
	}
	return names
}

// Variants returns the definitions that must stay in step with one: a type's
// subtypes, a method's overrides, siblings and declarations, and a function's
// versions for other platforms. The query must have held the symbol.
func (h *Hits) Variants(s Symbol, limit int) []Symbol {
	if s.Local || s.isEntry() || s.Kind == Variable || s.Kind == Field {
		return nil
	}
	signs := h.holding(slices.Concat(s.relatives(), s.methods())...)
	hits := h.of(s.File.Path, s.Name)
	if s.Kind == Interface && s.File.language.isGo() {
		hits = nil
		for _, method := range s.methods() {
			if found := h.of(s.File.Path, method); len(found) > len(hits) {
				hits = found
			}
		}
	}
	files := h.best(hits, limit, func(found hit, file *searched) int {
		rank := 10 * signs(found)
		distance := Distance(s.File.Path, file.path)
		if file.path == s.File.Path || s.Kind.Callable() && (found.likeness != likeDefinition || rank == 0 && distance > 0) ||
			s.Kind == Type && s.File.language.isGo() {
			return -1
		}
		if !file.isTest {
			rank += 15
		}
		return rank + 10*int(found.likeness) + max(9-distance, 0)
	})
	var variants []Symbol
	for _, f := range append(h.graph.heads(s.File.Path), files...) {
		for _, d := range f.Definitions {
			if other := (Symbol{f, d}); (!other.same(s) || d.Kind != s.Kind) && h.graph.isVariant(s, other) {
				variants = append(variants, other)
			}
		}
	}
	return variants
}

func (g *Graph) isVariant(s, other Symbol) bool {
	isGo := s.File.language.isGo()
	if s.Kind.HasMembers() {
		if isGo && s.Kind == Interface && other.Kind == Type {
			return other.File.implements(other.Name, s.methods())
		}
		return slices.Contains(other.Supers, s.Name) && g.inherits(other.File, s)
	}
	switch {
	case other.Name != s.Name || !other.Kind.Callable() || other.Local:
		return false
	case s.Owner == other.Owner:
		return isGo && sharePackage(s.File, other.File) || s.File.language.has(macros) && (g.sees(s.File, other.File) || g.sees(other.File, s.File))
	case s.Owner == "" || other.Owner == "":
		return false
	case isGo && s.Kind == Signature:
		return other.File.implements(other.Owner, s.methods())
	case isGo:
		return other.Kind == Signature && g.sees(s.File, other.File) && s.File.implements(s.Owner, other.methods())
	}
	relatives := s.relatives()
	return slices.ContainsFunc(other.relatives(), func(name string) bool { return slices.Contains(relatives, name) })
}

// inherits reports whether a supertype's name in a file can mean the given type.
func (g *Graph) inherits(f *File, super Symbol) bool {
	for _, use := range f.UsesOf(super.Name) {
		if !f.IsImport(use.Line) && g.bond(f, use, super) != Unrelated {
			return true
		}
	}
	return false
}

// implements reports whether a Go type has the methods in this file. It may
// lack one, because a method that was just added to an interface is the likeliest to be forgotten.
func (o *outline) implements(owner string, methods []string) bool {
	has := 0
	for _, d := range o.Definitions {
		if d.Kind == Function && d.Owner == owner && slices.Contains(methods, d.Name) {
			has++
		}
	}
	return has > 0 && has >= len(methods)-1
}
