package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// foldersIn is where the state folder keeps the objects of uncommitted work: one
// folder for each snapshot, named by its head and the tree that the edits lie on.
func foldersIn(stateDir string) string { return filepath.Join(stateDir, "snapshots") }

// folder is a private object folder. While it is in use, a shared lock keeps Prune away.
type folder struct {
	dir  string
	lock *os.File
	// lasting is set where the folder is in the state folder, and kept once it is to outlive the process.
	lasting, kept bool
	// secret is set where it holds a secret, and no run needs it any more.
	secret bool
}

func newFolder(stateDir string) (*folder, error) {
	var dir string
	if stateDir != "" && os.MkdirAll(foldersIn(stateDir), 0o700) == nil {
		dir, _ = os.MkdirTemp(foldersIn(stateDir), "new-")
	}
	lasting := dir != ""
	var err error
	if !lasting {
		dir, err = os.MkdirTemp("", "tribunal-snapshot-")
	}
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	held, err := lock(dir, syscall.LOCK_SH)
	return &folder{dir: dir, lock: held, lasting: lasting}, err
}

func lock(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// A file system without locks loses only the protection from a prune at the same moment.
	if err := syscall.Flock(int(file.Fd()), how); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// keep gives the folder its lasting name. If an equal snapshot already has that, its folder is used.
func (f *folder) keep(head, beneath string) error {
	if !f.lasting {
		return nil
	}
	name := filepath.Join(filepath.Dir(f.dir), head+"-"+beneath)
	if err := os.Rename(f.dir, name); err != nil {
		held, lockErr := lock(name, syscall.LOCK_SH)
		if lockErr != nil {
			return err
		}
		// The earlier folder may lean on staged objects that git has since dropped.
		err = errors.Join(moveObjects(f.dir, name), f.release())
		if f.lock = held; err != nil {
			return err
		}
	}
	f.dir, f.kept = name, true
	return nil
}

func moveObjects(from, to string) error {
	objects, err := fs.Glob(os.DirFS(from), "??/*")
	for _, object := range objects {
		target := filepath.Join(to, object)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700), os.Rename(filepath.Join(from, object), target))
	}
	return err
}

// DropSecrets has Close remove the frozen objects, if an uncommitted edit among them
// adds a secret. Open then gives the run's stored files, which are masked.
func (s *Snapshot) DropSecrets() {
	if s.folder == nil {
		return
	}
	for _, f := range s.Files {
		if id := f.NewBlob; len(s.hits[f.Path]) > 0 && len(id) > 2 {
			_, err := os.Stat(filepath.Join(s.folder.dir, id[:2], id[2:]))
			s.folder.secret = s.folder.secret || err == nil
		}
	}
}

func (f *folder) release() error {
	// An equal snapshot may still read the folder; the last one to close removes it.
	if f.kept && (!f.secret || syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil) {
		return f.lock.Close()
	}
	return errors.Join(os.RemoveAll(f.dir), f.lock.Close())
}

// keptFolders lists the object folders of the snapshots with a given head.
func keptFolders(stateDir, head string) (dirs []string) {
	if stateDir == "" {
		return nil
	}
	parent, _ := filepath.Abs(foldersIn(stateDir))
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), head+"-") {
			dirs = append(dirs, filepath.Join(parent, e.Name()))
		}
	}
	return dirs
}

// Prune removes the objects of each snapshot that is not in use and whose head is not to be kept. It returns how many went.
func Prune(stateDir string, keep func(headTree string) bool) (removed int, err error) {
	entries, err := os.ReadDir(foldersIn(stateDir))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, e := range entries {
		if head, _, _ := strings.Cut(e.Name(), "-"); head != "new" && keep(head) {
			continue
		}
		dir := filepath.Join(foldersIn(stateDir), e.Name())
		if held, inUse := lock(dir, syscall.LOCK_EX|syscall.LOCK_NB); inUse == nil {
			if err := errors.Join(os.RemoveAll(dir), held.Close()); err != nil {
				return removed, err
			}
			removed++
		}
	}
	return removed, err
}
