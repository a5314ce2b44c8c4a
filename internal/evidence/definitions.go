package evidence

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/graph"
)

const (
	// bytesPerName sets how many names are resolved: more than the budget could show would be wasted work.
	bytesPerName = 600
	// maxTargets is how many definitions of one name are shown, and maxRivals how many may fit for any to be.
	maxTargets = 2
	maxRivals  = 3
	// maxWrappers is how many definitions are checked for forwarding.
	maxWrappers = 12
)

// leadToDefinitions adds the definitions of what the changed lines call or use, and one hop past wrappers.
func (g *gathering) leadToDefinitions(ctx context.Context, hits *graph.Hits) error {
	var wrappers []graph.Symbol
	var scores []float64
	left := max(g.budget/bytesPerName, 10)
	skipped := 0
	for _, n := range g.names {
		if !n.usages[0].direct {
			continue
		}
		if left == 0 {
			skipped++
			continue
		}
		found := false
		for _, u := range n.usages {
			for i, s := range g.define(hits, u) {
				found = true
				score := float64(scoreUsedType)
				if s.Kind.Callable() || u.Call {
					score = scoreCallee
				}
				score *= (0.35 + 0.45*n.role + 0.2*n.weight) * s.certainty * math.Pow(decay, float64(i))
				g.addDefinition(s.Symbol, s.why, score, s.subject)
				for _, drop := range s.Destructors() {
					g.addDefinition(drop, "destructor of "+drop.Owner, score*scoreForward/scoreCallee, "")
				}
				if i == 0 && len(wrappers) < maxWrappers && (u.Call || s.Kind.Callable()) {
					wrappers, scores = append(wrappers, s.Symbol), append(scores, score)
				}
			}
		}
		if found || n.usages[0].Call {
			left--
		}
	}
	if skipped > 0 {
		g.notes.add(unfollowed, fmt.Sprintf("the definitions of %d common names", skipped))
	}
	forwards, err := g.graph.Forwards(ctx, wrappers)
	for i, targets := range forwards {
		for _, s := range targets {
			g.addDefinition(s, fmt.Sprintf("%s, which %s forwards to", s.Heading(), wrappers[i].Name), scores[i]*scoreForward/scoreCallee, "")
		}
	}
	return err
}

// target is a definition to show for a use.
type target struct {
	graph.Symbol
	why, subject string
	certainty    float64
}

// define resolves one use, and notes a call that is ambiguous or missing.
func (g *gathering) define(hits *graph.Hits, u usage) []target {
	if !u.direct || !u.file.Parsed() {
		return nil
	}
	found := hits.Define(u.file, u.Use)
	if found.Missing && u.file.Side != base {
		g.notes.add(missing, u.Name)
	}
	if found.Rivals > 0 && u.Call && !slices.ContainsFunc(g.notes[ambiguous], func(s string) bool { return strings.HasPrefix(s, u.Name+" ") }) {
		g.notes.add(ambiguous, fmt.Sprintf("%s (%d)", u.Name, found.Rivals))
	}
	if found.Rivals > maxRivals || found.Bond == graph.ByName && !u.Call && (found.Rivals > 0 || len(u.Name) < 8) {
		return nil
	}
	// A definition that the base's side of a changed file has is in the diff, or has its match in the head.
	symbols := slices.DeleteFunc(found.Symbols, func(s graph.Symbol) bool { return s.File.Side == base && !g.moveToHead(&s) })
	var targets []target
	for _, s := range symbols[:min(len(symbols), maxTargets)] {
		g.moveToHead(&s)
		t := target{s, s.Heading(), "", certainty(found.Bond)}
		if found.Rivals > 0 || found.Bond == graph.ByName {
			t.why = "possible " + t.why
			t.certainty *= 0.85
		} else if u.Call {
			t.subject = "the definition of " + s.Name
		}
		targets = append(targets, t)
	}
	return targets
}

// moveToHead replaces a definition of the base with the head's of the same title, if the file still has one.
func (g *gathering) moveToHead(s *graph.Symbol) bool {
	for _, source := range g.sources {
		if source.base != s.File || source.head == nil {
			continue
		}
		for _, d := range source.head.Named(s.Name) {
			if d.Owner == s.Owner {
				*s = graph.Symbol{File: source.head, Definition: d}
				return true
			}
		}
	}
	return false
}

// certainty scales a lead by how surely it belongs to the change.
func certainty(bond graph.Bond) float64 {
	return [...]float64{0, 0.55, 0.8, 0.9, 0.97, 1}[bond]
}
