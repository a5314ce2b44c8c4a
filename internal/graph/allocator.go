package graph

// #include <stddef.h>
// void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
import "C"

// The binding sends each of tree-sitter's allocations through Go and back to malloc,
// which takes about a fifth of the time of parsing. Null restores the library's own allocator.
func init() { C.ts_set_allocator(nil, nil, nil, nil) }
