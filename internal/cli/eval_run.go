package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/eval"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

func init() { registerEval(newEvalRunCommand) }

const maxRepeats, maxJobs = 100, 32

type evalRunOptions struct {
	eval.Options
	only            []string
	repository, out string
	asJSON          bool
}

func newEvalRunCommand(app *App) *cobra.Command {
	o := &evalRunOptions{}
	cmd := &cobra.Command{
		Use:   "run CASES",
		Short: "Review cases with known defects, and score the panel, reviewers and lenses",
		Long: `Review each case with the real pipeline, and score the findings against its known defects.

CASES is a file from tribunal eval mine, - for standard input, or the word
shipped. --budget caps the whole evaluation. The same command resumes one that
was cut short, and pays for nothing twice. Your own reviews and stats are not touched.

Exit codes: 0 every trial was scored, 2 usage or configuration, 3 some were
incomplete, 4 the vendor guard refused the panel, 130 interrupted.`,
		Example: `  tribunal eval run shipped --out with.json
  tribunal eval run shipped --no-evidence --out without.json
  tribunal eval run cases.jsonl --repeats 3 --budget 40 --match-judge openai/gpt-5`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.IntVar(&o.Repeats, "repeats", 1, "Review each case `N` times.")
	flags.IntVar(&o.Jobs, "jobs", 4, "Run `N` reviews at once. Local and unpriced models run one.")
	flags.Var(filled{&o.MatchJudge}, "match-judge", "Have `MODEL` say whether a finding is the known defect. Default: their words decide.")
	flags.BoolVar(&o.Fresh, "fresh", false, "Review again, even where an earlier evaluation has.")
	flags.StringSliceVar(&o.only, "case", nil, "Evaluate only the cases whose id matches `GLOB,...`.")
	flags.Var(filled{&o.repository}, "repository", "Look for every case's commit in `DIR`.")
	flags.Var(filled{&o.out}, "out", "Save the results, for tribunal eval compare, as `FILE`. Default: in the state folder.")
	flags.BoolVar(&o.asJSON, "json", false, "Print the results as one JSON document.")
	settings := settingFlags(cmd, eval.Settings()...)
	flags.Lookup("budget").Usage = "Hard cap on what the whole evaluation spends."
	cmd.RunE = app.atSite(settings, func(ctx context.Context, site *launch.Site, args []string) error {
		return o.run(ctx, app, site, args[0])
	})
	return cmd
}

func (o *evalRunOptions) run(ctx context.Context, app *App, site *launch.Site, source string) error {
	if o.Repeats < 1 || o.Repeats > maxRepeats || o.Jobs < 1 || o.Jobs > maxJobs {
		return fmt.Errorf("--repeats must be from 1 to %d, and --jobs from 1 to %d", maxRepeats, maxJobs)
	}
	cases, err := o.cases(app, site, source)
	if err != nil {
		return err
	}
	if o.out != "" {
		if info, err := os.Stat(filepath.Dir(site.Path(o.out))); err != nil || !info.IsDir() {
			return fmt.Errorf("--out %s: its folder does not exist", o.out)
		}
		if info, err := os.Stat(site.Path(o.out)); err == nil && info.IsDir() {
			return fmt.Errorf("--out %s is a folder; name a file", o.out)
		}
	}
	done := 0
	o.Progress = func(t eval.Trial) {
		done++
		app.notice("%d/%d %s", done, o.Repeats*len(cases), t)
	}
	results, err := eval.Run(ctx, site, cases, o.Options)
	if err != nil {
		return err
	}
	if err := o.deliver(app, site, results); err != nil {
		return err
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case results.Incomplete > 0:
		return exitError{exitIncomplete, fmt.Errorf("incomplete: %s got no score", review.Count(results.Incomplete, "trial"))}
	}
	return nil
}

func (o *evalRunOptions) cases(app *App, site *launch.Site, source string) (cases []eval.Case, err error) {
	var text []byte
	switch source {
	case "shipped":
		cases, err = eval.Shipped()
	case "-":
		source = "standard input"
		text, err = textfile.From(app.Stdin, source)
	default:
		text, err = textfile.Read(site.Path(source))
	}
	if cases == nil && err == nil {
		cases, err = eval.ParseCases(text)
	}
	if err != nil {
		return nil, fmt.Errorf("read the cases in %s: %w; tribunal eval mine and tribunal eval cases print sound ones", source, err)
	}
	for i := range cases {
		if o.repository != "" && cases[i].Commit != "" {
			cases[i].Repository = o.repository
		}
	}
	return chooseCases(cases, o.only)
}

// deliver prints the results even where they cannot be saved.
func (o *evalRunOptions) deliver(app *App, site *launch.Site, results *eval.Results) error {
	document, err := report.JSON(results)
	if err != nil {
		return err
	}
	if o.asJSON {
		_, err = app.Stdout.Write(document)
	} else {
		err = results.WriteText(app.Stdout)
	}
	path := site.Path(o.out)
	if path == "" {
		path = filepath.Join(results.Folder, "results.json")
	}
	if unsaved := os.WriteFile(path, document, 0o666); unsaved != nil {
		return errors.Join(err, fmt.Errorf("save the results: %w; the reviews are kept, so run again with another --out", unsaved))
	}
	app.notice("the results are in %s", path)
	return err
}
