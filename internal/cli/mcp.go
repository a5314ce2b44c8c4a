package cli

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/api"
)

func init() { register(newMCPCommand) }

type mcpOptions struct {
	serverOptions
	tools string
}

func newMCPCommand(app *App) *cobra.Command {
	var o mcpOptions
	cmd := &cobra.Command{
		Use: "mcp", GroupID: groupServe, Args: cobra.NoArgs,
		Short: "Speak MCP on standard input and output",
		Long:  "Speak MCP on standard input and output. It needs no running server, and uses the same store as one.",
		RunE:  func(cmd *cobra.Command, _ []string) error { return runMCP(cmd.Context(), app, o) },
	}
	o.addFlags(cmd)
	cmd.Flags().StringVar(&o.tools, "tools", "simple", "The tool `SET`: simple, or orchestration for all tools.")
	completeWith(cmd, "tools", []string{"simple", "orchestration"})
	return cmd
}

func runMCP(ctx context.Context, app *App, o mcpOptions) error {
	set, err := api.ParseToolSet(o.tools)
	if err != nil {
		return err
	}
	h, err := o.host(ctx, app)
	if err != nil {
		return err
	}
	defer h.Close()
	if local := app.addresses(true); len(local) > 0 {
		h.URL = local[0].URL
	}
	server := api.New(h.Options).MCP(set, func(context.Context) api.Caller { return api.Caller{Rights: api.Everything()} })
	return server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(interruptible(ctx, app.Stdin)), Writer: keepOpen{app.Stdout}})
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }
