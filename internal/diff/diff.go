// Package diff holds changes as files, hunks and lines.
package diff

// Change says what happened to a file.
type Change string

// The ways in which a file can change.
const (
	Added    Change = "added"
	Deleted  Change = "deleted"
	Modified Change = "modified"
	Renamed  Change = "renamed"
)

// File is the change to one file.
type File struct {
	// Path is the name in the head, or in the base for a deleted file. OldPath is set for a rename.
	Path, OldPath string
	Change        Change
	// OldMode and NewMode are git's modes; zero on the side that lacks the file.
	OldMode, NewMode uint32
	// OldBlob and NewBlob identify the content; empty where it is missing or unknown.
	OldBlob, NewBlob string
	Binary           bool
	// Excluded is the reason for which no model sees the file. Excluded text keeps its hunks.
	Excluded string
	Hunks    []Hunk
	// Copied is set where a patch says that OldPath stays.
	Copied bool
}

// BasePath is the file's name in the base.
func (f *File) BasePath() string {
	if f.OldPath != "" {
		return f.OldPath
	}
	return f.Path
}

// Hunk is one run of changed lines with its context.
type Hunk struct {
	OldStart, OldLines int
	NewStart, NewLines int
	// Heading is the text after the hunk's range, often the enclosing definition.
	Heading string
	Lines   []Line
}

// Op says whether a line is kept, added or removed.
type Op byte

// The values of Op, as a patch writes them.
const (
	Keep   Op = ' '
	Add    Op = '+'
	Remove Op = '-'
)

// Line is one line of a hunk, without its newline. Old or New is zero on the side that lacks it.
type Line struct {
	Op       Op
	Old, New int
	Text     string
	// NoNewline is set on a file's last line where no newline ends it.
	NoNewline bool
}

// The modes that git records.
const (
	Regular    uint32 = 0o100644
	Executable uint32 = 0o100755
	Symlink    uint32 = 0o120000
	Submodule  uint32 = 0o160000
)

// Count is the number of added and of removed lines.
func (f *File) Count() (added, removed int) {
	for _, h := range f.Hunks {
		for _, l := range h.Lines {
			switch l.Op {
			case Add:
				added++
			case Remove:
				removed++
			}
		}
	}
	return added, removed
}

// NewHunk makes a hunk of numbered lines, which follow the given line on each side.
func NewHunk(oldBefore, newBefore int, lines []Line) Hunk {
	h := Hunk{OldStart: oldBefore, NewStart: newBefore, Lines: lines}
	for _, l := range lines {
		if l.Op != Add {
			h.OldLines++
		}
		if l.Op != Remove {
			h.NewLines++
		}
	}
	h.OldStart += min(h.OldLines, 1)
	h.NewStart += min(h.NewLines, 1)
	return h
}

// Before is the line that precedes the hunk on each side. A patch gives that
// line, not the next, as the start of an empty range.
func (h Hunk) Before() (oldLine, newLine int) {
	return h.OldStart - min(h.OldLines, 1), h.NewStart - min(h.NewLines, 1)
}
