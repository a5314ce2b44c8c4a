package proc

import "bytes"

// maxLine is the longest line that Lines passes on.
const maxLine = 16 << 20

// Lines is a writer for Spec.Watch that hands each line to a function, without
// its line end. It passes over lines of more than 16 MB.
type Lines struct {
	Each    func(line string)
	pending []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(l.pending) <= maxLine {
			l.pending = append(l.pending, part...)
		}
		if part[len(part)-1] == '\n' {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush hands on a last line that has no line end.
func (l *Lines) Flush() {
	if n := len(l.pending); n > 0 && n <= maxLine {
		l.Each(string(bytes.TrimRight(l.pending, "\r\n")))
	}
	l.pending = l.pending[:0]
}
