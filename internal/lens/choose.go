package lens

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Matches reports whether a lens applies to any of the paths. Letter case is
// ignored, and a glob that starts with "!" takes paths away from the others.
func Matches(l review.Lens, paths []string) bool {
	if len(l.Paths) == 0 {
		return true
	}
	var wanted, unwanted []string
	for _, glob := range l.Paths {
		if rest, negated := strings.CutPrefix(glob, "!"); negated {
			unwanted = append(unwanted, strings.ToLower(rest))
		} else {
			wanted = append(wanted, strings.ToLower(glob))
		}
	}
	return slices.ContainsFunc(paths, func(name string) bool {
		name = strings.ToLower(name)
		matches := func(glob string) bool { return textfile.MatchGlob(glob, name) }
		return (wanted == nil || slices.ContainsFunc(wanted, matches)) && !slices.ContainsFunc(unwanted, matches)
	})
}

// Choose turns the names given to --lens into ids, in the order of lenses. A
// name is an id, a family, or the last part of exactly one id. It also picks
// the team practice that had to give that id up.
func Choose(lenses []review.Lens, names []string) ([]string, error) {
	chosen := map[string]bool{}
	for _, name := range names {
		want := strings.Trim(spelt(name), "/")
		ids := idsOf(lenses, func(id string) bool { return covers(want, id) })
		if len(ids) == 0 {
			if ids = idsOf(lenses, func(id string) bool { return path.Base(id) == want }); len(ids) > 1 {
				return nil, fmt.Errorf("the lens %q could be %s: give its whole id", name, strings.Join(ids, " or "))
			}
		}
		if len(ids) == 0 {
			return nil, fmt.Errorf("unknown lens %q: `tribunal lenses` lists them", name)
		}
		for _, id := range ids {
			chosen[id] = true
		}
	}
	return idsOf(lenses, func(id string) bool { return chosen[id] }), nil
}

// Named reports whether a name, as Choose takes it, can stand for the id.
func Named(id, name string) bool {
	want := strings.Trim(spelt(name), "/")
	return covers(want, id) || path.Base(id) == want
}

func covers(name, id string) bool { return id == name || within(id, name) || id == practiceFamily+name }

func idsOf(lenses []review.Lens, keep func(id string) bool) []string {
	var ids []string
	for _, l := range lenses {
		if keep(l.ID) {
			ids = append(ids, l.ID)
		}
	}
	return ids
}

// Family is a folder of lenses. It is never assigned.
type Family struct {
	ID string `json:"id"`
	// Members are the ids of the lenses and families directly in it.
	Members []string `json:"members"`
}

// Families returns the families that the lenses belong to, by id.
func Families(lenses []review.Lens) []Family {
	members := map[string][]string{}
	for _, l := range lenses {
		for id := l.ID; path.Dir(id) != "."; id = path.Dir(id) {
			if family := path.Dir(id); !slices.Contains(members[family], id) {
				members[family] = append(members[family], id)
			}
		}
	}
	families := []Family{}
	for _, id := range slices.Sorted(maps.Keys(members)) {
		families = append(families, Family{id, members[id]})
	}
	return families
}
