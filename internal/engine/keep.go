package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
)

// keepBatch bounds the text that one transaction stores.
const keepBatch = 512 << 10

type sideFile struct {
	side review.Side
	name string
}

// Keep stores the changed files, so that the run outlives git's objects.
func (p *Pass) Keep(ctx context.Context) error {
	// Start stores the patch, unless its process died just after storing the run.
	missing, err := p.store.MissingBlobs(ctx, p.rec.Run.ID, []string{p.rec.Plan.PatchBlob})
	if err == nil && len(missing) > 0 {
		err = p.store.PutBlobs(ctx, p.rec.Run.ID, map[string][]byte{p.rec.Plan.PatchBlob: p.snap.Patch()})
	}
	if err != nil {
		return err
	}
	files := map[string]sideFile{}
	for _, f := range p.snap.Files {
		switch {
		case f.Excluded != "":
		case f.NewBlob != "":
			files[f.NewBlob] = sideFile{review.Head, f.Path}
		case f.OldBlob != "":
			files[f.OldBlob] = sideFile{review.Base, f.Path}
		}
	}
	return p.keep(ctx, files)
}

// keepCited stores the files that findings point at, and that Keep does not.
func (p *Pass) keepCited(ctx context.Context, findings []review.Finding) error {
	files := map[string]sideFile{}
	for i := range findings {
		for _, at := range cited(findings[i].Claim) {
			side := cmp.Or(at.Side, review.Head)
			if f := p.snap.File(at.Path); f != nil && f.Excluded == "" && side == review.Head {
				continue
			}
			if id := p.snap.BlobID(side, nameOn(p.snap, side, at.Path)); id != "" {
				files[id] = sideFile{side, at.Path}
			}
		}
	}
	return p.keep(ctx, files)
}

// keep stores, masked, those of the files that the store lacks. They are given by blob id.
func (p *Pass) keep(ctx context.Context, files map[string]sideFile) error {
	if len(files) == 0 {
		return nil
	}
	missing, err := p.store.MissingBlobs(ctx, p.rec.Run.ID, slices.Sorted(maps.Keys(files)))
	if err != nil {
		return err
	}
	batch, size := map[string][]byte{}, 0
	for i, id := range missing {
		// A file that is too large to read is shown by its hunks alone.
		if lines, err := p.lines(files[id].side, files[id].name); err == nil {
			batch[id] = joinLines(lines)
			size += len(batch[id])
		}
		if size > keepBatch || i == len(missing)-1 {
			if err := p.store.PutBlobs(ctx, p.rec.Run.ID, batch); err != nil {
				return err
			}
			batch, size = map[string][]byte{}, 0
		}
	}
	return nil
}
