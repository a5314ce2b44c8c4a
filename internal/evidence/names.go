package evidence

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

const (
	// maxNames is how many of a shard's names are searched for.
	maxNames = 400
	// maxUsages is how many different ways of using one name are resolved.
	maxUsages = 3
	// contextLines is how far around an edit the names of unchanged lines still count a little.
	contextLines = 3
)

// name is a word of the shard's code.
type name struct {
	text   string
	usages []usage
	// role says how much the change is about the name, up to 1. Weight is the role scaled by the name's rarity.
	role, weight float64
	// files are those of the head that hold it, where they are few.
	files []string
}

type usage struct {
	file *graph.File
	graph.Use
	// direct is set for a use in a changed line, or in a call that runs over one.
	direct bool
}

type nameSet struct {
	list   []*name
	byText map[[2]string]*name
}

func (s *nameSet) add(u usage, role float64) {
	switch {
	case u.Call:
	case u.Member:
		role *= 0.9
	default:
		role *= 0.75
	}
	key := [2]string{u.file.Family(), u.Name}
	n := s.byText[key]
	if n == nil {
		n = &name{text: u.Name}
		s.byText[key] = n
		s.list = append(s.list, n)
	}
	n.role = max(n.role, role)
	at := slices.IndexFunc(n.usages, func(known usage) bool {
		return known.file.Path == u.file.Path && known.Member == u.Member && known.Qualifier == u.Qualifier || !known.direct
	})
	if at >= 0 && u.direct && (!n.usages[at].direct || u.Call && !n.usages[at].Call) {
		n.usages[at] = u
	} else if at < 0 && len(n.usages) < maxUsages {
		n.usages = append(n.usages, u)
	}
}

// namesIn returns the names of the changed lines and their surroundings, those with the largest role first.
func namesIn(sources []*source, changes []change) []*name {
	set := nameSet{byText: map[[2]string]*name{}}
	for _, s := range sources {
		if !graph.IsCode(s.Path) {
			continue
		}
		for _, e := range s.edits {
			added, removed := usagesIn(s.head, e.added), usagesIn(s.base, e.removed)
			set.addSide(added, removed, s.weight)
			set.addSide(removed, added, 0.9*s.weight)
			if s.head == nil {
				continue
			}
			for _, call := range s.head.OpenCalls(e.added.start) {
				set.add(usage{s.head, call, true}, s.weight)
			}
			for _, use := range s.head.Uses(e.added.start-contextLines, e.added.end+contextLines) {
				set.add(usage{s.head, use, false}, 0.35*s.weight)
			}
		}
	}
	for _, c := range changes {
		set.add(usage{c.File, graph.Use{Name: c.Name, Line: c.Line, Call: true}, false}, 0.8*c.weight)
		// What the rest of a changed function uses says which other code works on the same state.
		if c.Kind == graph.Function && c.End-c.Line < longLines {
			for _, use := range c.File.Uses(c.Line, c.End) {
				set.add(usage{c.File, use, false}, 0.2*c.weight)
			}
		}
	}
	slices.SortStableFunc(set.list, func(a, b *name) int { return cmp.Compare(b.role, a.role) })
	return set.list
}

// addSide gives a name that only one side of an edit has a larger role than one that stays.
func (s *nameSet) addSide(own, other []usage, weight float64) {
	stays := map[string]bool{}
	for _, u := range other {
		stays[u.Name] = true
	}
	for _, u := range own {
		switch {
		case u.file.IsImport(u.Line):
			u.direct = false
			s.add(u, 0.2*weight)
		case !u.direct && stays[u.Name]:
			s.add(u, 0.4*weight)
		case stays[u.Name]:
			s.add(u, 0.75*weight)
		default:
			s.add(u, weight)
		}
	}
}

func usagesIn(f *graph.File, changed lines) []usage {
	if f == nil {
		return nil
	}
	var usages []usage
	inCode := map[string]bool{}
	for _, use := range f.Uses(changed.start, changed.end) {
		inCode[use.Name] = true
		usages = append(usages, usage{f, use, !f.Defines(use)})
	}
	// A word in a short string may be a key that other code spells the same way.
	for line, word := range f.Words(changed.start, changed.end) {
		if len(word) > 3 && !inCode[string(word)] && graph.IsName(string(word)) {
			usages = append(usages, usage{f, graph.Use{Name: string(word), Line: line}, false})
		}
	}
	return usages
}

// withoutSecrets drops each name that masking takes out of its line. Names come from
// unmasked source, and reach the prompt in the reasons for pieces.
func (g *gathering) withoutSecrets(names []*name) []*name {
	texts := map[*graph.File]*snapshot.Text{}
	return slices.DeleteFunc(names, func(n *name) bool {
		at := n.usages[0]
		if texts[at.file] == nil {
			text, err := g.snap.Text(at.file.Side, at.file.Path)
			if err != nil {
				return true
			}
			texts[at.file] = text
		}
		line := strings.Join(texts[at.file].Lines(at.Line, at.Line), "")
		return secret.IsMasked(line) && !strings.Contains(line, n.text)
	})
}

// limit drops the names and changed definitions past what one shard follows.
func (g *gathering) limit() {
	if len(g.names) > maxNames {
		if over := slices.DeleteFunc(g.names[maxNames:], func(n *name) bool { return !n.usages[0].direct }); len(over) > 0 {
			g.notes.add(unfollowed, strconv.Itoa(len(over))+" names")
		}
		g.names = g.names[:maxNames]
	}
	if over := len(g.changed) - maxChanges; over > 0 {
		g.notes.add(unfollowed, "the users of "+strconv.Itoa(over)+" definitions")
		g.changed = g.changed[:maxChanges]
	}
}

// weigh ranks the names. Rarity moves in powers of two, so that edits elsewhere seldom change it.
func (g *gathering) weigh(hits *graph.Hits) {
	for _, n := range g.names {
		var count int
		n.files, count = hits.Files(n.usages[0].file.Path, n.text, maxSharingFiles)
		rarity := max(1.1-float64(bits.Len(uint(count)))/10, 0.1)
		n.weight = n.role * rarity
	}
	slices.SortStableFunc(g.names, func(a, b *name) int { return cmp.Compare(b.weight, a.weight) })
}
