package lens

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/review"
)

const readme = `# Practices

UNUSED welcome.

Each practice has a tier. Tier 1 blocks:

- one
- two

## Signals

Report what a reader would trip over.

### Weak ones

Naming.

## History

UNUSED.
`

const retries = `---
lens: Reliability
owner: [any, other, key]
---
# Retries

UNUSED rationale.

**Sensor**: a loop calls a remote service.

**Look for**

- _Reject:_ a retry loop with **no upper bound** on its
  attempts or its "total time".
- _Expect:_ a deadline.

**Why**: UNUSED.
`

func TestPracticesMakeOneLensForEachValue(t *testing.T) {
	dir := write(t, files{
		"README.md": readme, "retries.md": strings.ReplaceAll(retries, "\n", "\r\n"), "notes.md": "x", "more.md": "---\ntitle: y\n---\n",
		"sub/timeouts.md": "---\nlens: [reliability, security]\n---\n## One\n- **Sensor:** S1\n- **Look for:**\n  - *Expect*: E1\n- **Owner:** UNUSED\n## Two\n### Sensor\nS2\n### Notes\nUNUSED",
	})
	lenses, warnings, err := Load(Sources{Practices: dir})
	if err != nil {
		t.Fatal(err)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "2 practice files with no lens:") || !strings.Contains(warnings[0], "notes.md") {
		t.Errorf("warnings: %q", warnings)
	}
	l, other := lenses[len(lenses)-2], lenses[len(lenses)-1]
	if l.ID != "reliability" || other.ID != "practice/security" || !l.Practice || !slices.Equal(l.Needs, []string{Intent, Checks}) {
		t.Errorf("got %+v and %s", l, other.ID)
	}
	text := l.Inherited[0] + l.Brief
	for _, want := range []string{"Tier 1 blocks:\n\n- one\n- two", "trip over", "Naming.", "## Retries", "a loop calls", "a deadline", "## One", "S1", "## Two", "S2"} {
		if !strings.Contains(text, want) || strings.Contains(text, "UNUSED") {
			t.Fatalf("want %q, and nothing unused, in:\n%s", want, text)
		}
	}
	if want := []string{`a retry loop with **no upper bound** on its attempts or its "total time".`, "a deadline.", "E1"}; !slices.Equal(l.Rules, want) {
		t.Errorf("rules: %q", l.Rules)
	}
}

func TestBrokenPracticesAreErrors(t *testing.T) {
	for want, tree := range map[string]files{
		"has no README.md":                      {"a.md": retries},
		`has no "Signals" section`:              {"README.md": "# Hello", "a.md": retries},
		"a.md names a lens but has no **Sensor": {"README.md": readme, "a.md": "---\nlens: x\n---\n**Sensor**\n\n**Look for** x"},
		"has lens: in its front matter":         {"README.md": readme, "a.md": "x"},
		"a.md:2: lens: ":                        {"README.md": readme, "a.md": "---\nlens: a<b\n---\n"},
	} {
		if _, _, err := Load(Sources{Practices: write(t, tree)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBar(t *testing.T) {
	l := review.Lens{ID: "x", Practice: true, Rules: []string{`a retry loop with **no upper bound** on its "total time".`, "A deadline."}}
	for body, holds := range map[string]bool{
		"It has (retry loop with no upper)":         true,
		"It has (retry loop with no uppe)":          false,
		"NO  _UPPER_\nbound on its “total time”":    true,
		"retryloop with no up per":                  true,
		"We expect `a deadline`, and there is none": true,
		"deadline": false,
		"The loop retries without any limit or pause": false,
		"": false,
	} {
		if lowered := Bar(l, []review.Claim{{}, {Body: body}}); (lowered == "") != holds {
			t.Errorf("%q: got %q", body, lowered)
		}
	}
	if Bar(review.Lens{ID: "general"}, nil) != "" || Bar(review.Lens{Practice: true}, []review.Claim{{Body: "x"}}) == "" {
		t.Error("the bar is for practices, also those with no rules")
	}
}

func FuzzPractices(f *testing.F) {
	f.Add(readme, retries)
	f.Add("Signals\n=======\nx", "\ufeff---\r\nLens: [a, security]\r\n---\r\n### Sensor\r\ns\r\n- *Expect*: e")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, bar, practice string) {
		for name, text := range (files{"README.md": bar, "practice.md": practice}) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		lenses, _, err := readPractices(Sources{}.folderAt(dir, false), []review.Lens{{ID: "security"}})
		if (err == nil) == (len(lenses) == 0) {
			t.Fatalf("%d lenses, and the error %v", len(lenses), err)
		}
		for _, l := range lenses {
			if l.ID == "" || l.ID == "security" || strings.ContainsAny(l.ID, "\"<>\n") || l.Brief == "" || l.Inherited[0] == "" {
				t.Fatalf("accepted %+v", l)
			}
		}
	})
}
