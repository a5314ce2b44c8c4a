package lens

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Limits of one source.
const (
	maxFileBytes = 256 << 10
	maxFiles     = 500
	maxDepth     = 8
)

// familyFile holds a folder's settings and shared brief.
const familyFile = "_family"

// folder is a tree of Markdown files.
type folder struct {
	fsys fs.FS
	root string
	// source is the lenses' Source; prefix turns a path in fsys into one that the user knows.
	source, prefix string
	// hostile is set for a repository's files, whose links could lead to anything on this machine.
	hostile bool
}

// document is one Markdown file of a folder.
type document struct {
	// name is the path below the folder, in lower case and without its extension.
	name, where, text string
}

func readRepository(root fs.FS) ([]entry, error) {
	for _, name := range []string{path.Dir(RepositoryFolder), RepositoryFolder} {
		info, err := fs.Lstat(root, name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, nil
		case err != nil:
			return nil, fmt.Errorf("cannot read the repository's lenses: %w", err)
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, linkError(name)
		case !info.IsDir():
			return nil, fmt.Errorf("%s is not a folder: move it away, or pass a list of lenses to --lenses", name)
		}
	}
	return folder{fsys: root, root: RepositoryFolder, source: "repository", hostile: true}.read()
}

func linkError(name string) error {
	return fmt.Errorf("%s is a symbolic link, which a repository's lenses may not be: replace it with what it points to", name)
}

// folderAt is the folder dir of the repository if inside is set, else of this machine.
func (s Sources) folderAt(dir string, inside bool) folder {
	if inside {
		return folder{fsys: s.Repository, root: dir, source: dir}
	}
	return folder{fsys: os.DirFS(dir), root: ".", source: dir, prefix: dir}
}

// readPath reads what --lenses names: a folder, a list, or a single lens.
func (s Sources) readPath(name string) (entries []entry, err error) {
	stat := os.Stat
	if s.PathsInRepository {
		stat = func(name string) (fs.FileInfo, error) { return fs.Stat(s.Repository, name) }
	}
	info, err := stat(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read lenses from %s: %w", name, cause(err))
	}
	if info.IsDir() {
		if entries, err = s.folderAt(name, s.PathsInRepository).read(); err == nil && len(entries) == 0 {
			err = fmt.Errorf("%s holds no lens: a lens is a Markdown file", name)
		}
		return entries, err
	}
	parent := s.folderAt(filepath.Dir(name), s.PathsInRepository)
	text, err := parent.text(path.Join(parent.root, filepath.Base(name)))
	if err != nil {
		return nil, err
	}
	if stem, ok := markdownStem(filepath.Base(name)); ok {
		e, err := parseLens(document{stem, name, text}, name)
		return []entry{e}, err
	}
	return parseList(text, name)
}

func (f folder) read() ([]entry, error) {
	documents, err := f.documents()
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, d := range documents {
		e, err := parseLens(d, f.source)
		if path.Base(d.name) == "readme" {
			if err == nil && (e.paths != nil || e.needs != nil || e.effort != "" || e.dormant != nil) {
				return nil, fmt.Errorf("%s holds lens settings, but a README is for people: rename it %s.md to give them to its folder", d.where, familyFile)
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// documents reads the folder's Markdown files, in the order of their paths. Hidden files are left out.
func (f folder) documents() (documents []document, err error) {
	err = fs.WalkDir(f.fsys, f.root, func(name string, d fs.DirEntry, err error) error {
		below := strings.TrimPrefix(name, f.root+"/")
		stem, markdown := markdownStem(below)
		switch {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", f.where(name), cause(err))
		case name == f.root:
			return nil
		case strings.HasPrefix(d.Name(), ".") && d.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(d.Name(), "."):
			return nil
		case f.hostile && d.Type()&fs.ModeSymlink != 0:
			return linkError(name)
		case d.IsDir() && strings.Count(below, "/") >= maxDepth:
			return fmt.Errorf("%s is nested deeper than the limit of %d folders", f.where(name), maxDepth)
		case !d.IsDir() && strings.HasSuffix(stem, ".md") && strings.EqualFold(path.Ext(name), ".txt"):
			return fmt.Errorf("%s is not read under that name: drop the .txt that an editor added", f.where(name))
		case d.IsDir() || !markdown:
			return nil
		case f.hostile && !d.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file", name)
		case len(documents) == maxFiles:
			return fmt.Errorf("%s holds more than the limit of %d Markdown files", f.where(f.root), maxFiles)
		}
		text, err := f.text(name)
		documents = append(documents, document{stem, f.where(name), text})
		return err
	})
	return documents, err
}

func (f folder) where(name string) string { return filepath.Join(f.prefix, name) }

func (f folder) text(name string) (string, error) {
	text, err := textfile.ReadExact(f.fsys, name, maxFileBytes)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", f.where(name), cause(err))
	}
	return string(text), nil
}

// cause drops the path that a file system puts in its errors, which is not the one the user gave.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

func markdownStem(name string) (string, bool) {
	name = strings.ToLower(name)
	ext := path.Ext(name)
	return strings.TrimSuffix(name, ext), ext == ".md" || ext == ".markdown"
}
