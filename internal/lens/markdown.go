package lens

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

type markdownPatterns struct{ heading, underline, label, item, rule, tier *regexp.Regexp }

var patterns = sync.OnceValue(func() markdownPatterns {
	const marker = `(?:[-*+]|\d+[.)])\s+`
	return markdownPatterns{
		heading:   regexp.MustCompile(`^ {0,3}(#{1,6})\s+(.*)`),
		underline: regexp.MustCompile(`^ {0,3}(?:={3,}|-{3,})$`),
		label:     regexp.MustCompile(`^([\s>]*)(` + marker + `)?(?:\*\*|__)([^*_]+)(?:\*\*|__)(.*)`),
		item:      regexp.MustCompile(`^[\s>]*` + marker),
		rule:      regexp.MustCompile(`(?i)[_*]+(?:reject|expect)(?::[_*]+|[_*]+:)`),
		tier:      regexp.MustCompile(`(?i)\btiers?\b`),
	}
})

// line is a line of Markdown, with as much of its structure as practices need.
type line struct {
	text string
	// level is a heading's; title is its text, or the bold label that starts the line.
	level int
	title string
	// indent orders labels: one in a list is below a paragraph's, and a nested one below that.
	indent int
	// rest follows the label.
	rest   string
	fenced bool
}

func markdownLines(text string) []line {
	var lines []line
	p, fence := patterns(), ""
	// Text copied from a web page has no-break spaces after its list marks and headings' signs.
	for raw := range strings.Lines(strings.ReplaceAll(text, "\u00a0", " ")) {
		l := line{text: strings.TrimRight(raw, " \t\n"), fenced: fence != ""}
		bare, last := strings.TrimSpace(raw), len(lines)-1
		heading, label := p.heading.FindStringSubmatch(l.text), p.label.FindStringSubmatch(l.text)
		switch {
		case l.fenced:
			if strings.HasPrefix(bare, fence) {
				fence = ""
			}
		case strings.HasPrefix(bare, "```"), strings.HasPrefix(bare, "~~~"):
			fence, l.fenced = bare[:3], true
		case heading != nil:
			l.level, l.title = len(heading[1]), heading[2]
		case p.underline.MatchString(l.text):
			if last >= 0 && lines[last].plain() && (last == 0 || lines[last-1].text == "") {
				lines[last].level, lines[last].title = 1+strings.Count(bare[:1], "-"), lines[last].text
			}
			l.text = ""
		case label != nil:
			l.indent, l.title, l.rest = len(label[1])+min(len(label[2]), 1), label[3], label[4]
		}
		lines = append(lines, l)
	}
	return lines
}

// plain reports whether the line is running text, and so may go on from the one above.
func (l line) plain() bool {
	return l.text != "" && l.title == "" && !l.fenced && !patterns().item.MatchString(l.text)
}

// titled reports whether the line's heading or label starts with the words of name.
func (l line) titled(name string) bool {
	title := strings.Join(strings.Fields(strings.ToLower(strings.TrimLeft(l.title, "*_0123456789. "))), " ")
	rest, ok := strings.CutPrefix(title, name)
	rest = strings.TrimPrefix(rest, "s")
	return ok && (rest == "" || rest[0] < 'a' || rest[0] > 'z')
}

// ends reports whether the line ends the text that starts at a heading or label.
// A bold word that merely opens a sentence or a rule does not.
func (l line) ends(start line, afterBlank bool) bool {
	if start.level > 0 || l.level > 0 {
		return l.level > 0 && (start.level == 0 || l.level <= start.level)
	}
	if l.title == "" || l.indent > start.indent || l.titled("reject") || l.titled("expect") {
		return false
	}
	return afterBlank || l.indent > 0 || l.rest == "" || l.titled("sensor") || l.titled("look for") ||
		strings.ContainsAny(l.title[len(l.title)-1:]+l.rest[:1], ":.")
}

// extent returns where the text that starts at a heading or label ends.
func extent(lines []line, start int) int {
	end := start + 1
	for end < len(lines) && !lines[end].ends(lines[start], lines[end-1].text == "") {
		end++
	}
	return end
}

// section finds the text under a heading or, failing that, under a label.
func section(lines []line, name string) (start, end int) {
	start = slices.IndexFunc(lines, func(l line) bool { return l.level > 1 && l.titled(name) })
	if start < 0 {
		start = slices.IndexFunc(lines, func(l line) bool { return l.titled(name) })
	}
	if start < 0 {
		return 0, 0
	}
	return start, extent(lines, start)
}

func join(lines []line) string {
	var b strings.Builder
	for i, l := range lines {
		if l.text != "" || i > 0 && lines[i-1].text != "" {
			b.WriteString(l.text + "\n")
		}
	}
	return strings.TrimSpace(b.String())
}

// sensors returns a practice's Sensor and Look for texts, each under the heading
// that it belongs to, and whether any sensor says something.
func sensors(body, title string) (brief string, ok bool) {
	var parts []string
	lines := markdownLines(body)
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		if l.level == 1 || !l.titled("sensor") && !l.titled("look for") {
			if l.level > 0 {
				title = l.title
			}
			continue
		}
		end := extent(lines, i)
		if title != "" {
			parts, title = append(parts, "## "+title), ""
		}
		parts = append(parts, join(lines[i:end]))
		ok = ok || l.titled("sensor") && strings.Trim(l.rest+join(lines[i+1:end]), " :.-–—") != ""
		i = end - 1
	}
	return strings.Join(parts, "\n\n"), ok
}

// ruleLines returns the text after each Reject or Expect mark, with wrapped lines joined.
func ruleLines(brief string) []string {
	var rules []string
	lines, mark := markdownLines(brief), patterns().rule
	for i, l := range lines {
		if l.fenced || !mark.MatchString(l.text) {
			continue
		}
		text := l.text
		for _, next := range lines[i+1:] {
			if !next.plain() || mark.MatchString(next.text) {
				break
			}
			text += " " + strings.TrimLeft(next.text, "> \t")
		}
		for _, rule := range mark.Split(text, -1)[1:] {
			if rule = strings.TrimSpace(rule); rule != "" {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// tierParagraph returns the section on tiers or else the paragraph that speaks of
// them most, with the list or table that it introduces.
func tierParagraph(lines []line) string {
	tier := patterns().tier
	if start := slices.IndexFunc(lines, func(l line) bool { return l.level > 1 && tier.MatchString(l.title) }); start >= 0 {
		return join(lines[start:extent(lines, start)])
	}
	paragraphs := strings.Split(join(slices.DeleteFunc(lines, func(l line) bool { return l.fenced || l.level > 0 })), "\n\n")
	best, most := "", 0
	for i, text := range paragraphs {
		if strings.HasSuffix(text, ":") && i+1 < len(paragraphs) {
			text += "\n\n" + paragraphs[i+1]
		}
		if n := len(tier.FindAllString(text, -1)); n > most {
			best, most = text, n
		}
	}
	return best
}
