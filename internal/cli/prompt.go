package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { register(newPromptCommand) }

type promptOptions struct {
	scope scopeOptions
	flags config.Flags
}

func newPromptCommand(app *App) *cobra.Command {
	o := &promptOptions{}
	cmd := &cobra.Command{
		Use:     "prompt [LENS]",
		GroupID: groupReview,
		Short:   "Print the exact prompt of a lens; call no model",
		Long:    "Print the exact prompt that a lens would get, once for each shard, and call no model.\nThe lens is general by default; verify gives the verifier's prompt with no findings in it.",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), app, cmp.Or(optional(args), review.Generalist))
		},
	}
	o.scope.addFlags(cmd)
	o.flags = settingFlags(cmd)
	// A review's command line is taken as it is, but the help lists only what shapes a prompt.
	shaping := []string{
		"base", "paths", "models", "judge", "command", "profile", "judge_profile", "lenses", "practices",
		"description_file", "checks_file", "agent_instructions", "no_evidence", "no_tools", "max_tokens",
	}
	for _, key := range config.Keys() {
		if flag := cmd.Flags().Lookup(key.Flag()); flag != nil {
			flag.Hidden = !slices.Contains(shaping, key.Name)
		}
	}
	return cmd
}

func (o *promptOptions) run(ctx context.Context, app *App, name string) error {
	r, err := o.scope.prepare(ctx, app, app.options(o.flags))
	if err != nil {
		return err
	}
	defer r.Close()
	prompts, err := r.Pass.Prompts(name)
	if err != nil {
		return err
	}
	if len(prompts) == 0 {
		app.notice("there is no prompt: the change holds nothing for %s to read", name)
	}
	if r.Panel.AnalyzersOnly {
		app.notice("--models builtin gathers no evidence; name a model to see the prompt that it would get")
	}
	for i, prompt := range prompts {
		if len(prompts) > 1 {
			app.notice("prompt %d of %d", i+1, len(prompts))
		}
		if _, err := fmt.Fprintln(app.Stdout, prompt); err != nil {
			return err
		}
	}
	return nil
}
