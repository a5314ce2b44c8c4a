package eval

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// Ambiguity says why a fix or revert gives no case.
type Ambiguity string

func (a Ambiguity) Error() string { return string(a) }

const (
	noSource     Ambiguity = "changes no source outside tests"
	tooBroad     Ambiguity = "changes too much to name one defect"
	noCode       Ambiguity = "changes no line of code"
	onlyAdds     Ambiguity = "only adds to code that was written long before"
	manyCulprits Ambiguity = "leads to more than one commit"
	noCulprit    Ambiguity = "leads to a first commit, a merge or the edge of a shallow clone"
	unnamed      Ambiguity = "does not name one earlier commit that it reverts"
	undone       Ambiguity = "was reverted, or leads to a revert"
	onlyMoved    Ambiguity = "leads to a commit that only moved or reworded the lines"
	tooLate      Ambiguity = "comes over two years after the commit, and does not name it"
	noFault      Ambiguity = "reverts for a reason other than a defect"
	unreadable   Ambiguity = "needs files that git cannot read, as in a partial clone"
	tooLarge     Ambiguity = "leads to a commit over --max-lines"
)

// The most source that a fix may change, and a reverted commit, for its lines to be the defect's place.
const (
	maxFixFiles    = 3
	maxFixLines    = 60
	maxRevertLines = 100
)

// The sooner a fix comes, the surer it is a fix of the commit that blame names, even where the lines alone
// leave a doubt. By the time that one is stale, it is as likely that the code around the lines has changed.
const (
	immediate = 7 * 24 * time.Hour
	recent    = 90 * 24 * time.Hour
	stale     = 730 * 24 * time.Hour
)

type tracer struct {
	repo     *git.Repo
	masker   *secret.Masker
	maxLines int
	// reverted holds the ids, or starts of ids, of commits that were reverted.
	reverted []string
	// oversized holds the ids of commits over maxLines. Many fixes lead to the same few, which are slow to read.
	oversized sync.Map
}

// trace is the commit that brought a defect, or the reason why none can be named.
type trace struct {
	culprit string
	defect  Defect
	// err is an Ambiguity, or git's failure.
	err error
}

func (t *tracer) trace(ctx context.Context, fix commit) trace {
	if slices.ContainsFunc(t.reverted, func(id string) bool { return strings.HasPrefix(fix.id, id) }) {
		return trace{err: undone}
	}
	d, follow := Defect{Fix: &Fix{Kind: "fix", Commit: fix.id}}, t.followFix
	if fix.isRevert() {
		d.Fix.Kind, follow = "revert", t.followRevert
	}
	found, err := follow(ctx, fix)
	if err != nil {
		return trace{err: err}
	}
	places := ranges(found.lines)
	for i := range places {
		places[i].Quote = t.masker.Mask(places[i].Quote)
	}
	fix.message = t.masker.Mask(fix.message)
	d.Location, d.Related, d.Fix.Message, d.Fix.Diff = places[0], places[1:], fix.message, t.masker.Mask(found.diff)
	d.Title, d.Body = fix.claim()
	return trace{culprit: found.culprit, defect: d}
}

// lead is where a fix points: at lines as a commit had them. diff is what the fix did to the source.
type lead struct {
	culprit string
	lines   []review.Location
	diff    string
}

// followFix blames the lines of code that a fix replaces or, where it only adds, those around the additions.
func (t *tracer) followFix(ctx context.Context, fix commit) (lead, error) {
	changed, err := t.repo.Patches(ctx, fix.parents[0], fix.id)
	if err != nil {
		return lead{}, err
	}
	files, err := source(changed, maxFixLines)
	if err != nil {
		return lead{}, err
	}
	pick, replaces := neighbourLines, slices.ContainsFunc(files, func(f *diff.File) bool { return len(replacedLines(f)) > 0 })
	if replaces {
		pick = replacedLines
	}
	found, err := t.author(ctx, fix, files, pick)
	if err != nil {
		return lead{}, err
	}
	culprit, brought, err := t.change(ctx, found.culprit)
	if err != nil {
		return lead{}, err
	}
	removed, age := texts(diff.Remove, sortedFiles(brought)...), fix.at.Sub(culprit.at)
	named, another := fix.accuses(culprit)
	switch doubted := !named && age > recent; {
	case another:
		return lead{}, manyCulprits
	case doubted && age > stale:
		return lead{}, tooLate
	case !slices.ContainsFunc(found.lines, func(l review.Location) bool { return !removed[squeeze(l.Quote)] }):
		return lead{}, onlyMoved
	case doubted && !replaces:
		return lead{}, onlyAdds
	case !named && onlyReworded(found.lines, brought, files, age):
		return lead{}, onlyMoved
	}
	found.diff = string(diff.Format(files...))
	return found, nil
}

