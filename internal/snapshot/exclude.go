package snapshot

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
)

// The reasons for which a file is excluded.
const (
	lockfile   = "lockfile"
	vendored   = "vendored"
	generated  = "generated"
	binary     = "binary"
	submodule  = "submodule"
	lfsPointer = "Git LFS pointer"
	tooLarge   = "larger than 32 MB"
)

// rules decide what is excluded. Whatever the head says about itself counts for
// nothing: marks and attributes come from the base, and a file that moves must
// be excluded under both of its names.
type rules struct {
	generated, include []string
	attributes         git.Attributes
	// marked holds the files that the base and the head both mark as generated.
	marked map[string]bool
}

func (r rules) reason(f *diff.File) string {
	byName := r.byName(f.Path)
	if r.byName(f.BasePath()) == "" || matchesAny(r.include, f.Path) {
		byName = ""
	}
	switch {
	case f.Change != diff.Added && f.Change != diff.Deleted && len(f.Hunks) == 0 && !f.Binary && f.Excluded == "":
		// A pure rename or a change of mode holds nothing to review, and is covered.
		return ""
	case byName != "":
		return byName
	case f.Excluded != "":
		return f.Excluded
	case f.Binary:
		return binary
	case (f.OldMode == diff.Submodule || f.Change == diff.Added) && (f.NewMode == diff.Submodule || f.Change == diff.Deleted):
		return submodule
	case isPointer(f):
		return lfsPointer
	case r.marked[f.Path] && !matchesAny(r.include, f.Path) && !r.says(f.Path, "linguist-generated", "unset", "false"):
		return generated
	}
	return ""
}

func (r rules) says(name, attribute string, values ...string) bool {
	return slices.Contains(values, r.attributes[name][attribute])
}

func (r rules) byName(name string) string {
	dir, base := path.Split(name)
	switch {
	case listed(lockfileNames, base):
		return lockfile
	case r.says(name, "linguist-vendored", "set", "true"),
		!r.says(name, "linguist-vendored", "unset", "false") && slices.ContainsFunc(strings.Split(dir, "/"), func(d string) bool { return listed(vendorFolders, d) }):
		return vendored
	case matchesAny(r.generated, name), r.says(name, "linguist-generated", "set", "true"),
		!r.says(name, "linguist-generated", "unset", "false") && hasGeneratedName(base):
		return generated
	case r.says(name, "diff", "unset"):
		return binary + " (-diff in .gitattributes)"
	}
	return ""
}

// What decides on exclusion in a .gitattributes file.
var attributeNames = []string{"linguist-generated", "linguist-vendored", "diff"}

// bothNames lists the files' paths in the base and in the head.
func bothNames(files []*diff.File) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path, f.BasePath())
	}
	return slices.Compact(paths)
}

// markedGenerated finds the files whose header said "generated" in the base, and still does.
func (s *Snapshot) markedGenerated(files []*diff.File) (map[string]bool, error) {
	var older []*diff.File
	var entries []git.Entry
	for _, f := range files {
		if e := s.base.known[f.BasePath()]; e.ID != "" && e.Mode != diff.Submodule && !hasBinaryName(f.Path) {
			older, entries = append(older, f), append(entries, e)
		}
	}
	marked := map[string]bool{}
	err := s.each(s.base, s.reader, entries, func(i int, data []byte) {
		if hasGeneratedHeader(data) {
			marked[older[i].Path] = true
		}
	})
	for _, f := range older {
		if marked[f.Path] && f.Change != diff.Deleted {
			data, _ := s.Raw(review.Head, f.Path)
			marked[f.Path] = hasGeneratedHeader(data)
		}
	}
	return marked, err
}

var generatedMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*(?:@generated\b|<auto-?generated|.*\b(?:auto-?)?generated\b.*\bdo not (?:edit|modify)\b)`)
})

// headerBytes is how far into a file a mark is looked for; a licence may come first.
const headerBytes = 2 << 10

// hasGeneratedHeader looks for a generator's mark in the comments that open a file.
// A generator's own source holds that mark too, but only further down, in its code.
func hasGeneratedHeader(data []byte) bool {
	header := bytes.TrimPrefix(data[:min(len(data), headerBytes)], []byte("\ufeff"))
	if !bytes.Contains(bytes.ToLower(header), []byte("generated")) {
		return false
	}
	inBlock := false
	for line := range bytes.Lines(header) {
		text := strings.TrimSpace(string(line))
		inBlock = inBlock || strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "<!--")
		if !inBlock && text != "" && !strings.Contains("/#-;%<", text[:1]) {
			return false
		}
		if generatedMark().MatchString(text) {
			return true
		}
		inBlock = inBlock && !strings.Contains(text, "*/") && !strings.Contains(text, "-->")
	}
	return false
}

var pointerLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(version https://git-lfs\.github\.com/spec/v1|oid sha256:[0-9a-f]+|size \d+)$`)
})

// isPointer reports whether both sides of a file are, as far as they exist, Git LFS pointers.
func isPointer(f *diff.File) bool {
	return len(f.Hunks) == 1 && max(f.Hunks[0].OldStart, f.Hunks[0].NewStart) == 1 && strings.HasPrefix(f.Hunks[0].Lines[0].Text, "version https:") &&
		!slices.ContainsFunc(f.Hunks[0].Lines, func(l diff.Line) bool { return !pointerLine().MatchString(l.Text) })
}

// isSource decides on a file that git takes for binary: it is source if it was
// text, reads as text, or is named or starts like a program and is not pure noise.
func isSource(f *diff.File, before, after []byte) bool {
	if f.Change == diff.Deleted {
		after = before
	}
	switch share := textShare(after); {
	case bytes.HasPrefix(after, []byte("\x00GITCRYPT")) && share < 0.9:
		return false
	case len(before) > 0 && !bytes.Contains(before, []byte{0}), bytes.HasPrefix(after, []byte("#!")):
		return true
	case hasBinaryName(f.Path):
		return false
	case hasSourceName(f.Path):
		// MPEG video shares its suffix with TypeScript, and starts each packet of 188 bytes with a G.
		return len(after) <= 188 || after[0] != 'G' || after[188] != 'G' || share >= 0.9
	default:
		return share >= 0.9
	}
}

// textShare is the part of data that is printable.
func textShare(data []byte) float64 {
	odd := 0
	for _, r := range string(data) {
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\r' && r != '\t' {
			odd++
		}
	}
	return 1 - float64(odd)/float64(max(len(data), 1))
}

// IsBinary reports whether a file's content is not worth showing. A changed file that has hunks is text.
func (s *Snapshot) IsBinary(path string, data []byte) bool {
	if f := s.File(path); f != nil && len(f.Hunks) > 0 {
		return false
	}
	start := data[:min(len(data), 8000)]
	return bytes.Contains(start, []byte{0}) && textShare(start) < 0.9
}
