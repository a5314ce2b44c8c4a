package bundle

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/page"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

var (
	//go:embed index.html
	indexTemplate string
	//go:embed index.css
	indexStyle string
)

// indexPage is what index.html shows.
type indexPage struct {
	report.Digest
	Run       *review.Run
	Style     template.CSS
	StyleHash string
	Figures   []report.Field
	Groups    []report.Group
	Reviewers []column
	Failures  []work
}

// column is one reviewer, beside the others.
type column struct {
	Name, About string
	Failed      int
	Raised      []report.Entry
	Work        []work
}

// index is a page that loads nothing and runs nothing; its policy admits only its own style.
func index(rec *review.Record, reviewers []reviewer) ([]byte, error) {
	t, err := page.Templates(indexTemplate, template.FuncMap{"clip": clip})
	if err != nil {
		return nil, err
	}
	run, style := &rec.Run, page.Stylesheet+indexStyle
	hash := sha256.Sum256([]byte(style))
	p := indexPage{
		Digest: report.Compose(rec), Run: run, Style: template.CSS(style),
		StyleHash: "sha256-" + base64.StdEncoding.EncodeToString(hash[:]),
	}
	p.Figures = []report.Field{
		{Label: "Blocking", Text: fmt.Sprint(run.Counts.Blocking)},
		{Label: "Open", Text: fmt.Sprint(run.Counts.Open)},
		{Label: "Hunks reviewed", Text: fmt.Sprintf("%d of %d", run.Coverage.Reviewed, run.Coverage.Hunks)},
		{Label: "Cost", Text: p.Whole.Cost()},
		{Label: "Time", Text: p.Whole.Time()},
	}
	entries := report.Entries(rec)
	p.Groups = report.Groups(entries)
	for _, r := range reviewers {
		c := r.column(entries)
		for _, w := range r.work {
			if w.Status != review.Complete {
				p.Failures = append(p.Failures, w)
				c.Failed++
			}
		}
		if r.Name != review.Builtin || len(c.Raised) > 0 {
			p.Reviewers = append(p.Reviewers, c)
		}
	}
	var out bytes.Buffer
	if err := t.Execute(&out, p); err != nil {
		return nil, err
	}
	return []byte(report.Plain(out.String())), nil
}

func (r reviewer) column(entries []report.Entry) column {
	about := []string{r.Vendor, r.Route}
	if r.Thinking != "" {
		about = append(about, "thinking "+r.Thinking)
	}
	c := column{Name: r.Name, About: strings.Join(slices.DeleteFunc(about, func(s string) bool { return s == "" }), " · "), Work: r.work}
	for _, e := range entries {
		if slices.ContainsFunc(e.RaisedBy, func(s review.Source) bool { return s.Reviewer == r.Name }) {
			c.Raised = append(c.Raised, e)
		}
	}
	return c
}

// Name says what the assignment was.
func (w work) Name() string {
	name := cmp.Or(w.Lens, string(w.Kind))
	if w.Shard != "" {
		name += ", shard " + w.Shard
	}
	return name
}

// Diagnostics is what is known of how the assignment ended.
func (w work) Diagnostics() []report.Field {
	fields := []report.Field{{Label: "Attempts", Text: fmt.Sprint(w.Trace.Attempts)}}
	add := func(label string, texts ...string) {
		for _, text := range texts {
			fields = append(fields, report.Field{Label: label, Text: text})
		}
	}
	if w.Trace.TimedOut {
		add("Timed out", "yes")
	}
	if code := w.Trace.ExitCode; code != nil {
		add("Exit code", fmt.Sprint(*code))
	}
	add("Missing file", w.Trace.Missing...)
	add("Invalid", w.Trace.Invalid...)
	add("Trace", report.Code(w.dir+"/"))
	return fields
}

// clip makes a raw answer or a log readable, and keeps the page small: the whole is in a file beside it.
func clip(text string) string {
	const keep = 16 << 10
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") == nil {
		text = indented.String()
	}
	if len(text) > 2*keep {
		text = text[:keep] + "\n[cut here; the file under reviewers/ is whole]\n" + text[len(text)-keep:]
	}
	return report.Plain(text)
}
