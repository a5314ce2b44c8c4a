package eval

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func decimal(n float64) string { return fmt.Sprintf("%.2f", n) }

func orDash(n *float64, format func(float64) string) string {
	if n == nil {
		return "-"
	}
	return format(*n)
}

// some names the first few of a list, and counts the rest.
func some(names []string) string {
	const few = 4
	text := strings.Join(names[:min(len(names), few)], ", ")
	if len(names) > few {
		text += fmt.Sprintf(" and %d more", len(names)-few)
	}
	return report.Line(text)
}

// String words the setup in one line.
func (s Setup) String() string {
	parts := []string{strings.Join(s.Panel, ", ")}
	if s.Judge != "" {
		parts = append(parts, "verified by "+s.Judge)
	}
	if len(s.Lenses) > 0 {
		parts = append(parts, "lenses "+strings.Join(s.Lenses, ", "))
	}
	if s.MatchJudge != "" {
		parts = append(parts, "matched by "+s.MatchJudge)
	}
	return report.Line(strings.Join(slices.Concat(parts, s.Switches, s.Choices), "; "))
}

func (t Trial) name() string { return fmt.Sprintf("%s #%d", t.Case, t.Repeat) }

// String words the trial in one line.
func (t Trial) String() string {
	name := t.name()
	if t.Panel == nil {
		return report.Line(name + ": incomplete: " + t.Incomplete)
	}
	var parts []string
	for _, fate := range t.Panel.Defects {
		parts = append(parts, string(fate))
	}
	noun := "other finding"
	if t.Clean {
		noun = "finding"
	}
	parts = append(parts, review.Count(t.Panel.Others, noun))
	if t.Unread {
		parts = append(parts, "no chosen lens applies")
	}
	if t.Resumed {
		parts = append(parts, "from an earlier evaluation")
	}
	return report.Line(name + ": " + strings.Join(parts, ", "))
}

// WriteText writes the rows as tables.
func (r *Results) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n%s, %s: %d of %s scored. Spent now: %s.\n", r.Setup, review.Count(r.Cases, "case"), review.Count(r.Repeats, "repeat"),
		r.Panel.Trials, review.Count(len(r.Trials), "trial"), report.Dollars(r.SpentUSD))
	if r.Incomplete > 0 {
		fmt.Fprintf(table, "INCOMPLETE: the figures leave out %s. Run the same command again to go on.\n", review.Count(r.Incomplete, "trial"))
		r.writeCauses(table)
	}
	var unread []string
	for _, t := range r.Trials {
		if t.Unread {
			unread = append(unread, t.name())
		}
	}
	if len(unread) > 0 {
		fmt.Fprintf(table, "No chosen lens applies to %s, which the panel's row counts as having no finding from a model: %s\n", review.Count(len(unread), "trial"), some(unread))
	}
	if r.Panel.Trials == 0 {
		return table.Flush()
	}
	fmt.Fprintln(table, "\n\tFOUND\tALONE\tLOST\tNEAR\tOTHERS/CASE\tFALSE ALARMS\tAGREEMENT\tCOST\tTIME")
	r.Panel.write(table, "")
	for _, row := range r.Reviewers {
		row.write(table, "reviewer ")
	}
	for _, row := range r.Lenses {
		row.write(table, "lens ")
	}
	fmt.Fprintln(table, "\nLOST: raised, but ruled out by the verifier. NEAR: a finding at the place claims something else.\n"+
		"The panel's COST and TIME include verifying. A reviewer's or lens's are those of finding alone.")
	if r.Panel.Near > 0 && r.Setup.MatchJudge == "" {
		fmt.Fprintln(table, "Words decide what is NEAR, and miss some rewordings. --match-judge MODEL asks a model instead, and repeats no review.")
	}
	return table.Flush()
}

// writeCauses lists the commonest reasons why trials have no score.
func (r *Results) writeCauses(w io.Writer) {
	const most = 5
	trials := map[string][]string{}
	for _, t := range r.Trials {
		if t.Panel == nil {
			trials[t.Incomplete] = append(trials[t.Incomplete], t.name())
		}
	}
	causes := slices.SortedFunc(maps.Keys(trials), func(a, b string) int { return cmp.Or(len(trials[b])-len(trials[a]), cmp.Compare(a, b)) })
	for _, cause := range causes[:min(len(causes), most)] {
		fmt.Fprintf(w, "  %s: %s\n", some(trials[cause]), report.Line(cause))
	}
	if len(causes) > most {
		fmt.Fprintf(w, "  and %s, which --json gives\n", review.Count(len(causes)-most, "other cause"))
	}
}

func (row Row) write(w io.Writer, kind string) {
	cost, alone := report.Dollars(row.CostUSD), fmt.Sprint(row.Alone)
	if row.UnpricedCalls > 0 {
		cost += " + unpriced"
	}
	if kind == "" {
		alone = "-"
	}
	fmt.Fprintf(w, "%s%s\t%d/%d %s\t%s\t%d\t%d\t%s\t%d/%d\t%s\t%s\t%s\n", kind, report.Line(row.Name), row.Found, row.Defects, orDash(row.Recall, percent),
		alone, row.Lost, row.Near, orDash(row.OthersPerCase, decimal), row.FalseAlarms, row.CleanTrials, orDash(row.Agreement, percent), cost, report.Duration(row.Seconds))
}

// WriteText writes the differences as a table.
func (c *Comparison) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s paired.\n", review.Count(c.Paired, "case"))
	for side, ids := range [][]string{c.OnlyA, c.OnlyB} {
		if len(ids) > 0 {
			fmt.Fprintf(table, "Left out, as scored only in %c: %s\n", 'A'+side, some(ids))
		}
		if n := []int{c.IncompleteA, c.IncompleteB}[side]; n > 0 {
			fmt.Fprintf(table, "INCOMPLETE: the figures leave out %s of %c.\n", review.Count(n, "trial"), 'A'+side)
		}
	}
	fmt.Fprintln(table, "\n\tCASES\tA\tB\tB - A\t95% INTERVAL\tB IS")
	for _, d := range c.Differences {
		format := d.measure.format
		signed := func(n float64) string {
			if n < -d.measure.grain-rounding {
				return "-" + format(-n)
			}
			return "+" + format(math.Abs(n))
		}
		interval := "-"
		if d.Low != nil {
			interval = signed(*d.Low) + " to " + signed(*d.High)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s\n", d.measure.label, d.Cases, format(d.A), format(d.B), signed(d.Difference), interval, d.Trend)
	}
	return table.Flush()
}
