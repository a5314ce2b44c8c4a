package launch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
)

const bundleFolder = "bundles"

// BundleDir is a place for a run's bundle where the user named none. It lasts as long as the run.
func (s *Site) BundleDir(runID string) (string, error) {
	if state := s.StateDir(); state != "" {
		return filepath.Join(state, bundleFolder, runID), nil
	}
	return os.MkdirTemp("", "tribunal-"+runID)
}

// Pruned counts what Prune removed.
type Pruned struct {
	store.Pruned
	Snapshots int `json:"snapshots"`
	// Fetched counts whole mirrors and folders of fetched commits.
	Fetched int `json:"fetched"`
}

// Prune keeps the latest runs of each review, and removes the snapshots, bundles and fetched commits that no run needs.
func (s *Site) Prune(ctx context.Context, keep int) (pruned Pruned, err error) {
	st, err := s.Store(ctx)
	if err != nil {
		return pruned, err
	}
	if pruned.Pruned, err = st.Prune(ctx, keep); err != nil || s.StateDir() == "" {
		return pruned, err
	}
	heads, err := st.Heads(ctx)
	if err != nil {
		return pruned, err
	}
	if pruned.Snapshots, err = snapshot.Prune(s.StateDir(), func(head string) bool { return heads[head] }); err != nil {
		return pruned, err
	}
	if pruned.Fetched, err = PruneFetched(ctx, s.StateDir(), s.Environ, time.Now()); err != nil {
		return pruned, err
	}
	dir := filepath.Join(s.StateDir(), bundleFolder)
	bundles, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return pruned, err
	}
	for _, bundle := range bundles {
		_, err := st.Run(ctx, bundle.Name())
		if errors.Is(err, store.ErrNotFound) {
			err = os.RemoveAll(filepath.Join(dir, bundle.Name()))
		}
		if err != nil {
			return pruned, err
		}
	}
	return pruned, nil
}
