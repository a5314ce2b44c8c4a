package analyzer

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// maxBases bounds a chain of base ids, which may be a loop.
const maxBases = 8

type sarifArtifact struct {
	URI, URIBaseID string
	Index          *int
}

// path spells an artifact's location as a clean path with slashes. It is only
// ever compared with the names of changed files, never opened.
func (run sarifRun) path(a sarifArtifact) string {
	if i := a.Index; a.URI == "" && i != nil && 0 <= *i && *i < len(run.Artifacts) {
		a = run.Artifacts[*i].Location
	}
	name := uriPath(a.URI)
	for range maxBases {
		if a = run.OriginalURIBaseIDs[a.URIBaseID]; a.URI != "" && !path.IsAbs(name) {
			name = uriPath(a.URI) + "/" + name
		}
	}
	return path.Clean(name)
}

func uriPath(uri string) string {
	if unescaped, err := url.PathUnescape(uri); err == nil {
		uri = unescaped
	}
	uri = strings.ReplaceAll(uri, `\`, "/")
	if scheme, rest, ok := strings.Cut(uri, ":"); ok && (len(scheme) == 1 || strings.EqualFold(scheme, "file")) {
		return "/" + strings.TrimLeft(rest, "/")
	}
	return uri
}

// changedFiles matches a linter's paths with the change's.
type changedFiles struct {
	snap  *snapshot.Snapshot
	root  string
	lines map[string]addedLines
	// byEnding lists the changed files by a slash and their path, and by what follows each slash, as spelled gives them.
	byEnding map[string][]string
	// names remembers what each of the linter's paths came to.
	names map[string]string
}

func newChangedFiles(snap *snapshot.Snapshot, root string) *changedFiles {
	c := &changedFiles{snap, filepath.ToSlash(root), map[string]addedLines{}, map[string][]string{}, map[string]string{}}
	for _, f := range snap.Files {
		c.lines[f.Path] = addedTo(f)
		for ending, more := spelled("/"+f.Path), true; more; _, ending, more = strings.Cut(ending, "/") {
			c.byEnding[ending] = append(c.byEnding[ending], f.Path)
		}
	}
	return c
}

// find returns the file that a path means, and its added lines if it has any.
func (c *changedFiles) find(given string) (string, addedLines) {
	name, known := c.names[given]
	if !known {
		name = c.resolve(given)
		c.names[given] = name
	}
	return name, c.lines[name]
}

// resolve allows for a linter that ran in another checkout, where the longest
// ending that is a file of the head is meant, or in a subfolder, where the path
// must be the ending of exactly one changed file.
func (c *changedFiles) resolve(given string) string {
	if name, ok := strings.CutPrefix(given, c.root+"/"); ok && c.root != "" {
		return cmp.Or(c.changed(name), name)
	}
	for name, more := given, true; more; _, name, more = strings.Cut(name, "/") {
		if changed := c.changed(name); changed != "" {
			return changed
		}
		if name != "" && !path.IsAbs(name) && c.snap.BlobID(review.Head, name) != "" {
			return name
		}
		if !path.IsAbs(given) {
			break
		}
	}
	if found := c.byEnding[spelled(given)]; len(found) == 1 {
		return found[0]
	}
	return ""
}

// changed returns the changed file of that name, as git spells it.
func (c *changedFiles) changed(name string) string {
	if c.lines[name] != nil {
		return name
	}
	if same := c.byEnding[spelled("/"+name)]; len(same) == 1 {
		return same[0]
	}
	return ""
}

// spelled evens out how systems write one name: macOS decomposes accents, and JSON replaces what is not UTF-8.
func spelled(name string) string { return norm.NFC.String(string([]rune(name))) }
