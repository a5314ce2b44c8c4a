package store

import (
	"context"
	"maps"
	"slices"
)

const linkBlob = `INSERT INTO run_blobs (blob_id, run_id) SELECT id, CAST(? AS TEXT) FROM blobs`

// PutBlobs stores contents by id, and keeps them for as long as the run.
func (s *Store) PutBlobs(ctx context.Context, runID string, blobs map[string][]byte) error {
	// One order for all writers, so that two with the same blobs cannot deadlock.
	ids := slices.Sorted(maps.Keys(blobs))
	return s.write(ctx, func(t *tx) error {
		for _, id := range ids {
			content := blobs[id]
			if content == nil {
				content = []byte{}
			}
			if err := t.exec(`INSERT INTO blobs (id, content) VALUES (?, ?) ON CONFLICT DO NOTHING`, id, content); err != nil {
				return err
			}
		}
		_, err := t.link(runID, ids)
		return err
	})
}

// MissingBlobs returns the ids that the store lacks, and keeps the others for as long as the run.
func (s *Store) MissingBlobs(ctx context.Context, runID string, ids []string) (missing []string, err error) {
	err = s.write(ctx, func(t *tx) (err error) {
		missing, err = t.link(runID, slices.Compact(slices.Sorted(slices.Values(ids))))
		return err
	})
	return missing, err
}

func (t *tx) link(runID string, ids []string) (missing []string, err error) {
	const perStatement = 100
	for some := range slices.Chunk(ids, perStatement) {
		var c clauses
		among(&c, "id IN %s", some)
		if err := t.exec(linkBlob+c.where()+` ON CONFLICT DO NOTHING`, append([]any{runID}, c.args...)...); err != nil {
			return nil, err
		}
		present, err := values[string](t, `SELECT id FROM blobs`+c.where(), c.args...)
		if err != nil {
			return nil, err
		}
		missing = append(missing, slices.DeleteFunc(slices.Clone(some), func(id string) bool { return slices.Contains(present, id) })...)
	}
	return missing, nil
}

// Blob reads stored content.
func (s *Store) Blob(ctx context.Context, id string) ([]byte, error) {
	content, err := value[[]byte](s.look(ctx), `SELECT content FROM blobs WHERE id = ?`, id)
	return content, named(err, "blob", id)
}
