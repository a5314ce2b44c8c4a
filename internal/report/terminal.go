package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

func terminal(rec *review.Record, opts Options) ([]byte, error) {
	run, d, s := &rec.Run, Compose(rec), newScreen(opts)
	s.blank()
	s.hang("", d.Title, bold)
	s.fields("", d.About, ":")

	for _, e := range d.Open {
		s.finding(e)
	}
	for _, g := range d.Closed {
		s.heading(g.Heading, fmt.Sprint(len(g.Entries)))
		for _, e := range g.Entries {
			s.cut("  " + s.paint(faint, Line(e.ID)) + "  " + Line(e.Title) + "  " + s.paint(faint, strings.TrimSuffix(Line(e.Place()+" · "+e.Closure()), " ·")))
		}
	}

	s.heading("Coverage", d.Coverage)
	for _, f := range d.Gaps {
		s.hang("  "+s.paint(yellow, "not reviewed")+"  ", f.Label+": "+f.Text, normal)
	}
	for _, f := range d.Excluded {
		s.hang("  "+s.paint(faint, "excluded    ")+"  ", f.Label+": "+f.Text, faint)
	}
	s.lenses(d.Lenses)
	s.spending(d)
	s.blank()
	s.hang("", footnote(run, opts.Kept), faint)
	s.verdict(run, d)
	return s.bytes(), nil
}

func severityStyle(severity review.Severity) style {
	return cmp.Or(map[review.Severity]style{review.Critical: magenta, review.High: red, review.Medium: yellow}[severity], blue)
}

func (s *screen) finding(e Entry) {
	const indent = "  "
	tint := severityStyle(e.Severity)
	s.blank()
	s.hang(s.paint(bold+";"+tint, "● "+Line(string(e.Severity)))+"  ", e.Title, bold)
	s.line(indent + s.paint(cyan, Line(e.Place())))
	s.hang(indent, strings.Join(append(e.Tags(), e.ID), " · "), faint)
	if source := e.Source(); len(source) > 0 {
		s.blank()
		for i, number := range gutters(source) {
			if l := source[i]; l.Cited {
				s.hard(indent+s.paint(tint, number+" ┃ "), l.Text)
			} else {
				s.cut(indent + s.paint(faint, number+" │ "+l.Text))
			}
		}
	}
	if strings.TrimSpace(e.Body) != "" {
		s.blank()
		s.prose(indent, e.Body)
	}
	s.blank()
	details := e.Details()
	width := len("Fix")
	for _, f := range details {
		width = max(width, len(f.Label))
	}
	s.prose(indent+s.paint(faint, pad("Why", width+2)), e.Why)
	s.prose(indent+s.paint(green, pad("Fix", width+2)), e.Fix)
	if e.Replacement != "" {
		for line := range strings.SplitSeq(untabbed(strings.TrimRight(e.Replacement, "\n")), "\n") {
			s.hard(indent+pad("", width+2)+s.paint(green, "+ "), line)
		}
	}
	s.fields(indent, details, "")
}

func (s *screen) lenses(lenses []LensOutcome) {
	if len(lenses) == 0 {
		return
	}
	s.heading("Lenses", "")
	lenses = foldSkipped(lenses)
	names, outcomes := widest(lenses, LensOutcome.Name), widest(lenses, LensOutcome.Words)
	for _, l := range lenses {
		tint := cmp.Or(map[string]style{failed: red, unfinished: yellow, string(review.HasFindings): yellow, string(review.NoFindings): green}[l.Outcome], faint)
		name := pad(l.Name(), names+2)
		if tint == faint {
			name = s.paint(faint, name)
		}
		s.hang("  "+name+s.paint(tint, pad(l.Words(), outcomes+2)), l.Reason, faint)
	}
}

// foldSkipped gives lenses that were skipped for one reason a single entry where
// they are many, or the specialists would push the findings off the screen.
func foldSkipped(lenses []LensOutcome) []LensOutcome {
	const many = 4
	names := map[string][]string{}
	for _, l := range lenses {
		if l.Outcome == skipped {
			names[l.Reason] = append(names[l.Reason], l.Name())
		}
	}
	var own, shared []LensOutcome
	for _, l := range lenses {
		switch same := names[l.Reason]; {
		case l.Outcome != skipped || len(same) < many:
			own = append(own, l)
		case same[0] == l.Name():
			shared = append(shared, LensOutcome{Lens: fmt.Sprint(len(same), " more"), Outcome: skipped, Reason: l.Reason + ": " + strings.Join(same, ", ")})
		}
	}
	return append(own, shared...)
}

func (s *screen) spending(d Digest) {
	s.heading("Usage", d.Total())
	lenses := widest(d.Spending, func(row Spending) string { return row.Lens })
	for i, row := range d.Spending {
		if i == 0 || row.Reviewer != d.Spending[i-1].Reviewer {
			s.hang("  "+Line(row.Reviewer)+"  ", row.Route, faint)
		}
		facts := []string{row.Tokens(), row.Cost(), row.Time()}
		s.hang("    "+pad(row.Lens, lenses+2), strings.Join(append(row.Models, facts...), " · "), faint)
	}
}

// verdict comes last, where the eye is when the report stops scrolling.
func (s *screen) verdict(run *review.Run, d Digest) {
	s.blank()
	for _, notice := range d.Notices {
		s.hang(s.paint(yellow, "! "), notice, normal)
	}
	s.blank()
	s.prose(s.paint(bold, "Recommendation")+"  ", run.Prose.Recommendation)
	s.prose("", run.Prose.Summary)
	s.blank()
	tint := cmp.Or(map[review.Verdict]style{review.Blocked: red, review.Clean: green, review.OutOfScope: blue}[run.Verdict], yellow)
	badge := strings.ToUpper(d.Verdict)
	if s.color {
		badge = s.paint(bold+";"+reverse+";"+tint, " "+badge+" ")
	}
	s.hang(badge+"  ", run.Summary, normal)
	for _, reason := range run.Reasons {
		s.hang("  "+s.paint(faint, "- "), reason, normal)
	}
	s.blank()
}
