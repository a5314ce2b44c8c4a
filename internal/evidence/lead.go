package evidence

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/graph"
)

// lead is source that may be worth showing. It is shown whole or not at all.
type lead struct {
	file  *graph.File
	parts []lines
	why   string
	score float64
	// weak marks a reason that is given only where there is no better one.
	weak bool
	// subject is named in a note if the lead is left out; it is empty for a lead that nobody would miss.
	subject string
	topic   topic
}

func (l lead) meets(other lines) bool {
	return slices.ContainsFunc(l.parts, func(part lines) bool { return part.within(other).count() > 0 })
}

// The scores of the best lead of each sort. Further ones of a sort, and those from weaker names, score less.
const (
	scoreNearby     = 200
	scoreEnclosing  = 100
	scoreCallee     = 90
	scoreCaller     = 88
	scoreVariant    = 84
	scoreTest       = 80
	scoreSimilar    = 88
	scoreForward    = 76
	scoreBase       = 55
	scoreSmallFile  = 50
	scoreUsedType   = 64
	scoreRemainder  = 45
	scoreTestByName = 42
)

const (
	// shortLines is the length up to which a definition is shown whole with a lead into it.
	shortLines = 40
	// siteLines is how many lines are shown on each side of a use in a longer definition.
	siteLines = 8
	// headerLines is how much of a clipped definition's start is kept, after the line of its name.
	headerLines = 2
	// maxCommentLines is how much of the comment above a definition is kept.
	maxCommentLines = 12
)

func (g *gathering) add(l lead) { g.leads = append(g.leads, l) }

// clip returns a definition whole, if it has at most limit lines, and else its header and the lines around focus.
func clip(d graph.Definition, focus lines, radius, limit int) []lines {
	all := lines{max(d.Start, d.Line-maxCommentLines), d.End}
	if d.End-d.Line < limit {
		return []lines{all}
	}
	return []lines{{d.Line, d.Line + headerLines}, focus.widen(radius).within(linesOf(d))}
}

// around returns what makes a use on one line understandable.
func around(f *graph.File, line int) []lines {
	at := lines{line, line}
	if d, ok := f.Enclosing(line); ok && d.Kind.Callable() {
		return clip(d, at, siteLines, shortLines)
	}
	return []lines{at.widen(siteLines / 2)}
}

// addDefinition leads to the start of a definition, and with a lower score to some more of it.
func (g *gathering) addDefinition(s graph.Symbol, why string, score float64, subject string) {
	first := lines{max(s.Start, s.Line-maxCommentLines), min(s.End, s.Line+shortLines)}
	if s.Kind.HasMembers() && first.end < s.End {
		first.end = s.Line + shortLines/2
	}
	rest := lines{first.end + 1, min(s.End, first.end+2*shortLines)}
	if rest.end < s.End {
		why += ", clipped"
	}
	g.add(lead{file: s.File, parts: []lines{first}, why: why, score: score, subject: subject, topic: noRoom})
	if rest.count() > 0 {
		g.add(lead{file: s.File, parts: []lines{first, rest}, why: why, score: score * 0.6})
	}
}
