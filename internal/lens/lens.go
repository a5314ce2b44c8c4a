// Package lens loads what reviewers are told to look for: the bundled lenses, a
// repository's, a user's, and those made from a team's practices.
package lens

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
)

// The values of a lens's needs.
const (
	Intent = "intent"
	Checks = "checks"
)

// RepositoryFolder is where a repository keeps its lenses.
const RepositoryFolder = ".tribunal/lenses"

//go:embed all:bundled
var bundled embed.FS

// Sources says where lenses come from besides the bundled ones. A later source
// overrides an earlier one by id.
type Sources struct {
	// Repository is the root of the repository's policy; it may be nil.
	Repository fs.FS
	// Paths are folders of lenses, or JSON or YAML lists.
	Paths []string
	// Practices is a folder of team practices.
	Practices string
	// These are set where the repository named the paths, which are then read from Repository.
	PathsInRepository, PracticesInRepository bool
}

// entry is a lens or a family as it was written. A nil or empty setting is inherited.
type entry struct {
	id, source string
	// where names the file, and the line in a list, for errors.
	where   string
	family  bool
	summary string
	brief   string
	paths   []string
	needs   []string
	effort  string
	dormant *bool
}

// over fills the settings that e leaves open from another entry.
func (e entry) over(other entry) entry {
	if e.paths == nil {
		e.paths = other.paths
	}
	if e.needs == nil {
		e.needs = other.needs
	}
	e.effort, e.dormant = cmp.Or(e.effort, other.effort), cmp.Or(e.dormant, other.dormant)
	return e
}

// tree holds the entries of all sources by id.
type tree struct {
	leaves, families map[string]entry
	// roots holds, by source, the family that all of that source's lenses belong to.
	roots map[string]entry
}

// Load returns every lens, with what it inherits folded in: the generalist, then the rest by id.
func Load(sources Sources) (lenses []review.Lens, warnings []string, err error) {
	t := tree{map[string]entry{}, map[string]entry{}, map[string]entry{}}
	if err := t.add(folder{fsys: bundled, root: "bundled", source: review.Bundled}.read()); err != nil {
		return nil, nil, err
	}
	if sources.Repository != nil {
		if err := t.add(readRepository(sources.Repository)); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range sources.Paths {
		if err := t.add(sources.readPath(name)); err != nil {
			return nil, nil, err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(t.leaves)) {
		l, err := t.fold(t.leaves[id])
		if err != nil {
			return nil, nil, err
		}
		if id == review.Generalist {
			lenses = slices.Insert(lenses, 0, l)
		} else {
			lenses = append(lenses, l)
		}
	}
	if sources.Practices == "" {
		return lenses, nil, nil
	}
	practices, warnings, err := readPractices(sources.folderAt(sources.Practices, sources.PracticesInRepository), lenses)
	if err != nil {
		return nil, warnings, err
	}
	return append(lenses, practices...), warnings, nil
}

// add lays one source's entries over the earlier ones.
func (t tree) add(entries []entry, err error) error {
	if err != nil {
		return err
	}
	seen := map[string]string{}
	for _, e := range entries {
		if first, ok := seen[e.id]; ok {
			return fmt.Errorf("%s: the id %q is also given by %s: rename one", e.where, e.id, first)
		}
		seen[e.id] = e.where
		into, key := t.leaves, e.id
		switch {
		case e.id == "":
			into, key = t.roots, e.source
		case e.family || slices.ContainsFunc(entries, func(other entry) bool { return within(other.id, e.id) }):
			into = t.families
		}
		// An entry with no text of its own only adjusts the one that it overrides.
		if earlier, ok := into[key]; ok && e.brief == "" {
			e = e.over(earlier)
			e.brief, e.summary = earlier.brief, cmp.Or(e.summary, earlier.summary)
		}
		into[key] = e
	}
	return nil
}

func within(id, family string) bool { return strings.HasPrefix(id, family+"/") }

// fold gives a leaf the settings of its nearest family that has them, and the briefs of all.
func (t tree) fold(e entry) (review.Lens, error) {
	if e.brief == "" {
		return review.Lens{}, fmt.Errorf("%s: the lens %q has no text: say what it should look for", e.where, e.id)
	}
	var families []entry
	for id := path.Dir(e.id); id != "."; id = path.Dir(id) {
		families = append(families, t.families[id])
	}
	var inherited []string
	for _, family := range append(families, t.roots[e.source]) {
		if e = e.over(family); family.brief != "" {
			inherited = slices.Insert(inherited, 0, family.brief)
		}
	}
	l := review.Lens{
		ID: e.id, Source: e.source, Summary: cmp.Or(e.summary, firstLine(e.brief)), Brief: e.brief, Inherited: inherited,
		Paths: e.paths, Needs: e.needs, Effort: cmp.Or(e.effort, "medium"), Dormant: e.dormant != nil && *e.dormant,
	}
	if l.ID == review.Generalist && (l.Dormant || len(l.Paths) > 0) {
		return l, errors.New(e.where + ": the generalist reads every hunk, so it cannot be dormant or have when.paths: use --lens or --paths to narrow one run")
	}
	return l, nil
}

// firstLine stands in for a missing summary.
func firstLine(brief string) string {
	line, _, _ := strings.Cut(brief, "\n")
	return frame.ClipWords(strings.Trim(line, "#-* \t"), 100)
}

// Masked returns the lenses with no secret in what people wrote. A bundled lens may inherit from their families.
func Masked(lenses []review.Lens, mask func(string) string) []review.Lens {
	each := func(texts []string) (masked []string) {
		for _, text := range texts {
			masked = append(masked, mask(text))
		}
		return masked
	}
	lenses = slices.Clone(lenses)
	for i := range lenses {
		l := &lenses[i]
		if l.Inherited = each(l.Inherited); l.Source != review.Bundled {
			l.Summary, l.Brief, l.Rules = mask(l.Summary), mask(l.Brief), each(l.Rules)
		}
	}
	return lenses
}
