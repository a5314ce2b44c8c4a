// Package shard splits a change into groups of related hunks that are reviewed together.
package shard

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
)

// DefaultBytes is the most diff that a shard holds. Shards average about three quarters of their limit.
const DefaultBytes = 18 << 10

// MinBytes is the smallest limit that Split honours.
const MinBytes = 256

// Shard is a set of related hunks.
type Shard struct {
	// ID depends only on the paths, and on the part's number where one file fills several shards.
	ID string
	// Files are copies that hold only this shard's hunks.
	Files []*diff.File
}

// Paths lists the shard's files.
func (s Shard) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, f := range s.Files {
		paths[i] = f.Path
	}
	return paths
}

// Ledger has one entry for each hunk. Hunks that make the same edit to one file share an id.
func (s Shard) Ledger() []review.Hunk {
	var ledger []review.Hunk
	for _, f := range s.Files {
		for _, h := range f.Hunks {
			var changed strings.Builder
			for _, l := range h.Lines {
				if l.Op != diff.Keep {
					changed.WriteByte(byte(l.Op))
					changed.WriteString(l.Text)
					changed.WriteByte('\n')
				}
			}
			ledger = append(ledger, review.Hunk{
				ID: review.Hash(f.Path, changed.String())[:16], Path: f.Path, Shard: s.ID,
				Start: h.NewStart, End: h.NewStart + max(h.NewLines-1, 0),
			})
		}
	}
	return ledger
}

// Split puts every hunk of every file that is not excluded into exactly one shard
// of at most maxBytes; zero means DefaultBytes.
func Split(files []*diff.File, maxBytes int) []Shard {
	maxBytes = max(cmp.Or(maxBytes, DefaultBytes), MinBytes)
	var shards []Shard
	var members []member
	for _, f := range files {
		if f.Excluded != "" || len(f.Hunks) == 0 {
			continue
		}
		if size := fileBytes(f); size <= maxBytes {
			whole := *f
			members = append(members, member{&whole, subject(f.Path), size})
			continue
		}
		for i, part := range parts(f, maxBytes) {
			shards = append(shards, Shard{ID: id(f.Path, "", strconv.Itoa(i)), Files: []*diff.File{part}})
		}
	}
	for _, group := range join(members, maxBytes) {
		s := Shard{Files: group}
		s.ID = id(s.Paths()...)
		shards = append(shards, s)
	}
	slices.SortStableFunc(shards, func(a, b Shard) int { return cmp.Compare(a.Files[0].Path, b.Files[0].Path) })
	return shards
}

func id(parts ...string) string { return review.Hash(parts...)[:12] }

// member is a file that fits into one shard.
type member struct {
	file *diff.File
	// subject is the same for a file, its test and its header.
	subject []string
	bytes   int
}

// join lines the files up by subject and closes the seams between neighbours for
// as long as the result fits: the closest relatives first, and equals in the
// order of a hash. Since that order is fixed by the paths alone, an edit can move
// only the seams near it, where filling shards from the left would move all later ones.
func join(members []member, maxBytes int) [][]*diff.File {
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(slices.Compare(a.subject, b.subject), cmp.Compare(a.file.Path, b.file.Path))
	})
	type seam struct {
		right, kinship int
		rank           string
	}
	// A run of joined members is recorded at both of its ends.
	type run struct{ first, last, bytes int }
	runs := make([]run, len(members))
	var seams []seam
	for i, m := range members {
		runs[i] = run{i, i, m.bytes}
		if i > 0 {
			seams = append(seams, seam{i, kinship(members[i-1].subject, m.subject), id(m.file.Path)})
		}
	}
	slices.SortFunc(seams, func(a, b seam) int { return cmp.Or(b.kinship-a.kinship, cmp.Compare(a.rank, b.rank)) })
	for _, s := range seams {
		if left, right := runs[s.right-1], runs[s.right]; left.bytes+right.bytes <= maxBytes {
			joined := run{left.first, right.last, left.bytes + right.bytes}
			runs[joined.first], runs[joined.last] = joined, joined
		}
	}
	var groups [][]*diff.File
	for i := 0; i < len(members); i = runs[i].last + 1 {
		var group []*diff.File
		for _, m := range members[i : runs[i].last+1] {
			group = append(group, m.file)
		}
		slices.SortFunc(group, func(a, b *diff.File) int { return cmp.Compare(a.Path, b.Path) })
		groups = append(groups, group)
	}
	return groups
}

func kinship(a, b []string) (shared int) {
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return shared
}

// layoutFolders part sources from tests and headers without saying what either is about.
var layoutFolders = []string{"src", "lib", "app", "main", "include", "test", "tests", "__tests__", "spec"}

// subject is a path's meaningful folders, an empty mark that sorts a folder's files
// before its subfolders, and the file's name without its type or sign of being a test.
func subject(name string) []string {
	dir, file := path.Split(name)
	folders := slices.DeleteFunc(strings.Split(dir, "/"), func(f string) bool { return f == "" || slices.Contains(layoutFolders, f) })
	stem, _, _ := strings.Cut(strings.TrimPrefix(file, "."), ".")
	stem = strings.TrimPrefix(stem, "test_")
	for _, suffix := range []string{"_test", "_spec", "_unittest", "Tests", "Test", "Spec"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return append(folders, "", stem)
}
