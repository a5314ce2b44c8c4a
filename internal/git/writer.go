package git

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
)

const folderMode uint32 = 0o40000

// Writer writes loose objects into a private folder. Git itself is not asked to:
// on writing an object that the user already has, it would touch the user's copy.
type Writer struct {
	repo *Repo
	dir  string
	zip  *zlib.Writer
}

// Writer returns a writer into dir. It is not safe for concurrent use.
func (r *Repo) Writer(dir string) *Writer { return &Writer{repo: r, dir: dir} }

// EmptyTree is the id of the tree with no files, which git knows without storing it.
func (r *Repo) EmptyTree() string { return r.id("tree", nil) }

func (r *Repo) hash() hash.Hash {
	if r.sha256 {
		return sha256.New()
	}
	return sha1.New()
}

func header(kind string, data []byte) []byte { return fmt.Appendf(nil, "%s %d\x00", kind, len(data)) }

func (r *Repo) id(kind string, data []byte) string {
	h := r.hash()
	h.Write(header(kind, data))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil))
}

// Blob stores a file's content and returns its id.
func (w *Writer) Blob(data []byte) (string, error) { return w.write("blob", data) }

func (w *Writer) write(kind string, data []byte) (string, error) {
	var packed bytes.Buffer
	if w.zip == nil {
		w.zip, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	w.zip.Reset(&packed)
	// Writing to memory cannot fail.
	_, _ = w.zip.Write(header(kind, data))
	_, _ = w.zip.Write(data)
	_ = w.zip.Close()
	id := w.repo.id(kind, data)
	if err := os.MkdirAll(filepath.Join(w.dir, id[:2]), 0o700); err != nil {
		return "", err
	}
	return id, os.WriteFile(filepath.Join(w.dir, id[:2], id[2:]), packed.Bytes(), 0o600)
}

// Converted stores files of the worktree with git's own conversions (line endings,
// encodings) and no filter, and returns their ids.
func (w *Writer) Converted(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	unfiltered, err := w.repo.unfiltered(ctx)
	if err != nil {
		return nil, err
	}
	var list bytes.Buffer
	for _, path := range paths {
		list.WriteString(diff.Quote(path) + "\n")
	}
	out, err := unfiltered.With("GIT_OBJECT_DIRECTORY="+w.dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=").Feed(ctx, &list, "hash-object", "-w", "--stdin-paths")
	return strings.Fields(string(out)), err
}

// Tree stores the tree that the edits make of another, and returns its id. Of two
// edits to one path, the later counts. Only the folders that change are written.
func (w *Writer) Tree(reader *Reader, tree string, edits []Entry) (string, error) {
	entries, err := w.readTree(reader, tree)
	if err != nil {
		return "", err
	}
	below := map[string][]Entry{}
	for _, e := range edits {
		if folder, rest, ok := strings.Cut(e.Path, "/"); ok {
			below[folder] = append(below[folder], Entry{Path: rest, ID: e.ID, Mode: e.Mode})
		} else if e.ID != "" {
			entries[e.Path] = e
		} else if entries[e.Path].Mode != folderMode {
			delete(entries, e.Path)
		}
	}
	empty := w.repo.EmptyTree()
	for name, inner := range below {
		old, id := entries[name], empty
		if old.Mode == folderMode {
			id = old.ID
		}
		if id, err = w.Tree(reader, id, inner); err != nil {
			return "", err
		}
		if id != empty {
			entries[name] = Entry{Path: name, ID: id, Mode: folderMode}
		} else if old.Mode == folderMode {
			delete(entries, name)
		}
	}
	// Git sorts a folder as if its name ended in a slash.
	key := func(e Entry) string {
		if e.Mode == folderMode {
			return e.Path + "/"
		}
		return e.Path
	}
	var data []byte
	for _, e := range slices.SortedFunc(maps.Values(entries), func(a, b Entry) int { return cmp.Compare(key(a), key(b)) }) {
		if data, err = hex.AppendDecode(fmt.Appendf(data, "%o %s\x00", e.Mode, e.Path), []byte(e.ID)); err != nil {
			return "", err
		}
	}
	return w.write("tree", data)
}

func (w *Writer) readTree(reader *Reader, id string) (map[string]Entry, error) {
	object, err := reader.Read(id)
	if err != nil {
		return nil, err
	}
	entries, size := map[string]Entry{}, w.repo.hash().Size()
	for data := object.Data; len(data) > 0; {
		label, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < size {
			return nil, errors.New("tree " + id + " is damaged: run `git fsck`")
		}
		mode, name, _ := strings.Cut(string(label), " ")
		entries[name], data = Entry{Path: name, ID: hex.EncodeToString(rest[:size]), Mode: diff.ParseMode(mode)}, rest[size:]
	}
	return entries, nil
}