// author names the one commit that wrote all the picked lines of the files that a fix changes.
func (t *tracer) author(ctx context.Context, fix commit, files []*diff.File, pick func(*diff.File) []int) (found lead, err error) {
	for _, f := range files {
		origins, err := t.blame(ctx, fix, f, pick(f))
		if err != nil {
			return lead{}, err
		}
		for _, o := range origins {
			if found.culprit != "" && found.culprit != o.commit {
				return lead{}, manyCulprits
			}
			found.culprit, found.lines = o.commit, append(found.lines, o.Location)
		}
	}
	if found.culprit == "" {
		return lead{}, noCode
	}
	return found, nil
}

// followRevert takes all the source that a small reverted commit changed as the place.
func (t *tracer) followRevert(ctx context.Context, revert commit) (lead, error) {
	ids := revert.named(revertedLine())
	if len(ids) != 1 {
		return lead{}, unnamed
	}
	if revert.blamesNothing() {
		return lead{}, noFault
	}
	// The named commit may be one of a branch that was rebased away.
	if earlier, _ := t.repo.IsAncestor(ctx, ids[0], revert.id); !earlier {
		return lead{}, unnamed
	}
	culprit, brought, err := t.change(ctx, ids[0])
	if err != nil {
		return lead{}, err
	}
	var places []review.Location
	files, err := source(brought, maxRevertLines)
	for _, f := range files {
		for _, h := range f.Hunks {
			_, last := h.Before()
			for _, l := range h.Lines {
				switch l.Op {
				case diff.Add:
					places = append(places, review.Location{Path: f.Path, Line: l.New, Quote: strings.TrimSpace(l.Text)})
				case diff.Remove:
					places = append(places, review.Location{Path: f.Path, Line: last + 1})
				}
				last = max(last, l.New)
			}
		}
	}
	return lead{culprit: culprit.id, lines: places}, err
}

// change reads a commit that is fit to be a case.
func (t *tracer) change(ctx context.Context, revision string) (commit, git.Patches, error) {
	if _, known := t.oversized.Load(revision); known {
		return commit{}, nil, tooLarge
	}
	log, err := readLog(ctx, t.repo, revision, 1)
	switch {
	case err != nil:
		return commit{}, nil, err
	case len(log[0].parents) != 1:
		return commit{}, nil, noCulprit
	case log[0].isRevert():
		return commit{}, nil, undone
	}
	files, err := t.repo.Patches(ctx, log[0].parents[0], log[0].id)
	if err == nil && size(sortedFiles(files)) > t.maxLines {
		t.oversized.Store(revision, true)
		err = tooLarge
	}
	return log[0], files, err
}

// aside matches what is not the product's own source: settings, build scripts, notices, tests' helpers and copies.
var aside = pattern(`(?i)(^|/)(\.[^/]*|go\.mod|[^/]*\.(cfg|ini|json|toml|xml|ya?ml|cmake|gradle(\.kts)?|gemspec|am|ac|in|rdoc|pod)|readme[^/]*|` +
	`(make|rake|gem)file|licen[cs]e|copying|notice|authors|change(s|log)|version)$|^\.github/|(^|/)(testing|docs?|changelog[^/]*|vendor|node_modules|third_party)/`)

// source picks the code outside tests, if it is little enough.
func source(changed git.Patches, maxLines int) ([]*diff.File, error) {
	files := slices.DeleteFunc(sortedFiles(changed), func(f *diff.File) bool {
		return len(f.Hunks) == 0 || !graph.IsCode(f.Path) || graph.IsTest(f.Path) || aside().MatchString(f.Path)
	})
	switch {
	case len(files) == 0:
		return nil, noSource
	case len(files) > maxFixFiles || size(files) > maxLines:
		return nil, tooBroad
	}
	return files, nil
}
