package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/eval"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

func init() { registerEval(newEvalMergeCommand) }

type evalMergeOptions struct {
	file       string
	similarity float64
}

func newEvalMergeCommand(app *App) *cobra.Command {
	var opts evalMergeOptions
	cmd := &cobra.Command{
		Use:   "merge FILE",
		Short: "Print the clusters that merging makes of each case's findings",
		Long: `Print the clusters that merging makes of each case's findings.

FILE (- for standard input) holds one case a line, and one is printed a line:

  in:  {"case": "", "findings": [{"id": "", "reviewer": "", "path": null, "line": null, "title": "", "body": ""}]}
  out: {"case": "", "clusters": [["id", "id"], ["id"]]}

A finding may also have a "quote". No model is called and no config is read.`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			opts.file = args[0]
			return opts.run(app)
		},
	}
	cmd.Flags().Float64Var(&opts.similarity, "similarity", match.DefaultThreshold, "Merge claims that are at least `N` alike, above 0 and up to 1.")
	return cmd
}

// mergedCase is one line of output.
type mergedCase struct {
	Case     string     `json:"case"`
	Clusters [][]string `json:"clusters"`
}

func (opts evalMergeOptions) run(app *App) error {
	if !(opts.similarity > 0 && opts.similarity <= 1) {
		return fmt.Errorf("--similarity is %v: it must be above 0 and at most 1", opts.similarity)
	}
	var text []byte
	var err error
	if opts.file == "-" {
		opts.file = "standard input"
		text, err = textfile.From(app.Stdin, opts.file)
	} else {
		text, err = textfile.Read(opts.file)
	}
	if err != nil {
		return fmt.Errorf("read the cases: %w", err)
	}
	// Nothing is printed unless every case is sound.
	var out bytes.Buffer
	for i, line := range bytes.Split(text, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		merged, err := mergeCase(line, opts.similarity)
		if err == nil {
			err = json.NewEncoder(&out).Encode(merged)
		}
		if err != nil {
			return fmt.Errorf("%s, line %d: %w; tribunal eval merge --help shows the format", opts.file, i+1, err)
		}
	}
	if out.Len() == 0 {
		return fmt.Errorf("%s holds no case; tribunal eval merge --help shows the format", opts.file)
	}
	_, err = out.WriteTo(app.Stdout)
	return err
}

func mergeCase(line []byte, similarity float64) (mergedCase, error) {
	var in struct {
		Case     string
		Findings []match.Item
	}
	if err := textfile.CheckJSON(line, eval.MaxItems); err != nil {
		return mergedCase{}, err
	}
	if err := json.Unmarshal(line, &in); err != nil {
		return mergedCase{}, err
	}
	if in.Findings == nil {
		return mergedCase{}, errors.New(`the case has no "findings" list`)
	}
	seen := map[string]bool{}
	for i, f := range in.Findings {
		if f.ID == "" {
			return mergedCase{}, fmt.Errorf("finding %d has no id", i+1)
		}
		if seen[f.ID] {
			return mergedCase{}, fmt.Errorf("two findings have the id %q", f.ID)
		}
		seen[f.ID] = true
	}
	out := mergedCase{Case: in.Case, Clusters: [][]string{}}
	for _, cluster := range match.Clusters(in.Findings, similarity) {
		ids := make([]string, len(cluster))
		for i, index := range cluster {
			ids[i] = in.Findings[index].ID
		}
		out.Clusters = append(out.Clusters, ids)
	}
	return out, nil
}
