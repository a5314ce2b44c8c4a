package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// contextLines is the number of unchanged lines on either side of a change.
const contextLines = 3

// unknown marks a line of a file that no hunk shows.
const unknown Op = 0

// compose folds the later sections on a file into the first.
func compose(sections []*File) ([]*File, error) {
	var files []*File
	latest := map[string]*File{}
	for _, next := range sections {
		f := latest[next.BasePath()]
		if f == nil || next.Copied {
			if latest[next.Path] != nil && latest[next.Path].Change != Deleted {
				return nil, fmt.Errorf("the patch makes %q twice", next.Path)
			}
			files, latest[next.Path] = append(files, next), next
			continue
		}
		delete(latest, f.Path)
		if !f.absorb(next) {
			return nil, fmt.Errorf("the patch changes %q twice, and the second change does not follow from the first: give a series oldest first, or one diff of all of it", next.Path)
		}
		latest[f.Path] = f
	}
	// A file that a series adds and deletes again is no part of the net change.
	return slices.DeleteFunc(files, func(f *File) bool { return f.Change == "" }), nil
}

func extent(hunks []Hunk) int {
	if len(hunks) == 0 {
		return 0
	}
	last := hunks[len(hunks)-1]
	return max(last.OldStart+last.OldLines, last.NewStart+last.NewLines)
}

// absorb extends f by the change that follows it, and reports whether that fits.
func (f *File) absorb(next *File) bool {
	existed, basePath := f.Change != Added && f.Change != "", f.BasePath()
	f.Path, f.OldPath = next.Path, ""
	switch {
	case !existed && next.Change == Deleted:
		f.Change = ""
	case !existed:
		f.Change = Added
	case next.Change == Deleted:
		f.Change, f.Path, f.NewMode = Deleted, basePath, 0
	case basePath != next.Path:
		f.Change, f.OldPath = Renamed, basePath
	default:
		f.Change = Modified
	}
	f.NewMode, f.Binary = cmp.Or(next.NewMode, f.NewMode), f.Binary || next.Binary
	if next.OldBlob != "" || next.NewBlob != "" {
		f.NewBlob = next.NewBlob
	}
	lines, fits := overlay(nil, f.Hunks)
	if fits {
		lines, fits = overlay(lines, next.Hunks)
	}
	f.Hunks = group(lines, contextLines)
	return fits
}

// overlay applies hunks to a file's history: its lines in order, each kept, added, removed or unknown.
func overlay(before []Line, hunks []Hunk) (after []Line, fits bool) {
	current := 0
	advance := func() (l Line) {
		for len(before) > 0 && before[0].Op == Remove {
			after, before = append(after, before[0]), before[1:]
		}
		if current++; len(before) > 0 {
			l, before = before[0], before[1:]
		}
		return l
	}
	for _, h := range hunks {
		for start, _ := h.Before(); current < start; {
			l := advance()
			after = append(after, l)
		}
		for _, l := range h.Lines {
			if l.Op == Add {
				after = append(after, l)
				continue
			}
			was := advance()
			switch {
			case was.Op != unknown && was.Text != l.Text:
				return nil, false
			case was.Op != Add:
				after = append(after, l)
			case l.Op == Keep:
				after = append(after, was)
			}
		}
	}
	return append(after, before...), true
}

// group numbers a file's history and cuts it into hunks with up to context known lines around each change.
func group(lines []Line, context int) []Hunk {
	shown := make([]bool, len(lines))
	for i, l := range lines {
		if l.Op != Add && l.Op != Remove {
			continue
		}
		shown[i] = true
		for j := i - 1; j >= max(i-context, 0) && lines[j].Op == Keep; j-- {
			shown[j] = true
		}
		for j := i + 1; j < min(i+1+context, len(lines)) && lines[j].Op == Keep; j++ {
			shown[j] = true
		}
	}
	var hunks []Hunk
	oldLine, newLine := 0, 0
	for i := 0; i < len(lines); {
		if !shown[i] {
			i, oldLine, newLine = i+1, oldLine+1, newLine+1
			continue
		}
		oldBefore, newBefore := oldLine, newLine
		var run []Line
		for ; i < len(lines) && shown[i]; i++ {
			l := lines[i]
			l.Old, l.New = 0, 0
			if l.Op != Add {
				oldLine++
				l.Old = oldLine
			}
			if l.Op != Remove {
				newLine++
				l.New = newLine
			}
			run = append(run, l)
		}
		hunks = append(hunks, NewHunk(oldBefore, newBefore, run))
	}
	return hunks
}

// Reverse returns the hunks that undo the given ones.
func Reverse(hunks []Hunk) []Hunk {
	undo := make([]Hunk, len(hunks))
	for i, h := range hunks {
		undo[i] = Hunk{OldStart: h.NewStart, OldLines: h.NewLines, NewStart: h.OldStart, NewLines: h.OldLines, Lines: slices.Clone(h.Lines)}
		for j := range h.Lines {
			l := &undo[i].Lines[j]
			l.Old, l.New = l.New, l.Old
			switch l.Op {
			case Add:
				l.Op = Remove
			case Remove:
				l.Op = Add
			}
		}
	}
	return undo
}

// Apply returns the text that the hunks make of old, and false unless old holds
// their lines at exactly their numbers. Line endings need not agree.
func Apply(old []byte, hunks []Hunk) ([]byte, bool) {
	var out []byte
	rest, current := string(old), 0
	next := func() (line string) {
		end := strings.IndexByte(rest, '\n') + 1
		if end == 0 {
			end = len(rest)
		}
		line, rest, current = rest[:end], rest[end:], current+1
		return line
	}
	for _, h := range hunks {
		for start, _ := h.Before(); current < start; {
			if rest == "" {
				return nil, false
			}
			out = append(out, next()...)
		}
		for _, l := range h.Lines {
			if l.Op == Add {
				out = l.appendTo(out)
				continue
			}
			line := next()
			if line == "" || strings.TrimRight(line, "\r\n") != strings.TrimRight(l.Text, "\r") {
				return nil, false
			}
			if l.Op == Keep {
				out = append(out, line...)
			}
		}
	}
	return append(out, rest...), true
}

// Outline is as much of the new side as the hunks show, with empty lines for the rest.
func Outline(hunks []Hunk) []byte {
	out, current := []byte{}, 0
	for _, h := range hunks {
		for _, l := range h.Lines {
			if l.Op == Remove {
				continue
			}
			for current++; current < l.New; current++ {
				out = append(out, '\n')
			}
			out = l.appendTo(out)
		}
	}
	return out
}

func (l Line) appendTo(text []byte) []byte {
	if text = append(text, l.Text...); l.NoNewline {
		return text
	}
	return append(text, '\n')
}
