package cli

import (
	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/worker/agent"
)

func init() { register(newBridgeCommand) }

func newBridgeCommand(app *App) *cobra.Command {
	return &cobra.Command{
		Use:    agent.BridgeCommand + " SOCKET",
		Short:  "Serve one assignment's tools to the agent CLI that works it",
		Hidden: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return agent.Bridge(cmd.Context(), args, app.Stdin, app.Stdout)
		},
	}
}
