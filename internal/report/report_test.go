package report

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/tribunal-review/tribunal/internal/fake/sample"
	"github.com/tribunal-review/tribunal/internal/review"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != got {
		t.Errorf("%s differs (%v); if that is meant, run with -update:\n%s", path, err, got)
	}
}

func render(t testing.TB, format string, rec *review.Record, opts Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, rec, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatal(err)
	}
}

func empty() *review.Record {
	rec := &review.Record{Run: review.Run{State: review.Finished}, Plan: &review.Plan{}}
	rec.Decide()
	return rec
}

func waived() *review.Record {
	rec := sample.Record()
	rec.Review.Waivers = []review.Waiver{{Head: rec.Run.Snapshot.Head, By: "maintainer", Note: "the script is down"}}
	rec.Decide()
	return rec
}

func TestGolden(t *testing.T) {
	rec := sample.Record()
	for _, format := range Formats() {
		golden(t, format+".golden", render(t, format, rec, Options{Width: 100, Kept: true}))
	}
	golden(t, "author.golden", AuthorText(rec.Findings[0])+"\n")
	var text, doc bytes.Buffer
	if PlanText(&text, rec) != nil || PlanJSON(&doc, rec) != nil {
		t.Fatal("no plan")
	}
	golden(t, "plan.golden", text.String())
	golden(t, "plan-json.golden", doc.String())
}

func TestColorChangesOnlyTheBadge(t *testing.T) {
	plain, painted := render(t, "terminal", sample.Record(), Options{}), render(t, "terminal", sample.Record(), Options{Color: true})
	if strings.Contains(plain, "\x1b") || !slices.Equal(strings.Fields(plain), strings.Fields(ansi.Strip(painted))) {
		t.Errorf("with colour:\n%s\nwithout:\n%s", painted, plain)
	}
}

func TestTerminalFitsItsWidth(t *testing.T) {
	for _, width := range []int{60, 80, 110} {
		for line := range strings.Lines(render(t, "terminal", sample.Record(), Options{Width: width, Color: true})) {
			if ansi.StringWidth(line) > width {
				t.Errorf("wider than %d: %q", width, line)
			}
		}
	}
}

func TestTerminalFoldsManySkippedLenses(t *testing.T) {
	rec := sample.Record()
	rec.Plan.Lenses = append(rec.Plan.Lenses, review.Lens{ID: "a"}, review.Lens{ID: "b"}, review.Lens{ID: "c"}, review.Lens{ID: "d"})
	want := "language/python skipped no changed file matches **/*.py 4 more skipped nothing was assigned to it: a, b, c, d"
	if text := Line(render(t, "terminal", rec, Options{})); !strings.Contains(text, want) {
		t.Errorf("no %q in %s", want, text)
	}
}

func TestJSONHasTheFixedFieldsAndNoNull(t *testing.T) {
	var plan strings.Builder
	if err := PlanJSON(&plan, empty()); err != nil || strings.Contains(plan.String(), "null") {
		t.Errorf("%v: %s", err, &plan)
	}
	for _, rec := range []*review.Record{empty(), waived()} {
		text := render(t, "json", rec, Options{})
		if strings.Contains(text, "null") {
			t.Errorf("null in %s", text)
		}
		var doc map[string]any
		decode(t, text, &doc)
		has := func(object any, keys string) {
			for key := range strings.FieldsSeq(keys) {
				if _, ok := object.(map[string]any)[key]; !ok {
					t.Errorf("no %q in %v", key, object)
				}
			}
		}
		has(doc, "schema review_id run_id verdict reasons base head findings coverage usage")
		has(doc["coverage"], "hunks reviewed gaps excluded")
		has(doc["usage"], "calls reused input_tokens cache_read_tokens cache_write_tokens output_tokens cost_usd")
		findings := doc["findings"].([]any)
		if len(findings) != len(rec.Shown()) {
			t.Errorf("%d findings, want %d", len(findings), len(rec.Shown()))
		}
		for _, f := range findings {
			has(f, "id status since blocks severity title body fix path line raised_by")
		}
	}
}

