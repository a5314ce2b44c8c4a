package analyzer

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

func actionlint() linter {
	return linter{program: "actionlint", args: actionlintArgs, parse: parseActionlint}
}

func actionlintArgs(_ *snapshot.Snapshot, f *diff.File) []string {
	if ext := path.Ext(f.Path); path.Dir(f.Path) != ".github/workflows" || ext != ".yml" && ext != ".yaml" {
		return nil
	}
	// With no file name it looks for no project, and so for no configuration. A
	// team's own runner labels are declared there, so they cannot be judged.
	return []string{"-no-color", "-shellcheck=", "-pyflakes=", "-ignore", `^label ".*" is unknown`, "-format", "{{json .}}", "-"}
}

func parseActionlint(output []byte) ([]remark, error) {
	var problems []struct {
		Line          int
		Kind, Message string
	}
	if err := json.Unmarshal(output, &problems); err != nil {
		return nil, err
	}
	var remarks []remark
	for _, p := range problems {
		remarks = append(remarks, remark{
			line: p.Line, rule: p.Kind, message: p.Message, severity: workflowSeverity(p.Kind, p.Message),
			fix: "See https://github.com/rhysd/actionlint/blob/main/docs/checks.md",
		})
	}
	return remarks, nil
}

// workflowSeverity is high for an injection and for a workflow that cannot start.
// The rest depends on actionlint's lists of keys, events and actions, which lag GitHub's.
func workflowSeverity(kind, message string) review.Severity {
	certain := []string{
		"is potentially untrusted", "could not parse as YAML", "section is missing in", "is duplicated in",
		"while lexing", "while parsing", "parser did not reach end of input",
	}
	switch {
	case kind == "job-needs" && !strings.Contains(message, "duplicates in \"needs\""),
		slices.ContainsFunc(certain, func(part string) bool { return strings.Contains(message, part) }):
		return review.High
	case kind == "deprecated-commands":
		return review.Low
	default:
		return review.Medium
	}
}
