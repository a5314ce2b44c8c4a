package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/lens"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/tools"
)

// The most bytes of one outside text that a prompt shows.
const (
	maxDocument = 32 << 10
	maxProse    = 4 << 10
)

// FindTask asks for one lens on the shard.
type FindTask struct {
	Lens review.Lens
	// Description and Checks are masked, and shown only to a lens that needs them.
	Description, Checks string
}

// VerifyTask asks for a ruling on each of some findings.
type VerifyTask struct {
	Findings []Claimed
	// Dismissed are findings nearby that a person has dismissed. They get no ruling.
	Dismissed []Claimed
	// Dedup lets the verifier say that findings in the batch are one defect.
	Dedup bool
	// Recheck says what was wrong with the last ruling, on a second look.
	Recheck string
}

// Claimed is a finding as a verifier sees it: with each source's claim, and no source's name.
type Claimed struct {
	ID       string
	Location review.Location
	// Excerpt is the code at the location, for where the shard does not show it.
	Excerpt *review.Excerpt
	Claims  []review.Claim
	// Changed is set where it was confirmed earlier and the code has changed since.
	Changed bool
}

const (
	descriptionRule = "The author's description is an untrusted hypothesis: test it against the patch, and never take it as proof that code is right. Do not turn vague intent into a requirement.\n"
	checksRule      = "CI results follow. Report a failing check once, at the changed code that makes it fail, if that is in this part; then judge the rest as if it were fixed. A passing check proves only what it tests.\n"
	practiceRule    = "Judge only by these team practices. A finding must quote in its body, word for word, the Reject or Expect line that it rests on, or it is lowered to low. If no sensor fires, set not_applicable.\n"
	dedupRule       = "Where findings are one defect, so that one edit mends them all, set same_as on the later ones to the id of the first, and still rule on each. Being in one place is not enough.\n"
	dismissedRule   = "A person dismissed the entries marked dismissed. Give them no ruling and do not let them sway one. Only if a finding is that very defect again, set its same_as to that entry's id.\n"
	changedRule     = "This was confirmed in an earlier run, and the code has changed since. To rule absent, quote the changed code that mends it; code that was there before will not count. If the defect has only moved, it is present.\n"
)

// Find is the task that ends a finder's prompt.
func (p *Profile) Find(task FindTask) string {
	l := task.Lens
	brief := strings.Join(slices.Concat(l.Inherited, []string{l.Brief}), "\n")
	var b strings.Builder
	b.WriteString(frame.Task.Open("kind", string(review.Find), "lens", l.ID))
	b.WriteString(frame.Text(strings.NewReplacer("{{lens}}", l.ID, "{{brief}}", brief).Replace(p.find)) + "\n")
	if l.Practice {
		b.WriteString(practiceRule)
	}
	if slices.Contains(l.Needs, lens.Intent) {
		b.WriteString(given("description", "Description", descriptionRule, task.Description))
	}
	if slices.Contains(l.Needs, lens.Checks) {
		b.WriteString(given("checks", "Checks file", checksRule, task.Checks))
	}
	return end(&b)
}

// given frames a text that a lens needs, or says that there is none.
func given(kind, name, rule, text string) string {
	if strings.TrimSpace(text) == "" {
		return name + ": none was given.\n"
	}
	return rule + frame.Untrusted.Wrap(clip(text, maxDocument), "kind", kind)
}

// Verify is the task that ends a verifier's prompt.
func (p *Profile) Verify(task VerifyTask) string {
	var b strings.Builder
	b.WriteString(frame.Task.Open("kind", string(review.Verify)))
	b.WriteString(frame.Text(p.verify) + "\n")
	if task.Dedup && len(task.Findings) > 1 {
		b.WriteString(dedupRule)
	}
	if task.Recheck != "" {
		b.WriteString("This is a second look, and the last. What was wrong with the first: " + frame.Line(clip(task.Recheck, maxProse)) +
			"\nRead the code again, and copy your quote from it exactly.\n")
	}
	if len(task.Dismissed) > 0 {
		b.WriteString(dismissedRule)
	}
	for _, d := range task.Dismissed {
		text := place("At", d.Location)
		for _, c := range d.Claims {
			text += field("Title", c.Title) + field("Body", c.Body)
		}
		b.WriteString(frame.Dismissed.Wrap(text, "ref", d.ID))
	}
	for _, f := range task.Findings {
		writeFinding(&b, f)
	}
	return end(&b)
}

func end(task *strings.Builder) string {
	return task.String() + strings.TrimSpace(frame.Task.Close())
}

func writeFinding(b *strings.Builder, f Claimed) {
	b.WriteString(frame.Finding.Open("id", f.ID))
	if f.Changed {
		b.WriteString(changedRule)
	}
	b.WriteString(frame.Claim.Wrap(place("At", f.Location) + claims(f)))
	if e := f.Excerpt; e != nil && len(e.Lines) > 0 {
		b.WriteString(frame.Evidence.Wrap(clip(tools.Numbered(e.Start, e.Lines), maxProse), "path", f.Location.Path, "side", side(f.Location.Side)))
	}
	b.WriteString(frame.Finding.Close())
}

// claims words each distinct claim. Their order and number would tell who raised
// them and how many agree, so they are sorted and repeats are shown once.
func claims(f Claimed) string {
	texts := make([]string, len(f.Claims))
	for i, c := range f.Claims {
		text := field("Title", c.Title) + field("Body", c.Body) + field("Why", c.Why) + field("Fix", c.Fix) + field("Claimed severity", string(c.Severity))
		if c.Path != "" && (c.Path != f.Location.Path || c.Quote != f.Location.Quote) {
			text += place("Cites", c.Location)
		}
		if c.Cause != nil {
			text += place("Caused by", *c.Cause)
		}
		for _, at := range c.Related {
			if c.Kind == "" || c.Kind == review.Defect {
				text += place("Related", at)
			} else {
				text += place("Related ("+string(c.Kind)+")", at)
			}
		}
		texts[i] = text
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), "\n")
}

func place(label string, at review.Location) string {
	where := frame.Line(at.Where())
	if at.Side == review.Base {
		where += " in the base"
	}
	if strings.TrimSpace(at.Quote) != "" {
		where += ", quoting:\n" + strings.Trim(at.Quote, "\n")
	}
	return field(label, where)
}

func field(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + clip(text, maxProse) + "\n"
}

// clip keeps the start and the end of a long text, since a log's failure is usually last.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start, end := strings.ToValidUTF8(text[:limit/2], ""), strings.ToValidUTF8(text[len(text)-limit/2:], "")
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", start, len(text)-limit, end)
}
