package textfile_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

func TestEditorsFormsReadAlike(t *testing.T) {
	for _, saved := range []string{"é\n", "é\r\n", "\ufeffé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got := string(textfile.Clean([]byte(saved))); got != "é\n" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func TestAFilePastTheLimitIsRefusedByName(t *testing.T) {
	_, err := textfile.From(strings.NewReader(strings.Repeat("x", textfile.Limit+1)), "notes.md")
	if err == nil || !strings.Contains(err.Error(), "notes.md is larger") {
		t.Error(err)
	}
}

func TestReadExact(t *testing.T) {
	for saved, want := range map[string]string{
		"a\rb\r\n":                   "a\nb\n",
		"\xff\xfe\xe9\x00":           "é",
		"a\ncaf\xe9\n":               "line 2 is not UTF-8 text: save the file as UTF-8",
		"a\x00:\x00":                 "line 1 is not UTF-8 text: save the file as UTF-8",
		strings.Repeat("x", 9<<20):   "the file is larger than the limit of 1 KB",
		strings.Repeat("\r\n", 1<<9): strings.Repeat("\n", 1<<9),
	} {
		text, err := textfile.ReadExact(fstest.MapFS{"f": {Data: []byte(saved)}}, "f", 1<<10)
		got := string(text)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.20q: got %q, want %q", saved, got, want)
		}
	}
}
