package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// records are the runs that a command works on: this machine's, or a server's.
// The methods are those of launch.Site.
type records interface {
	Run(ctx context.Context, name string) (review.Run, error)
	PullRun(ctx context.Context, pull, runName string) (review.Run, error)
	Record(ctx context.Context, name string) (*review.Record, error)
	Finding(ctx context.Context, id, runName string) (review.Finding, error)
	Findings(ctx context.Context, filter store.FindingFilter) ([]review.Finding, error)
	Mark(ctx context.Context, id string, mark review.Mark) (review.Finding, *review.Record, error)
	Publish(ctx context.Context, runID string, options publish.Options, dryRun bool) (*publish.Outbox, error)
}

// atRecords is atSite for a command that --server can point elsewhere. It adds that flag.
func (app *App) atRecords(cmd *cobra.Command, flags config.Flags, run func(context.Context, *launch.Site, records, []string) error) {
	var server, repository string
	cmd.Flags().Var(filled{&server}, "server", "Use the runs of the server at `URL`, with the token in "+tokenVariable+".")
	cmd.Flags().Var(filled{&repository}, "repository", "With --server, the repository's `NAME`. Default: this checkout's.")
	cmd.RunE = app.atSite(flags, func(ctx context.Context, site *launch.Site, args []string) error {
		if server == "" && repository != "" {
			return errors.New("--repository names one of a server's; add --server")
		}
		if server == "" {
			return run(ctx, site, site, args)
		}
		client, err := app.client(server)
		if err != nil {
			return err
		}
		return run(ctx, site, &remote{client, site, repository}, args)
	})
}
