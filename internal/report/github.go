package report

import (
	"fmt"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// annotations writes GitHub workflow commands: one for the verdict, which comes
// first because a step shows only ten of each level, and one for each open finding.
func annotations(rec *review.Record, _ Options) ([]byte, error) {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
	var out strings.Builder
	command := func(level, properties, title, text string) {
		line := fmt.Sprintf("%s %stitle=%s::%s", level, properties, property.Replace(Line(title)), data.Replace(Plain(text)))
		out.WriteString("::" + inert(line) + "\n")
	}

	run, level := &rec.Run, "notice"
	if run.Verdict.ExitCode() != 0 {
		level = "error"
	}
	lines := append([]string{VerdictLine(rec), run.Summary}, notices(run)...)
	command(level, "", "tribunal: "+VerdictWords(run.Verdict), strings.Join(lines, "\n"))
	for _, d := range diagnostics(rec) {
		place := ""
		if d.Path != "" {
			place = "file=" + property.Replace(Plain(d.Path)) + ","
			if d.first > 0 {
				place += fmt.Sprintf("line=%d,endLine=%d,", d.first, d.last)
			}
		}
		command(d.level("notice"), place, d.Title, d.text())
	}
	return []byte(out.String()), nil
}
