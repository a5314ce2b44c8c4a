package eval

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/review"
)

// replacedLines are the numbers of the lines of code that a file's change takes away.
func replacedLines(f *diff.File) (numbers []int) {
	kept := texts(diff.Add, f)
	for _, h := range f.Hunks {
		for _, l := range logicOf(f, h, diff.Add) {
			if l.Op == diff.Remove && !kept[squeeze(l.Text)] {
				numbers = append(numbers, l.Old)
			}
		}
	}
	return numbers
}

// neighbourLines are the numbers of the lines of code before and after the code that a file's change inserts.
func neighbourLines(f *diff.File) (numbers []int) {
	for _, h := range f.Hunks {
		lines := logicOf(f, h, diff.Remove)
		for i, l := range lines {
			inserted := func(l diff.Line) bool { return l.Op == diff.Add }
			if l.Op == diff.Keep && slices.ContainsFunc(lines[max(i-1, 0):min(i+2, len(lines))], inserted) {
				numbers = append(numbers, l.Old)
			}
		}
	}
	return numbers
}

// logicOf gives one side of a hunk, that without the lines of the given kind, less its comments and filler.
func logicOf(f *diff.File, h diff.Hunk, without diff.Op) (lines []diff.Line) {
	var side []string
	for _, l := range h.Lines {
		if l.Op == without {
			continue
		}
		if side = append(side, l.Text); isLogic(l.Text) && !match.IsComment(f.Path, side, len(side), len(side)) {
			lines = append(lines, l)
		}
	}
	return lines
}

// origin is a line as the commit that wrote it had it.
type origin struct {
	commit string
	review.Location
}

// blame traces lines of a file as they were before a fix, past changes of spacing and moves within the file.
// Unless the fix names a culprit it stops at what is stale, so that its cost does not grow with the history.
func (t *tracer) blame(ctx context.Context, fix commit, f *diff.File, numbers []int) ([]origin, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	args := []string{"blame", "--line-porcelain", "--no-textconv", "--no-ignore-revs-file", "-w", "-M"}
	var oldest int64
	if !accusation().MatchString(fix.message) && !accusedPull().MatchString(fix.message) {
		oldest = max(fix.at.Add(-stale).Unix(), 0)
	}
	args = append(args, fmt.Sprintf("--max-age=%d", oldest))
	for _, n := range numbers {
		args = append(args, fmt.Sprintf("-L%d,+1", n))
	}
	out, err := t.repo.Run(ctx, append(args, fix.parents[0], "--", f.BasePath())...)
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
		case key == "committer-time":
			if seconds, _ := strconv.ParseInt(value, 10, 64); seconds < oldest {
				return nil, tooLate
			}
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

// onlyReworded reports whether a commit wrote each of the lines in place of one much like it, and a
// fix so long after undoes none of that edit. Then the defect was most likely there before.
func onlyReworded(lines []review.Location, brought map[string]*diff.File, fix []*diff.File, age time.Duration) bool {
	added, removed := wordsOf(diff.Add, fix), wordsOf(diff.Remove, fix)
	return age > immediate && !slices.ContainsFunc(lines, func(l review.Location) bool {
		before, now := forerunner(brought[l.Path], l), words(l.Quote)
		restored := func(word string) bool { return added[word] && !removed[word] && !slices.Contains(now, word) }
		// This says less: a word that only renamed a faulty one is taken out too.
		withdrawn := func(word string) bool { return removed[word] && !added[word] && !slices.Contains(before, word) }
		return before == nil || slices.ContainsFunc(before, restored) || age <= recent && slices.ContainsFunc(now, withdrawn)
	})
}

// forerunner gives the words of the line, removed in the same hunk, that shares most with a line: half or more.
func forerunner(f *diff.File, at review.Location) (best []string) {
	if f == nil {
		return nil
	}
	now, most := words(at.Quote), 0
	for _, h := range f.Hunks {
		if at.Line < h.NewStart || at.Line >= h.NewStart+h.NewLines {
			continue
		}
		for _, l := range h.Lines {
			if l.Op != diff.Remove {
				continue
			}
			before := words(l.Text)
			shared := len(slices.DeleteFunc(slices.Clone(before), func(word string) bool { return !slices.Contains(now, word) }))
			if shared > most && 2*shared >= min(len(before), len(now)) {
				best, most = before, shared
			}
		}
	}
	return best
}

var codeWord = pattern(`[\pL\pN_]+|[<>=!&|+*/%-]+`)

// words are the distinct names, numbers and operators of a line.
func words(line string) []string {
	return slices.Compact(slices.Sorted(slices.Values(codeWord().FindAllString(line, -1))))
}

func wordsOf(op diff.Op, files []*diff.File) map[string]bool {
	set := map[string]bool{}
	for _, f := range files {
		for _, h := range f.Hunks {
			for _, l := range h.Lines {
				if l.Op == op && !match.IsComment(f.Path, []string{l.Text}, 1, 1) {
					for _, word := range words(l.Text) {
						set[word] = true
					}
				}
			}
		}
	}
	return set
}
