package report

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// style is the parameter of a terminal's "select graphic rendition" sequence.
// Only the terminal's own palette is used, so any theme stays readable.
type style string

const (
	normal  style = ""
	bold    style = "1"
	faint   style = "2"
	reverse style = "7"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	blue    style = "34"
	magenta style = "35"
	cyan    style = "36"
)

// screen lays out text for a terminal. A prefix is the caller's own, already
// painted; text is untrusted, and is made plain here.
type screen struct {
	lines []string
	width int
	color bool
}

func newScreen(opts Options) *screen {
	const narrowest, widest = 40, 110
	return &screen{width: min(max(cmp.Or(opts.Width, 80), narrowest), widest), color: opts.Color}
}

func (s *screen) bytes() []byte { return []byte(inert(strings.Join(s.lines, "\n") + "\n")) }

func (s *screen) paint(st style, text string) string {
	if !s.color || st == normal || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

func (s *screen) line(painted string) { s.lines = append(s.lines, strings.TrimRight(painted, " ")) }

// cut adds a line that loses its end if it is too long.
func (s *screen) cut(painted string) { s.line(ansi.Truncate(painted, s.width, "…")) }

func (s *screen) blank() {
	if len(s.lines) == 0 || s.lines[len(s.lines)-1] != "" {
		s.line("")
	}
}

func (s *screen) heading(name, text string) {
	s.blank()
	s.hang(s.paint(bold, name)+"  ", text, faint)
}

// room is the width left for text after a prefix.
func (s *screen) room(prefix string) int { return max(s.width-ansi.StringWidth(prefix), 20) }

// hang adds text as one paragraph, whose later lines are indented as far as the prefix reaches.
func (s *screen) hang(prefix, text string, st style) {
	indent := pad("", ansi.StringWidth(prefix))
	line, used := "", 0
	for word := range strings.FieldsSeq(Plain(text)) {
		width := ansi.StringWidth(word)
		if used > 0 && used+1+width > s.room(indent) {
			s.line(prefix + s.paint(st, line))
			prefix, line, used = indent, "", 0
		}
		if used > 0 {
			line, used = line+" ", used+1
		}
		line, used = line+word, used+width
	}
	s.line(prefix + s.paint(st, line))
}

// hard adds a line of code, broken at the edge, with the prefix on each part.
func (s *screen) hard(prefix, code string) {
	for part := range strings.SplitSeq(ansi.Hardwrap(Plain(code), s.room(prefix), true), "\n") {
		s.line(prefix + part)
	}
}

// prose adds Markdown with its line breaks kept and its code blocks set off.
func (s *screen) prose(prefix, text string) {
	text = strings.TrimSpace(untabbed(text))
	indent, fenced := pad("", ansi.StringWidth(prefix)), false
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case fenceLine().MatchString(line):
			fenced = !fenced
			continue
		case fenced && prefix != indent:
			s.line(prefix)
			fallthrough
		case fenced:
			s.hard(indent+s.paint(faint, "│ "), line)
		default:
			s.hang(prefix+line[:len(line)-len(strings.TrimLeft(line, " "))], line, normal)
		}
		prefix = indent
	}
}

func (s *screen) fields(indent string, fields []Field, colon string) {
	width := widest(fields, func(f Field) string { return f.Label + colon })
	for _, f := range fields {
		s.hang(indent+s.paint(faint, pad(f.Label+colon, width+2-len(colon))), f.Text, normal)
	}
}

func untabbed(text string) string { return strings.ReplaceAll(Plain(text), "\t", "    ") }

func pad(text string, width int) string {
	text = Line(text)
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

func widest[T any](rows []T, text func(T) string) int {
	width := 0
	for _, row := range rows {
		width = max(width, ansi.StringWidth(Line(text(row))))
	}
	return width
}
