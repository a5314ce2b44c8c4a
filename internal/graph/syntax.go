package graph

import (
	"bytes"
	"context"
	"fmt"
	"go/version"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// NewSyntaxErrors reports each changed file that parsed at the base, or is new,
// and does not parse at the head. A claim is high only where no version of the
// language could accept the file; what only a grammar rejects stays below that.
func (g *Graph) NewSyntaxErrors(ctx context.Context) ([]review.Claim, error) {
	return g.eachChanged(ctx, func(changed *diff.File) ([]review.Claim, error) {
		if changed.Change == diff.Deleted || g.parses(changed.Path) {
			return nil, nil
		}
		head, err := g.File(review.Head, changed.Path)
		if err != nil || head.fault() == nil || head.isUnfinished() {
			return nil, nil //nolint:nilerr // A file that cannot be read has no provable error.
		}
		base := newBlob(head.language, nil)
		if changed.Change != diff.Added {
			before, err := g.File(review.Base, changed.BasePath())
			if err != nil || before.language != head.language || before.Limit != "" || before.fault() != nil && len(before.source) > 0 {
				return nil, nil //nolint:nilerr // Nor has one whose base is unknown.
			}
			base = before.blob
		}
		return g.syntaxClaims(changed, base, head), nil
	})
}

// parses is the cheap way to clear a file of the head: it makes no outline, and keeps nothing.
func (g *Graph) parses(name string) bool {
	key := g.keyOf(review.Head, name)
	if cached := g.blobs.get(key, nil); cached != nil {
		return cached.outlined().fault() == nil
	}
	source, err := g.snap.Raw(review.Head, name)
	return err != nil || len(source) > MaxParseBytes || key.language.firstFault(source) == nil
}

// eachChanged runs a check on the changed source files, on all cores, and keeps their order.
func (g *Graph) eachChanged(ctx context.Context, check func(*diff.File) ([]review.Claim, error)) ([]review.Claim, error) {
	claims := make([][]review.Claim, len(g.snap.Files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, changed := range g.snap.Files {
		if languageOf(changed.Path) == nil || len(changed.Hunks) == 0 || isSample(changed.Path) || !IsRegular(changed) {
			continue
		}
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				claims[i], err = check(changed)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(claims...), nil
}

// IsRegular reports whether a changed file is neither a link nor a submodule on either side.
func IsRegular(f *diff.File) bool {
	const link = 0o020000 // The bit that both of those modes have.
	return (f.OldMode|f.NewMode)&link == 0
}

// isUnfinished reports whether a file is not meant to be compiled as it stands.
func (f *File) isUnfinished() bool {
	ignoredByGo := strings.HasPrefix(f.Path, "_") || containsAny("/"+f.Path, "/_", "/.")
	if f.language.isGo() && (ignoredByGo || f.holdsAny("//go:build ignore", "// +build ignore", "// errorcheck", "// ERROR ")) {
		return true
	}
	// Template marks count only outside comments and strings, and on the line that fails.
	line := min(f.fault().line, f.Lines())
	if line == 0 {
		return true
	}
	for from, to := range f.code(int(f.starts[line-1]), int(f.starts[line])) {
		code := string(f.source[from:to])
		if containsAny(code, "{%", "<%", "{{.", "{{ .", "{{-") || strings.Contains(code, "{{") && strings.Contains(code, "}}") && !strings.Contains(code, "={{") && !strings.Contains(code, "]{{") {
			return true
		}
	}
	return f.holdsAny("@flow", "version https://git-lfs", "\x00")
}

func (b *blob) holdsAny(marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(b.source, []byte(mark)) })
}

func (g *Graph) syntaxClaims(changed *diff.File, base *blob, head *File) []review.Claim {
	line, message := min(head.fault().line, head.Lines()), head.fault().message
	certain := true
	switch {
	case head.holdsAny("\n=======") && head.holdsAny("\n>>>>>>> "):
		// Conflict markers have an analyzer of their own.
		return nil
	case head.language.isGo():
		certain = version.Compare("go"+g.goModuleOf(folderOf(head.Path)).version, version.Lang(runtime.Version())+".999") <= 0 || lostBracket(base, head.blob)
	case head.fault().unpaired && lostBracket(base, head.blob):
		message = "its brackets do not pair up"
	case head.language.has(macros | patchyGrammar):
		return nil
	default:
		certain = false
	}
	at := g.locate(review.Head, head.Path, line)
	if secret.IsMasked(at.Quote) {
		// The parser goes on to quote what it found, which may be the secret.
		message, _, _ = strings.Cut(message, ", found ")
	}
	claim := review.Claim{
		Location: at,
		Title:    fmt.Sprintf("%s no longer parses as %s", head.Path, head.language.name),
		Body:     fmt.Sprintf("Line %d has a syntax error: %s.", line, message),
		Fix:      "Correct the syntax at or just above this line.",
		Severity: review.High, Confidence: "high", Category: "syntax", Kind: review.Defect,
	}
	if changed.Change == diff.Added {
		claim.Title = fmt.Sprintf("%s does not parse as %s", head.Path, head.language.name)
	}
	if !certain {
		claim.Title = fmt.Sprintf("%s may have a syntax error", head.Path)
		claim.Body += " If this is recent syntax, the parser here may not know it yet."
		claim.Severity, claim.Confidence = review.Medium, "medium"
	}
	if cause := g.nearestChange(changed, line); cause.Line != line || cause.Side == review.Base {
		claim.Cause = &cause
	}
	return []review.Claim{claim}
}

// lostBracket checks, without the grammar, that the change altered the balance
// of brackets. Each branch of a preprocessor's condition may open its own.
func lostBracket(base, head *blob) bool {
	var before, after balance
	before.add(base.source)
	after.add(head.source)
	branches := head.language.has(macros) && head.holdsAny("#el", "# el", "#if 0", "\\\n")
	return before != after && !branches
}

// locate quotes a line, masked.
func (g *Graph) locate(side review.Side, name string, line int) review.Location {
	location := review.Location{Path: name, Line: line, Side: side}
	if lines, err := g.snap.Lines(side, name, line, line); err == nil && len(lines) == 1 {
		location.Quote = strings.TrimSpace(lines[0])
	}
	return location
}

// nearestChange returns the added or removed line that is closest to a line of the head.
func (g *Graph) nearestChange(changed *diff.File, line int) review.Location {
	var nearest review.Location
	least := -1
	for _, hunk := range changed.Hunks {
		at := hunk.NewStart
		for _, l := range hunk.Lines {
			at = max(at, l.New)
			distance := max(at-line, line-at)
			if l.Op == diff.Keep || least >= 0 && distance > least {
				continue
			}
			least, nearest = distance, review.Location{Path: changed.Path, Line: l.New, Side: review.Head, Quote: strings.TrimSpace(l.Text)}
			if l.Op == diff.Remove {
				nearest.Line, nearest.Side = l.Old, review.Base
			}
		}
	}
	return nearest
}
