package evidence

import (
	"math"
	"path"

	"github.com/tribunal-review/tribunal/internal/graph"
)

const (
	// maxUserFiles is how many files are parsed for the users of one definition, where a shard changes few.
	maxUserFiles = 8
	// maxSites is how many callers, tests or variants of one definition become leads.
	maxSites = 8
	// decay lowers each further lead of one sort for one definition.
	decay = 0.82
)

// leadToUsers adds the callers, tests and other implementations of each changed definition.
func (g *gathering) leadToUsers(hits *graph.Hits) {
	files := min(max(g.budget/1500/max(len(g.changed), 1), 2), maxUserFiles)
	tested := map[string]bool{}
	for _, c := range g.changed {
		sites, unread := hits.Uses(c.Symbol, files)
		if g.addSites(c, sites) {
			tested[c.File.Path] = true
		}
		if unread > 0 && len(sites) > 0 && c.called {
			g.notes.add(moreUsers, c.Name)
		}
		for i, v := range hits.Variants(c.Symbol, files) {
			if i == maxSites {
				g.notes.add(moreUsers, c.Name)
				break
			}
			why := "other implementation of " + c.Title()
			if v.Kind == graph.Signature {
				why = "declaration of " + c.Title()
			} else if c.Kind.HasMembers() {
				why = "implementation of " + c.Title()
			}
			score := scoreVariant * c.weight * math.Pow(decay, float64(i))
			if c.Kind == graph.Function || c.Kind == graph.Type || graph.IsTest(v.File.Path) {
				score *= 0.8
			}
			g.addDefinition(v, why, score, "")
		}
	}
	for _, s := range g.sources {
		if s.weight < 1 || tested[s.Path] {
			continue
		}
		for _, f := range g.graph.TestsOf(s.Path) {
			g.add(lead{file: f, parts: []lines{{1, 2 * shortLines}}, why: "test of " + path.Base(s.Path), score: scoreTestByName})
		}
	}
}

// addSites reports whether a test is among the uses.
func (g *gathering) addSites(c change, sites []graph.Site) (tested bool) {
	type place struct {
		path  string
		start int
	}
	seen := map[place]bool{}
	perFile := map[string]int{}
	counts := map[bool]int{}
	for _, site := range sites {
		// Once real users are known, those that only share the name are decoys.
		if site.Bond == graph.ByName && sites[0].Bond > graph.Near {
			break
		}
		parts := around(site.File, site.Line)
		at := place{site.File.Path, parts[len(parts)-1].start}
		if seen[at] || g.inDiff(site.File.Path, site.Line) {
			continue
		}
		seen[at] = true
		isTest := graph.IsTest(site.File.Path) || site.File.InTest(site.Line)
		if counts[isTest] >= maxSites && perFile[at.path] > 0 {
			g.notes.add(moreUsers, c.Name)
			continue
		}
		l := lead{file: site.File, parts: parts, why: "use of " + c.Title(), score: scoreCaller, topic: noRoom}
		// The first use in each file says more than a further one in the same file.
		rank := float64(counts[isTest]+perFile[at.path]) / 2
		switch {
		case isTest:
			l.why, l.score, rank, tested = "test of "+c.Title(), scoreTest, 3*rank, true
		case c.called && (site.Call || c.Kind.Callable()):
			l.why = "caller of " + c.Title()
		case c.Kind.HasMembers():
			l.score, rank = scoreUsedType, 2*rank
		}
		if site.Bond == graph.ByName {
			l.why = "possible " + l.why
		} else if counts[isTest] == 0 && c.Kind.Callable() {
			l.subject = "a " + l.why
		}
		l.score *= c.weight * certainty(site.Bond) * math.Pow(decay, rank)
		g.add(l)
		counts[isTest]++
		perFile[at.path]++
	}
	return tested
}

// inDiff reports whether the shard adds a line of the head.
func (g *gathering) inDiff(path string, line int) bool {
	for _, s := range g.sources {
		for _, e := range s.edits {
			if s.Path == path && e.added.start <= line && line <= e.added.end {
				return true
			}
		}
	}
	return false
}
