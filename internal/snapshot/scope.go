package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/review"
)

// commit reads a commit. No id stands for the state before the first commit.
func (s *Snapshot) commit(id string) (git.Commit, error) {
	if id == "" {
		return git.Commit{Tree: s.repo.EmptyTree()}, nil
	}
	return s.reader.Commit(id)
}

// between sets both sides to commits.
func (s *Snapshot) between(baseID, headID string) error {
	base, err := s.commit(baseID)
	if err != nil {
		return err
	}
	head, err := s.commit(headID)
	s.Base, s.BaseCommit, s.Head, s.HeadCommit, s.tip = base.Tree, base.ID, head.Tree, head.ID, head.ID
	return err
}

// chooseRange reads a range as git diff does: A..B compares two commits, and A...B starts at their merge base.
func (s *Snapshot) chooseRange(ctx context.Context, text string) error {
	from, to, symmetric := strings.Cut(text, "...")
	if !symmetric {
		var ok bool
		if from, to, ok = strings.Cut(text, ".."); !ok {
			return fmt.Errorf("--range %q is no range: write A..B or A...B, or use --revision for one commit", text)
		}
	}
	from, to = cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD")
	var base, head string
	var baseErr, headErr error
	var asking sync.WaitGroup
	asking.Go(func() { base, baseErr = s.repo.Resolve(ctx, from) })
	asking.Go(func() { head, headErr = s.repo.Resolve(ctx, to) })
	s.Branch = s.repo.BranchOf(ctx, to)
	asking.Wait()
	err := cmp.Or(baseErr, headErr)
	if err == nil && symmetric {
		base, err = s.repo.MergeBase(ctx, base, head)
	}
	if err != nil {
		return fmt.Errorf("--range %s: %w", text, err)
	}
	s.Scope, s.Label = review.Range, fmt.Sprintf("range %s (%.7s..%.7s)", text, base, head)
	return s.between(base, head)
}

// chooseRevision compares a commit with its first parent, so a merge shows all that it brought in.
func (s *Snapshot) chooseRevision(ctx context.Context, revision string) error {
	id, err := s.repo.Resolve(ctx, revision)
	if err != nil {
		return fmt.Errorf("--revision: %w", err)
	}
	head, err := s.commit(id)
	if err != nil {
		return err
	}
	s.Scope, s.Label, s.Branch = review.Revision, fmt.Sprintf("revision %s (%.7s)", revision, id), s.repo.BranchOf(ctx, revision)
	return s.between(head.Parent, id)
}

func (s *Snapshot) chooseStaged(ctx context.Context, stateDir string) (err error) {
	if s.Branch, err = s.repo.Branch(ctx); err != nil {
		return err
	}
	head, err := s.repo.Resolve(ctx, "HEAD")
	if err != nil && !errors.Is(err, git.ErrUnknownRevision) {
		return err
	}
	if err := s.between(head, head); err != nil {
		return err
	}
	s.Scope, s.Label, s.tip = review.StagedScope, "staged changes", ""
	edits, err := s.repo.Staged(ctx, s.Head)
	if err != nil {
		return err
	}
	_, err = s.freezeEdits(ctx, git.Status{Staged: edits}, stateDir)
	return err
}

func (s *Snapshot) chooseWorktree(ctx context.Context, baseName, stateDir string) (unread map[string]string, err error) {
	var status git.Status
	var group errgroup.Group
	group.Go(func() (err error) {
		status, err = s.repo.Status(ctx)
		return err
	})
	name, base, baseErr := s.findBase(ctx, baseName)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	switch {
	case status.Commit == "":
		s.Label, base = "worktree before the first commit", ""
	case baseErr != nil:
		return nil, baseErr
	default:
		s.Label = fmt.Sprintf("worktree against %s (%.7s)", name, base)
	}
	s.Scope, s.Branch = review.Worktree, status.Branch
	if err := s.between(base, status.Commit); err != nil {
		return nil, err
	}
	return s.freezeEdits(ctx, status, stateDir)
}

// findBase returns the base branch's short name and its merge base with HEAD.
func (s *Snapshot) findBase(ctx context.Context, asked string) (name, mergeBase string, err error) {
	var tip string
	if name = asked; asked == "" {
		tip, err = s.repo.DefaultBase(ctx)
		name = strings.TrimPrefix(strings.TrimPrefix(tip, "refs/heads/"), "refs/remotes/")
	} else if tip, err = s.repo.Resolve(ctx, asked); err != nil {
		// A clone has only the remote's copy of a branch that was never checked out.
		if remote, remoteErr := s.repo.Resolve(ctx, "refs/remotes/origin/"+asked); remoteErr == nil {
			name, tip, err = "origin/"+asked, remote, nil
		} else {
			err = fmt.Errorf("the base %w", err)
		}
	}
	if err != nil {
		return "", "", err
	}
	if mergeBase, err = s.repo.MergeBase(ctx, tip, s.repo.Heads()...); err != nil {
		return "", "", fmt.Errorf("compare HEAD with %s: %w", name, err)
	}
	return name, mergeBase, nil
}
