package textfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

func TestYAMLPastItsLimitsIsRefused(t *testing.T) {
	indented := ""
	for depth := range MaxNesting + 1 {
		indented += strings.Repeat(" ", depth) + "a:\n"
	}
	for text, want := range map[string]string{
		indented:                                    "33 nested deeper",
		strings.Repeat("- a:\n    b: 1\n", 100):     "0 <nil>",
		"{" + strings.Repeat("a,", MaxKeys+1) + "}": "1 more than the limit",
		"a: 1\nb:\n" + strings.Repeat("- ", 10000):  "3 nested deeper",
		strings.Repeat("[", 10000):                  "1 nested deeper",
		strings.Repeat("a: 1\n", MaxKeys+1):         "5001 more than the limit",
		"a: 1\n---\nb: 2\n":                         "3 a second YAML document",
		"a: [[1], [2]]\n":                           "0 <nil>",
	} {
		if _, line, err := YAML(text); !strings.HasPrefix(fmt.Sprint(line, " ", err), want) {
			t.Errorf("%.20q: got line %d, %v; want %s", text, line, err, want)
		}
	}
}

func TestCheckGlob(t *testing.T) {
	for glob, ok := range map[string]bool{
		"{a,b}/**/*.{c,h}": true, `app/\[id\]/*`: true,
		"[": false, " ": false, strings.Repeat("{,}", 40): false, strings.Repeat("{a,b,c,d}", 5): false,
		`api\gen`: false, `api\*`: false, "“api/**”": false,
	} {
		if err := CheckGlob(glob); (err == nil) != ok {
			t.Errorf("%q: got %v", glob, err)
		}
	}
}

func TestANoBreakSpaceIsRefusedOnlyWhereItHidesSyntax(t *testing.T) {
	for text, refused := range map[string]bool{
		"a:~b": true, "a:\n  -~b": true, "a:\n~~b: c": true, "a: [b,~c]": true, "a: 1\nb:~c\nd: 2": true,
		"a: Revue~:~générale": false, "a: 5~km": false, "a: '~b'": false, "a: |\n  -~b\n": false, "# a:~b": false,
	} {
		_, _, err := YAML(strings.ReplaceAll(text, "~", "\u00a0"))
		if refused != strings.Contains(fmt.Sprint(err), "no-break space") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzYAML(f *testing.F) {
	f.Add("a:\n  - {b: [c], d}\n? e\n: &f |\n  g\n")
	f.Fuzz(func(t *testing.T, text string) {
		if root, _, err := YAML(text); root != nil && err != nil {
			t.Errorf("both a document and %v", err)
		}
		for _, glob := range SplitList(text) {
			if CheckGlob(glob) == nil && !doublestar.ValidatePattern(glob) {
				t.Errorf("%q passed", glob)
			}
		}
	})
}
