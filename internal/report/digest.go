package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Digest is what every report for people says, worded once. Its strings are not
// yet escaped: each format does that for itself.
type Digest struct {
	Title string
	// Verdict is the verdict in words: "not reviewed" for out_of_scope.
	Verdict string
	// About holds "Reviewed as", the scope and the panel.
	About []Field
	// Notices holds the waiver, the suppressed count and the run's own notices.
	Notices []string
	// Open findings are shown in full, the Closed ones folded.
	Open   []Entry
	Closed []Group
	// Coverage is a sentence; Gaps and Excluded are by path.
	Coverage       string
	Gaps, Excluded []Field
	Lenses         []LensOutcome
	Spending       []Spending
	// Whole is the run's usage and time.
	Whole Spending
}

// Field is a labelled piece of text.
type Field struct{ Label, Text string }

// Group is the findings of one status.
type Group struct {
	Heading string
	Entries []Entry
}

// Compose words a decided record.
func Compose(rec *review.Record) Digest {
	run := &rec.Run
	d := Digest{
		Title:    cmp.Or(Line(run.Title), "Code review"),
		Verdict:  VerdictWords(run.Verdict),
		About:    about(rec),
		Notices:  notices(run),
		Coverage: coverage(run),
		Gaps:     gaps(run.Coverage.Gaps),
		Lenses:   LensOutcomes(rec),
		Spending: Spendings(rec),
	}
	d.Whole = Spending{Usage: run.Usage, Seconds: Seconds(run.Started, run.Ended)}
	for _, s := range d.Spending {
		d.Whole.silent = d.Whole.silent || s.silent
	}
	for _, e := range run.Coverage.Excluded {
		d.Excluded = append(d.Excluded, Field{e.Path, e.Reason})
	}
	entries := Entries(rec)
	isOpen := func(e Entry) bool { return e.Status.Open() }
	d.Closed = Groups(slices.DeleteFunc(slices.Clone(entries), isOpen))
	d.Open = slices.DeleteFunc(entries, func(e Entry) bool { return !isOpen(e) })
	return d
}

// Groups sorts entries by status, the most pressing first.
func Groups(entries []Entry) []Group {
	byStatus := map[review.Status][]Entry{}
	for _, e := range entries {
		byStatus[e.Status] = append(byStatus[e.Status], e)
	}
	var groups []Group
	for _, status := range review.Statuses() {
		if same := byStatus[status]; same != nil {
			groups = append(groups, Group{Capital(StatusWords(status)), same})
		}
	}
	return groups
}

// VerdictWords is a verdict as people read it.
func VerdictWords(v review.Verdict) string {
	if v == review.OutOfScope {
		return "not reviewed"
	}
	return string(cmp.Or(v, review.Incomplete))
}

// StatusWords is a status as people read it.
func StatusWords(s review.Status) string { return strings.ReplaceAll(string(s), "_", "-") }

// Capital starts a text with a capital letter.
func Capital(text string) string {
	_, first := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:first]) + text[first:]
}

func about(rec *review.Record) []Field {
	run := &rec.Run
	scope := cmp.Or(run.Snapshot.Label, string(run.Snapshot.Scope))
	if paths := strings.Join(run.Snapshot.Paths, ", "); !strings.Contains(scope, paths) {
		scope += ", only " + paths
	}
	if rec.Plan != nil && len(rec.Plan.Files) > 0 {
		added, removed := 0, 0
		for _, f := range rec.Plan.Files {
			added, removed = added+f.Added, removed+f.Removed
		}
		scope += fmt.Sprintf("; %s, +%d -%d", review.Count(len(rec.Plan.Files), "file"), added, removed)
	}
	var panel []string
	for _, r := range run.Panel {
		panel = append(panel, r.Name)
	}
	fields := []Field{{"Reviewed as", run.ReviewedAs}, {"Scope", scope}, {"Panel", strings.Join(panel, ", ")}}
	if run.Judge != nil {
		fields = append(fields, Field{"Judge", run.Judge.Name})
	}
	if pr := rec.Review.PullRequest; pr != nil {
		fields = append(fields, Field{"Request", pr.URL})
	}
	fields = append(fields, Field{"Since run", run.Previous})
	return slices.DeleteFunc(fields, func(f Field) bool { return f.Text == "" })
}

func notices(run *review.Run) []string {
	var all []string
	if w := run.Waiver; w != nil {
		all = append(all, fmt.Sprintf("This run is incomplete. %s waived its gaps for this head only: %s", cmp.Or(w.By, "Somebody"), w.Note))
	}
	if n := run.Counts.Suppressed; n > 0 {
		all = append(all, review.Count(n, "finding")+" suppressed by a dismissal or the ignore file; --no-suppress shows everything.")
	}
	return append(all, run.Notices...)
}

func coverage(run *review.Run) string {
	c := run.Coverage
	text := fmt.Sprintf("%d of %s reviewed by a model", c.Reviewed, review.Count(c.Hunks, "hunk"))
	if len(c.Excluded) > 0 {
		text += "; " + review.Count(len(c.Excluded), "file") + " excluded"
	}
	return text + "."
}

// gaps folds the hunks of one file that were missed for one reason.
func gaps(all []review.Gap) []Field {
	var order []Field
	ranges := map[Field][]string{}
	for _, g := range all {
		key := Field{g.Path, g.Reason}
		if ranges[key] == nil {
			order = append(order, key)
		}
		ranges[key] = append(ranges[key], lineRange(g.Start, g.End))
	}
	for i, key := range order {
		order[i].Label += ":" + strings.Join(ranges[key], ", ")
	}
	return order
}

func lineRange(start, end int) string {
	if end <= start {
		return fmt.Sprint(start)
	}
	return fmt.Sprintf("%d-%d", start, end)
}

// footnote says how to get more out of the run.
func footnote(run *review.Run, kept bool) string {
	if !kept {
		return "This run is not kept. `--out DIR` writes the bundle that `tribunal export` makes of a stored run."
	}
	return fmt.Sprintf("Run %s. `tribunal export %[1]s` writes its bundle, with raw answers and a web page.", Line(run.ID))
}
