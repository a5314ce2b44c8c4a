package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// Ambiguity says why a fix or revert gives no case.
type Ambiguity string

func (a Ambiguity) Error() string { return string(a) }

const (
	noSource     Ambiguity = "changes no source outside tests"
	tooBroad     Ambiguity = "changes too much to name one defect"
	onlyAdds     Ambiguity = "replaces no line of code"
	manyCulprits Ambiguity = "leads to more than one commit"
	noCulprit    Ambiguity = "leads to a first commit, a merge or the edge of a shallow clone"
	unnamed      Ambiguity = "does not name one earlier commit that it reverts"
	undone       Ambiguity = "was reverted, or leads to a revert"
	onlyMoved    Ambiguity = "leads to a commit that only moved the lines"
	tooLarge     Ambiguity = "leads to a commit over --max-lines"
)

// The most source that a fix may change, and a reverted commit, for its lines to be the defect's place.
const (
	maxFixFiles    = 3
	maxFixLines    = 60
	maxRevertLines = 100
)

type tracer struct {
	repo     *git.Repo
	masker   *secret.Masker
	maxLines int
	// reverted holds the ids, or starts of ids, of commits that were reverted.
	reverted []string
}

// trace is the commit that brought a defect, or the reason why none can be named.
type trace struct {
	culprit   string
	defect    Defect
	ambiguity Ambiguity
}

func (t *tracer) trace(ctx context.Context, fix commit) (trace, error) {
	kind, follow := "fix", t.followFix
	if fix.isRevert() {
		kind, follow = "revert", t.followRevert
	}
	if slices.ContainsFunc(t.reverted, func(id string) bool { return strings.HasPrefix(fix.id, id) }) {
		return trace{ambiguity: undone}, nil
	}
	culprit, places, err := follow(ctx, fix)
	if why, ok := errors.AsType[Ambiguity](err); ok {
		return trace{ambiguity: why}, nil
	}
	if err != nil {
		return trace{}, err
	}
	for i := range places {
		places[i].Quote = t.masker.Mask(places[i].Quote)
	}
	fix.message = t.masker.Mask(fix.message)
	d := Defect{Location: places[0], Related: places[1:], Fix: &Fix{Kind: kind, Commit: fix.id, Message: fix.message}}
	d.Title, d.Body = fix.claim()
	return trace{culprit: culprit, defect: d}, nil
}

// followFix blames the lines of code that a fix replaces. They must all come from one commit.
func (t *tracer) followFix(ctx context.Context, fix commit) (culprit string, places []review.Location, err error) {
	changed, err := t.repo.Patches(ctx, fix.parents[0], fix.id)
	if err != nil {
		return "", nil, err
	}
	files, err := source(changed, maxFixLines)
	if err != nil {
		return "", nil, err
	}
	var lines []review.Location
	for _, f := range files {
		origins, err := t.blame(ctx, fix.parents[0], f)
		if err != nil {
			return "", nil, err
		}
		for _, o := range origins {
			if culprit != "" && culprit != o.commit {
				return "", nil, manyCulprits
			}
			culprit, lines = o.commit, append(lines, o.Location)
		}
	}
	if culprit == "" {
		return "", nil, onlyAdds
	}
	if slices.ContainsFunc(fix.named(fixesLine()), func(id string) bool { return !strings.HasPrefix(culprit, id) }) {
		return "", nil, manyCulprits
	}
	_, brought, err := t.change(ctx, culprit)
	if err != nil {
		return "", nil, err
	}
	removed := texts(diff.Remove, sortedFiles(brought)...)
	if !slices.ContainsFunc(lines, func(l review.Location) bool { return !removed[squeeze(l.Quote)] }) {
		return "", nil, onlyMoved
	}
	return culprit, ranges(lines), nil
}

// followRevert takes all the source that a small reverted commit changed as the place.
func (t *tracer) followRevert(ctx context.Context, revert commit) (culprit string, places []review.Location, err error) {
	ids := revert.named(revertedLine())
	if len(ids) != 1 {
		return "", nil, unnamed
	}
	// The named commit may be one of a branch that was rebased away.
	if earlier, _ := t.repo.IsAncestor(ctx, ids[0], revert.id); !earlier {
		return "", nil, unnamed
	}
	culprit, brought, err := t.change(ctx, ids[0])
	if err != nil {
		return "", nil, err
	}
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
	return culprit, ranges(places), err
}

// change reads a commit that is fit to be a case.
func (t *tracer) change(ctx context.Context, revision string) (id string, files git.Patches, err error) {
	log, err := readLog(ctx, t.repo, revision, 1)
	switch {
	case err != nil:
		return "", nil, err
	case len(log[0].parents) != 1:
		return "", nil, noCulprit
	case log[0].isRevert():
		return "", nil, undone
	}
	if files, err = t.repo.Patches(ctx, log[0].parents[0], log[0].id); err == nil && size(sortedFiles(files)) > t.maxLines {
		err = tooLarge
	}
	return log[0].id, files, err
}

// origin is a line as the commit that wrote it had it.
type origin struct {
	commit string
	review.Location
}

// blame traces the lines of code that a file's change replaces, past changes of spacing and moves within the file.
func (t *tracer) blame(ctx context.Context, parent string, f *diff.File) ([]origin, error) {
	args := []string{"blame", "--line-porcelain", "--no-textconv", "--no-ignore-revs-file", "-w", "-M"}
	options, kept := len(args), texts(diff.Add, f)
	for _, h := range f.Hunks {
		var old []string
		for _, l := range h.Lines {
			if l.Op == diff.Add {
				continue
			}
			old = append(old, l.Text)
			if l.Op == diff.Remove && !kept[squeeze(l.Text)] && isLogic(l.Text) && !match.IsComment(f.Path, old, len(old), len(old)) {
				args = append(args, fmt.Sprintf("-L%d,+1", l.Old))
			}
		}
	}
	if len(args) == options {
		return nil, nil
	}
	out, err := t.repo.Run(ctx, append(args, parent, "--", f.BasePath())...)
	var origins []origin
	var o origin
	for line := range strings.SplitSeq(string(out), "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case strings.HasPrefix(line, "\t"):
			o.Quote = strings.TrimSpace(line)
			origins, o = append(origins, o), origin{}
		case o.commit == "":
			number, _, _ := strings.Cut(value, " ")
			o.commit = key
			o.Line, _ = strconv.Atoi(number)
		case key == "filename":
			o.Path = value
			if unquoted, err := strconv.Unquote(value); err == nil {
				o.Path = unquoted
			}
		}
	}
	return origins, err
}

// isLogic rules out lines that any edit drags along: brackets, and imports.
func isLogic(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) && !importLine().MatchString(line)
}

var importLine = pattern(`^\s*(import\s|from\s+\S+\s+import\s|#include\s|use\s.*;\s*$|(\w+ )?"[\w./-]+"\s*$)`)

var setUpFile = pattern(`(?i)(^|/)(\.[^/]*|go\.mod|[^/]*\.(cfg|ini|json|toml|xml|ya?ml))$|^\.github/`)

// source picks the code outside tests, if it is little enough.
func source(changed git.Patches, maxLines int) ([]*diff.File, error) {
	files := slices.DeleteFunc(sortedFiles(changed), func(f *diff.File) bool {
		return len(f.Hunks) == 0 || !graph.IsCode(f.Path) || graph.IsTest(f.Path) || setUpFile().MatchString(f.Path)
	})
	switch {
	case len(files) == 0:
		return nil, noSource
	case len(files) > maxFixFiles || size(files) > maxLines:
		return nil, tooBroad
	}
	return files, nil
}
