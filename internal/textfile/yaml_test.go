package textfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestYAMLPastItsLimitsIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb:\n" + strings.Repeat("- ", 10000): "3 nested deeper",
		strings.Repeat("[", 10000):                 "1 nested deeper",
		strings.Repeat("a: 1\n", MaxKeys+1):        "5001 more than the limit",
		"a: 1\n---\nb: 2\n":                        "3 a second YAML document",
		"a: [[1], [2]]\n":                          "0 <nil>",
	} {
		if _, line, err := YAML(text); !strings.HasPrefix(fmt.Sprint(line, " ", err), want) {
			t.Errorf("%.20q: got line %d, %v; want %s", text, line, err, want)
		}
	}
}

func TestCheckGlob(t *testing.T) {
	for glob, ok := range map[string]bool{
		"{a,b}/**/*.{c,h}": true, `app/\[id\]/*`: true,
		"[": false, " ": false, strings.Repeat("{,}", 40): false, `api\gen`: false, `api\*`: false, "“api/**”": false,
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
