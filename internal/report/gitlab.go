package report

import (
	"cmp"

	"github.com/tribunal-review/tribunal/internal/review"
)

// object is a JSON object of a format that somebody else defines.
type object = map[string]any

// codeQuality writes GitLab's Code Quality report. The format has no place for
// a verdict, so an incomplete run adds an entry: an empty list reads as a pass.
func codeQuality(rec *review.Record, _ Options) ([]byte, error) {
	issues := []object{}
	add := func(check, severity, fingerprint, path string, first, last int, description, body string) {
		issues = append(issues, object{
			"type": "issue", "engine_name": "tribunal", "check_name": "tribunal/" + check, "severity": severity,
			"fingerprint": fingerprint, "description": Line(description), "content": object{"body": body},
			"location": object{"path": cmp.Or(path, "."), "lines": object{"begin": max(first, 1), "end": max(last, 1)}},
		})
	}
	if run := &rec.Run; run.Verdict == review.Incomplete || run.Waiver != nil {
		severity := "blocker"
		if run.Waiver != nil {
			severity = "info"
		}
		add("incomplete", severity, review.Hash("incomplete", run.Snapshot.Head)[:32], "", 0, 0, VerdictLine(rec), list(run.Reasons, item))
	}
	severities := map[review.Severity]string{review.Critical: "blocker", review.High: "critical", review.Medium: "major"}
	for _, d := range diagnostics(rec) {
		add(d.rule, cmp.Or(severities[d.Severity], "minor"), d.fingerprint, d.Path, d.first, d.last, d.Title, AuthorText(d.Finding))
	}
	return JSON(issues)
}
