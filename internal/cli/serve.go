package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/standin"
	"github.com/tribunal-review/tribunal/internal/team"
	"github.com/tribunal-review/tribunal/internal/team/signin"
	"github.com/tribunal-review/tribunal/internal/web"
)

func init() { register(newServeCommand) }

// serverOptions are the flags of every command that serves the API.
type serverOptions struct {
	flags config.Flags
	repos []string
}

func (o *serverOptions) addFlags(cmd *cobra.Command) {
	o.flags = settingFlags(cmd, "base", "models", "judge", "budget")
	cmd.Flags().StringArrayVar(&o.repos, "repo", nil, "Also register the repository in `DIR`.")
}

type serveOptions struct {
	serverOptions
	shiftOptions
	listen string
	open   bool
}

func newServeCommand(app *App) *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use: "serve", GroupID: groupServe, Args: cobra.NoArgs,
		Short: "Serve the pages, the API and MCP over HTTP",
		Long: "Serve the pages, the API and MCP over HTTP, on the store that the command line uses.\n\n" +
			"Requests need a token: TRIBUNAL_TOKEN, or else a new one at each start, which tribunal's own commands find by themselves.\n" +
			"Beyond loopback they need a team's sign-in, and with " + launch.DatabaseVariable + " runs wait for tribunal worker; see docs/deployment.md.",
		RunE: func(cmd *cobra.Command, _ []string) error { return runServe(cmd.Context(), app, o) },
	}
	o.serverOptions.addFlags(cmd)
	o.shiftOptions.addFlags(cmd, 0)
	cmd.Flags().StringVar(&o.listen, "listen", "127.0.0.1:7477", "Listen on `ADDR`; port 0 takes a free one.")
	cmd.Flags().BoolVar(&o.open, "open", false, "Open the pages in your browser, signed in.")
	for name, part := range map[string]func(api.Client) string{
		"url": func(c api.Client) string { return c.URL }, "token": func(c api.Client) string { return c.Token },
	} {
		cmd.AddCommand(&cobra.Command{
			Use: name, Short: "Print the running server's " + name, Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error {
				client, err := app.client("")
				if err == nil {
					fmt.Fprintln(app.Stdout, part(client))
				}
				return err
			},
		})
	}
	return cmd
}

// hosting is what a server is made from. Close it after the server has stopped.
type hosting struct {
	api.Options
	site *launch.Site
	runs *api.InProcess
	team config.Team
}

// connect opens the store. On a team's database, the log is JSON.
func (o serverOptions) connect(ctx context.Context, app *App) (*hosting, error) {
	// A repository's own config is read at each call, so a fault in it is reported there.
	settings, err := config.Load(config.Sources{Flags: o.flags, Getenv: app.Getenv})
	if err != nil {
		return nil, err
	}
	site, err := launch.Locate(ctx, app.options(o.flags))
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.NewTextHandler(app.Stderr, nil))
	if app.Getenv(launch.DatabaseVariable) != "" {
		log = team.NewLog(app.Stderr, site.Masker())
	}
	h := &hosting{site: site, runs: &api.InProcess{Log: log}, team: settings.Team}
	h.Options = api.Options{Starter: h.runs, Launcher: api.InPlace(site.Options, ""), Masker: site.Masker(), Version: version(), Log: log}
	if h.Store, err = site.Store(ctx); err != nil {
		return nil, errors.Join(err, site.Close())
	}
	return h, nil
}

// host opens the store, and registers the working directory's repository and the named ones.
func (o serverOptions) host(ctx context.Context, app *App) (_ *hosting, err error) {
	h, err := o.connect(ctx, app)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			h.Close()
		}
	}()
	site, base := h.site, app.options(o.flags)
	for i, dir := range append([]string{app.Dir}, o.repos...) {
		other, err := launch.Locate(ctx, launch.Options{Dir: site.Path(dir), Environ: app.Environ})
		if err == nil && other.Repo != nil {
			err = h.Store.Register(ctx, other.Identity())
		} else if err == nil && i > 0 {
			err = errors.New("it is not a git repository")
		}
		if err != nil {
			return nil, fmt.Errorf("register %s: %w", dir, err)
		}
	}
	if site.Repo != nil {
		// In a linked worktree, that is the one to review.
		h.Repository, base.Dir = site.Identity().ID, site.Repo.Root
	}
	h.Launcher = api.InPlace(base, h.Repository)
	return h, nil
}

// Close interrupts the runs in progress, which keep what they have finished.
func (h *hosting) Close() {
	h.runs.Close()
	_ = h.site.Close()
}

func runServe(ctx context.Context, app *App, o serveOptions) error {
	host, port, err := net.SplitHostPort(o.listen)
	if err != nil {
		return fmt.Errorf("--listen %s: write it as HOST:PORT, such as 127.0.0.1:7477", o.listen)
	}
	host = cmp.Or(host, "127.0.0.1")
	loopback := api.IsLoopback(host)
	if err := o.check(0); err != nil {
		return err
	}
	h, err := o.host(ctx, app)
	if err != nil {
		return err
	}
	defer h.Close()
	t, err := h.joinTeam(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	gate, err := h.gate(ctx, o.listen, loopback)
	if err == nil && o.jobs > 0 {
		err = t.Ready(ctx)
	}
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	own := address{URL: "http://" + listener.Addr().String(), Token: cmp.Or(app.Getenv(tokenVariable), rand.Text())}
	session := web.NewLocalSession(own.Token, h.site.Person(ctx))
	var local api.Authenticator
	if loopback {
		local = session.Authenticate
	}
	h.URL, h.AnyHost, h.Authenticator = cmp.Or(strings.TrimSuffix(h.team.URL, "/"), own.URL), !loopback, gate.Authenticator(local)
	server := api.New(h.Options)
	teamSignIn, alone := gate.Mount(server), loopback && h.team.OIDC == nil
	if alone {
		session.Mount(server)
	} else {
		web.Mount(server, teamSignIn, signin.LogoutPath)
	}
	if err := mountTeam(server, t, loopback); err != nil {
		return err
	}
	defer standin.Start(ctx, server, o.flags)()
	serving := "serving on " + own.URL
	if loopback {
		withdraw, err := app.advertise(own)
		if err != nil {
			return err
		}
		defer withdraw()
		serving += " (tribunal serve token prints the token)"
	}
	if t.Queued() {
		if o.jobs == 0 {
			serving += "; runs wait for tribunal worker"
		}
		h.Log.Info(serving, "url", own.URL)
	} else {
		app.notice("%s", serving)
	}
	if o.open && alone {
		app.browse(own.URL + session.Link())
	} else if o.open {
		app.browse(h.URL)
	}
	group, ctx := errgroup.WithContext(ctx)
	if o.jobs > 0 {
		group.Go(func() error { return t.Work(ctx, o.jobs, o.drain) })
	}
	group.Go(func() error { return serveUntilDone(ctx, listener, gate.Watch(server)) })
	return group.Wait()
}

// serveUntilDone ends streams and long polls with ctx, and gives other requests time to finish.
func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer stop()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
