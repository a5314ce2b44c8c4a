package web

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"slices"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	// around is how many lines are shown on each side of a remark outside the hunks.
	around = 3
	// step is how many more lines one expansion shows.
	step = 20
	// unknown is the last line of a file whose length has not been read.
	unknown = math.MaxInt32
)

// codeLine is a line with its numbers, which are zero on the side that lacks it.
type codeLine struct {
	Base, Head int
	Code       template.HTML
	Cited      bool
}

// Op is the line's class.
func (l codeLine) Op() string {
	switch {
	case l.Base == 0:
		return "added"
	case l.Head == 0:
		return "removed"
	}
	return "kept"
}

// row is one row of a file: hidden lines, a hunk's heading, or code with its remarks.
type row struct {
	Gap  *lineRange
	Hunk *api.Hunk
	// Left is the line in the unified view, which leaves Right empty.
	Left, Right *codeLine
	Remarks     []remark
}

// lineRange is lines of the head, both ends included.
type lineRange struct{ From, To int }

// Hidden is the range's length, or zero where its end is not known.
func (r lineRange) Hidden() int {
	if r.To == unknown {
		return 0
	}
	return r.To - r.From + 1
}

// Top, Bottom and All are values of the query's show that reveal the range's first, last or every line.
func (r lineRange) Top() string    { return lineRange{r.From, min(r.To, r.From+step-1)}.All() }
func (r lineRange) Bottom() string { return lineRange{max(r.From, r.To-step+1), r.To}.All() }
func (r lineRange) All() string    { return fmt.Sprintf("%d-%d", r.From, r.To) }

// layout builds the rows of one file.
type layout struct {
	path  string
	split bool
	// wanted are the lines to show outside the hunks, and read gets some with the file's length.
	wanted []lineRange
	read   func(lineRange) (lines []string, total int, ok bool)
	rows   []row
}

func (v *visit) layOut(f *fileView) {
	l := layout{path: f.Path, split: v.query.Get("view") == "split"}
	for _, text := range v.query["show"] {
		var r lineRange
		if _, err := fmt.Sscanf(text, "%d-%d", &r.From, &r.To); err == nil {
			l.wanted = append(l.wanted, r)
		}
	}
	for _, r := range f.Remarks {
		if r.at.Line > 0 && r.at.Side != review.Base && !slices.ContainsFunc(f.Hunks, func(h api.Hunk) bool { return holds(h, r.at.Last()) }) {
			l.wanted = append(l.wanted, lineRange{r.at.Line - around, r.at.Last() + around})
		}
	}
	l.read = func(r lineRange) ([]string, int, bool) {
		got, err := try[api.FileRange](v, "read_file", fields{"run_id": f.Frame.Run.ID, "path": f.Path, "start": r.From, "end": r.To})
		// A range that starts past the end is refused as invalid.
		if err != nil && api.Problem(err).Status == http.StatusBadRequest {
			return nil, r.From - 1, true
		} else if err != nil {
			f.Refusal = err.Error()
		}
		return got.Lines, got.Total, err == nil
	}
	l.file(f.FileHunks)
	f.Rows, f.Unplaced = l.rows, place(l.rows, f.Remarks, v.query.Get("since") != "")
}

func holds(h api.Hunk, line int) bool {
	_, last := ends(h)
	return h.HeadBefore < line && line <= last
}

// ends are the last lines of the base and the head that the hunk reaches.
func ends(h api.Hunk) (base, head int) {
	base, head = h.BaseBefore, h.HeadBefore
	for _, text := range h.Lines {
		if diff.Op(text[0]) != diff.Add {
			base++
		}
		if diff.Op(text[0]) != diff.Remove {
			head++
		}
	}
	return base, head
}

