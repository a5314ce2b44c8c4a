package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
)

// surroundings are the files around a patch.
type surroundings struct {
	*tree
	// id identifies them, and is that of a git tree where isGit is set.
	id    string
	isGit bool
	// prefix is the folder of the tree in which the patch may have been made.
	prefix string
}

func (s *Snapshot) freezePatch(ctx context.Context, o Options) error {
	name := cmp.Or(o.PatchName, "-")
	if name == "-" {
		name = "on standard input"
	}
	files, messages, err := diff.Parse(o.Patch)
	if err != nil {
		return fmt.Errorf("read the patch %s: %w", name, err)
	}
	around, err := s.surround(ctx, o, files)
	if err != nil {
		return err
	}
	sides := &patchSides{base: map[string]git.Entry{}, head: map[string]git.Entry{}, content: map[string][]byte{}}
	matched := o.ContextRoot != ""
	for _, f := range files {
		matched = s.place(f, around, sides) || matched
	}
	// Files that have nothing to do with the patch would mislead.
	if !matched {
		around = surroundings{tree: emptyTree()}
	}
	s.Snapshot, s.mailed = review.Snapshot{Scope: review.Patch, Label: "patch " + name}, messages
	s.base, s.head, s.tip = around.overlay(sides.base, sides.read), around.overlay(sides.head, sides.read), ""
	if s.Paths, err = rootGlobs(o.Dir, around.prefix, o.Paths); err != nil {
		return err
	}
	s.labelPaths()
	identity := []string{around.id, string(diff.Format(files...))}
	for _, f := range files {
		identity = append(identity, f.OldBlob, f.NewBlob)
	}
	s.Head = review.Hash(identity...)
	r := rules{generated: o.Generated, include: o.Include}
	// The worktree's attributes may be the patch's own doing, and then count for nothing.
	if around.isGit && !slices.ContainsFunc(bothNames(files), git.IsAttributes) {
		if r.attributes, err = s.repo.AttributesAt(ctx, around.id, bothNames(files), attributeNames...); err != nil {
			return err
		}
	}
	return s.excludeFromPatch(s.inScope(files), r)
}

func (s *Snapshot) excludeFromPatch(files []*diff.File, r rules) (err error) {
	if r.marked, err = s.markedGenerated(files); err != nil {
		return err
	}
	for _, f := range files {
		supplied := (f.OldBlob != "" || f.Change == diff.Added) && (f.NewBlob != "" || f.Change == diff.Deleted)
		if f.Binary && supplied {
			if err := s.compareContent(f); err != nil {
				return err
			}
		}
		f.Excluded = r.reason(f)
		if hidden := f.Excluded == binary && !supplied || f.Excluded == diff.Unsupplied; hidden && f.Change != diff.Deleted && hasSourceName(f.Path) {
			return fmt.Errorf("the patch changes %q without showing its lines: make it with `git diff --text` or `diff -ruNa`", f.Path)
		}
	}
	s.setFiles(files)
	return nil
}

// surround freezes the context root, or else the worktree that tribunal runs in.
func (s *Snapshot) surround(ctx context.Context, o Options, files []*diff.File) (surroundings, error) {
	repo, err := git.Open(ctx, resolve(o.Dir, o.ContextRoot), o.Env)
	if o.ContextRoot != "" && (err != nil || repo.Bare || repo.Prefix != "") {
		return s.freezeFolder(resolve(o.Dir, o.ContextRoot))
	}
	// A patch needs no repository, so one that cannot be used is no error.
	if usable := err == nil && !repo.Bare; !usable {
		return surroundings{tree: emptyTree()}, nil
	}
	s.use(repo.WithObjects(o.Alternates...))
	status, err := s.repo.Status(ctx)
	if err == nil {
		err = s.between(status.Commit, status.Commit)
	}
	if err == nil {
		_, err = s.freezeEdits(ctx, status, "")
	}
	if err != nil {
		return surroundings{}, err
	}
	around := surroundings{tree: s.gitTree(s.Head), id: s.Head, isGit: true, prefix: repo.Prefix}
	around.rebase(files)
	return around, nil
}

// rebase gives the files of a patch that was made in a subfolder their names from the root.
func (around surroundings) rebase(files []*diff.File) {
	exist := func(prefix string) bool {
		return slices.ContainsFunc(files, func(f *diff.File) bool { _, err := around.find(prefix + f.Path); return err == nil })
	}
	if around.prefix == "" || exist("") || !exist(around.prefix) {
		return
	}
	for _, f := range files {
		if f.Path = around.prefix + f.Path; f.OldPath != "" {
			f.OldPath = around.prefix + f.OldPath
		}
	}
}

