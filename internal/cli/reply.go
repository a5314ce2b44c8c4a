package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
)

func init() { register(newReplyCommand) }

func newReplyCommand(app *App) *cobra.Command {
	var pr string
	cmd := &cobra.Command{
		Use:     "reply",
		GroupID: groupDecide,
		Short:   "Apply a pull request's /tribunal replies, and set its status again",
		Long: `Apply the replies of people with write access to the record that the pull request
holds, then set its summary, threads and status again. No model, checkout or
earlier state is needed. In CI, the pull request is the job's own.

  /tribunal dismiss [ID] REASON    clear a finding; in its thread, the id may be left out
  /tribunal undismiss [ID]         take that back
  /tribunal waive REASON           accept an incomplete run, for that head only`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().Var(filled{&pr}, "pr", "The pull request's `NUMBER|URL`.")
	dryRun := cmd.Flags().Bool("dry-run", false, "Show what would change; post nothing.")
	asJSON := cmd.Flags().Bool("json", false, "Print the outbox as one JSON document.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// No config is read, so a broken one cannot bar the way out of a red status.
		site, err := launch.Locate(cmd.Context(), app.options(nil))
		if err != nil {
			return err
		}
		defer site.Close()
		sent, err := site.Reply(cmd.Context(), pr, *dryRun)
		if sent == nil {
			return err
		}
		if sent.Moved && !*asJSON {
			app.noteOutbox(sent)
			return err
		}
		return errors.Join(app.printOutbox(sent, *dryRun, *asJSON), err)
	}
	return cmd
}
