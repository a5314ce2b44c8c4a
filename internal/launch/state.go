package launch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/store"
)

// DatabaseVariable selects PostgreSQL.
const DatabaseVariable = "TRIBUNAL_DATABASE_URL"

// StateDir is the state folder, or empty where it cannot be written.
func (s *Site) StateDir() string {
	if s.unwritable() != nil {
		return ""
	}
	return s.Path(config.StateDir(s.Getenv))
}

// probeState writes a file, since a sandbox can refuse what the folder's mode permits.
func (s *Site) probeState() error {
	dir := s.Path(config.StateDir(s.Getenv))
	if dir == "" {
		return errors.New("there is no state folder, since HOME is not set")
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(dir, "probe"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if err == nil {
		// Opening and closing the database would drop this process's locks on it.
		const writable = 2
		if err = syscall.Access(filepath.Join(dir, store.FileName), writable); err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("the state folder %s cannot be written (%w)", dir, err)
}

// Kept reports whether runs outlive the process.
func (s *Site) Kept() bool {
	return s.Options.Store != nil || s.Getenv(DatabaseVariable) != "" || s.unwritable() == nil
}

// Store opens the store once. It fails where nothing can be kept.
func (s *Site) Store(ctx context.Context) (*store.Store, error) {
	if s.opened == nil && !s.Kept() {
		return nil, fmt.Errorf("%w; set TRIBUNAL_STATE to a folder that can", s.unwritable())
	}
	return s.anyStore(ctx)
}

// anyStore falls back to memory only where the state cannot be written. A store
// that is damaged or unreachable is an error: it may hold findings that block.
func (s *Site) anyStore(ctx context.Context) (_ *store.Store, err error) {
	switch {
	case s.Options.Store != nil:
		return s.Options.Store, nil
	case s.opened != nil:
	case s.Kept():
		s.opened, err = store.Open(ctx, store.Options{Dir: s.StateDir(), URL: s.Getenv(DatabaseVariable)})
	default:
		s.opened, err = store.Memory(ctx)
	}
	return s.opened, err
}
