package publish

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	// maxField and maxText keep a finding's comment well under forge.MaxBody.
	maxField = 6 << 10
	maxText  = 40 << 10
	// closedMark starts the first line of a closed thread.
	closedMark = "> **"
)

var slashLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^/([A-Za-z])`) })

// inert defuses slash commands inside code blocks too, where some bots still read them.
func inert(text string) string { return slashLine().ReplaceAllString(text, "\u200b/$1") }

// findingText is report.AuthorText, cut to size before it is escaped so that no fence stays open.
func findingText(f review.Finding, limit int) string {
	for field := maxField; ; field /= 2 {
		f.Title, f.Body, f.Why, f.Fix = frame.Clip(f.Title, 300), frame.Clip(f.Body, field), frame.Clip(f.Why, field), frame.Clip(f.Fix, field)
		f.Related = f.Related[:min(len(f.Related), 10)]
		if text := inert(report.AuthorText(f)); len(text) <= limit || field < 100 {
			return text
		}
	}
}

// closure words why a finding no longer stands; it is empty for one that does.
func closure(f review.Finding) string {
	if f.Status.Open() {
		return ""
	}
	words := report.StatusWords(f.Status)
	return strings.TrimSpace(report.Capital(words) + ":** " + report.Inline(frame.Clip(report.Entry{Finding: f}.Closure(), 2*maxNote)))
}

// about words a run once, for the summary.
func about(rec *review.Record) []string {
	digest := report.Compose(rec)
	var lines []string
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, "**"+label+":** "+report.Inline(frame.Clip(text, 600)))
		}
	}
	add("Reviewed as", rec.Run.ReviewedAs)
	add("Recommendation", rec.Run.Prose.Recommendation)
	add("Summary", rec.Run.Prose.Summary)
	add("Narrowed to", strings.Join(rec.Run.Snapshot.Paths, ", "))
	add("Coverage", digest.Coverage)
	for _, field := range digest.About {
		if field.Label == "Panel" {
			add(field.Label, field.Text)
		}
	}
	add("Cost", digest.Total())
	return lines
}

// reasons are the decided record's, with the gap in the words that the run gave it.
func (l *ledger) reasons(run review.Run) []string {
	var reasons []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			reasons = append(reasons, fmt.Sprintf(format, args...))
		}
	}
	owed := len(run.Gaps) - min(len(l.Gap), 1)
	if w := run.Waiver; w != nil {
		add(true, "incomplete, waived by %s: %s", w.By, w.Note)
	}
	add(l.Gap != "", "%s", l.Gap)
	add(owed > 0, "%s got no ruling", review.Count(owed, "finding"))
	add(run.Counts.Blocking > 0, "%s at or above %s", review.Count(run.Counts.Blocking, "open finding"), run.Rules.FailOn)
	add(run.Verdict == review.OutOfScope, "no changed file is in scope")
	if len(reasons) == 0 {
		reasons = run.Reasons[:1:1]
	}
	add(run.Rules.AnalyzersOnly, "only the analyzers ran")
	add(run.Rules.ChosenLenses, "only the chosen lenses ran")
	return reasons
}

// status is nil for a run that saw only a part of the change.
func (l *ledger) status(run review.Run) *forge.Status {
	if len(l.Snapshot.Paths) > 0 {
		return nil
	}
	state := map[int]forge.State{0: forge.Success, 1: forge.Failure, 3: forge.Errored}[run.Verdict.ExitCode()]
	// GitHub refuses a description with a character of four bytes.
	words := strings.Map(func(r rune) rune {
		if r > 0xffff {
			return -1
		}
		return r
	}, report.Line(report.VerdictWords(run.Verdict)+": "+strings.Join(l.reasons(run), "; ")))
	return &forge.Status{State: state, Description: frame.Clip(words, forge.MaxDescription-len("…"))}
}

// summary is the visible part of the summary comment, in at most room bytes.
func (l *ledger) summary(pr *review.PullRequest, rec *review.Record, answers []Outcome, room int) string {
	run := rec.Run
	head := []string{
		fmt.Sprintf("### tribunal: %s", report.VerdictWords(run.Verdict)),
		fmt.Sprintf("At %s: %s.", report.Code(fmt.Sprintf("%.12s", l.Snapshot.HeadCommit)), report.Inline(strings.Join(l.reasons(run), "; "))),
		strings.Join(l.About, "  \n"),
	}
	var tail []string
	if run.Counts.Blocking > 0 {
		tail = append(tail, "With write access, reply `/tribunal dismiss ID REASON` to clear a finding.")
	}
	if run.Verdict == review.Incomplete {
		tail = append(tail, "With write access, reply `/tribunal waive REASON` to accept this head as it is.")
	}
	var open, closed, full, declined []string
	for _, e := range l.Entries {
		where := report.Code(frame.Clip(report.Place(e.Location), 300))
		if link := forge.Permalink(pr, l.Snapshot, e.Location); link != "" && len(link) < 1000 {
			where = "[" + where + "](" + link + ")"
		}
		line := fmt.Sprintf("- %s %s · %s · %s", report.Code(e.ID), e.Severity, report.Inline(frame.Clip(e.Title, 150)), where)
		switch {
		case e.Past || e.MergedInto != "":
		case e.Withheld && e.Blocks:
			open = append(open, fmt.Sprintf("- %s %s · its text is not published", report.Code(e.ID), e.Severity))
		case e.Withheld || e.Status == review.Rejected:
		case !e.Status.Open() && e.Status != review.PreExisting:
			closed = append(closed, line+" · **"+closure(e.Finding))
		default:
			if e.Blocks {
				open = append(open, line)
			}
			if e.Listed {
				full = append(full, where+"\n\n"+findingText(e.Finding, 4<<10))
			}
		}
	}
	for _, a := range answers {
		if a.Declined != "" && a.onRecord {
			declined = append(declined, fmt.Sprintf("- %s by %s: %s", report.Code(a.Command), report.Inline(a.By), report.Inline(a.Declined)))
		}
	}
	room -= len(strings.Join(head, "")) + len(strings.Join(tail, "")) + 1000
	section := func(heading, between string, items []string, share int) {
		if len(items) == 0 {
			return
		}
		fit, used := 0, 0
		for ; fit < len(items) && used+len(items[fit])+len(between) <= room/share; fit++ {
			used += len(items[fit]) + len(between)
		}
		room -= used
		head = append(head, fmt.Sprintf("#### %s (%d)", heading, len(items)), strings.Join(items[:fit], between))
		if fit < len(items) {
			head = append(head, fmt.Sprintf("%d more do not fit here; the run's report has them all.", len(items)-fit))
		}
	}
	section("Commands declined", "\n", declined, 8)
	section("Blocking", "\n", open, 2)
	section("Findings that are not inline", "\n\n---\n\n", full, 1)
	section("Closed", "\n", closed, 1)
	return strings.Join(append(head, tail...), "\n\n")
}
