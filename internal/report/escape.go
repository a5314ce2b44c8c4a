package report

import (
	"regexp"
	"strings"
	"sync"
)

var (
	fenceLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^([ \t]*)(`{3,}|~{3,})[ \t]*([^`\\s]*)[^`]*$")
	})
	languageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9+#]{0,11}$`) })
	// activeText is what would be HTML, an entity, a link or image, a mention,
	// an escape, a fence or a code span.
	activeText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("<(?:[A-Za-z/!?]|$)|&#?[A-Za-z0-9]+;|\\][(:]|\\B@|_@|~~+|[`\\\\]")
	})
	// activeLine is the start of a heading, a rule, a table or a forge's slash
	// command, also inside a list or a quotation.
	activeLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((?:[ \t>]|[-+*][ \t]|\d+[.)][ \t])*)(#+(?:[ \t]|$)|/|[-=|:][-=|: \t]*$)`)
	})
	marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(<!-)(-\s*tribunal)`) })
)

// Prose makes untrusted Markdown safe to place between blank lines of a
// document. Emphasis, lists and code stay. HTML, images, link targets, mentions,
// headings and commands become text, and every fence is closed.
func Prose(text string) string {
	var out []string
	lines := strings.Split(strings.TrimSpace(Plain(text)), "\n")
	for i := 0; i < len(lines); i++ {
		open := fenceLine().FindStringSubmatch(lines[i])
		if open == nil {
			out = append(out, activeLine().ReplaceAllString(escapeLine(lines[i]), `$1\$2`))
			continue
		}
		var code []string
		for i++; i < len(lines) && !closes(lines[i], open[2]); i++ {
			code = append(code, strings.TrimPrefix(lines[i], open[1]))
		}
		out = append(out, Fence(open[3], strings.Join(code, "\n")))
	}
	return strings.Join(out, "\n")
}

func closes(line, fence string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

// Inline is Prose for a place within one line, after other text.
func Inline(text string) string { return escapeLine(Line(text)) }

// Fence is a code block that its text cannot close. A language that a forge
// would draw or apply, not just colour, is dropped.
func Fence(language, code string) string {
	switch language {
	case "suggestion", "mermaid", "math", "plantuml", "geojson", "topojson", "stl", "glql":
		language = ""
	}
	code = unmarked(Plain(code))
	fence := strings.Repeat("`", max(3, longestTicks(code)+1))
	return fence + languageName().FindString(language) + "\n" + code + "\n" + fence
}

// Code is a code span that its text cannot close.
func Code(text string) string {
	text = unmarked(Line(text))
	if text == "" {
		return ""
	}
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Cell is Inline for a table. It holds no code span, since a table is split at
// its bars before spans are read.
func Cell(text string) string { return strings.ReplaceAll(escapeText(Line(text)), "|", "&#124;") }

// unmarked breaks up the hidden comments by which tribunal knows its own posts.
func unmarked(text string) string { return marker().ReplaceAllString(text, "$1"+invisible+"$2") }

func longestTicks(text string) int {
	longest, run := 0, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// escapeLine keeps the code spans that open and close on the line, and escapes the rest.
func escapeLine(line string) string {
	var out strings.Builder
	for {
		before, code, after, found := cutSpan(line)
		out.WriteString(escapeText(before))
		if !found {
			return out.String()
		}
		// A bare link runs to the next space, and would swallow the opening tick.
		if word := strings.ToLower(before[strings.LastIndexAny(before, " \t")+1:]); strings.Contains(word, "://") || strings.Contains(word, "www.") {
			out.WriteString(" ")
		}
		out.WriteString(Code(code))
		line = after
	}
}

// cutSpan cuts a line around its first code span that is not blank.
func cutSpan(line string) (before, code, after string, found bool) {
	nextRun := func(from int) (start, end int) {
		i := strings.IndexByte(line[from:], '`')
		if i < 0 {
			return -1, -1
		}
		return from + i, len(line) - len(strings.TrimLeft(line[from+i:], "`"))
	}
	start, end := nextRun(0)
	if start < 0 {
		return line, "", "", false
	}
	for from, to := nextRun(end); from >= 0; from, to = nextRun(to) {
		if to-from == end-start && strings.TrimSpace(line[end:from]) != "" {
			return line[:start], line[end:from], line[to:], true
		}
	}
	return line, "", "", false
}

func escapeText(text string) string {
	return activeText().ReplaceAllStringFunc(text, func(active string) string {
		switch active[0] {
		case '<':
			return "&lt;" + active[1:]
		case '&':
			return "&amp;" + active[1:]
		case ']':
			return `]\` + active[1:]
		case '@', '_':
			return active + "&#8203;"
		default:
			return strings.Repeat(`\`+active[:1], len(active))
		}
	})
}
