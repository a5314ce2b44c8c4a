package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Entry is a finding that reports show, with those that were merged into it.
type Entry struct {
	review.Finding
	Merged []review.Finding `json:"merged,omitempty"`
}

// Entries lists the record's shown findings in report order.
func Entries(rec *review.Record) []Entry {
	into := make(map[string]string, len(rec.Findings))
	for i := range rec.Findings {
		into[rec.Findings[i].ID] = rec.Findings[i].MergedInto
	}
	merged := map[string][]review.Finding{}
	for _, f := range rec.Findings {
		if f.MergedInto == "" {
			continue
		}
		shown := f.MergedInto
		for hops := 0; into[shown] != "" && hops < len(into); hops++ {
			shown = into[shown]
		}
		merged[shown] = append(merged[shown], f)
	}
	entries := []Entry{}
	for _, f := range rec.Shown() {
		f.RaisedBy = orEmpty(f.RaisedBy)
		entries = append(entries, Entry{f, merged[f.ID]})
	}
	return entries
}

// Place is a location as people read it, with its range and side.
func Place(l review.Location) string {
	place := cmp.Or(l.Path, "(no file)")
	if l.Line > 0 {
		place += ":" + lineRange(l.Line, l.Last())
	}
	if l.Side == review.Base {
		place += " (base)"
	}
	return place
}

// Place is where the finding is.
func (e Entry) Place() string { return Place(e.Location) }

// Tags are the few words that say where the finding stands.
func (e Entry) Tags() []string {
	tags := []string{StatusWords(e.Status)}
	add := func(applies bool, tag string) {
		if applies {
			tags = append(tags, tag)
		}
	}
	add(e.Blocks, "blocks")
	add(e.Since == review.New, "new")
	add(e.Since == review.StillPresent, "still present")
	add(e.Origin == review.ChangedCode, "in code changed since the last run")
	add(e.Origin == review.Regression, "regression")
	add(e.Origin == review.MissedBefore, "missed before")
	add(e.Anchor == review.Moved || e.Anchor == review.Stale, "anchor "+string(e.Anchor))
	add(e.OutOfScope, "outside this run's scope")
	add(e.Category != "", e.Category)
	return tags
}

// Raisers names who raised the finding: "reviewer (lens, lens)".
func (e Entry) Raisers() string {
	var order []string
	lenses := map[string][]string{}
	for _, s := range e.RaisedBy {
		if lenses[s.Reviewer] == nil {
			order = append(order, s.Reviewer)
		}
		lenses[s.Reviewer] = append(lenses[s.Reviewer], s.Lens)
	}
	for i, name := range order {
		if list := strings.Join(lenses[name], ", "); list != "" {
			order[i] += " (" + list + ")"
		}
	}
	return strings.Join(order, ", ")
}

// Details are the lines under a finding's text: other places, who raised it,
// the ruling, and whatever should lower a reader's trust in it.
func (e Entry) Details() []Field {
	var details []Field
	add := func(label, text string) {
		if text != "" {
			details = append(details, Field{label, text})
		}
	}
	for _, place := range otherPlaces(e.Claim) {
		add(place.Label, Code(place.Text))
	}
	add("Raised by", e.Raisers())
	add("Ruling", ruling(e.Finding))
	for _, m := range e.Merged {
		add("Merged", strings.TrimSuffix(fmt.Sprintf("%s at %s; %s", m.Title, Code(Place(m.Location)), ruling(m)), "; "))
	}
	add("Dismissed", e.dismissal())
	add("Lowered", e.Lowered)
	for _, w := range e.Warnings {
		// That the broken code lies outside the change is what such a finding says.
		if w != review.NotInDiff || e.Kind != review.Breaks || e.Cause == nil {
			add("Warning", warning(w))
		}
	}
	return details
}

// Closure says in one line why a finding is closed.
func (e Entry) Closure() string {
	if why := e.dismissal(); why != "" || e.Ruling == nil {
		return why
	}
	return e.Ruling.Reason
}

func otherPlaces(c review.Claim) []Field {
	var places []Field
	if c.Cause != nil {
		places = append(places, Field{"Caused by", Place(*c.Cause)})
	}
	label := map[review.Kind]string{review.Breaks: "Breaks", review.Duplicates: "Duplicates", review.Deviates: "Deviates from"}[c.Kind]
	for _, l := range c.Related {
		// Where a claim points at the code that breaks, its other place is the cause, and is not broken.
		if c.Kind != review.Breaks || c.Cause == nil || Place(l) != Place(*c.Cause) {
			places = append(places, Field{cmp.Or(label, "See also"), Place(l)})
		}
	}
	return places
}

