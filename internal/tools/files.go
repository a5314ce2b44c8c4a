package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// The most that one answer shows.
const (
	readLines  = 400
	maxMatches = 60
	matchBytes = 240
)

func (b *Box) read(_ context.Context, args arguments, p *page) error {
	side := review.Side(strings.ToLower(cmp.Or(args.Side, string(review.Head))))
	if side != review.Head && side != review.Base {
		return fmt.Errorf("side is head or base, not %q", args.Side)
	}
	if args.Path == "" {
		return errors.New("give the path of a file")
	}
	name := args.Path
	if f := b.snapshot.File(name); f != nil && side == review.Base && f.Path == name {
		name = f.BasePath()
	}
	data, err := b.snapshot.Raw(side, name)
	if errors.Is(err, fs.ErrNotExist) {
		return b.missing(side, name)
	}
	if err != nil {
		return err
	}
	if b.snapshot.IsBinary(name, data) {
		return fmt.Errorf("%s is binary", diff.Quote(name))
	}
	total := bytes.Count(data, []byte("\n"))
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		total++
	}
	start := max(int(args.Start), 1)
	wanted := min(cmp.Or(int(args.End), total), total)
	if start > max(wanted, 1) {
		return fmt.Errorf("there are no such lines: %s has %d", diff.Quote(name), total)
	}
	lines, err := b.snapshot.Lines(side, name, start, min(wanted, start+readLines-1))
	if err != nil {
		return err
	}
	p.paths = append(p.paths, args.Path)
	p.add(fmt.Sprintf("%s (%s)", diff.Quote(name), side))
	if b.snapshot.Partial(side, name) {
		p.note("only the patch's lines of this file are known; the others show as empty")
	}
	// The file's length is told only where it matters, so that an edit further down leaves the answer as it was.
	if next := start + p.source(start, lines); next <= wanted {
		p.note("more follows: read on with start=%d", next)
	}
	return nil
}

// missing says that a side lacks a file, and what may have been meant.
func (b *Box) missing(side review.Side, name string) error {
	problem := fmt.Sprintf("the %s has no file %s", side, diff.Quote(name))
	if f := b.snapshot.File(name); f != nil && side == review.Head && f.Change == diff.Deleted {
		return fmt.Errorf("%s: the change deletes it, so read it with side=base", problem)
	} else if f != nil && side == review.Head && f.OldPath == name {
		return fmt.Errorf("%s: the change renames it to %s", problem, diff.Quote(f.Path))
	}
	paths, _ := b.snapshot.List(side)
	paths = slices.DeleteFunc(paths, func(p string) bool { return path.Base(p) != path.Base(name) })
	if len(paths) == 0 {
		return fmt.Errorf("%s: use list or search to find it", problem)
	}
	return fmt.Errorf("%s; it has %q", problem, paths[:min(len(paths), 5)])
}

func (b *Box) search(ctx context.Context, args arguments, p *page) error {
	if args.Pattern == "" {
		return errors.New("give a pattern")
	}
	q := snapshot.Query{Patterns: []string{args.Pattern}, Regexp: bool(args.Regexp), IgnoreCase: bool(args.IgnoreCase), Limit: maxMatches}
	if args.Path != "" {
		q.Globs = []string{args.Path}
	}
	matches, more, err := b.snapshot.Search(ctx, q)
	if err != nil {
		return err
	}
	for i, m := range matches {
		if i == 0 || m.Path != matches[i-1].Path {
			p.add(diff.Quote(m.Path))
		}
		p.source(m.Line, []string{around(m.Text, args.Pattern)})
	}
	switch {
	case more || p.full:
		p.note("more lines match: narrow the pattern or the path")
	case len(matches) == 0 && args.badGlob() != nil:
		return args.badGlob()
	case len(matches) == 0 && !q.Regexp && strings.ContainsAny(args.Pattern, `|\*[^$`):
		p.note("no line matches; the pattern was read as plain text, as regexp was not set")
	case len(matches) == 0:
		p.note("no line matches")
	}
	return nil
}

// around clips a long line to the part that holds a text.
func around(line, text string) string {
	if at := strings.Index(line, text); at > matchBytes/2 && len(line) > matchBytes {
		line = "…" + strings.ToValidUTF8(line[at-matchBytes/2:], "")
	}
	return clip(line, matchBytes)
}

func (b *Box) list(_ context.Context, args arguments, p *page) error {
	var globs []string
	if args.Path != "" {
		globs = []string{args.Path}
	}
	if args.Changed {
		for _, f := range b.snapshot.Files {
			if snapshot.Matches(globs, f.Path) {
				p.add(describe(f))
			}
		}
	} else {
		paths, err := b.snapshot.List(review.Head)
		if err != nil {
			return err
		}
		names := children(paths, args.Path)
		if len(names) == 0 {
			names = slices.DeleteFunc(paths, func(name string) bool { return !snapshot.Matches(globs, name) })
		}
		for _, name := range names {
			p.add(diff.Quote(name))
		}
	}
	if p.full {
		p.note("more files follow: narrow the path")
	} else if p.Len() == 0 {
		p.note("no file matches")
		return args.badGlob()
	}
	return nil
}

// children lists what is directly in a folder. A folder's name ends in a slash.
func children(paths []string, folder string) (names []string) {
	prefix := strings.TrimPrefix(folder+"/", "/")
	for _, name := range paths {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			names = append(names, prefix+strings.SplitAfterN(rest, "/", 2)[0])
		}
	}
	return slices.Compact(names)
}

// describe leaves out line counts, so that an edit to one file does not change the list for everyone.
func describe(f *diff.File) string {
	text := fmt.Sprintf("%s %s", f.Change, diff.Quote(f.Path))
	if f.OldPath != "" {
		text += " from " + diff.Quote(f.OldPath)
	}
	if f.Excluded != "" {
		text += " (excluded: " + f.Excluded + ")"
	}
	return text
}
