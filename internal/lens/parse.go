package lens

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// parseLens reads a lens's or a family's Markdown file.
func parseLens(d document, source string) (entry, error) {
	e := entry{source: source, where: d.where}
	settings, body, err := frontMatter(d)
	if err != nil {
		return e, err
	}
	if body == d.text && startsWithSettings(body) {
		return e, fmt.Errorf("%s starts with settings that would be read as its text: put a line of --- above and below them", d.where)
	}
	name := d.name
	if e.family = path.Base(name) == familyFile; e.family {
		name = path.Dir(name)
	}
	if name != "." {
		if e.id, err = parseID(name); err != nil {
			return e, fmt.Errorf("%s: %w", d.where, err)
		}
	}
	if err := e.set(settings, ""); err != nil {
		return e, err
	}
	e.brief = strings.TrimSpace(e.brief + "\n\n" + body)
	return e, nil
}

// startsWithSettings reports whether a text opens with a setting, as where the front matter's dashes were left out.
func startsWithSettings(text string) bool {
	for line := range strings.Lines(text) {
		if strings.Trim(line, "-–—+ \t\n") == "" {
			continue
		}
		// Prose may open with "Summary:" or "When:", but not in lower case.
		key, _, found := strings.Cut(line, ":")
		return found && slices.Contains([]string{"id", "summary", "description", "when", "when.paths", "effort", "dormant", "needs"}, key)
	}
	return false
}

// frontMatter splits a Markdown file into its settings, if it has any, and its text.
func frontMatter(d document) (settings value, body string, err error) {
	lines := strings.Split(d.text, "\n")
	open := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if open < 0 || strings.TrimSpace(lines[open]) != "---" {
		return value{}, d.text, nil
	}
	for i := open + 1; i < len(lines); i++ {
		if line := strings.TrimRightFunc(lines[i], unicode.IsSpace); line == "---" || line == "..." {
			// Blank lines in place of the opening keep the file's line numbers.
			settings, err = parseYAML(strings.Repeat("\n", open+1)+strings.Join(lines[open+1:i], "\n"), d.where)
			return settings, strings.Join(lines[i+1:], "\n"), err
		}
	}
	return value{}, "", fmt.Errorf("%s:%d: the front matter never ends: close it with a line of ---", d.where, open+1)
}

// parseList reads a JSON or YAML list of lenses, bare or under the key "lenses".
func parseList(text, name string) ([]entry, error) {
	list, err := parseYAML(text, name)
	if err != nil {
		return nil, err
	}
	if fields, err := list.fields(); err == nil && len(fields) == 1 && fields[0].key == "lenses" {
		list = fields[0].value
	}
	items, ok := list.items()
	switch {
	case !ok || len(items) == 0:
		return nil, fmt.Errorf("%s holds no list of lenses: write a JSON or YAML list of entries with an id and a brief", name)
	case len(items) > maxFiles:
		return nil, fmt.Errorf("%s holds more than the limit of %d lenses", name, maxFiles)
	}
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = entry{source: name, where: item.where()}
		if err := entries[i].set(item, ""); err != nil {
			return nil, err
		}
		if entries[i].id == "" {
			return nil, fmt.Errorf("%s: this lens has no id", item.where())
		}
	}
	return entries, nil
}

// set applies a mapping of settings, whose keys are below prefix.
func (e *entry) set(settings value, prefix string) error {
	fields, err := settings.fields()
	if err != nil {
		return err
	}
	for _, f := range fields {
		key := prefix + f.key
		if key == "when" {
			if err := e.set(f.value, "when."); err != nil {
				return err
			}
		} else if err := e.setKey(key, f.value); err != nil {
			return fmt.Errorf("%s: %s: %w", f.where, key, err)
		}
	}
	return nil
}

func (e *entry) setKey(key string, v value) (err error) {
	switch key {
	case "id":
		if e.id, err = v.text(); err == nil {
			e.id, err = parseID(e.id)
		}
	case "summary", "description":
		e.summary, err = v.text()
		e.summary = strings.Join(strings.Fields(e.summary), " ")
	case "brief":
		e.brief, err = v.text()
	case "effort":
		e.effort, err = v.word("low", "medium", "high")
	case "dormant":
		var word string
		if word, err = v.word("true", "false", "yes", "no"); word != "" {
			e.dormant = new(word == "true" || word == "yes")
		}
	case "needs":
		e.needs, err = v.list(func(text string) (string, error) { return oneOf(text, Intent, Checks) })
	case "when.paths":
		e.paths, err = v.list(parseGlob)
	default:
		err = fmt.Errorf("unknown key: use id, summary, brief, when.paths, effort, dormant or needs")
	}
	return err
}

func parseGlob(glob string) (string, error) {
	return glob, textfile.CheckGlob(strings.TrimPrefix(glob, "!"))
}

// spelt writes a name as an id: in lower case, with hyphens for spaces, and with
// the accents composed that a file's name on macOS may hold apart.
func spelt(name string) string {
	return norm.NFC.String(strings.Join(strings.Fields(strings.ToLower(name)), "-"))
}

func parseID(name string) (string, error) {
	id := spelt(name)
	for part := range strings.SplitSeq(id, "/") {
		for i, r := range part + "." {
			if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !unicode.IsMark(r) && !strings.ContainsRune("-_.+#", r)) {
				return "", fmt.Errorf("%q cannot be a lens's id: start each part with a letter or digit, and go on with those or - _ . + # (a folder's settings go in %s.md)", name, familyFile)
			}
		}
	}
	if id == "verify" {
		return "", fmt.Errorf("the id %q stands for the verifier: choose another", id)
	}
	return id, nil
}