func ruling(f review.Finding) string {
	r := f.Ruling
	switch {
	case r == nil && f.Fact:
		return "none needed: an analyzer's finding is a fact"
	case r == nil && f.Owed:
		return "none came, so the finding stays open"
	case r == nil:
		return ""
	}
	text := string(r.Ruling)
	if r.By != "" {
		text += ", by " + r.By
	}
	if f.Owed {
		text += " in an earlier run"
	}
	if r.Reason != "" {
		text += ": " + r.Reason
	}
	if r.Path != "" {
		text += " (" + Code(Place(review.Location{Path: r.Path, Line: r.Line, Side: r.Side})) + ")"
	}
	if r.Overruled != "" {
		text += " Not taken as given: " + r.Overruled
	}
	if f.Claimed != "" && r.Severity == f.Severity && r.Severity != f.Claimed {
		text += fmt.Sprintf(" Severity changed from %s.", f.Claimed)
	}
	return text
}

func (e Entry) dismissal() string {
	var text, note string
	switch mark, s := e.Triage.Dismissed, e.Suppressed; {
	case mark != nil:
		text, note = string(mark.Reason), mark.Note
		if mark.By != "" {
			text += ", by " + mark.By
		}
	case s != nil && s.Ignored:
		text, note = "in the ignore file as "+s.SameAs, s.Reason
	case s != nil && e.Status == review.Dismissed:
		text, note = "the same as dismissed finding "+s.SameAs, s.Reason
	}
	if note != "" {
		text += ": " + note
	}
	return text
}

func warning(code string) string {
	words := map[string]string{
		review.PathNotFound:  "the cited file is not in the snapshot",
		review.PathTooLarge:  "the cited file is too large to check",
		review.NotInDiff:     "the cited lines are not part of the change",
		review.QuoteNotFound: "the quoted code was not found, so the line may be wrong",
	}[code]
	if words == "" {
		return code
	}
	return words + " (" + code + ")"
}

// SourceLine is one line of the code that a finding points at.
type SourceLine struct {
	// Number is 0 where the line is the reviewer's quote, not the snapshot's text.
	Number int
	Text   string
	Cited  bool
}

// Source returns the excerpt, else the quote, with shared indentation removed
// and very long lines cut.
func (e Entry) Source() []SourceLine {
	const maxLines, maxRunes = 40, 400
	start, texts := 0, strings.Split(strings.Trim(e.Quote, "\r\n"), "\n")
	if e.Excerpt != nil && len(e.Excerpt.Lines) > 0 {
		start, texts = e.Excerpt.Start, e.Excerpt.Lines
	} else if strings.TrimSpace(e.Quote) == "" {
		return nil
	}
	var lines []SourceLine
	indent := maxRunes
	for i, text := range texts[:min(len(texts), maxLines)] {
		text = strings.TrimRight(strings.NewReplacer("\t", "    ", "\n", " ").Replace(Plain(text)), " ")
		if runes := []rune(text); len(runes) > maxRunes {
			text = string(runes[:maxRunes]) + "…"
		}
		if text != "" {
			indent = min(indent, len(text)-len(strings.TrimLeft(text, " ")))
		}
		line := SourceLine{Text: text}
		if start > 0 {
			line.Number = start + i
			line.Cited = line.Number >= e.Line && line.Number <= e.Last()
		}
		lines = append(lines, line)
	}
	for i := range lines {
		lines[i].Text = lines[i].Text[min(indent, len(lines[i].Text)):]
	}
	if len(texts) > maxLines {
		lines = append(lines, SourceLine{Text: "…"})
	}
	return lines
}

// gutters returns each line's number, all of one width, or blanks for a quote.
func gutters(lines []SourceLine) []string {
	width := 0
	for _, l := range lines {
		width = max(width, len(fmt.Sprint(l.Number)))
	}
	numbers := make([]string, len(lines))
	for i, l := range lines {
		numbers[i] = strings.Repeat(" ", width)
		if l.Number > 0 {
			numbers[i] = fmt.Sprintf("%*d", width, l.Number)
		}
	}
	return numbers
}
