package snapshot

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// maskFiles masks every hunk, and notes the secrets in added lines.
func (s *Snapshot) maskFiles() {
	hits := make([][]secret.Hit, len(s.Files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range s.Files {
		group.Go(func() error {
			hits[i] = s.maskHunks(f, func(side review.Side, path string) ([]byte, bool) {
				data, err := s.Raw(side, path)
				return data, err == nil && !s.Partial(side, path)
			})
			return nil
		})
	}
	_ = group.Wait()
	s.hits = map[string][]secret.Hit{}
	for i, f := range s.Files {
		// A lockfile is full of checksums beside names such as "auth" and "token".
		s.hits[f.Path] = slices.DeleteFunc(hits[i], func(h secret.Hit) bool { return f.Excluded == lockfile && h.Rule == secret.Generic })
	}
}

// maskHunks masks a file's hunks in place. It asks for a side's content only where a line needs it.
func (s *Snapshot) maskHunks(f *diff.File, read func(side review.Side, path string) (data []byte, whole bool)) (added []secret.Hit) {
	needsWhole := slices.ContainsFunc(f.Hunks, func(h diff.Hunk) bool {
		return secret.NeedsWhole(f.Path, h.Heading) || slices.ContainsFunc(h.Lines, func(l diff.Line) bool { return secret.NeedsWhole(f.Path, l.Text) })
	})
	open := func(side review.Side, path string) *secret.File {
		if !needsWhole {
			return s.masker.File(maskName(f, path), nil)
		}
		data, whole := read(side, path)
		file := s.masker.File(maskName(f, path), data)
		file.Partial = !whole
		return file
	}
	base, head := open(review.Base, f.BasePath()), open(review.Head, f.Path)
	for i := range f.Hunks {
		h := &f.Hunks[i]
		// A heading is an earlier line that git has cut short, perhaps in the middle of a secret.
		if masked, _ := head.Line(0, h.Heading); masked != h.Heading || secret.Cut(h.Heading) {
			h.Heading = ""
		}
		h.Heading = readable(h.Heading)
		for j := range h.Lines {
			l := &h.Lines[j]
			var hits []secret.Hit
			masked := l.Text
			if l.Op != diff.Remove {
				masked, hits = head.Line(l.New, l.Text)
			}
			if l.Op == diff.Add {
				added = secret.Collect(added, hits)
			} else if masked == l.Text && (l.Op == diff.Remove || needsWhole || f.OldPath != "") {
				masked, _ = base.Line(l.Old, l.Text)
			}
			l.Text = readable(masked)
		}
	}
	return added
}

// Mask masks text that was made from unmasked source.
func (s *Snapshot) Mask(text string) string { return s.masker.Mask(text) }

func (s *Snapshot) maskFor(side review.Side, path string, data []byte) *secret.File {
	file := s.masker.File(maskName(s.File(path), path), data)
	file.Partial = s.Scope == review.Patch && s.Partial(side, path)
	return file
}

// maskName is the name by which a file is masked: a rename does not lay credentials bare.
func maskName(f *diff.File, path string) string {
	if f != nil && secret.HoldsCredentials(f.BasePath()) {
		return f.BasePath()
	}
	return path
}

func trimEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// readable makes a line fit for JSON and databases: a NUL becomes its symbol, and
// bytes that are not UTF-8 are read as Latin-1.
func readable(line string) string {
	line = strings.ReplaceAll(line, "\x00", "␀")
	if utf8.ValidString(line) {
		return line
	}
	var out strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		if r == utf8.RuneError && size == 1 {
			r = rune(line[0])
		}
		out.WriteRune(r)
		line = line[size:]
	}
	return out.String()
}

// asUTF8 decodes UTF-16 text, in which no secret or word could otherwise be found.
func asUTF8(data []byte) []byte {
	if !bytes.HasPrefix(data, []byte{0xff, 0xfe}) && !bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		return data
	}
	// Decoding would turn plain text behind a false mark into noise, and so hide it.
	plain := 0
	for _, b := range data {
		if plain++; b == 0 || b >= utf8.RuneSelf {
			plain = 0
		} else if plain == 12 {
			return data
		}
	}
	return []byte(diff.Decode(data))
}
