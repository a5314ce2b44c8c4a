package shard

import (
	"unicode/utf8"

	"github.com/tribunal-review/tribunal/internal/diff"
)

// What a patch spends on a file's header and on a hunk's range, besides names and headings.
const (
	fileOverhead = 32
	hunkOverhead = 24
	lineOverhead = 2
)

func fileBytes(f *diff.File) int {
	size := headerBytes(f)
	for _, h := range f.Hunks {
		size += hunkBytes(h)
	}
	return size
}

func headerBytes(f *diff.File) int { return fileOverhead + len(f.Path) + len(f.OldPath) }

func hunkBytes(h diff.Hunk) int {
	size := hunkOverhead + len(h.Heading)
	for _, l := range h.Lines {
		size += lineOverhead + len(l.Text)
	}
	return size
}

// parts cuts a file that is too large for one shard between its hunks, and where need be within them.
func parts(f *diff.File, maxBytes int) []*diff.File {
	room := max(maxBytes-headerBytes(f), MinBytes/2)
	var files []*diff.File
	left := 0
	for _, whole := range f.Hunks {
		for _, h := range cutHunk(whole, room) {
			size := hunkBytes(h)
			if size > left {
				part := *f
				part.Hunks = nil
				files, left = append(files, &part), room
			}
			last := files[len(files)-1]
			last.Hunks, left = append(last.Hunks, h), left-size
		}
	}
	return files
}

// cutHunk cuts a hunk into hunks of at most room bytes. The pieces of a line that
// is longer than that each keep the line's number, and never share a hunk.
func cutHunk(h diff.Hunk, room int) []diff.Hunk {
	if hunkBytes(h) <= room {
		return []diff.Hunk{h}
	}
	if len(h.Heading) > room/4 {
		h.Heading = ""
	}
	room -= hunkOverhead + len(h.Heading)
	var hunks []diff.Hunk
	oldBefore, newBefore := h.Before()
	emit := func(lines []diff.Line) diff.Hunk {
		piece := diff.NewHunk(oldBefore, newBefore, lines)
		piece.Heading = h.Heading
		hunks = append(hunks, piece)
		return piece
	}
	for lines := h.Lines; len(lines) > 0; {
		var last diff.Hunk
		n := fitting(lines, room)
		if n > 0 {
			last = emit(lines[:n:n])
		} else {
			for _, piece := range cutLine(lines[0], room-lineOverhead) {
				last = emit([]diff.Line{piece})
			}
		}
		lines = lines[max(n, 1):]
		oldBefore, newBefore = oldBefore+last.OldLines, newBefore+last.NewLines
	}
	return hunks
}

// fitting is the number of lines to take next: as many as fit, or a few less
// where that ends at an empty line, which tends to end a definition.
func fitting(lines []diff.Line, room int) int {
	size, pause := 0, 0
	for i, l := range lines {
		if size += lineOverhead + len(l.Text); size > room {
			if pause > 0 {
				return pause
			}
			return i
		}
		if size > room*3/4 && (l.Text == "" || l.Text == "\r") {
			pause = i + 1
		}
	}
	return len(lines)
}

// cutLine cuts between characters, and where it can after a space or punctuation, so that words stay whole.
func cutLine(l diff.Line, room int) []diff.Line {
	var pieces []diff.Line
	for len(l.Text) > room {
		end := room
		for end > room-utf8.UTFMax && !utf8.RuneStart(l.Text[end]) {
			end--
		}
		for i := end; i > room*3/4; i-- {
			if c := l.Text[i-1]; c == ' ' || c == ';' || c == ',' {
				end = i
				break
			}
		}
		piece := l
		piece.Text, piece.NoNewline = l.Text[:end], false
		pieces, l.Text = append(pieces, piece), l.Text[end:]
	}
	return append(pieces, l)
}
