// Package textfile reads the files that people write by hand, however their editor saved them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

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

// Read returns a file's cleaned text, in which a bare carriage return ends a line too.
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

// From is Read for a stream. Errors call it by name.
func From(r io.Reader, name string) ([]byte, error) { return read(r, name, Limit) }

// ReadExact is ReadUpTo for a file of settings, where a misread letter would
// make a glob or a name match nothing. So it refuses an encoding that it would
// have to guess. Its own errors leave the file for the caller to name.
func ReadExact(root fs.FS, name string, limit int) ([]byte, error) {
	f, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := read(f, "the file", limit)
	if err != nil {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", number)
		}
	}
	return text, nil
}

func read(r io.Reader, name string, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) <= limit:
		return bytes.ReplaceAll(Clean(data), []byte("\r"), []byte("\n")), nil
	case limit < 1<<20:
		return nil, fmt.Errorf("%s is larger than the limit of %d KB", name, limit>>10)
	}
	return nil, fmt.Errorf("%s is larger than the limit of %d MB", name, limit>>20)
}
