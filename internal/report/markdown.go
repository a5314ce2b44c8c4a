package report

import (
	"fmt"
	"path"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// document is Markdown, block by block.
type document []string

func (d *document) add(blocks ...string) {
	for _, block := range blocks {
		if block != "" {
			*d = append(*d, block)
		}
	}
}

func (d *document) labelled(label, prose string) {
	switch text := Prose(prose); {
	case text == "":
	case strings.Contains(text, "\n") || strings.HasPrefix(text, "```"):
		d.add("**"+label+":**", text)
	default:
		d.add("**" + label + ":** " + text)
	}
}

func (d document) String() string { return strings.Join(d, "\n\n") + "\n" }

func list[T any](items []T, word func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + word(item)
	}
	return strings.Join(lines, "\n")
}

func table[T any](rows []T, cells func(T) []string, header ...string) string {
	if len(rows) == 0 {
		return ""
	}
	lines := []string{"| " + strings.Join(header, " | ") + " |", strings.Repeat("| --- ", len(header)) + "|"}
	for _, row := range rows {
		line := "|"
		for _, text := range cells(row) {
			line += " " + Cell(text) + " |"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func item(text string) string { return Prose(Line(text)) }
func labelled(f Field) string { return f.Label + ": " + Inline(f.Text) }

func markdown(rec *review.Record, opts Options) ([]byte, error) {
	run, d := &rec.Run, Compose(rec)
	var doc document
	doc.add("# " + Inline(d.Title))
	for _, f := range d.About {
		doc.add(labelled(f))
	}
	doc.add("## Verdict: "+d.Verdict, list(run.Reasons, item), item(run.Summary))
	for _, notice := range d.Notices {
		doc.add("> " + item(notice))
	}
	doc.labelled("Recommendation", run.Prose.Recommendation)
	doc.add(Prose(run.Prose.Summary))

	if len(d.Open) > 0 {
		doc.add("## Findings")
	}
	for i, e := range d.Open {
		doc.add(fmt.Sprintf("### %d. [%s] %s", i+1, Inline(string(e.Severity)), Inline(e.Title)), FindingText(e))
	}
	for _, g := range d.Closed {
		doc.add(fmt.Sprintf("## %s (%d)", g.Heading, len(g.Entries)), list(g.Entries, folded))
	}

	doc.add("## Coverage", d.Coverage)
	unread := func(label string, files []Field) string {
		return list(files, func(f Field) string { return label + ": " + Code(f.Label) + ": " + Inline(f.Text) })
	}
	doc.add(strings.TrimSpace(unread("Not reviewed", d.Gaps) + "\n" + unread("Excluded", d.Excluded)))
	if len(d.Lenses) > 0 {
		doc.add("## Lenses", table(d.Lenses, func(l LensOutcome) []string { return []string{l.Name(), l.Words(), l.Reason} }, "lens", "outcome", "reason"))
	}
	doc.add("## Usage", table(d.Spending, func(s Spending) []string {
		return []string{s.Reviewer, s.Lens, s.Model(), s.Route, s.Tokens(), s.Cost(), s.Time()}
	}, "reviewer", "lens", "model", "route", "tokens", "cost", "time"))
	doc.add("Total: "+d.Total(), item(footnote(run, opts.Kept)))
	return []byte(inert(doc.String())), nil
}

// FindingText is the Markdown under a finding's heading: place, code, text and details.
func FindingText(e Entry) string {
	var doc document
	doc.add(Code(e.Place())+" · "+Inline(strings.Join(e.Tags(), " · "))+" · "+Code(e.ID), excerpt(e))
	doc.claim(e.Claim)
	if e.Replacement != "" {
		doc.add("**Replacement:**", Fence(language(e.Path), e.Replacement))
	}
	doc.add(list(e.Details(), labelled))
	return strings.TrimSuffix(doc.String(), "\n")
}

// AuthorText is the exact Markdown that the author of the change gets for a
// finding. Its why is for the reviewer; a forge's suggestion block and
// tribunal's marker are not part of it either.
func AuthorText(f review.Finding) string {
	var doc document
	doc.add(fmt.Sprintf("**%s:** %s", Capital(Inline(string(f.Severity))), Inline(f.Title)))
	doc.add(Prose(f.Body))
	doc.labelled("Fix", f.Fix)
	doc.labelled("Confidence", f.Confidence)
	doc.add(list(otherPlaces(f.Claim), func(p Field) string { return p.Label + " " + Code(p.Text) }))
	if f.Status == review.Contested || f.Status == review.Unverified {
		doc.add(fmt.Sprintf("This finding is %s: no verifier has confirmed it.", f.Status))
	}
	if f.ID != "" {
		doc.add("Finding " + Code(f.ID))
	}
	return strings.TrimSuffix(doc.String(), "\n")
}

func (d *document) claim(c review.Claim) {
	d.add(Prose(c.Body))
	d.labelled("Why it matters", c.Why)
	d.labelled("Fix", c.Fix)
}

func folded(e Entry) string {
	line := fmt.Sprintf("%s · %s · %s · %s", Code(e.Place()), Inline(string(e.Severity)), Inline(e.Title), Code(e.ID))
	if why := Inline(e.Closure()); why != "" {
		line += " · " + why
	}
	return line
}

func excerpt(e Entry) string {
	source := e.Source()
	if len(source) == 0 {
		return ""
	}
	lines := gutters(source)
	for i, l := range source {
		mark := "  "
		if l.Cited {
			mark = "> "
		}
		lines[i] = strings.TrimRight(mark+lines[i]+" | "+l.Text, " ")
	}
	return Fence(language(e.Path), strings.Join(lines, "\n"))
}

// language names a file's language as forges do, by its extension.
func language(file string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(file), ".")) }
