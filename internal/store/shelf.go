package store

import (
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"
)

// shelfBytes is the size of documents past which a shelf is emptied.
const shelfBytes = 32 << 20

type cloner[T any] interface{ Clone() T }

// shelf keeps decoded documents by their digest, so that reading a run again reads and
// decodes only what has changed, whichever process changed it. Callers get copies.
type shelf[T cloner[T]] struct {
	mu       sync.Mutex
	byDigest map[string]*T
	bytes    int
}

// version is a document as the store holds it. Nobody may change doc, which may be nil.
type version[T any] struct {
	digest string
	doc    *T
}

func digestOf(doc string) string {
	sum := sha256.Sum256([]byte(doc))
	return base64.RawStdEncoding.EncodeToString(sum[:15])
}

// changed encodes a document, or returns "" where it is still this version.
func (v version[T]) changed(doc *T) (string, error) {
	if v.doc != nil && reflect.DeepEqual(v.doc, doc) {
		return "", nil
	}
	text, err := encode(doc)
	if err != nil || digestOf(text) == v.digest {
		return "", err
	}
	return text, nil
}

// read returns copies of the documents in some rows, and their versions. The
// rows must not change between its statements, so t must be a transaction.
func (s *shelf[T]) read(t *tx, from string, c clauses, order string) ([]T, []version[T], error) {
	digests, err := t.ids(`SELECT digest AS id FROM `+from+c.where()+order, c.args...)
	if err != nil {
		return nil, nil, err
	}
	versions, missing := make([]version[T], len(digests)), []string(nil)
	s.mu.Lock()
	for i, digest := range digests {
		if versions[i] = (version[T]{digest, s.byDigest[digest]}); versions[i].doc == nil {
			missing = append(missing, digest)
		}
	}
	s.mu.Unlock()
	fetched, err := s.fetch(t, from, c, missing)
	if err != nil {
		return nil, nil, err
	}
	docs := make([]T, len(versions))
	for i := range versions {
		v := &versions[i]
		if v.doc == nil {
			v.doc = fetched[v.digest]
		}
		if v.doc == nil {
			return nil, nil, fmt.Errorf("read the store: %w: %s changed while it was read", ErrConflict, from)
		}
		docs[i] = (*v.doc).Clone()
	}
	return docs, versions, nil
}

func (s *shelf[T]) fetch(t *tx, from string, c clauses, digests []string) (map[string]*T, error) {
	const worthNaming = 200
	if len(digests) == 0 {
		return nil, nil
	}
	if len(digests) <= worthNaming {
		among(&c, "digest IN %s", digests)
	}
	fetched, size := make(map[string]*T, len(digests)), 0
	for _, digest := range digests {
		fetched[strings.Clone(digest)] = nil
	}
	var digest string
	var text sql.RawBytes
	err := t.each(`SELECT digest, doc FROM `+from+c.where(), c.args, []any{&digest, &text}, func() (err error) {
		if doc, wanted := fetched[digest]; wanted && doc == nil {
			doc, size = new(T), size+len(text)
			fetched[digest], err = doc, decodeInto(text, doc)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes += size; s.byDigest == nil || s.bytes > shelfBytes {
		s.byDigest, s.bytes = map[string]*T{}, size
	}
	maps.Copy(s.byDigest, fetched)
	return fetched, nil
}
