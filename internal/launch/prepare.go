package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Review is a planned run with all that it holds open. Close it after use.
type Review struct {
	Site     *Site
	Store    *store.Store
	Snapshot *snapshot.Snapshot
	Panel    *panel.Panel
	Pass     *engine.Pass
	// Unready says why a reopened run has no panel in this process. Its assignments then wait.
	Unready error

	request engine.Request
}

// Prepare loads the settings, freezes the change, builds the panel and plans a
// run. It calls no model and stores no run. A panel that the vendor guard
// refuses gives panel.ErrGuard.
func Prepare(ctx context.Context, o Options) (*Review, error) {
	if err := o.Change.check(); err != nil {
		return nil, err
	}
	site, err := Open(ctx, o)
	if err != nil {
		return nil, err
	}
	r := &Review{Site: site}
	if err := r.prepare(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (c Change) check() error {
	scopes := 0
	for _, chosen := range []bool{c.Staged, c.Range != "", c.Revision != "", c.Patch != nil} {
		if chosen {
			scopes++
		}
	}
	switch {
	case scopes > 1:
		return errors.New("--staged, --range, --revision and --patch exclude each other; choose one")
	case c.ContextRoot != "" && c.Patch == nil:
		return errors.New("--context-root supplies the files of a patch; add --patch")
	}
	return nil
}

func (r *Review) prepare(ctx context.Context) (err error) {
	s := r.Site
	if r.request, err = s.request(); err != nil {
		return err
	}
	// The panel goes first: it tells the masker of its keys before any text is masked.
	err = together(
		func() (err error) {
			if r.Panel, err = panel.Build(ctx, s.PanelOptions()); err == nil {
				r.Snapshot, err = s.freeze(ctx)
			}
			return err
		},
		func() error { return s.readInputs(&r.request) },
		func() (err error) { r.Store, err = s.anyStore(ctx); return err },
	)
	if err != nil {
		return err
	}
	r.assemble()
	r.labelPull()
	r.request.Notices = append(r.request.Notices, r.surprises()...)
	if r.request.Review, err = s.reviewOf(ctx, r.Store, r.Snapshot.Snapshot); err != nil {
		return err
	}
	if err := r.restoreMarks(ctx); err != nil {
		return err
	}
	if err := s.compareWith(ctx, &r.request); err != nil {
		return err
	}
	if r.request.Settings, err = s.save(r.request); err != nil {
		return err
	}
	r.Pass, err = engine.Plan(ctx, r.Store, r.request)
	return err
}

// surprises name what the person asked for, or would expect, and does not get.
func (r *Review) surprises() (notices []string) {
	s := r.Site
	if !s.Kept() {
		notices = append(notices, fmt.Sprintf("nothing is kept: %v", s.unwritable()))
	}
	if scope := r.Snapshot.Scope; s.Flags["base"] != nil && scope != review.Worktree {
		notices = append(notices, fmt.Sprintf("--base does not move the start of a %s review", scope))
	}
	editsPolicy := slices.ContainsFunc(r.Snapshot.Files, func(f *diff.File) bool { return strings.HasPrefix(f.Path, ".tribunal/") })
	switch {
	case s.PolicyFromBase && s.Repo != nil && s.Policy == nil:
		notices = append(notices, "no base was found to read .tribunal from, so no repository policy applies")
	case s.PolicyRevision != "" && editsPolicy:
		notices = append(notices, "the change edits .tribunal, which counts once it is on the base; this run took its policy from "+s.PolicyRevision)
	}
	return notices
}

func (r *Review) assemble() {
	q := &r.request
	q.Snapshot, q.Panel, q.Judge, q.Rules.AnalyzersOnly = r.Snapshot, r.Panel.Workers, r.Panel.Judge, r.Panel.AnalyzersOnly
	q.Notices = append(q.Notices, r.Panel.Notices...)
}

func (s *Site) freeze(ctx context.Context) (*snapshot.Snapshot, error) {
	c, set := s.Change, s.Settings
	return snapshot.Freeze(ctx, snapshot.Options{
		Dir: cmp.Or(c.Mirror, s.Dir), Env: s.Environ, Base: set.Base, Staged: c.Staged, Range: c.Range, Revision: c.Revision,
		Patch: c.Patch, PatchName: c.PatchName, ContextRoot: c.ContextRoot, Alternates: c.Alternates,
		Paths: set.Paths, Generated: set.Generated, Include: set.Include,
		StateDir: s.StateDir(), Masker: s.Masker(),
	})
}

// together runs the steps side by side. Of several errors it returns that of
// the first step, so that the message does not depend on timing.
func together(steps ...func() error) error {
	errs := make([]error, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		group.Go(func() { errs[i] = step() })
	}
	group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Run stores the run and works it. With an estimate over the budget it spends
// nothing, and the verdict is incomplete. So it is where ctx ends early.
func (r *Review) Run(ctx context.Context) (*review.Record, error) {
	if _, err := r.Start(ctx); err != nil {
		return nil, err
	}
	return r.Drive(ctx)
}

// Drive is Run for a run that is already stored.
func (r *Review) Drive(ctx context.Context) (*review.Record, error) {
	if r.Pass.OverBudget() {
		excess, remedy := r.Excess()
		return r.Pass.Refuse(ctx, fmt.Sprintf("%s, so nothing was spent; go on with %s", excess, remedy))
	}
	return r.Pass.Drive(ctx)
}

// Notices are what the person should hear before the run starts.
func (r *Review) Notices() []string { return r.request.Notices }

// underway reports whether the run is stored and has not ended, so that somebody may reopen it.
func (r *Review) underway() bool {
	if r.Pass == nil {
		return false
	}
	run, err := r.Store.Run(context.Background(), r.Pass.Record().Run.ID)
	return !errors.Is(err, store.ErrNotFound) && (err != nil || run.State == review.Underway)
}

// Close releases the snapshot and the site.
func (r *Review) Close() error {
	var err error
	if r.Snapshot != nil {
		if !r.underway() {
			r.Snapshot.DropSecrets()
		}
		err = r.Snapshot.Close()
	}
	return errors.Join(err, r.Site.Close())
}
