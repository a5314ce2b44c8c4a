package evidence

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	maxReferences = 40
	// maxHeadingLine is how far down a decision record its heading is looked for.
	maxHeadingLine  = 40
	maxHeadingBytes = 200
)

var recordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bADR[ _#-]{0,2}(\d{1,5})\b`) })

// recordFile matches a decision record's path and captures its number.
var recordFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:(?:^|/)(?:adrs?|decisions?|decision[-_]records|[a-z]+[-_]decisions?(?:[-_]records)?)/(?:[^/]+/)*(?:adr[-_]?)?|(?:^|/)adr[-_]?)(\d{1,5})(?:[-_. ][^/]*)?\.(?:md|markdown|rst|adoc|txt)$`)
})

// references resolves the paths and decision records that the shard's added lines cite.
func (g *gathering) references() []Reference {
	tracked := g.graph.Paths()
	if len(tracked) == 0 {
		return nil
	}
	var found []Reference
	seen := map[string]bool{}
	over := 0
	add := func(text string, resolve func() (Reference, bool)) {
		if seen[text] {
			return
		}
		seen[text] = true
		if reference, ok := resolve(); ok && len(found) < maxReferences {
			found = append(found, reference)
		} else if ok {
			over++
		}
	}
	records := sync.OnceValue(func() map[int]string { return recordsIn(tracked) })
	for _, f := range g.shard.Files {
		for _, hunk := range f.Hunks {
			for _, line := range hunk.Lines {
				if line.Op != diff.Add || len(line.Text) > graph.MaxLineBytes || g.isImport(f, line.New) {
					continue
				}
				for _, cited := range citedPaths(line.Text) {
					add(cited, func() (Reference, bool) { return resolvePath(tracked, f.Path, cited) })
				}
				for _, cited := range citedRecords(line.Text) {
					add(cited.text, func() (Reference, bool) { return g.resolveRecord(cited.text, records()[cited.number]), true })
				}
			}
		}
	}
	if over > 0 {
		g.notes.add(moreReferences, strconv.Itoa(over)+" more")
	}
	return found
}

func (g *gathering) isImport(f *diff.File, line int) bool {
	return slices.ContainsFunc(g.sources, func(s *source) bool { return s.File == f && s.head != nil && s.head.IsImport(line) })
}

// citedPaths returns the words of a line that look like paths.
func citedPaths(line string) []string {
	var cited []string
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`()[]<>,;=|", r) }) {
		if strings.Contains(word, "://") {
			continue
		}
		word, _, _ = strings.Cut(word, "#")
		word, _, _ = strings.Cut(word, ":")
		word = strings.TrimRight(word, ".!?")
		isDocument := slices.Contains([]string{".md", ".rst", ".adoc"}, path.Ext(word)) && word[0] != '.'
		if (strings.Contains(word, "/") || isDocument) && strings.Trim(word, "./") != "" && !strings.ContainsAny(word, `*${}%\~@+&^!?`) && !strings.Contains(word, "//") {
			cited = append(cited, word)
		}
	}
	return cited
}

// resolvePath tries the root and the citing file's folder. Words such as "and/or",
// "text/html" and "a/b.c" are paths only if they are found, or clearly meant as one.
func resolvePath(tracked []string, from, cited string) (Reference, bool) {
	for _, candidate := range []string{path.Join(".", cited), path.Join(path.Dir(from), cited)} {
		if isTracked(tracked, candidate) && (strings.Contains(strings.Trim(cited, "/"), "/") || path.Ext(cited) != "" || cited[0] != '/') {
			return Reference{Text: cited, Path: candidate, Found: true}, true
		}
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(cited, "./"), "/")
	extension := path.Ext(cited)
	namesFile := graph.IsKnownExtension(extension)
	underRoot := first != "" && first != ".." && isTracked(tracked, first)
	isHost := strings.Contains(strings.Trim(first, "."), ".") && strings.Contains(cited, "/")
	meant := cited[0] != '/' && !isHost && (namesFile || underRoot && (extension != "" || strings.HasSuffix(cited, "/")))
	// A path is often written from a package's or a test suite's own root.
	if meant && strings.Contains(cited, "/") && cited[0] != '.' && !underRoot {
		tail := "/" + cited
		if at := slices.IndexFunc(tracked, func(name string) bool { return strings.HasSuffix(name, tail) }); at >= 0 {
			return Reference{Text: cited, Path: tracked[at], Found: true}, true
		}
	}
	return Reference{Text: cited}, meant
}

// isTracked reports whether a path is a file or a folder among the sorted paths.
func isTracked(tracked []string, name string) bool {
	if _, found := slices.BinarySearch(tracked, name); found {
		return true
	}
	at, _ := slices.BinarySearch(tracked, name+"/")
	return at < len(tracked) && strings.HasPrefix(tracked[at], name+"/")
}

type citedRecord struct {
	text   string
	number int
}

func citedRecords(line string) []citedRecord {
	if !strings.Contains(line, "ADR") && !strings.Contains(line, "adr") && !strings.Contains(line, "Adr") {
		return nil
	}
	var cited []citedRecord
	for _, match := range recordPattern().FindAllStringSubmatch(line, -1) {
		number, _ := strconv.Atoi(match[1])
		cited = append(cited, citedRecord{match[0], number})
	}
	return cited
}

// recordsIn maps each number to the first decision record that has it.
func recordsIn(tracked []string) map[int]string {
	records := map[int]string{}
	for _, name := range slices.Backward(tracked) {
		if lower := strings.ToLower(name); !strings.Contains(lower, "adr") && !strings.Contains(lower, "decision") {
			continue
		}
		if match := recordFile().FindStringSubmatch(name); match != nil {
			number, _ := strconv.Atoi(match[1])
			records[number] = name
		}
	}
	return records
}

func (g *gathering) resolveRecord(cited, record string) Reference {
	if record == "" {
		return Reference{Text: cited}
	}
	// A record that cannot be read is still there, only without a heading.
	text, _ := g.snap.Lines(review.Head, record, 1, maxHeadingLine)
	heading := headingOf(text)
	return Reference{Text: cited, Path: record, Found: true, Heading: strings.ToValidUTF8(heading[:min(len(heading), maxHeadingBytes)], "")}
}

// headingOf returns the first heading, or else the title in the front matter or the first line of text.
func headingOf(text []string) string {
	fallback, inFrontMatter := "", false
	for i, line := range text {
		switch line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); {
		case line == "---" && (i == 0 || inFrontMatter):
			inFrontMatter = i == 0
		case inFrontMatter:
			if title, ok := strings.CutPrefix(line, "title:"); ok {
				fallback = strings.Trim(title, ` "'`)
			}
		case strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "= "):
			return strings.TrimSpace(line[2:])
		case fallback == "":
			fallback = strings.Trim(line, "#=- ")
		}
	}
	return fallback
}
