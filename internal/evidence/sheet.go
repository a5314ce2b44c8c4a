package evidence

import (
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/graph"
)

// state says whether a line is shown.
type state uint8

const (
	free state = iota
	shown
	inDiff
	tooLong
)

// sheet is one side of one file on a page.
type sheet struct {
	file *graph.File
	// states is indexed by line number.
	states []state
	// taken are the leads that are shown, best first.
	taken []lead
}

// cost is the size of the lines that are not shown yet. It is zero if they are all blank.
func (s *sheet) cost(parts []lines) int {
	cost, blank := 0, true
	for _, part := range parts {
		part = part.within(whole(s.file))
		for line := part.start; line <= part.end; line++ {
			if size := s.file.Bytes(line, line); s.states[line] == free && size <= graph.MaxLineBytes {
				cost += size
				blank = blank && s.file.Blank(line)
			}
		}
		if part.count() > 0 && s.states[part.start-1] != shown && s.states[part.start] == free && s.states[part.end+1] != shown {
			cost += headingBytes
		}
	}
	if blank {
		return 0
	}
	return cost
}

// show reports whether it had to leave out a very long line.
func (s *sheet) show(l lead) (skipped bool) {
	s.taken = append(s.taken, l)
	for _, part := range l.parts {
		part = part.within(whole(s.file))
		for line := part.start; line <= part.end; line++ {
			switch {
			case s.states[line] != free:
			case s.file.Bytes(line, line) > graph.MaxLineBytes:
				s.states[line], skipped = tooLong, true
			default:
				s.states[line] = shown
			}
		}
	}
	return skipped
}

// runs returns the runs of shown lines. Blank lines join the runs on both sides of them, and make none alone.
func (s *sheet) runs() []lines {
	var runs []lines
	joins := false
	for line := 1; line <= s.file.Lines(); line++ {
		switch state, last := s.states[line], len(runs)-1; {
		case state <= shown && s.file.Blank(line):
			if joins && state == shown && runs[last].end == line-1 {
				runs[last].end = line
			}
		case state != shown:
			joins = false
		case joins:
			runs[last].end = line
		default:
			start := line
			for s.states[start-1] == shown {
				start--
			}
			runs, joins = append(runs, lines{start, line}), true
		}
	}
	return runs
}

// why gives the reasons of the best leads into a run, and of the weak one that explains most of the rest.
func (s *sheet) why(run lines) string {
	var whys []string
	var strong, weak []lead
	for _, l := range s.taken {
		switch {
		case !l.meets(run):
		case l.weak:
			weak = append(weak, l)
		default:
			strong = append(strong, l)
			if len(whys) < maxWhys && !slices.Contains(whys, l.why) {
				whys = append(whys, l.why)
			}
		}
	}
	reasons, most := len(whys), 0
	for _, l := range weak {
		explained := 0
		for line := run.start; line <= run.end; line++ {
			holds := func(by lead) bool { return by.meets(lines{line, line}) }
			if holds(l) && !s.file.Blank(line) && !slices.ContainsFunc(strong, holds) {
				explained++
			}
		}
		if explained > most {
			whys, most = append(whys[:reasons], l.why), explained
		}
	}
	return strings.Join(whys, "; ")
}
