package diff

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
)

// Format writes files as a git patch, without blob ids.
func Format(files ...*File) []byte {
	var out bytes.Buffer
	for _, f := range files {
		oldName, newName := Quote("a/"+f.BasePath()), Quote("b/"+f.Path)
		var header bytes.Buffer
		names := oldName + " " + newName
		switch {
		case f.Change == Added:
			fmt.Fprintf(&header, "new file mode %o\n", cmp.Or(f.NewMode, Regular))
			oldName = noFile
		case f.Change == Deleted:
			fmt.Fprintf(&header, "deleted file mode %o\n", cmp.Or(f.OldMode, Regular))
			newName = noFile
		case f.OldMode != f.NewMode:
			fmt.Fprintf(&header, "old mode %o\nnew mode %o\n", f.OldMode, f.NewMode)
		}
		if f.OldPath != "" {
			fmt.Fprintf(&header, "rename from %s\nrename to %s\n", Quote(f.OldPath), Quote(f.Path))
		}
		if len(f.Hunks) > 0 {
			fmt.Fprintf(&header, "--- %s\n+++ %s\n", oldName, newName)
		} else if f.Binary {
			fmt.Fprintf(&header, "Binary files %s and %s differ\n", oldName, newName)
		}
		if header.Len() == 0 {
			continue
		}
		fmt.Fprintf(&out, "diff --git %s\n%s", names, header.Bytes())
		for _, h := range f.Hunks {
			h.format(&out)
		}
	}
	return out.Bytes()
}

func (h Hunk) format(out *bytes.Buffer) {
	fmt.Fprintf(out, "@@ -%d,%d +%d,%d @@", h.OldStart, h.OldLines, h.NewStart, h.NewLines)
	if h.Heading != "" {
		out.WriteString(" " + h.Heading)
	}
	out.WriteByte('\n')
	for _, l := range h.Lines {
		out.WriteByte(byte(l.Op))
		out.WriteString(l.Text)
		out.WriteByte('\n')
		if l.NoNewline {
			out.WriteString("\\ No newline at end of file\n")
		}
	}
}

// Quote writes a name as git reads it: in C-style quotes where it holds a quote,
// a backslash or a control character, so that it always stays on one line.
func Quote(name string) string {
	special := func(r rune) bool { return r < ' ' || r == 0x7f || r == '"' || r == '\\' }
	if !strings.ContainsFunc(name, special) {
		return name
	}
	out := []byte{'"'}
	for _, b := range []byte(name) {
		if special(rune(b)) {
			out = fmt.Appendf(out, `\%03o`, b)
		} else {
			out = append(out, b)
		}
	}
	return string(out) + `"`
}