// patchSides collects both sides of a patch's files.
type patchSides struct {
	base, head map[string]git.Entry
	content    map[string][]byte
}

func (p *patchSides) read(id string) ([]byte, error) { return p.content[id], nil }

// add stores content, unless it is nil, and returns its id.
func (p *patchSides) add(side map[string]git.Entry, path string, mode uint32, data []byte, kind string) string {
	if data == nil {
		side[path] = cmp.Or(side[path], git.Entry{Path: path})
		return ""
	}
	id := kind + review.Hash(string(data))
	side[path], p.content[id] = git.Entry{Path: path, ID: id, Mode: cmp.Or(mode, diff.Regular)}, data
	return id
}

// place works out both sides of a file, and reports whether the surroundings or the repository had one of them.
func (s *Snapshot) place(f *diff.File, around surroundings, sides *patchSides) (matched bool) {
	before, after, matched := s.recover(f, around)
	kind := privateID
	if !matched && !f.Binary && (len(f.Hunks) > 0 || f.Change == diff.Added) {
		before, after = diff.Outline(diff.Reverse(f.Hunks)), diff.Outline(f.Hunks)
		if f.Change != diff.Added && f.Change != diff.Deleted {
			kind = partialID
		}
	}
	if f.Change == diff.Added {
		before = nil
	}
	if f.Change == diff.Deleted {
		after = nil
	}
	if f.OldPath != "" {
		sides.add(sides.base, f.Path, 0, nil, "")
	}
	if f.OldPath != "" && !f.Copied {
		sides.add(sides.head, f.OldPath, 0, nil, "")
	}
	f.OldBlob = sides.add(sides.base, f.BasePath(), f.OldMode, before, kind)
	f.NewBlob = sides.add(sides.head, f.Path, f.NewMode, after, kind)
	return matched
}

// recover finds one side of a file whole, and makes the other from it. A side counts
// only if it has the patch's lines at their exact numbers.
func (s *Snapshot) recover(f *diff.File, around surroundings) (before, after []byte, ok bool) {
	nearby := func(path string) (data []byte) {
		if e, err := around.find(path); err == nil && e.Mode != diff.Submodule {
			data, _ = around.read(e)
		}
		return data
	}
	if f.Binary || f.Excluded != "" {
		before, after = s.blob(f.OldBlob), s.blob(f.NewBlob)
		if e, err := around.find(f.Path); after == nil && err == nil && f.NewBlob != "" && strings.HasPrefix(e.ID, f.NewBlob) {
			after = nearby(f.Path)
		}
		return before, after, before != nil || after != nil
	}
	undo := diff.Reverse(f.Hunks)
	for _, try := range []struct {
		data   func() []byte
		isHead bool
	}{
		{func() []byte { return s.blob(f.NewBlob) }, true},
		{func() []byte { return s.blob(f.OldBlob) }, false},
		{func() []byte { return nearby(f.Path) }, true},
		{func() []byte { return nearby(f.BasePath()) }, false},
	} {
		data := try.data()
		if data == nil || try.isHead && f.Change == diff.Deleted || !try.isHead && f.Change == diff.Added {
			continue
		}
		if try.isHead {
			if other, fits := diff.Apply(data, undo); fits && (f.Change != diff.Added || len(other) == 0) && ends(data, f.Hunks) {
				return append([]byte{}, other...), data, true
			}
		} else if other, fits := diff.Apply(data, f.Hunks); fits && (f.Change != diff.Deleted || len(other) == 0) {
			return data, append([]byte{}, other...), true
		}
	}
	return nil, nil, false
}

// ends tells the head from the base where the last hunk removes a file's final
// lines: the base has all the lines that the head has, but goes on after them.
func ends(data []byte, hunks []diff.Hunk) bool {
	if len(hunks) == 0 {
		return true
	}
	last := hunks[len(hunks)-1]
	if last.Lines[len(last.Lines)-1].Op != diff.Remove {
		return true
	}
	_, isBase := diff.Apply(data, hunks)
	return !isBase
}

// blob reads the object that a patch's index line names. It is nil where the repository lacks it.
func (s *Snapshot) blob(id string) []byte {
	if s.repo == nil || id == "" {
		return nil
	}
	object, err := s.reader.Read(id)
	if err != nil || object.Type != "blob" {
		return nil
	}
	return object.Data
}
