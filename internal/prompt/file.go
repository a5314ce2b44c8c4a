package prompt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/evidence"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/tools"
)

// writeFile shows a changed file with the evidence that comes from it. A changed definition is
// part hunk and part evidence, so the two are woven together in the order of their lines.
func writeFile(b *strings.Builder, f *diff.File, own []evidence.Piece) {
	var head, base []evidence.Piece
	for _, piece := range own {
		if piece.Side == review.Base {
			base = append(base, piece)
		} else {
			head = append(head, piece)
		}
	}
	var change, endings string
	if f.Change != diff.Modified {
		change = string(f.Change)
	}
	crlf := allCRLF(f)
	if crlf {
		endings = "crlf"
	}
	var body []byte
	for _, e := range excerpts(f.Hunks, head) {
		body = append(body, strings.TrimSpace("@@ "+frame.Line(e.heading()))+"\n"...)
		for _, s := range e {
			body = append(body, tools.Numbered(s.piece.Start, s.piece.Lines)...)
			for _, l := range s.hunk.Lines {
				body = appendLine(body, l, crlf)
			}
		}
	}
	b.WriteString(frame.Diff.Open("path", f.Path, "change", change, "from", f.OldPath, "mode", mode(f), "eol", endings))
	b.WriteString(frame.Text(string(body)))
	b.WriteString(frame.Diff.Close())
	writePieces(b, slices.DeleteFunc(base, func(piece evidence.Piece) bool { return repeats(piece, f.Hunks, head) }))
}

// stretch is a hunk or a piece, which covers the head's lines from start up to, but not including, end.
type stretch struct {
	start, end int
	hunk       diff.Hunk
	piece      evidence.Piece
}

// excerpt is stretches with no line missing between them.
type excerpt []stretch

func excerpts(hunks []diff.Hunk, pieces []evidence.Piece) (all []excerpt) {
	stretches := make([]stretch, 0, len(hunks)+len(pieces))
	for _, h := range hunks {
		_, before := h.Before()
		stretches = append(stretches, stretch{start: before + 1, end: before + 1 + h.NewLines, hunk: h})
	}
	for _, piece := range pieces {
		stretches = append(stretches, stretch{start: piece.Start, end: piece.End + 1, piece: piece})
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int { return a.start - b.start })
	for i, s := range stretches {
		if i == 0 || s.start != stretches[i-1].end {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

// heading says why the evidence is shown. Git's guess at the first hunk's definition,
// which is often the one before, comes first unless the evidence knows better or shows that line.
func (e excerpt) heading() string {
	var guess string
	var reasons []string
	for _, s := range e {
		guess = cmp.Or(guess, strings.TrimSpace(s.hunk.Heading))
		for why := range strings.SplitSeq(s.piece.Why, "; ") {
			if why != "" && !slices.Contains(reasons, why) {
				reasons = append(reasons, why)
			}
		}
	}
	isGuess := func(line string) bool { return strings.HasPrefix(line, guess) }
	known := slices.ContainsFunc(e, func(s stretch) bool {
		return strings.Contains(s.piece.Why, "enclosing ") || slices.ContainsFunc(s.piece.Lines, isGuess) ||
			slices.ContainsFunc(s.hunk.Lines, func(l diff.Line) bool { return isGuess(l.Text) })
	})
	if guess != "" && !known {
		reasons = slices.Insert(reasons, 0, guess)
	}
	return strings.Join(reasons, "; ")
}

// repeats reports whether each line of a piece of the base is unchanged, and shown as a line of the head.
func repeats(base evidence.Piece, hunks []diff.Hunk, head []evidence.Piece) bool {
	for i, text := range base.Lines {
		line, kept := diff.Follow(hunks, base.Start+i)
		shows := func(p evidence.Piece) bool {
			return line >= p.Start && line-p.Start < len(p.Lines) && p.Lines[line-p.Start] == text
		}
		if !kept || !slices.ContainsFunc(head, shows) {
			return false
		}
	}
	return true
}

// appendLine shows a carriage return only where the file's lines differ in it,
// since the change may then be just that.
func appendLine(body []byte, l diff.Line, crlf bool) []byte {
	number := l.New
	if l.Op == diff.Remove {
		number = l.Old
	}
	if l.Op != diff.Keep {
		body = append(body, byte(l.Op))
	}
	text, returned := strings.CutSuffix(l.Text, "\r")
	body = append(append(strconv.AppendInt(body, int64(number), 10), '|'), text...)
	if returned && !crlf {
		body = append(body, "␍"...)
	}
	if l.NoNewline {
		body = append(body, "\n\\ no final newline"...)
	}
	return append(body, '\n')
}

func allCRLF(f *diff.File) bool {
	found := false
	for _, h := range f.Hunks {
		for _, l := range h.Lines {
			if strings.HasSuffix(l.Text, "\r") {
				found = true
			} else if !l.NoNewline {
				return false
			}
		}
	}
	return found
}

// mode words a file's mode, unless it is and was a plain file.
func mode(f *diff.File) string {
	names := map[uint32]string{0o100755: "executable", 0o120000: "symlink", 0o160000: "submodule"}
	before, after := names[cmp.Or(f.OldMode, f.NewMode)], names[cmp.Or(f.NewMode, f.OldMode)]
	if before == after {
		return after
	}
	return cmp.Or(before, "plain") + " to " + cmp.Or(after, "plain")
}
