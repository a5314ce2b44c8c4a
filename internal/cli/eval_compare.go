package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/eval"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

func init() { registerEval(newEvalCompareCommand) }

// maxResultsBytes is room for tens of thousands of trials.
const maxResultsBytes = 128 << 20

type evalCompareOptions struct {
	ratchet, asJSON bool
}

func newEvalCompareCommand(app *App) *cobra.Command {
	o := &evalCompareOptions{}
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Show how evaluation B differs from A, with confidence intervals",
		Long: `Pair two results of tribunal eval run case by case, and show how B differs from A.

With --ratchet, the exit code is 1 where B finds fewer defects or raises more
false alarms than chance explains, and 3 where the results cannot vouch for B.`,
		Example: "  tribunal eval compare before.json after.json --ratchet",
		Args:    cobra.ExactArgs(2),
		RunE:    func(_ *cobra.Command, args []string) error { return o.run(app, args[0], args[1]) },
	}
	cmd.Flags().BoolVar(&o.ratchet, "ratchet", false, "Fail on a real drop.")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "Print one JSON document.")
	return cmd
}

func (o *evalCompareOptions) run(app *App, pathA, pathB string) error {
	a, errA := readResults(pathA)
	b, errB := readResults(pathB)
	if err := errors.Join(errA, errB); err != nil {
		return fmt.Errorf("%w; give two files that tribunal eval run --out wrote", err)
	}
	comparison, err := eval.Compare(a, b)
	if o.ratchet && errors.Is(err, eval.ErrUnpaired) {
		return exitError{exitIncomplete, fmt.Errorf("the ratchet cannot vouch for B: %w", err)}
	}
	if err != nil {
		return fmt.Errorf("compare %s with %s: %w", pathA, pathB, err)
	}
	if o.asJSON {
		err = app.printJSON(comparison)
	} else {
		fmt.Fprintf(app.Stdout, "A: %s\nB: %s\n", a.Setup, b.Setup)
		err = comparison.WriteText(app.Stdout)
	}
	if err != nil || !o.ratchet {
		return err
	}
	switch drops, doubts := comparison.Ratchet(); {
	case len(drops) > 0:
		return exitError{review.Blocked.ExitCode(), fmt.Errorf("the ratchet fails: B is really worse in %s", strings.Join(drops, " and "))}
	case len(doubts) > 0:
		return exitError{exitIncomplete, fmt.Errorf("the ratchet cannot vouch for B: %s", strings.Join(doubts, "; "))}
	}
	app.notice("the ratchet holds: no drop beyond noise")
	return nil
}

func readResults(path string) (*eval.Results, error) {
	text, err := textfile.ReadUpTo(path, maxResultsBytes)
	if err != nil {
		return nil, err
	}
	results, err := eval.ParseResults(text)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return results, nil
}
