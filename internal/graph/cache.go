package graph

import (
	"sync"
	"weak"
)

// memo computes the value of each key once, however many goroutines ask.
type memo[K comparable, V any] struct{ entries sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() V)()
}

// generationBytes bounds the source in each of the blob cache's two generations.
const generationBytes = 5 << 20

type blobKey struct {
	id       string
	language *language
}

// blobCache finds each blob that anyone still holds, and itself holds those that were used lately.
type blobCache struct {
	mu         sync.Mutex
	alive      map[blobKey]weak.Pointer[blob]
	young, old map[*blob]bool
	bytes      int
}

// get returns nil for a blob that is not cached, unless it is given one to cache.
func (c *blobCache) get(key blobKey, fresh *blob) *blob {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := c.alive[key].Value()
	if b == nil && fresh != nil {
		b, c.alive[key] = fresh, weak.Make(fresh)
	}
	if b != nil && !c.young[b] {
		if c.young == nil || c.bytes+len(b.source) > generationBytes {
			c.young, c.old, c.bytes = map[*blob]bool{}, c.young, 0
		}
		c.young[b] = true
		c.bytes += len(b.source)
	}
	return b
}
