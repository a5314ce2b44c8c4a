package textfile_test

import (
	"strings"
	"testing"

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
