package publish

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// place finds the lines of the diff that a finding is on. Where it runs past a
// hunk, they are its part in the first hunk that it meets.
func place(files []*diff.File, f review.Finding) (at forge.Inline, text []string, ok bool) {
	i := slices.IndexFunc(files, func(file *diff.File) bool { return file.Path == f.Path })
	if i < 0 || f.Line == 0 || f.Anchor == review.Stale || slices.Contains(f.Warnings, review.QuoteNotFound) {
		return at, nil, false
	}
	at = forge.Inline{Path: f.Path, OldPath: files[i].OldPath, OnBase: f.Side == review.Base}
	for _, h := range files[i].Hunks {
		// A side with no lines stays at the number in the hunk's header.
		next := forge.Line{Old: h.OldStart, New: h.NewStart}
		for _, l := range h.Lines {
			line := forge.Line{Old: cmp.Or(l.Old, next.Old), New: cmp.Or(l.New, next.New), Added: l.Op == diff.Add, Removed: l.Op == diff.Remove}
			next = forge.Line{Old: line.Old + min(l.Old, 1), New: line.New + min(l.New, 1)}
			number := l.New
			if at.OnBase {
				number = l.Old
			}
			// On the base's side, forges take comments on removed lines only.
			if number < f.Line || number > f.Last() || at.OnBase && !line.Removed {
				continue
			}
			if text == nil {
				at.First = line
			}
			at.Last, text = line, append(text, l.Text)
		}
		if text != nil {
			return at, text, true
		}
	}
	return at, nil, false
}

// suggestion is the block that applies a finding's replacement with one click.
// It is empty unless the quote is the whole of the comment's lines, and the
// replacement starts at their indentation and can be posted byte for byte.
func suggestion(kind forge.Kind, f review.Finding, lines []string) string {
	language, code := kind.Suggestion(len(lines)), strings.TrimRight(f.Replacement, "\n")
	old, quoted := strings.Join(lines, "\n"), strings.Split(strings.Trim(f.Quote, "\n"), "\n")
	whole := len(lines) == f.Last()-f.Line+1 &&
		slices.EqualFunc(lines, quoted, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) })
	fenced := "```\n" + code + "\n```"
	verbatim := inert(report.Fence("", code)) == fenced && !strings.Contains(code+old, "[masked:") && !strings.Contains(old, "\r")
	if language == "" || strings.TrimSpace(code) == "" || code == old || len(code) > maxField || f.Side == review.Base ||
		!whole || !verbatim || indentation(code) != indentation(old) {
		return ""
	}
	return "```" + language + strings.TrimPrefix(fenced, "```")
}

func indentation(code string) string { return code[:len(code)-len(strings.TrimLeft(code, " \t"))] }
