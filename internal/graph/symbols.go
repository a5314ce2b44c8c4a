package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Bounds of one look-up by a reviewer.
const (
	maxLookUpFiles = 40
	maxDefinitions = 20
	maxReferences  = 100
)

// lookUp is a name that a reviewer asked for, with the files that hold it.
type lookUp struct {
	use Use
	// from is the file in which the name was seen, if one was given.
	from  *File
	files []*File
}

// Definitions returns the head's definitions of a name, which may be qualified,
// as in Type.method. Those that fromPath most surely means come first.
func (g *Graph) Definitions(ctx context.Context, name, fromPath string) ([]review.Span, error) {
	asked, err := g.lookUp(ctx, name, fromPath, true)
	if err != nil {
		return nil, err
	}
	var spans []review.Span
	for _, s := range g.definitions(asked) {
		spans = append(spans, review.Span{Path: s.File.Path, Side: review.Head, Start: s.Start, End: s.End, Why: s.Heading()})
	}
	for _, f := range asked.files {
		for at := range f.occurrences(asked.use.Name) {
			if line := f.lineAt(at); !f.Parsed() && likenessAt(f.source, at, at+len(asked.use.Name)) == likeDefinition {
				spans = append(spans, review.Span{Path: f.Path, Side: review.Head, Start: line, End: min(line+20, f.Lines()), Why: "found by name"})
			}
		}
	}
	return spans[:min(len(spans), maxDefinitions)], nil
}

// References returns the lines of the head's code that use a name. Uses of the definition that fromPath means come first.
func (g *Graph) References(ctx context.Context, name, fromPath string) ([]review.Span, error) {
	asked, err := g.lookUp(ctx, name, fromPath, false)
	if err != nil {
		return nil, err
	}
	var sites []Site
	if meant := g.definitions(asked); len(meant) > 0 {
		for _, f := range asked.files {
			sites = append(sites, g.sitesIn(f, meant[0])...)
		}
	}
	slices.SortStableFunc(sites, func(a, b Site) int { return int(b.Bond - a.Bond) })
	for _, f := range asked.files {
		for _, use := range f.UsesOf(asked.use.Name) {
			if !f.Defines(use) {
				sites = append(sites, Site{File: f, Use: use})
			}
		}
	}
	var spans []review.Span
	for _, site := range sites {
		span := review.Span{Path: site.File.Path, Side: review.Head, Start: site.Line, End: site.Line, Why: "use of " + asked.use.Name}
		if d, ok := site.File.Enclosing(site.Line); ok {
			span.Why += " in " + d.Title()
		}
		if len(spans) < maxReferences && !slices.Contains(spans, span) {
			spans = append(spans, span)
		}
	}
	return spans, nil
}

func (g *Graph) lookUp(ctx context.Context, name, fromPath string, definitionsFirst bool) (*lookUp, error) {
	parts := outerWords([]byte(name))
	if len(parts) == 0 {
		return nil, fmt.Errorf("%q is no name: give an identifier, such as parse or Reader.Read", name)
	}
	asked := &lookUp{use: Use{Name: parts[len(parts)-1]}}
	if len(parts) > 1 {
		asked.use.Member, asked.use.Qualifier = true, parts[len(parts)-2]
	}
	query := g.NewQuery()
	families := []string{familyOf(fromPath)}
	if from := g.heads(fromPath); len(from) > 0 && families[0] != "" {
		asked.from = from[0]
	} else {
		families = g.allFamilies()
	}
	for _, family := range families {
		query.add(asked.use.Name, scope{family, g.reach(fromPath).folder, true})
	}
	hits, err := query.Search(ctx)
	if err != nil {
		return nil, err
	}
	asked.files = hits.best(hits.all(asked.use.Name), maxLookUpFiles, func(found hit, file *searched) int {
		rank := max(20-Distance(fromPath, file.path), 0)
		if definitionsFirst || found.likeness == likeDefinition {
			rank += 10 * int(found.likeness)
		}
		if resembles(asked.use.Qualifier, file.stem) || inFolder(file.path, asked.use.Qualifier) {
			rank += 15
		}
		return rank
	})
	return asked, nil
}

func (g *Graph) allFamilies() []string {
	seen := map[string]bool{"": true}
	var families []string
	for _, name := range g.tree().paths {
		if family := familyOf(name); !seen[family] {
			seen[family] = true
			families = append(families, family)
		}
	}
	return families
}

// definitions ranks every definition of the name by how surely it is the one meant.
func (g *Graph) definitions(asked *lookUp) []Symbol {
	var symbols []Symbol
	use := asked.use
	if asked.from != nil {
		if seen := asked.from.UsesOf(use.Name); len(seen) > 0 && !use.Member {
			use = seen[len(seen)-1]
		}
		symbols = g.imported(asked.from, use)
	}
	imported := len(symbols)
	for _, f := range asked.files {
		for _, s := range symbolsOf(f, use.Name) {
			if !slices.ContainsFunc(symbols[:imported], s.same) {
				symbols = append(symbols, s)
			}
		}
	}
	rank := func(s Symbol) Bond {
		switch {
		case asked.use.Member && (strings.EqualFold(s.Owner, use.Qualifier) || s.Owner == "" && s.File.namespace == use.Qualifier):
			return Certain + 1
		case asked.from != nil:
			return g.bond(asked.from, use, s)
		}
		return ByName
	}
	slices.SortStableFunc(symbols[imported:], func(a, b Symbol) int { return cmp.Compare(rank(b), rank(a)) })
	return symbols
}
