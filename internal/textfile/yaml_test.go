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
	for glob, ok := range map[string]bool{"{a,b}/**/*.{c,h}": true, "[": false, " ": false, strings.Repeat("{,}", 40): false} {
		if err := CheckGlob(glob); (err == nil) != ok {
			t.Errorf("%q: got %v", glob, err)
		}
	}
}
