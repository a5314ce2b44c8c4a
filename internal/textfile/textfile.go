// Package textfile reads the files that people write by hand, however their editor saved them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limit is the size in bytes past which Read refuses a file.
const Limit = 8 << 20

// Clean decodes by the byte order mark, if any, and ends lines with a bare newline.
func Clean(data []byte) []byte {
	// The decoders replace what they cannot read, and so never fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// Read returns a file's cleaned text.
func Read(path string) ([]byte, error) { return ReadUpTo(path, Limit) }

// ReadUpTo is Read for a file that may hold up to limit bytes.
func ReadUpTo(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return read(f, path, limit)
}

// From returns the cleaned text of a stream. Errors call it by name.
func From(r io.Reader, name string) ([]byte, error) { return read(r, name, Limit) }

func read(r io.Reader, name string, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", name, limit>>20)
	}
	return Clean(data), nil
}
