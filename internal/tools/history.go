package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// The most that one answer shows.
const (
	logCommits = 20
	blameLines = 120
)

func (b *Box) history(ctx context.Context, args arguments, p *page) error {
	switch strings.ToLower(args.Action) {
	case "log":
		commits, err := b.snapshot.Log(ctx, args.Path, logCommits)
		for _, commit := range commits {
			p.add(commit)
		}
		if len(commits) == 0 {
			p.note("no commit before the change touches it")
		}
		return err
	case "show":
		message, files, err := b.snapshot.Show(ctx, cmp.Or(args.Commit, "base"), args.Path)
		for line := range strings.Lines(clip(message, answerBytes/4)) {
			p.add(line)
		}
		p.changes(files)
		return err
	case "blame":
		return b.blame(ctx, args, p)
	case "diff":
		return b.diff(ctx, args, p)
	}
	return fmt.Errorf("action is log, show, blame or diff, not %q", args.Action)
}

func (b *Box) blame(ctx context.Context, args arguments, p *page) error {
	if args.Path == "" {
		return errors.New("give the path of a file")
	}
	start := max(int(args.Start), 1)
	last := start + blameLines - 1
	lines, err := b.snapshot.Blame(ctx, args.Path, start, min(cmp.Or(int(args.End), last), last))
	for i, line := range lines {
		if i == 0 || line.Commit != lines[i-1].Commit {
			p.add("commit " + line.Commit)
		}
		p.source(line.Line, []string{line.Text})
	}
	if len(lines) == 0 {
		p.note("the base has no such lines")
	}
	return err
}

func (b *Box) diff(ctx context.Context, args arguments, p *page) error {
	if args.Commit != "" && args.Commit != "base" {
		files, err := b.snapshot.Since(ctx, args.Commit, args.Path)
		p.changes(files)
		return err
	}
	if args.Path == "" {
		return errors.New("give a path: list with changed=true names the changed files")
	}
	files := slices.DeleteFunc(slices.Clone(b.snapshot.Files), func(f *diff.File) bool {
		return !snapshot.Matches([]string{args.Path}, f.Path) && f.OldPath != args.Path
	})
	if p.changes(files); len(files) == 0 {
		return args.badGlob()
	}
	return nil
}

// changes appends files and their hunks, with the gutter that prompts use.
func (p *page) changes(files []*diff.File) {
	for _, f := range files {
		if p.add(describe(f)); f.Excluded != "" {
			continue
		}
		for _, h := range f.Hunks {
			p.add(strings.TrimSpace("@@ " + h.Heading))
			for _, l := range h.Lines {
				p.add(strings.TrimSpace(string(l.Op)) + Numbered(cmp.Or(l.New, l.Old), []string{strings.TrimSuffix(l.Text, "\r")}))
			}
		}
	}
	if p.full {
		p.note("more follows: narrow the path, or read the file")
	} else if len(files) == 0 {
		p.note("no file changed")
	}
}
