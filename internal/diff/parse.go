package diff

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The limits of a patch: its size, the highest line number in a file, and the sum of those over its sections.
const (
	MaxPatchBytes = 256 << 20
	MaxLine       = 2_000_000
	maxLines      = 25 * MaxLine
)

// ErrEmpty says that a text holds no change to any file.
var ErrEmpty = errors.New("the patch holds no change: give it the output of git diff, git format-patch or diff -u")

// Unsupplied is the reason for excluding a file that diff -r names without its content.
const Unsupplied = "the patch names it without its content; make the patch with diff -ruN"

var (
	colour    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })
	colourful = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\x1b\[[0-9;]*m(@@ -|diff )`) })
	mailed    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?ms)^Subject: (?:\[[^\]\n]*\] )?(.*?)\s*^(?:---$|diff --git )`)
	})
	hunkRange = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?`)
	})
)

// Parse reads the output of git diff, git format-patch or diff -u, also where it
// is coloured, lacks prefixes or was saved with CRLF. A file that a series changes
// several times comes out once, with the net change. Messages are those of git format-patch.
func Parse(r io.Reader) (files []*File, messages string, err error) {
	text, err := readPatch(r)
	if err != nil {
		return nil, "", err
	}
	if files, err = netChange(text); err != nil {
		return nil, "", err
	}
	if strings.Contains(text, "\nSubject: ") {
		for _, m := range mailed().FindAllStringSubmatch(text, -1) {
			messages += m[1] + "\n\n"
		}
	}
	return files, messages, nil
}

// readPatch undoes what terminals and editors do to a patch.
func readPatch(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxPatchBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxPatchBytes {
		return "", fmt.Errorf("the patch is larger than the limit of %d MB: split it", MaxPatchBytes>>20)
	}
	text := Decode(data)
	if strings.Contains(text, "\x1b[") && colourful().MatchString(text) {
		text = colour().ReplaceAllString(text, "")
	}
	// Git ends its own lines with a bare newline, so CRLF throughout is an editor's work.
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text, nil
}

func netChange(text string) ([]*File, error) {
	files, err := Sections(text)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, ErrEmpty
	}
	highest, lines := map[string]int{}, 0
	for _, f := range files {
		highest[f.Path] = max(highest[f.BasePath()], extent(f.Hunks))
		if lines += highest[f.Path]; highest[f.Path] > MaxLine || lines > maxLines {
			return nil, fmt.Errorf("at %q the patch passes the limit of %d lines in one file or %d in all: review it from its repository", f.Path, MaxLine, maxLines)
		}
	}
	return compose(files)
}

// Sections reads a patch exactly as it is written: one file for each header.
func Sections(text string) ([]*File, error) {
	p := &parser{rest: text}
	var files []*File
	for p.rest != "" {
		var f *File
		var err error
		switch line := p.peek(); {
		case strings.HasPrefix(line, "diff --git "):
			f, err = p.gitFile()
		case strings.HasPrefix(line, "diff --cc "), strings.HasPrefix(line, "diff --combined "):
			p.next()
			err = errors.New("this is the combined diff of a merge: diff against one parent, as in git diff HEAD")
		case p.atNames():
			f, err = p.plainFile()
		case strings.HasPrefix(line, "@@ -") && hunkRange().MatchString(line):
			p.next()
			err = errors.New("a hunk has no --- and +++ lines that name its file")
		default:
			f = p.remark(p.next())
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch: %w", p.line, err)
		}
		if f != nil {
			files = append(files, f)
		}
	}
	return files, nil
}

type parser struct {
	rest string
	line int
	// mail is set once the text is known to hold commit messages, which may say anything.
	mail bool
}

func (p *parser) peek() string {
	line, _, _ := strings.Cut(p.rest, "\n")
	return line
}

func (p *parser) next() (line string) {
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	p.line++
	return line
}

// atNames reports whether a pair of file names and a hunk come next.
func (p *parser) atNames() bool {
	ahead := *p
	return strings.HasPrefix(ahead.next(), "--- ") && strings.HasPrefix(ahead.next(), "+++ ") && strings.HasPrefix(ahead.next(), "@@")
}

func (p *parser) hunks(f *File) error {
	oldEnd, newEnd := 0, 0
	for strings.HasPrefix(p.rest, "@@") {
		h, err := p.hunk()
		if err != nil {
			return fmt.Errorf("%q: %w", f.Path, err)
		}
		oldBefore, newBefore := h.Before()
		if oldBefore < oldEnd || newBefore < newEnd {
			return fmt.Errorf("%q: hunks overlap or are out of order", f.Path)
		}
		oldEnd, newEnd = oldBefore+h.OldLines, newBefore+h.NewLines
		f.Hunks = append(f.Hunks, h)
	}
	// A count that is too small would hide the hunk's last lines from the review.
	for p.rest != "" && strings.TrimSpace(p.peek()) == "" {
		p.next()
	}
	line := strings.TrimRight(p.peek(), " \r")
	if line != "" && line != "--" && line != "---" && strings.Contains("+- ", line[:1]) && !p.atNames() {
		p.next()
		return fmt.Errorf("%q: a hunk has more lines than its @@ line says", f.Path)
	}
	return nil
}

func (p *parser) hunk() (Hunk, error) {
	header := p.next()
	m := hunkRange().FindStringSubmatch(header)
	if m == nil {
		return Hunk{}, errors.New("a hunk's @@ line cannot be read")
	}
	number := func(text string) int {
		if text == "" {
			return 1
		}
		n, _ := strconv.Atoi(text)
		return n
	}
	h := Hunk{OldStart: number(m[1]), OldLines: number(m[2]), NewStart: number(m[3]), NewLines: number(m[4]), Heading: strings.TrimSuffix(header[len(m[0]):], "\r")}
	oldLine, newLine := h.Before()
	oldEnd, newEnd := oldLine+h.OldLines, newLine+h.NewLines
	if min(oldLine, newLine) < 0 || h.OldLines+h.NewLines == 0 {
		return h, errors.New("a hunk's range is empty or starts before line 1")
	}
	h.Lines = make([]Line, 0, min(max(h.OldLines, h.NewLines), len(p.rest), 1<<16))
	for oldLine < oldEnd || newLine < newEnd {
		if p.rest == "" {
			return h, errors.New("the patch ends in the middle of a hunk")
		}
		// Editors and mailers strip the space of an empty context line.
		l := Line{Op: Keep, Text: p.next()}
		if l.Text != "" && l.Text != "\r" {
			l.Op, l.Text = Op(l.Text[0]), l.Text[1:]
		}
		if l.Op != Add {
			oldLine++
			l.Old = oldLine
		}
		if l.Op != Remove {
			newLine++
			l.New = newLine
		}
		if l.Op != Keep && l.Op != Add && l.Op != Remove || oldLine > oldEnd || newLine > newEnd {
			return h, errors.New("a hunk's lines do not add up to what its @@ line says")
		}
		if strings.HasPrefix(p.rest, `\`) {
			p.next()
			l.NoNewline = true
		}
		h.Lines = append(h.Lines, l)
	}
	return h, nil
}
