package command

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tribunal-review/tribunal/internal/worker"
)

// exports shares one export of a head between the assignments that are waiting
// or running, and removes it after the last. Each command has its own, so that
// one that gets around the read-only modes cannot mislead another.
type exports struct {
	mu    sync.Mutex
	heads map[string]*export
}

type export struct {
	holders int // guarded by exports.mu

	mu  sync.Mutex
	dir string
}

// hold returns the export's folder. The caller calls release, also after an error.
func (x *exports) hold(ctx context.Context, job *worker.Job, globs []string) (dir string, release func(), err error) {
	x.mu.Lock()
	if x.heads == nil {
		x.heads = map[string]*export{}
	}
	e := x.heads[job.Head]
	if e == nil {
		e = &export{}
		x.heads[job.Head] = e
	}
	e.holders++
	x.mu.Unlock()

	dir, err = e.write(ctx, job, globs)
	return dir, func() {
		x.mu.Lock()
		e.holders--
		last := e.holders == 0
		if last {
			delete(x.heads, job.Head)
		}
		x.mu.Unlock()
		if last && e.dir != "" {
			remove(e.dir)
		}
	}, err
}

// write keeps no failure, since it may be that of one cancelled job.
func (e *export) write(ctx context.Context, job *worker.Job, globs []string) (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.dir != "" {
		return e.dir, nil
	}
	dir, err := os.MkdirTemp("", "tribunal-export-")
	if err != nil {
		return "", err
	}
	if err := job.Export(ctx, dir, globs); err != nil {
		remove(dir)
		return "", err
	}
	e.dir = dir
	return dir, nil
}

// remove deletes a tree whose folders may be read-only. What stays is only temporary files.
func remove(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
