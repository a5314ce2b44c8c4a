package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/bundle"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// jsonFlag adds --json, which is short for --format json, to a command that has that setting.
func jsonFlag(cmd *cobra.Command, flags config.Flags) {
	asJSON := cmd.Flags().Bool("json", false, "Print one JSON document; the same as --format json.")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !*asJSON {
			return nil
		}
		if given := flags["format"]; len(given) > 0 && given[len(given)-1] != "json" {
			return fmt.Errorf("--json and --format %s exclude each other; choose one", given[len(given)-1])
		}
		flags["format"] = []string{"json"}
		return nil
	}
}

// writeReport prints a record in the chosen format, else in the one that suits standard output.
func (app *App) writeReport(set *config.Settings, record *review.Record, kept bool) error {
	format, options := "markdown", report.Options{Kept: kept}
	if isTerminal(app.Stdout) {
		format, options.Width = "terminal", terminalWidth(app.Stdout)
		options.Color = app.Getenv("NO_COLOR") == "" && app.Getenv("TERM") != "dumb"
	}
	if err := report.Write(app.Stdout, cmp.Or(set.Format, format), record, options); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

// stepSummaryLimit is below the 1 MiB past which GitHub drops a step's summary whole.
const stepSummaryLimit = 1000 << 10

func (app *App) appendStepSummary(record *review.Record) error {
	path := app.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	if err := report.Write(&text, "markdown", record, report.Options{}); err != nil {
		return err
	}
	if text.Len() > stepSummaryLimit {
		text.Reset()
		fmt.Fprintf(&text, "%s\n\nThe report is too long for this page; the job's log has all of it.\n", report.Prose(report.VerdictLine(record)))
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "\n%s", text.Bytes())
	return errors.Join(err, f.Close())
}

// bundler returns a function that writes a run's bundle once, into dir or else
// the state folder, and gives the absolute path.
func (app *App) bundler(ctx context.Context, site *launch.Site, st *store.Store, runID, dir string) func() (string, error) {
	return sync.OnceValues(func() (_ string, err error) {
		if dir = site.Path(dir); dir == "" {
			dir, err = site.BundleDir(runID)
		}
		if err != nil {
			return "", err
		}
		return dir, bundle.Write(ctx, dir, st, runID)
	})
}
