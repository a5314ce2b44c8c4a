package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/store"
	"github.com/tribunal-review/tribunal/internal/team/signin"
)

func init() { register(newTokenCommand) }

func newTokenCommand(app *App) *cobra.Command {
	return parentCommand("token", "Create, list and revoke the tokens of a team's server",
		newTokenCreateCommand(app), newTokenListCommand(app), newTokenRevokeCommand(app))
}

// atStore makes a command's RunE of a function that needs only the store.
func (app *App) atStore(run func(context.Context, *store.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		site, err := launch.Locate(cmd.Context(), app.options(nil))
		if err != nil {
			return err
		}
		defer site.Close()
		st, err := site.Store(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), st, args)
	}
}

type tokenOptions struct {
	grants         []string
	days           int
	person, asJSON bool
}

func newTokenCreateCommand(app *App) *cobra.Command {
	var o tokenOptions
	cmd := &cobra.Command{
		Use: "create NAME --grant REPOSITORY=RIGHT", Args: cobra.ExactArgs(1), Short: "Make a token, and print it once",
		Long:    "Make a token, and print it once: only its hash is kept. NAME goes on the marks that it sets.",
		Example: "  tribunal token create ci --grant 'github.com/acme/*=read' --grant github.com/acme/shop=triage",
		RunE: app.atStore(func(ctx context.Context, st *store.Store, args []string) error {
			token, err := o.token(args[0])
			if err != nil {
				return err
			}
			token, secret, err := st.CreateToken(ctx, token)
			if err != nil {
				return err
			}
			if o.asJSON {
				return app.printJSON(struct {
					store.Token
					Secret string `json:"token"`
				}{token, secret})
			}
			app.notice("made token %s; it is not shown again", token.ID)
			_, err = fmt.Fprintln(app.Stdout, secret)
			return err
		}),
	}
	cmd.Flags().StringArrayVar(&o.grants, "grant", nil, "Give read, triage or admin on a repository, by name, glob or id: `REPOSITORY=RIGHT`. * is every one.")
	cmd.Flags().IntVar(&o.days, "days", 0, "Let it expire after `N` days.")
	cmd.Flags().BoolVar(&o.person, "person", false, "It is for a person's own commands, and may do what agents may not.")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "Print one JSON document.")
	return cmd
}

func (o tokenOptions) token(name string) (store.Token, error) {
	const longestName, mostDays = 100, 36500
	token := store.Token{Name: name, Person: o.person, Grants: map[string]string{}}
	switch {
	case strings.TrimSpace(name) == "" || name != report.Line(name) || len(name) > longestName:
		return token, fmt.Errorf("a token's name is one line of up to %d bytes", longestName)
	case len(o.grants) == 0:
		return token, errors.New("say what it may do, as in --grant github.com/acme/shop=triage")
	case o.days < 0 || o.days > mostDays:
		return token, fmt.Errorf("--days: %d is not between 1 and %d", o.days, mostDays)
	case o.days > 0:
		token.Expires = time.Now().UTC().AddDate(0, 0, o.days)
	}
	for _, grant := range o.grants {
		repository, right, ok := strings.Cut(grant, "=")
		if !ok {
			return token, fmt.Errorf("--grant %s: write it as REPOSITORY=RIGHT", grant)
		}
		token.Grants[strings.TrimSpace(repository)] = strings.ToLower(strings.TrimSpace(right))
	}
	if err := signin.CheckGrants(token.Grants); err != nil {
		return token, fmt.Errorf("--grant: %w", err)
	}
	return token, nil
}

func newTokenListCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Args: cobra.NoArgs, Short: "List the tokens that hold"}
	sessions := cmd.Flags().Bool("sessions", false, "List people's browser sessions instead.")
	asJSON := cmd.Flags().Bool("json", false, "Print one JSON document.")
	cmd.RunE = app.atStore(func(ctx context.Context, st *store.Store, _ []string) error {
		tokens, err := st.Tokens(ctx, *sessions)
		if err != nil {
			return err
		}
		if *asJSON {
			return app.printJSON(map[string]any{"tokens": tokens})
		}
		table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tNAME\tFOR\tEXPIRES\tGRANTS")
		for _, token := range tokens {
			holder, expires, grants := "agent", "never", ""
			if token.Person {
				holder = "person"
			}
			if !token.Expires.IsZero() {
				expires = token.Expires.Format(time.RFC3339)
			}
			for _, repository := range slices.Sorted(maps.Keys(token.Grants)) {
				grants += repository + "=" + token.Grants[repository] + " "
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", token.ID, token.Name, holder, expires, report.Line(grants))
		}
		return table.Flush()
	})
	return cmd
}

func newTokenRevokeCommand(app *App) *cobra.Command {
	return &cobra.Command{
		Use: "revoke ID", Args: cobra.ExactArgs(1), Short: "End a token or a session on every server",
		RunE: app.atStore(func(ctx context.Context, st *store.Store, args []string) error {
			id := args[0]
			if strings.HasPrefix(id, store.TokenPrefix) {
				// Whoever finds a leaked token has its secret, not its id.
				token, err := st.Token(ctx, id)
				if err != nil {
					return fmt.Errorf("look up that token: %w", err)
				}
				id = token.ID
			}
			if err := st.RevokeToken(ctx, id); err != nil {
				return fmt.Errorf("%w; tribunal token list shows the ids", err)
			}
			_, err := fmt.Fprintf(app.Stdout, "%s is revoked.\n", id)
			return err
		}),
	}
}