func (l *layout) file(f api.FileHunks) {
	slices.SortFunc(l.wanted, func(a, b lineRange) int { return cmp.Compare(a.From, b.From) })
	base, head := 0, 0
	for i, h := range f.Hunks {
		l.between(lineRange{head + 1, h.HeadBefore}, base-head)
		l.rows = append(l.rows, row{Hunk: &f.Hunks[i]})
		l.hunk(h)
		base, head = ends(h)
	}
	if n := len(f.Hunks); f.Change != string(diff.Added) && f.Change != string(diff.Deleted) && (n == 0 && len(l.wanted) > 0 || n > 0 && goesOn(f.Hunks[n-1])) {
		l.between(lineRange{head + 1, unknown}, base-head)
	}
}

// goesOn reports whether the file may have lines after the hunk, which has less context at a file's end.
func goesOn(h api.Hunk) bool {
	return len(h.Lines) >= around && !slices.ContainsFunc(h.Lines[len(h.Lines)-around:], func(text string) bool { return diff.Op(text[0]) != diff.Keep })
}

// between adds the wanted ones among unchanged lines, and a gap for each run of the others.
func (l *layout) between(rest lineRange, toBase int) {
	for _, want := range l.wanted {
		if want = (lineRange{max(want.From, rest.From), min(want.To, rest.To)}); want.From > want.To {
			continue
		}
		lines, total, ok := l.read(want)
		if rest.To == unknown && ok {
			rest.To = total
		}
		if len(lines) == 0 {
			continue
		}
		if want.From > rest.From {
			l.rows = append(l.rows, row{Gap: &lineRange{rest.From, want.From - 1}})
		}
		lexer := newLexer(l.path)
		for i, text := range lines {
			l.keep(&codeLine{Base: want.From + i + toBase, Head: want.From + i, Code: lexer.line(text)})
		}
		rest.From = want.From + len(lines)
	}
	if rest.From <= rest.To {
		l.rows = append(l.rows, row{Gap: &rest})
	}
}

func (l *layout) keep(line *codeLine) {
	r := row{Left: line}
	if l.split {
		r.Right = line
	}
	l.rows = append(l.rows, r)
}

func (l *layout) hunk(h api.Hunk) {
	before, after := newLexer(l.path), newLexer(l.path)
	base, head := h.BaseBefore, h.HeadBefore
	// beside is the first row whose removed line has no added one next to it.
	beside := len(l.rows)
	for _, text := range h.Lines {
		switch diff.Op(text[0]) {
		case diff.Remove:
			base++
			l.rows = append(l.rows, row{Left: &codeLine{Base: base, Code: before.line(text[1:])}})
		case diff.Add:
			head++
			line := &codeLine{Head: head, Code: after.line(text[1:])}
			if !l.split {
				l.rows = append(l.rows, row{Left: line})
				continue
			}
			if beside == len(l.rows) {
				l.rows = append(l.rows, row{})
			}
			l.rows[beside].Right, beside = line, beside+1
		default:
			base, head = base+1, head+1
			l.keep(&codeLine{Base: base, Head: head, Code: after.line(text[1:])})
			before.inside, beside = after.inside, len(l.rows)
		}
	}
}

// place hangs each remark under its last line, and returns those whose line is not there.
// With otherBase, the rows' base is not the one that remarks count in.
func place(rows []row, remarks []remark, otherBase bool) (unplaced []remark) {
	for _, r := range remarks {
		at := -1
		for i := range rows {
			for _, line := range []*codeLine{rows[i].Left, rows[i].Right} {
				if line == nil || r.at.Side == review.Base && otherBase {
					continue
				}
				n := line.Head
				if r.at.Side == review.Base {
					n = line.Base
				}
				if n > 0 && r.at.Line <= n && n <= r.at.Last() {
					at, line.Cited = i, line.Cited || r.Finding != nil && r.Finding.Status.Open()
				}
			}
		}
		if at < 0 {
			unplaced = append(unplaced, r)
		} else {
			rows[at].Remarks = append(rows[at].Remarks, r)
		}
	}
	return unplaced
}
