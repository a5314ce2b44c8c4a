package graph

import "sync"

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

// blobCache keeps the blobs that were used lately, each parsed once.
type blobCache struct {
	mu         sync.Mutex
	young, old map[blobKey]cachedBlob
	bytes      int
}

type cachedBlob struct {
	parse func() *blob
	bytes int
}

// find returns nil for a blob that is not cached.
func (c *blobCache) find(key blobKey) *blob {
	c.mu.Lock()
	entry, ok := c.young[key]
	if !ok {
		if entry, ok = c.old[key]; ok {
			c.keep(key, entry)
		}
	}
	c.mu.Unlock()
	if !ok {
		return nil
	}
	return entry.parse()
}

func (c *blobCache) add(key blobKey, source []byte) *blob {
	c.mu.Lock()
	entry, ok := c.young[key]
	if !ok {
		entry = cachedBlob{sync.OnceValue(func() *blob { return readBlob(key.language, source) }), len(source)}
		c.keep(key, entry)
	}
	c.mu.Unlock()
	return entry.parse()
}

func (c *blobCache) keep(key blobKey, entry cachedBlob) {
	if c.young == nil || c.bytes+entry.bytes > generationBytes {
		c.young, c.old, c.bytes = map[blobKey]cachedBlob{}, c.young, 0
	}
	c.young[key] = entry
	c.bytes += entry.bytes
}
