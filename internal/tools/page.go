package tools

import (
	"fmt"
	"strconv"
	"strings"
)

// lineBytes is the most that is shown of one line, so that a minified file cannot fill an answer.
const lineBytes = 2000

// Numbered puts each line behind its number, as every prompt and tool shows source: "12|text".
func Numbered(start int, lines []string) string {
	var out strings.Builder
	for i, line := range lines {
		out.WriteString(strconv.Itoa(start + i))
		out.WriteByte('|')
		out.WriteString(line)
		out.WriteByte('\n')
	}
	return out.String()
}

// page is an answer in the making, which takes no more than answerBytes.
type page struct {
	strings.Builder
	paths []string
	full  bool
}

// add appends a line and reports whether it fitted. After one that did not, none does.
func (p *page) add(line string) bool {
	line = clip(strings.TrimSuffix(line, "\n"), lineBytes)
	if p.full = p.full || p.Len()+len(line) >= answerBytes; !p.full {
		p.WriteString(line + "\n")
	}
	return !p.full
}

// note appends a remark of ours, even to a full page.
func (p *page) note(format string, args ...any) { fmt.Fprintf(p, "["+format+"]\n", args...) }

// source appends numbered lines and returns how many fitted.
func (p *page) source(start int, lines []string) int {
	for i := range lines {
		if !p.add(Numbered(start+i, lines[i:i+1])) {
			return i
		}
	}
	return len(lines)
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s [%d more bytes]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
}
