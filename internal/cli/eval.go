package cli

import "github.com/spf13/cobra"

func init() { register(newEvalCommand) }

var evalCommands []func(*App) *cobra.Command

// registerEval adds a command under eval.
func registerEval(command func(*App) *cobra.Command) { evalCommands = append(evalCommands, command) }

func newEvalCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "eval",
		Short:   "Measure review quality on your own history",
		GroupID: groupSetUp,
		// Without these, cobra answers a mistyped subcommand with help and exit 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, command := range evalCommands {
		cmd.AddCommand(command(app))
	}
	return cmd
}
