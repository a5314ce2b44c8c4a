package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/team"
)

func init() { register(newWorkerCommand) }

// shiftOptions say how a process works the queue.
type shiftOptions struct {
	jobs  int
	drain time.Duration
}

func (o *shiftOptions) addFlags(cmd *cobra.Command, jobs int) {
	cmd.Flags().IntVar(&o.jobs, "jobs", jobs, "Work `N` queued runs at once.")
	cmd.Flags().DurationVar(&o.drain, "drain", 5*time.Minute, "When told to stop, give queued runs this `DURATION` to end.")
}

func (o shiftOptions) check(least int) error {
	const most = 1000
	switch {
	case o.jobs < least || o.jobs > most:
		return fmt.Errorf("--jobs: %d is not between %d and %d", o.jobs, least, most)
	case o.drain < 0:
		return errors.New("--drain cannot be negative")
	}
	return nil
}

type workerOptions struct {
	serverOptions
	shiftOptions
	listen string
}

func newWorkerCommand(app *App) *cobra.Command {
	var o workerOptions
	cmd := &cobra.Command{
		Use: "worker", GroupID: groupServe, Args: cobra.NoArgs,
		Short: "Work the queued runs of a team's servers",
		Long: "Work the runs that a team's servers queue in " + launch.DatabaseVariable + ", and publish those on pull requests.\n\n" +
			"The first interrupt drains; a second one ends the process, and another worker goes on. See docs/deployment.md.",
		RunE: func(cmd *cobra.Command, _ []string) error { return runWorker(cmd.Context(), app, o) },
	}
	o.flags = settingFlags(cmd, "models", "judge", "budget")
	o.shiftOptions.addFlags(cmd, 8)
	cmd.Flags().StringVar(&o.listen, "listen", "", "Answer /healthz on `ADDR`.")
	return cmd
}

func runWorker(ctx context.Context, app *App, o workerOptions) error {
	if app.Getenv(launch.DatabaseVariable) == "" {
		return team.ErrNoQueue
	}
	if err := o.check(1); err != nil {
		return err
	}
	h, err := o.connect(ctx, app)
	if err != nil {
		return err
	}
	defer h.Close()
	t, err := h.joinTeam(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := t.Ready(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	// A draining worker is still healthy.
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	if o.listen != "" {
		listener, err := net.Listen("tcp", o.listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		routes := http.NewServeMux()
		routes.Handle("GET /healthz", api.Health(h.Store))
		h.Log.Info("listening", "address", listener.Addr().String())
		group.Go(func() error { return serveUntilDone(working, listener, routes) })
	}
	group.Go(func() error {
		defer stop()
		return t.Work(ctx, o.jobs, o.drain)
	})
	return group.Wait()
}
