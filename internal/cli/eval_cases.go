package cli

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/eval"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { registerEval(newEvalCasesCommand) }

type evalCasesOptions struct{ write string }

func newEvalCasesCommand(app *App) *cobra.Command {
	o := &evalCasesOptions{}
	cmd := &cobra.Command{
		Use:   "cases [ID...]",
		Short: "Print the shipped cases, as JSON Lines",
		Long:  "Print the cases that ship with tribunal, as JSON Lines. Each has one defect, and a\ncorrect twin. A model wrote them. An ID may be a glob.",
		Example: `  tribunal eval cases 'go-*' > go.jsonl
  tribunal eval cases --write cases && cd cases/go-cache-key && tribunal prompt --revision main`,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), app, args) },
	}
	cmd.Flags().Var(filled{&o.write}, "write", "Make a bare repository of each in `DIR`, and print nothing.")
	return cmd
}

func (o *evalCasesOptions) run(ctx context.Context, app *App, globs []string) error {
	cases, err := eval.Shipped()
	if err == nil {
		cases, err = chooseCases(cases, globs)
	}
	if err != nil {
		return err
	}
	if o.write == "" {
		return app.printCases(cases)
	}
	if err := os.MkdirAll(o.write, 0o777); err != nil {
		return err
	}
	for _, c := range cases {
		dir := filepath.Join(o.write, c.ID)
		// Mkdir fails on a folder that exists, whose history would be overwritten.
		if err := os.Mkdir(dir, 0o777); err != nil {
			return fmt.Errorf("%w; choose another folder", err)
		}
		if err := c.WriteRepository(ctx, dir, app.Environ); err != nil {
			return err
		}
	}
	app.notice("wrote %s to %s", review.Count(len(cases), "case"), o.write)
	return nil
}

// chooseCases keeps the cases whose id matches a glob; with no glob, all.
func chooseCases(cases []eval.Case, globs []string) ([]eval.Case, error) {
	matches := func(glob string, c eval.Case) bool {
		ok, _ := path.Match(glob, c.ID)
		return ok || glob == c.ID
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(cases, func(c eval.Case) bool { return matches(glob, c) }) {
			return nil, fmt.Errorf("no case has an id that matches %q", glob)
		}
	}
	return slices.DeleteFunc(cases, func(c eval.Case) bool {
		return len(globs) > 0 && !slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, c) })
	}), nil
}
