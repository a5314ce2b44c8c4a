package cli

import (
	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
)

func init() { register(newSchemaCommand) }

func newSchemaCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		GroupID: groupSetUp,
		Short:   "Print the JSON Schema of " + config.RepositoryFile + ", for editors",
		Args:    cobra.NoArgs,
	}
	user := cmd.Flags().Bool("user", false, "Print the schema of your own config file.")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *user {
			return app.printJSON(config.Schema(config.User))
		}
		return app.printJSON(config.Schema(config.Repository))
	}
	return cmd
}
