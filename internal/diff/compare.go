package diff

import (
	anchored "github.com/rogpeppe/go-internal/diff"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Compare returns the hunks, with context, that turn one text into another.
func Compare(before, after []byte) []Hunk {
	files, err := Sections(string(anchored.Diff("a/file", before, "b/file", after)))
	if err != nil {
		panic("a diff of our own making cannot be read: " + err.Error())
	}
	if len(files) == 0 {
		return nil
	}
	return files[0].Hunks
}

// Between returns the hunks, with no context, that turn one text into another.
func Between(before, after []byte) []Hunk {
	lines, _ := overlay(nil, Compare(before, after))
	return group(lines, 0)
}

// Follow says where a line of the old side is on the new side. For a line that
// was removed, it gives the nearest line of what took its place.
func Follow(hunks []Hunk, oldLine int) (newLine int, kept bool) {
	shift := 0
	for _, h := range hunks {
		oldBefore, newBefore := h.Before()
		if oldLine <= oldBefore {
			break
		}
		if oldLine <= oldBefore+h.OldLines {
			for _, l := range h.Lines {
				if l.Old == oldLine && l.Op == Keep {
					return l.New, true
				}
			}
			return max(1, newBefore+min(oldLine-oldBefore, h.NewLines)), false
		}
		shift = newBefore + h.NewLines - oldBefore - h.OldLines
	}
	return oldLine + shift, true
}

// Decode reads text by its byte order mark, if it has one.
func Decode(data []byte) string {
	// The decoders replace what they cannot read, and so never fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data)
}