func TestEveryFormatTellsOfAWaiverAndOfAnIncompleteRun(t *testing.T) {
	for _, format := range Formats() {
		for want, rec := range map[string]*review.Record{"the script is down": waived(), "timed out after 40s": sample.Record()} {
			if text := Line(render(t, format, rec, Options{})); !strings.Contains(text, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}

func TestAnEmptyChangeIsNotReviewed(t *testing.T) {
	for _, format := range []string{"terminal", "markdown", "github"} {
		if text := strings.ToLower(render(t, format, empty(), Options{})); !strings.Contains(text, "not reviewed") || strings.Contains(text, "clean") {
			t.Errorf("%s:\n%s", format, text)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	rec := sample.Tainted(sample.Hostile)
	var plan strings.Builder
	if err := PlanText(&plan, rec); err != nil {
		t.Fatal(err)
	}
	outputs := map[string]string{"plan": plan.String(), "verdict": VerdictLine(rec)}
	for _, format := range Formats() {
		outputs[format] = render(t, format, rec, Options{})
	}
	for name, text := range outputs {
		control := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		if !utf8.ValidString(text) || strings.ContainsFunc(text, control) || strings.Contains(text, `\u001b`) || strings.Contains(text, "##[") {
			t.Errorf("%s has a control character or a runner's command:\n%q", name, text)
		}
		commands := 0
		for line := range strings.Lines(text) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				commands++
			}
		}
		if want := map[string]int{"github": 1 + rec.Run.Counts.Open}[name]; commands != want {
			t.Errorf("%s has %d workflow commands, want %d", name, commands, want)
		}
	}
	if strings.Contains(outputs["verdict"], "\n") {
		t.Error("the verdict is not one line")
	}
	for _, name := range []string{"json", "sarif", "gitlab"} {
		decode(t, outputs[name], new(any))
	}
	if fault := unsafeMarkdown(outputs["markdown"]); fault != "" {
		t.Error(fault)
	}
	if got, want := headings(outputs["markdown"]), headings(render(t, "markdown", sample.Record(), Options{})); got != want {
		t.Errorf("%d headings, want %d", got, want)
	}
}

func TestAnnotationsEscapeProperties(t *testing.T) {
	rec := sample.Record()
	rec.Findings[0].Path, rec.Findings[0].Title, rec.Findings[0].Body = "a,b:c%.go", "x::y, 5%", "one\r\ntwo%0A"
	want := "::error file=a%2Cb%3Ac%25.go,line=41,endLine=41,title=x%3A%3Ay%2C 5%25::one%0Atwo%250A"
	if text := render(t, "github", rec, Options{}); !strings.Contains(text, want) {
		t.Errorf("no %s in\n%s", want, text)
	}
}

func TestFingerprintsHoldWhenLinesMoveAndDifferForTwins(t *testing.T) {
	before := diagnostics(sample.Record())[0].fingerprint
	rec := sample.Record()
	f := &rec.Findings[0]
	f.ID, f.Line, f.Title, f.Quote = "other", 90, "Reworded", "  "+f.Quote
	twin := *f
	twin.ID, twin.Line, twin.Since = "twin", 5, review.New
	rec.Findings = []review.Finding{*f, twin}
	if all := diagnostics(rec); all[0].fingerprint != before || all[1].fingerprint == before {
		t.Errorf("%s became %s, and its twin is %s", before, all[0].fingerprint, all[1].fingerprint)
	}
}

func TestUnknownFormatNamesTheKnownOnes(t *testing.T) {
	if err := Write(os.Stdout, "xml", empty(), Options{}); err == nil || !strings.Contains(err.Error(), "sarif") {
		t.Errorf("got %v", err)
	}
}

func TestAnswersToMessagesHaveTheirOwnRow(t *testing.T) {
	rec := sample.Record()
	rec.Run.Answers = review.Usage{Calls: 2, InputTokens: 10, CostUSD: 0.25}
	rec.Decide()
	calls := 0
	for _, s := range Spendings(rec) {
		calls += s.Usage.Calls
	}
	if calls != rec.Run.Usage.Calls || !strings.Contains(render(t, "markdown", rec, Options{}), "| answers to messages |") {
		t.Errorf("the rows hold %d of %d calls", calls, rec.Run.Usage.Calls)
	}
}
