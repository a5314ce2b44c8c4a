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
