package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
)

// freezeEdits lays uncommitted work over the head. It returns the reason for each file that it left unread.
func (s *Snapshot) freezeEdits(ctx context.Context, status git.Status, stateDir string) (map[string]string, error) {
	if len(status.Staged)+len(status.Unstaged) == 0 {
		return nil, nil
	}
	folder, err := newFolder(stateDir)
	if err != nil {
		return nil, err
	}
	s.folder, s.closers = folder, append(s.closers, folder.release)
	w := &worktree{repo: s.repo, reader: s.reader, beneath: s.Head, writer: s.repo.Writer(folder.dir), unread: map[string]string{}}
	edits, err := w.store(ctx, status.Unstaged)
	if err != nil {
		return nil, err
	}
	head, err := w.writer.Tree(s.reader, s.Head, slices.Concat(status.Staged, edits))
	if err != nil || head == s.Head {
		return w.unread, err
	}
	if err := folder.keep(head, s.Head); err != nil {
		return nil, err
	}
	s.Head, s.HeadCommit = head, ""
	s.use(s.repo.WithObjects(folder.dir))
	return w.unread, nil
}

// worktree stores the files that differ from the index.
type worktree struct {
	repo   *git.Repo
	reader *git.Reader
	writer *git.Writer
	root   *os.Root
	// beneath is the tree of the last commit.
	beneath string
	unread  map[string]string
}

func (w *worktree) store(ctx context.Context, files []git.Entry) (edits []git.Entry, err error) {
	paths := make([]string, len(files))
	for i, e := range files {
		paths[i] = e.Path
	}
	attributes, err := w.repo.Attributes(ctx, paths, "filter", "ident", "working-tree-encoding", "text")
	if err != nil {
		return nil, err
	}
	filtered, err := w.filtered(ctx, paths, attributes)
	if err != nil {
		return nil, err
	}
	if w.root, err = os.OpenRoot(w.repo.Root); err != nil {
		return nil, err
	}
	defer w.root.Close()
	var converted []git.Entry
	for _, e := range files {
		var convert bool
		switch {
		case e.Mode == 0:
			e.ID = ""
		case e.Mode == diff.Submodule:
			e.ID, err = w.repo.SubmoduleHead(ctx, e.Path)
		case strings.HasSuffix(e.Path, "/"):
			w.unread[strings.TrimSuffix(e.Path, "/")] = "a repository of its own"
			continue
		case filtered[e.Path] != "":
			w.unread[e.Path] = fmt.Sprintf("uncommitted edits behind the git filter %q, which is never run", filtered[e.Path])
			continue
		default:
			e, convert, err = w.storeFile(e, attributes[e.Path])
		}
		switch {
		case errors.Is(err, ErrTooLarge):
			w.unread[e.Path] = tooLarge
		case errors.Is(err, fs.ErrPermission), errors.Is(err, errNotRegular):
			w.unread[e.Path] = "cannot be read: " + errors.Unwrap(err).Error()
		case errors.Is(err, fs.ErrNotExist):
			edits = append(edits, git.Entry{Path: e.Path})
		case err != nil:
			return nil, err
		case convert:
			converted = append(converted, e)
		default:
			edits = append(edits, e)
		}
		err = nil
	}
	paths = paths[:0]
	for _, e := range converted {
		paths = append(paths, e.Path)
	}
	ids, err := w.writer.Converted(ctx, paths)
	for i, id := range ids {
		converted[i].ID = id
	}
	return append(edits, converted...), err
}

// filtered names the configured filter of each file that has one. The committed
// attributes count too, so that deleting a line of them lays no decrypted file bare.
func (w *worktree) filtered(ctx context.Context, paths []string, attributes git.Attributes) (map[string]string, error) {
	committed, err := w.repo.AttributesAt(ctx, w.beneath, paths, "filter")
	if len(attributes)+len(committed) == 0 || err != nil {
		return nil, err
	}
	configured, err := w.repo.Filters(ctx)
	filtered := map[string]string{}
	for _, path := range paths {
		for _, name := range []string{attributes[path]["filter"], committed[path]["filter"]} {
			if configured[name] {
				filtered[path] = name
			}
		}
	}
	return filtered, err
}

// storeFile stores a file as it is, unless git would convert it.
func (w *worktree) storeFile(e git.Entry, attributes map[string]string) (_ git.Entry, convert bool, err error) {
	info, err := w.root.Lstat(e.Path)
	if err != nil {
		return e, false, err
	}
	var data []byte
	if info.Mode()&fs.ModeSymlink != 0 {
		var target string
		target, err = w.root.Readlink(e.Path)
		data, e.Mode = []byte(target), diff.Symlink
	} else {
		data, err = readRegular(w.root, e.Path)
		if e.Mode == git.Untracked {
			e.Mode = modeOf(info)
		}
		convert = attributes["ident"] == "set" || attributes["working-tree-encoding"] != "" ||
			bytes.Contains(data, []byte("\r\n")) && (attributes["text"] == "set" || !w.hasCRLF(e.ID))
	}
	if err == nil && !convert {
		e.ID, err = w.writer.Blob(data)
	}
	return e, convert, err
}

// hasCRLF reports whether the index has a file with CRLF, in which case git leaves its line endings alone.
func (w *worktree) hasCRLF(id string) bool {
	if id == "" {
		return false
	}
	object, _ := w.reader.Read(id)
	return bytes.Contains(object.Data, []byte("\r\n"))
}

func modeOf(info fs.FileInfo) uint32 {
	if info.Mode()&0o100 != 0 {
		return diff.Executable
	}
	return diff.Regular
}

var errNotRegular = errors.New("not a regular file")

// readRegular reads a file below root. It neither waits for a pipe nor reads without limit.
func readRegular(root *os.Root, path string) ([]byte, error) {
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	case info.Size() > git.MaxObject:
		return nil, ErrTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, git.MaxObject))
	return data.Bytes(), err
}
