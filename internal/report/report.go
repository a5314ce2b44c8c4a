// Package report writes a run's record for people and for programs. Text that
// came from a model or a repository stays text in every format.
package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Options say where a report goes.
type Options struct {
	// Width and Color describe the terminal. A zero width means 80 columns.
	Width int
	Color bool
	// Kept is set where the run is stored, so that commands can name it.
	Kept bool
}

type format func(*review.Record, Options) ([]byte, error)

func formats() map[string]format {
	return map[string]format{
		"terminal": terminal,
		"markdown": markdown,
		"json":     jsonReport,
		"sarif":    sarif,
		"gitlab":   codeQuality,
		"github":   annotations,
	}
}

// Formats lists the names that Write accepts.
func Formats() []string { return slices.Sorted(maps.Keys(formats())) }

// Write writes the report of a decided record in the named format.
func Write(w io.Writer, name string, rec *review.Record, opts Options) error {
	render, known := formats()[name]
	if !known {
		return fmt.Errorf("unknown format %q: use one of %s", name, strings.Join(Formats(), ", "))
	}
	text, err := render(rec, opts)
	if err == nil {
		_, err = w.Write(text)
	}
	if err != nil {
		return fmt.Errorf("write the %s report: %w", name, err)
	}
	return nil
}

// VerdictLine is the verdict and its reasons on one line, with no line break.
func VerdictLine(rec *review.Record) string {
	line := "Verdict: " + string(cmp.Or(rec.Run.Verdict, review.Incomplete))
	if len(rec.Run.Reasons) > 0 {
		line += " (" + strings.Join(rec.Run.Reasons, "; ") + ")"
	}
	return inert(Line(line))
}
