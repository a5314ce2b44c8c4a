package lens

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAFileThatWouldBeMisreadIsRefused(t *testing.T) {
	for want, tree := range map[string]files{
		"a.md: the file is larger than the limit of 256 KB": {"a.md": strings.Repeat("x", 9<<20)},
		"a.md: line 3 is not UTF-8":                         {"a.md": "---\nwhen:\n  paths: [donn\xe9es]\n---\nA"},
		"a.md: line 1 is not UTF-8":                         {"a.md": "-\x00-\x00-\x00\n\x00"},
		"tests.md starts with settings":                     {"tests.md": "dormant: true\n"},
		"b.md starts with settings":                         {"b.md": "—\nwhen:\n  paths: [a]\n—\nB"},
		"a.md.txt is not read":                              {"a.md.txt": "A"},
		"the limit of 8 folders":                            {strings.Repeat("d/", maxDepth+1) + "a.md": "A"},
	} {
		if _, _, err := Load(repository(tree)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	load(t, repository(files{strings.Repeat("d/", maxDepth) + "a.md": "When: a refund is sent."}))
}

func TestCommasPartOneValueIntoAList(t *testing.T) {
	l := load(t, repository(files{"a.md": "---\nwhen:\n  paths: api/**, *.{c,h}\nneeds: Intent, checks\n---\nA"}))["a"]
	if !slices.Equal(l.Paths, []string{"api/**", "*.{c,h}"}) || !slices.Equal(l.Needs, []string{Intent, Checks}) {
		t.Errorf("got %q and %q", l.Paths, l.Needs)
	}
}

func TestPathsThatTheRepositoryNamesAreReadFromIt(t *testing.T) {
	lenses := load(t, Sources{
		Repository: fstest.MapFS{
			"rules/a.markdown":    {Data: []byte("A")},
			"ci/list.yaml":        {Data: []byte("- {id: b, brief: B}")},
			"docs/team/README.md": {Data: []byte(readme)},
			"docs/team/retry.md":  {Data: []byte(retries)},
		},
		Paths: []string{"rules", "ci/list.yaml"}, PathsInRepository: true,
		Practices: "docs/team", PracticesInRepository: true,
	})
	for id, source := range map[string]string{"a": "rules", "b": "ci/list.yaml", "reliability": "docs/team"} {
		if lenses[id].Source != source {
			t.Errorf("%s comes from %q, want %s", id, lenses[id].Source, source)
		}
	}
}

func TestALensIsChosenByItsFileNameAsTyped(t *testing.T) {
	lenses, _, err := Load(repository(files{"Se\u0301curite\u0301 Web.MD": "A"}))
	if err != nil {
		t.Fatal(err)
	}
	if ids, err := Choose(lenses, []string{"Sécurité Web"}); !slices.Equal(ids, []string{"sécurité-web"}) {
		t.Errorf("got %q, %v", ids, err)
	}
}
