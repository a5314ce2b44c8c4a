package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

func init() { register(newAgentCommand) }

// agentOptions are the flags that all agent commands share.
type agentOptions struct {
	server, name string
}

func (o *agentOptions) client(app *App) (api.Client, error) {
	client, err := app.client(o.server)
	client.Agent = o.name
	return client, err
}

func newAgentCommand(app *App) *cobra.Command {
	o := &agentOptions{}
	cmd := &cobra.Command{
		Use: "agent", GroupID: groupServe, Short: "Connect an agent to a running server", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&o.server, "server", "", "The server's `URL`. Default: "+urlVariable+", else the local server.")
	cmd.PersistentFlags().StringVar(&o.name, "name", cmp.Or(app.Getenv(nameVariable), "agent"), "The agent's `NAME`.")
	cmd.AddCommand(newListenCommand(app, o), newAgentRunCommand(app, o), newCallCommand(app, o))
	return cmd
}

const subjectHelp = "A subject is run:ID, review:NAME or pr:NUMBER."

type listenOptions struct {
	subjects []string
	most     int
	timeout  time.Duration
}

func newListenCommand(app *App, agent *agentOptions) *cobra.Command {
	var o listenOptions
	cmd := &cobra.Command{
		Use: "listen [SUBJECT...]", Short: "Print people's messages as they come",
		Long: "Print each pending message on the subjects, then each new one, as a line of JSON. A dropped connection is made again, " +
			"and nothing is missed.\n\n" + subjectHelp + " Default: " + subjectsVariable + ", else this repository's latest review.",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.most < 0 || o.timeout < 0 {
				return errors.New("--max and --timeout cannot be negative")
			}
			if o.subjects, err = app.subjects(cmd.Context(), args); err != nil {
				return err
			}
			return runListen(cmd.Context(), app, agent, o)
		},
	}
	cmd.Flags().IntVar(&o.most, "max", 0, "End after `N` messages.")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 0, "End after this `DURATION`, such as 5m.")
	return cmd
}

var errEnough = errors.New("enough messages")

func runListen(interrupt context.Context, app *App, agent *agentOptions, o listenOptions) error {
	ctx := interrupt
	if o.timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, o.timeout)
		defer stop()
	}
	// A message is printed again only once it can be claimed anew.
	type sighting struct {
		id      string
		updated int64
		free    bool
	}
	seen, known, reached, connected := map[sighting]bool{}, map[string]bool{}, false, false
	var unwritten error
	show := func(line json.RawMessage) error {
		var m api.Message
		if reached, connected = true, true; line == nil {
			return nil
		}
		if err := json.Unmarshal(line, &m); err != nil {
			return err
		}
		now := sighting{m.ID, m.Updated.UnixNano(), m.Free()}
		if seen[now] || known[m.ID] && !now.free {
			return nil
		}
		seen[now], known[m.ID] = true, true
		if _, unwritten = fmt.Fprintf(app.Stdout, "%s\n", line); unwritten != nil || len(seen) == o.most {
			return errEnough
		}
		return nil
	}
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		// A restarted server has a new token, and perhaps a new port.
		client, err := agent.client(app)
		if err == nil {
			err = client.Stream(ctx, "stream_messages", api.Subjects{Subject: o.subjects}, show)
		}
		refusal, refused := errors.AsType[*api.Error](err)
		switch {
		case errors.Is(err, errEnough):
			return unwritten
		case !reached || refused && refusal.Status < http.StatusInternalServerError:
			return err
		case connected && ctx.Err() == nil:
			app.notice("%v; trying again", err)
			pause, connected = 100*time.Millisecond, false
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			if !connected {
				return fmt.Errorf("the server did not come back: %w", err)
			}
			return interrupt.Err()
		}
	}
}

func newCallCommand(app *App, agent *agentOptions) *cobra.Command {
	return &cobra.Command{
		Use: "call OPERATION [JSON]", Short: "Call one operation of the API", Args: cobra.RangeArgs(1, 2),
		Long:    "Call one operation of the API as an agent, and print its answer. JSON holds all its fields; - reads them from standard input.",
		Example: `  tribunal agent call list_findings '{"review_id": "my-branch", "blocks": true}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := agent.client(app)
			if err != nil {
				return err
			}
			text := []byte(cmp.Or(optional(args[1:]), "{}"))
			if string(text) == "-" {
				if text, err = io.ReadAll(io.LimitReader(interruptible(cmd.Context(), app.Stdin), api.MaxBody+1)); err != nil {
					return err
				}
			}
			var input map[string]any
			if err := json.Unmarshal(textfile.Clean(text), &input); err != nil {
				return fmt.Errorf("the input must be one JSON object of at most 4 MB: %w", err)
			}
			var answer json.RawMessage
			if err := client.Call(cmd.Context(), args[0], input, &answer); err != nil {
				return err
			}
			return app.printJSON(answer)
		},
	}
}
