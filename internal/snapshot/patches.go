package snapshot

import (
	"slices"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/diff"
)

// patchLife is how long a parsed patch is kept. A server reopens a run for each
// call on it, and an agent makes thousands; an idle one should hold no patch.
const patchLife = 20 * time.Second

// patches holds a []*diff.File by the id of its patch, which is a hash of the content.
var patches sync.Map

// ReadPatch parses the patch that a run stored. The files are shared between callers, who must not change them.
func ReadPatch(id string, blob func(id string) ([]byte, error)) ([]*diff.File, error) {
	if files, known := patches.Load(id); known {
		return slices.Clone(files.([]*diff.File)), nil
	}
	patch, err := blob(id)
	if err != nil {
		return nil, err
	}
	files, err := diff.Sections(string(patch))
	if err != nil {
		return nil, err
	}
	patches.Store(id, files)
	time.AfterFunc(patchLife, func() { patches.Delete(id) })
	return slices.Clone(files), nil
}
