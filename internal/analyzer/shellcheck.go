package analyzer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// excludedChecks are the checks that complain of what ShellCheck is kept from seeing,
// other files, or of a shell that it does not know, and the note that only points at another.
const excludedChecks = "SC1009,SC1071,SC1090,SC1091,SC1094,SC2034,SC2154"

// advisory are ShellCheck's errors that working scripts often have: a missing or
// odd shebang, and arrays that are split or joined on purpose.
var advisory = []int{1008, 1128, 2045, 2068, 2096, 2145, 2148, 2199, 2239}

func shellCheck() linter {
	return linter{program: "shellcheck", args: shellCheckArgs, parse: parseShellCheck, guesses: func(snap *snapshot.Snapshot, f *diff.File) bool {
		return interpreter(snap, f) == ""
	}}
}

func shellCheckArgs(snap *snapshot.Snapshot, f *diff.File) []string {
	// Without --external-sources, and on standard input, no other file is opened.
	args := []string{"--norc", "--format=json1", "--exclude=" + excludedChecks}
	ext := strings.ToLower(path.Ext(f.Path))
	named := slices.Contains([]string{".sh", ".bash", ".ksh", ".dash"}, ext)
	if !named && ext != "" {
		return nil
	}
	switch shell := interpreter(snap, f); {
	case slices.Contains([]string{"sh", "bash", "ksh", "dash"}, shell):
		return append(args, "-")
	case shell != "" || !named:
		return nil
	case ext == ".sh":
		// A file with no shebang is sourced, and bash allows the most.
		return append(args, "--shell=bash", "-")
	default:
		return append(args, "--shell="+ext[1:], "-")
	}
}

// interpreter names the program in a file's shebang.
func interpreter(snap *snapshot.Snapshot, f *diff.File) string {
	lines, _ := snap.Lines(review.Head, f.Path, 1, 1) // A file that cannot be read has no shebang.
	if len(lines) == 0 {
		return ""
	}
	command, ok := strings.CutPrefix(strings.TrimPrefix(lines[0], "\ufeff"), "#!")
	for word := range strings.FieldsSeq(command) {
		if name := path.Base(word); ok && name != "env" && word[0] != '-' && !strings.Contains(word, "=") {
			return name
		}
	}
	return ""
}

func parseShellCheck(output []byte) ([]remark, error) {
	var report struct {
		Comments []struct {
			Line, EndLine, Code int
			Level, Message      string
		}
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return nil, err
	}
	if report.Comments == nil {
		return nil, errors.New("it has no comments list")
	}
	levels := map[string]review.Severity{"error": review.High, "warning": review.Medium}
	var remarks []remark
	for _, c := range report.Comments {
		r := remark{line: c.Line, end: c.EndLine, rule: fmt.Sprintf("SC%d", c.Code), message: c.Message, severity: cmp.Or(levels[c.Level], review.Low)}
		if r.severity == review.High && slices.Contains(advisory, c.Code) {
			r.severity = review.Medium
		}
		r.fix = "See https://www.shellcheck.net/wiki/" + r.rule
		remarks = append(remarks, r)
	}
	return remarks, nil
}
