package snapshot

import (
	"bytes"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// Text is one side of a file, from which masked lines are taken. It is not safe for concurrent use.
type Text struct {
	data []byte
	mask *secret.File
	// starts holds the offset of each line as far as any was asked for, and then where the next begins.
	starts []int32
}

// Text reads a file for several calls of Lines.
func (s *Snapshot) Text(side review.Side, path string) (*Text, error) {
	data, err := s.Raw(side, path)
	if err != nil {
		return nil, err
	}
	return &Text{data, s.maskFor(side, path, data), []int32{0}}, nil
}

// Lines returns lines start to end, masked and without line endings.
// They count from 1 and are clamped to the file; an end of 0 is the last line.
func (t *Text) Lines(start, end int) []string {
	for line := range bytes.Lines(t.data[t.starts[len(t.starts)-1]:]) {
		if end > 0 && len(t.starts) > end {
			break
		}
		t.starts = append(t.starts, t.starts[len(t.starts)-1]+int32(len(line)))
	}
	if start = max(start, 1); end <= 0 || end >= len(t.starts) {
		end = len(t.starts) - 1
	}
	lines := slices.Grow([]string(nil), max(end-start+1, 0))
	for number := start; number <= end; number++ {
		masked, _ := t.mask.Line(number, string(trimEnding(t.data[t.starts[number-1]:t.starts[number]])))
		lines = append(lines, readable(masked))
	}
	return lines
}

// Lines is Text.Lines for one range of a file.
func (s *Snapshot) Lines(side review.Side, path string, start, end int) ([]string, error) {
	text, err := s.Text(side, path)
	if err != nil {
		return nil, err
	}
	return text.Lines(start, end), nil
}
