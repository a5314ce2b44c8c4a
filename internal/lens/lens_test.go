package lens

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
)

type files = map[string]string

func repository(lenses files) Sources {
	root := fstest.MapFS{}
	for name, text := range lenses {
		root[RepositoryFolder+"/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Sources{Repository: root}
}

func write(t *testing.T, tree files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range tree {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, sources Sources) map[string]review.Lens {
	t.Helper()
	lenses, _, err := Load(sources)
	if err != nil {
		t.Fatal(err)
	}
	byID := map[string]review.Lens{}
	for _, l := range lenses {
		byID[l.ID] = l
	}
	return byID
}

func TestBundledLensesAreRoutedByPath(t *testing.T) {
	lenses, _, err := Load(Sources{})
	if err != nil {
		t.Fatal(err)
	}
	reached := map[string]bool{}
	for name, want := range (files{
		"net/http/server.go": "language/go", "a/latest.go": "language/go", "a_test.go": "language/go tests", "pkg/test_a.py": "language/python tests",
		"web/App.spec.tsx": "language/javascript tests", "src/test/java/A.java": "language/java tests", "A.kt": "language/kotlin", "lib.rs": "language/rust",
		"a.h": "language/c", "a.CPP": "language/cpp", "a.php": "language/php", "A.cs": "language/csharp", "run.sh": "language/shell",
		"db/migrate/1_a.rb": "language/ruby ops/migrations", "q.sql": "ops/migrations", ".github/workflows/ci.yml": "ops/workflows", ".gitlab-ci.yml": "ops/workflows",
		"x/Dockerfile": "ops/docker", "Dockerfile.dev": "ops/docker", "docker-compose.yml": "ops/docker", "main.tf": "ops/infrastructure", "k8s/a/b.yaml": "ops/infrastructure", "a.json": "",
	}) {
		got := idsOf(lenses, func(id string) bool {
			return Matches(lenses[slices.IndexFunc(lenses, func(l review.Lens) bool { return l.ID == id })], []string{name})
		})
		wanted := append(strings.Fields(want), "general", "intent", "security")
		if slices.Sort(wanted); !slices.Equal(got, wanted) {
			t.Errorf("%s draws %v, want %v", name, got, wanted)
		}
		for _, id := range got {
			reached[id] = true
		}
	}
	for _, l := range lenses {
		if size := len(l.Brief) + len(strings.Join(l.Inherited, "")); size > 1500 || !reached[l.ID] {
			t.Errorf("%s has %d bytes, paid for on each call; reached: %v", l.ID, size, reached[l.ID])
		}
		if slices.Contains(l.Needs, Intent) != (l.ID == "intent") {
			t.Errorf("%s needs %v", l.ID, l.Needs)
		}
	}
}

func TestFamiliesAreInheritedAndNeverAssigned(t *testing.T) {
	got := load(t, repository(files{
		"README.md":              "For people.",
		"_family.md":             "Ours.",
		"pay/_family.md":         "---\nwhen:\n  paths: [pay/]\neffort: high\nneeds: [checks]\n---\nMoney.",
		"pay/refund/_family.md":  "---\ndormant: true\n---\nRefunds.",
		"pay/refund/twice.md":    "---\neffort: low\n---\n# Paid twice\nLook.",
		"pay/refund/Late Fee.md": "---\ndormant: false\nneeds: []\n---\nFees.",
	}))
	want := review.Lens{
		ID: "pay/refund/twice", Summary: "Paid twice", Source: "repository", Paths: []string{"pay/"}, Effort: "low", Dormant: true,
		Needs: []string{"checks"}, Inherited: []string{"Ours.", "Money.", "Refunds."}, Brief: "# Paid twice\nLook.",
	}
	if !reflect.DeepEqual(got[want.ID], want) {
		t.Errorf("got %+v", got[want.ID])
	}
	if fee := got["pay/refund/late-fee"]; fee.Dormant || len(fee.Needs) > 0 || fee.Effort != "high" {
		t.Errorf("got %+v", fee)
	}
	if len(got) != len(load(t, Sources{}))+2 || got["general"].Inherited != nil {
		t.Errorf("a family is assigned, or reaches bundled lenses: %d lenses", len(got))
	}
	families := Families([]review.Lens{got["general"], want})
	if !reflect.DeepEqual(families, []Family{{"pay", []string{"pay/refund"}}, {"pay/refund", []string{want.ID}}}) {
		t.Errorf("got %v", families)
	}
}

func TestLaterSourcesOverrideByID(t *testing.T) {
	sources := repository(files{"security.md": "Ours.", "tests.md": "---\ndormant: true\n---\n", "ops/_family.md": "---\ndormant: true\n---", "a.md": "First."})
	sources.Paths = []string{write(t, files{"a.md": "Second."})}
	got, plain := load(t, sources), load(t, Sources{})
	if got["security"].Brief != "Ours." || got["security"].Paths != nil || got["a"].Brief != "Second." {
		t.Errorf("got %+v, %+v", got["security"], got["a"])
	}
	if !got["tests"].Dormant || got["tests"].Brief != plain["tests"].Brief || !slices.Equal(got["tests"].Paths, plain["tests"].Paths) {
		t.Errorf("got %+v", got["tests"])
	}
	if !got["ops/docker"].Dormant || !slices.Equal(got["ops/docker"].Inherited, plain["ops/docker"].Inherited) {
		t.Errorf("got %+v", got["ops/docker"])
	}
}

func TestEverySpellingGivesOneLens(t *testing.T) {
	const markdown = "---\nwhen:\n  paths: [\"*.go\"]\neffort: low\nneeds: [intent]\n---\nLook.\n"
	for name, text := range (files{
		"plain/a.md":  markdown,
		"mac/a.md":    strings.ReplaceAll(markdown, "\n", "\r"),
		"saved/A.MD":  "\ufeff\r\n" + strings.ReplaceAll(markdown, "\n", "  \r\n"),
		"short/a.md":  "---\n# ours\nWhen.Paths: '*.go'\n\nEffort: LOW\nneeds: Intent\ndormant: no\n---\n\nLook.",
		"list.yaml":   "---\n- id: A\n  when: {paths: ['*.go']}\n  effort: low\n  needs:\n  - intent\n  brief: |\n    Look.\n",
		"keyed.yml":   "lenses:\n  - {id: a, when.paths: '*.go', effort: low, needs: intent, brief: Look.}",
		"list.json":   `[{"id":"a","when":{"paths":["*.go"]},"effort":"low","needs":["intent"],"dormant":null,"brief":"\u004cook."}]`,
		"tabbed.json": "[\n\t{\n\t\t\"id\": \"a\",\n\t\t\"when\": {\n\t\t\t\"paths\": [\n\t\t\t\t\"*.go\"\n\t\t\t]\n\t\t},\n\t\t\"effort\": \"low\",\n\t\t\"needs\": [\"intent\"],\n\t\t\"brief\": \"Look.\"\n\t}\n]\n",
	}) {
		source := filepath.Join(write(t, files{name: text}), strings.Split(name, "/")[0])
		want := review.Lens{ID: "a", Summary: "Look.", Source: source, Paths: []string{"*.go"}, Effort: "low", Needs: []string{"intent"}, Brief: "Look."}
		if got := load(t, Sources{Paths: []string{source}})["a"]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.md", "\n---\neffort: low\nefort: high\n---\nx", "a.md:4: efort: unknown key"},
		{"a.md", "---\neffort: extreme\n---\nx", `a.md:2: effort: "extreme" is not one of low, medium, high`},
		{"a.md", "---\nwhen:\n  path: x\n---\nx", "a.md:3: when.path: unknown key"},
		{"a.md", "---\nwhen:\n  paths: ['[a']\n---\nx", `a.md:3: when.paths: "[a" is not a valid glob`},
		{"a.md", "---\nwhen:\n  paths: [*.go]\n---\nx", "in quotes"},
		{"a.md", "---\nneeds: [secrets]\n---\nx", "is not one of intent, checks"},
		{"a.md", "---\neffort: low\nEffort: high\n---\nx", "a.md:3: effort is set twice"},
		{"a.md", "---\neffort: low\nneeds: [a\n---\nx", "a.md:3: "},
		{"a.md", "---\neffort: low\nx", "a.md:1: the front matter never ends"},
		{"a.md", "---\neffort: low\n---\n", "has no text"},
		{`a".md`, "x", "cannot be a lens's id"},
		{"_index.md", "x", "_family.md"},
		{"general.md", "---\ndormant: true\n---\n", "the generalist reads every hunk"},
		{"a.md", strings.Repeat("x", maxFileBytes+1), "limit of 256 KB"},
		{"l.yaml", "- id: a\n  brief: x\n- id: A\n  brief: y", `l.yaml:3: the id "a" is also given by`},
		{"l.yaml", "- brief: x", "l.yaml:1: this lens has no id"},
		{"l.yaml", "- a\n", "l.yaml:1: expected settings"},
		{"l.json", "[]", "holds no list"},
		{"l.json", strings.Repeat("[", 100_000), "nested deeper"},
		{"l.yaml", strings.Repeat("- ", 100_000), "nested deeper"},
	} {
		_, _, err := Load(Sources{Paths: []string{filepath.Join(write(t, files{c.name: c.text}), c.name)}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestARepositoryCannotLinkOut(t *testing.T) {
	outside := write(t, files{"lenses/key.md": "SECRET"})
	for link, target := range (files{".tribunal": "", ".tribunal/lenses": "lenses", ".tribunal/lenses/sub": "lenses", ".tribunal/lenses/a.md": "lenses/key.md"}) {
		root := write(t, files{filepath.Dir(link) + "/.keep": ""})
		if err := os.Symlink(filepath.Join(outside, target), filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
		if _, _, err := Load(Sources{Repository: os.DirFS(root)}); err == nil || !strings.Contains(err.Error(), link+" is a symbolic link") {
			t.Errorf("%s: got %v", link, err)
		}
	}
}

func TestMatches(t *testing.T) {
	for globs, want := range map[string]bool{
		"*.go": true, "**/*.go": true, "src/**": true, "./src/": true, "api": true, "/api": false, "src/*.go": false,
		"*.go !*_gen.go": false, "!docs/": true, "*.{py,rb}": false,
	} {
		if got := Matches(review.Lens{Paths: strings.Fields(globs)}, []string{"src/api/a_gen.go"}); got != want {
			t.Errorf("%s: got %v", globs, got)
		}
	}
}

func TestChoose(t *testing.T) {
	lenses := []review.Lens{{ID: "general"}, {ID: "a/go"}, {ID: "a/sql"}, {ID: "b/sql"}}
	for names, want := range (files{"Go,general,a/go": "general a/go", "a": "a/go a/sql", "sql": "could be a/sql or b/sql", "x": `unknown lens "x"`}) {
		ids, err := Choose(lenses, strings.Split(names, ","))
		if strings.Join(ids, " ") != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, %v", names, ids, err)
		}
	}
}

func TestAnyFileLoadsOrNamesItself(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\n", "  ", "- ", ": ", "when", "paths", "effort", "needs", "[", "]", "{", "}", "*a", "&a ", "!", "|", "? ", "<<", "'", "low", "#", "~"})
	seeded.Check(t, func(t *rapid.T) {
		text := "---\n" + strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "yaml"), "") + "\n---\nx"
		if _, err := parseLens(document{"a", "a.md", text}, ""); err != nil && !strings.HasPrefix(err.Error(), "a.md:") {
			t.Fatal(err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("---\nwhen:\n  paths: ['*.go']\n---\n**Sensor** x\n- _Reject:_ y")
	f.Add(`[{"id":"a","brief":"b"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseList(text, "l.yaml")
		e, _ := parseLens(document{"a", "a.md", text}, "")
		for _, e := range append(entries, e) {
			if strings.ContainsAny(e.id, "\"<>\n") {
				t.Fatalf("id %q", e.id)
			}
		}
		brief, _ := sensors(text, "a")
		ruleLines(brief)
		_, _, _ = readBar(document{"readme", "README.md", text})
	})
}

func TestSettingsInAReadmeAreNotLostSilently(t *testing.T) {
	_, _, err := Load(repository(files{"team/README.md": "---\ndormant: true\n---\nShared", "team/a.md": "A"}))
	if err == nil || !strings.Contains(err.Error(), "rename it _family.md") {
		t.Errorf("got %v", err)
	}
	load(t, repository(files{"team/README.md": "---\nlayout: page\n---\nFor people", "team/a.md": "A"}))
}

func TestANameAlsoPicksThePracticeThatSharesIt(t *testing.T) {
	ids, err := Choose([]review.Lens{{ID: "security"}, {ID: "tests"}, {ID: "practice/security"}}, []string{"security"})
	if err != nil || !slices.Equal(ids, []string{"security", "practice/security"}) {
		t.Errorf("got %v, %v", ids, err)
	}
}
