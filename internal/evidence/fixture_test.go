package evidence_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tribunal-review/tribunal/internal/evidence"
	"github.com/tribunal-review/tribunal/internal/review"
)

// decoys is how many copies are made of a fixture's file that has NN in its name.
const decoys = 30

// sides reads a fixture. A line that starts with "@-" is in the base only, one with "@+" in the head only.
func sides(t *testing.T, file string) (base, head map[string]string) {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	base, head = map[string]string{}, map[string]string{}
	for _, f := range archive.Files {
		for n := range decoys {
			number := strings.NewReplacer("NN", fmt.Sprintf("%02d", n))
			name := number.Replace(f.Name)
			base[name], head[name] = "", ""
			for line := range strings.Lines(number.Replace(string(f.Data)) + "\n") {
				if !strings.HasPrefix(line, "@+") {
					base[name] += strings.TrimPrefix(line, "@-")
				}
				if !strings.HasPrefix(line, "@-") {
					head[name] += strings.TrimPrefix(line, "@+")
				}
			}
		}
	}
	return base, head
}

// Each line marked "want WORDS" must be shown for a reason that holds those
// words. The budget is too small for the decoys as well, so they would push it out.
func TestFixtures(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) < 12 {
		t.Fatalf("found %d fixtures, fewer than there are languages", len(files))
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			base, head := sides(t, file)
			packet := gatherOne(t, base, head, evidence.Limits{MaxBytes: 1600})
			for name, text := range head {
				for i, line := range strings.Split(text, "\n") {
					if _, want, ok := strings.Cut(line, " want "); ok && !strings.Contains(whyOf(packet, name, i+1), want) {
						t.Errorf("%s:%d is shown for %q, want %q", name, i+1, whyOf(packet, name, i+1), want)
					}
					if why := whyOf(packet, name, i+1); strings.HasSuffix(line, " decoy") && why != "" && !strings.HasPrefix(why, "uses ") {
						t.Errorf("the decoy at %s:%d is shown as %q", name, i+1, why)
					}
				}
			}
			if t.Failed() {
				t.Log(describe(packet))
			}
		})
	}
}

func whyOf(packet *evidence.Packet, path string, line int) string {
	for _, piece := range packet.Pieces {
		if piece.Path == path && piece.Side == review.Head && piece.Start <= line && line <= piece.End {
			return piece.Why
		}
	}
	return ""
}

func describe(packet *evidence.Packet) string {
	var text strings.Builder
	for _, piece := range packet.Pieces {
		fmt.Fprintf(&text, "\n%s %s:%d-%d %s", piece.Side, piece.Path, piece.Start, piece.End, piece.Why)
	}
	return text.String() + "\n" + strings.Join(packet.Notes, "\n")
}
