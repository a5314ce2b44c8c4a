package analyzer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/proc"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Limits of one run of a linter, on one file.
const (
	linterTimeout = time.Minute
	linterOutput  = 32 << 20
	lintersAtOnce = 4
)

// linter is a program that reads one file on standard input and prints JSON. It
// runs in an empty folder with a bare environment, so it finds no configuration.
type linter struct {
	program string
	// args returns the arguments for a file, or nil where the file is not of its kind.
	args  func(snap *snapshot.Snapshot, f *diff.File) []string
	parse func(output []byte) ([]remark, error)
	// guesses reports whether the linter had to assume the file's dialect, so that nothing it says is certain.
	guesses func(snap *snapshot.Snapshot, f *diff.File) bool
}

// remark is one thing that a linter says.
type remark struct {
	line, end    int
	rule         string
	message, fix string
	severity     review.Severity
}

func (l linter) analyzer(getenv func(string) string) Analyzer {
	return Analyzer{l.program, true, func(ctx context.Context, snap *snapshot.Snapshot, _ *graph.Graph) ([]review.Claim, error) {
		files := slices.DeleteFunc(slices.Clone(snap.Files), func(f *diff.File) bool {
			return !hasAddedCode(f) || l.args(snap, f) == nil
		})
		if len(files) == 0 {
			return nil, ErrNotApplicable
		}
		program, ok := proc.Find(l.program, getenv("PATH"))
		if !ok {
			return nil, Skip{l.program + " is not installed"}
		}
		// PATH is for a version manager's shim, which has to find its interpreter.
		return l.lintAll(ctx, proc.Spec{Path: program, Env: proc.Allow(getenv, "PATH")}, snap, files)
	}}
}

// hasAddedCode reports whether the change adds lines to a regular file.
func hasAddedCode(f *diff.File) bool {
	const kind, regular = 0o170000, 0o100000
	for range added(f) {
		return f.NewMode == 0 || f.NewMode&kind == regular
	}
	return false
}

func (l linter) lintAll(ctx context.Context, spec proc.Spec, snap *snapshot.Snapshot, files []*diff.File) ([]review.Claim, error) {
	dir, err := os.MkdirTemp("", "tribunal-lint-")
	if err != nil {
		return nil, Skip{fmt.Sprintf("%s has no folder to run in: %v", l.program, err)}
	}
	defer os.RemoveAll(dir)
	spec.Dir, spec.Timeout, spec.Limit = dir, linterTimeout, linterOutput
	spec.Env = append(spec.Env, "HOME="+dir, "LC_ALL=C.UTF-8")

	claims, failures := make([][]review.Claim, len(files)), make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(lintersAtOnce)
	for i, f := range files {
		group.Go(func() error {
			claims[i], failures[i] = l.lint(ctx, spec, snap, f)
			return nil
		})
	}
	_ = group.Wait() // Failures are kept by file, so that one does not lose the others' claims.
	failures = slices.DeleteFunc(failures, func(err error) bool { return errors.Is(err, errNoSource) })
	if len(failures) == 0 {
		return nil, Skip{l.program + " needs whole files, and the patch holds only parts: pass --context-root"}
	}
	return slices.Concat(claims...), errors.Join(failures...)
}

var errNoSource = errors.New("the snapshot lacks the file")

// lint returns what the linter says about a file's added lines.
func (l linter) lint(ctx context.Context, spec proc.Spec, snap *snapshot.Snapshot, f *diff.File) ([]review.Claim, error) {
	source, err := snap.Raw(review.Head, f.Path)
	if errors.Is(err, fs.ErrNotExist) || snap.Partial(review.Head, f.Path) {
		return nil, errNoSource
	}
	var remarks []remark
	if err == nil {
		spec.Args, spec.Stdin = l.args(snap, f), bytes.NewReader(textfile.Clean(source))
		remarks, err = l.run(ctx, spec)
	}
	if err != nil {
		return nil, fmt.Errorf("%s failed on %s: %w", l.program, f.Path, err)
	}
	var claims []review.Claim
	doubtful := f.Excluded != "" || isTestData(f.Path) || l.guesses != nil && l.guesses(snap, f)
	lines, seen := addedTo(f), map[remark]bool{}
	for _, r := range remarks {
		line, changed := lines.first(r.line, r.end)
		if !changed || seen[r] {
			continue
		}
		seen[r] = true
		if r.severity.Reaches(review.High) && doubtful {
			r.severity = review.Medium
		}
		claims = append(claims, review.Claim{
			Location: at(f.Path, line, lines[line]),
			Title:    title(r.rule, r.message), Body: fmt.Sprintf("%s reports %s: %s", l.program, r.rule, r.message), Fix: r.fix,
			Severity: r.severity, Confidence: "high", Category: "lint",
		})
	}
	return claims, nil
}

// run takes exit code 1 for "there are remarks", and anything else but 0 for a crash.
func (l linter) run(ctx context.Context, spec proc.Spec) ([]remark, error) {
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return nil, err
	}
	remarks, err := l.parse([]byte(result.Stdout))
	if result.ExitCode > 1 || result.ExitCode == 1 && len(remarks) == 0 {
		return nil, fmt.Errorf("exit code %d: %s", result.ExitCode, frame.ClipWords(strings.TrimSpace(result.Stderr), 300))
	}
	if err != nil {
		return nil, fmt.Errorf("its output is not the JSON that was asked for: %w", err)
	}
	return remarks, nil
}

// title is a message's first sentence, with its rule.
func title(rule, message string) string {
	words := strings.Fields(message)
	if last := slices.IndexFunc(words, endsSentence); last >= 0 {
		words = append(words[:last], strings.TrimSuffix(words[last], "."))
	}
	sentence := frame.ClipWords(strings.Join(words, " "), 160)
	if rule == "" {
		return sentence
	}
	return sentence + " (" + rule + ")"
}

// endsSentence passes over dots that belong to code or an abbreviation: "cd ...", "e.g.".
func endsSentence(word string) bool {
	stem, ok := strings.CutSuffix(word, ".")
	return ok && stem != "" && !strings.Contains(stem, ".")
}
