package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/store"
)

func init() { register(newDBCommand) }

type copyOptions struct {
	from, to string
	asJSON   bool
}

func newDBCommand(app *App) *cobra.Command {
	var o copyOptions
	cmd := &cobra.Command{
		Use: "copy", Args: cobra.NoArgs, Short: "Copy a SQLite store into an empty PostgreSQL database",
		Long: "Copy a SQLite store into an empty PostgreSQL database, whole or not at all. Every row is read back\n" +
			"and compared before the copy counts. The SQLite store stays as it is.",
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), app) },
	}
	cmd.Flags().StringVar(&o.from, "from", "", "The state folder `DIR` to copy. Default: your own.")
	cmd.Flags().StringVar(&o.to, "to", "", "The database's `URL`. Default: "+launch.DatabaseVariable+".")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "Print one JSON document.")
	return parentCommand("db", "Move the store to PostgreSQL", cmd)
}

// parentCommand only holds others.
func parentCommand(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, GroupID: groupServe, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}

func (o copyOptions) run(ctx context.Context, app *App) error {
	dir, url := cmp.Or(o.from, config.StateDir(app.Getenv)), cmp.Or(o.to, app.Getenv(launch.DatabaseVariable))
	if url == "" {
		return errors.New("name the PostgreSQL database with " + launch.DatabaseVariable + " or --to")
	}
	if filepath.Base(dir) == store.FileName {
		dir = filepath.Dir(dir)
	}
	// Opening a store that is not there would make an empty one.
	if _, err := os.Stat(filepath.Join(dir, store.FileName)); err != nil {
		return fmt.Errorf("there is no store to copy (%w); name its folder with --from", err)
	}
	from, err := store.Open(ctx, store.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := store.Open(ctx, store.Options{URL: url})
	if err != nil {
		return err
	}
	defer to.Close()
	copied, err := store.Copy(ctx, from, to)
	if err != nil {
		return err
	}
	if o.asJSON {
		return app.printJSON(map[string]any{"tables": copied})
	}
	table := tabwriter.NewWriter(app.Stdout, 0, 0, 2, ' ', 0)
	for _, c := range copied {
		fmt.Fprintf(table, "%s\t%d\n", c.Table, c.Rows)
	}
	fmt.Fprintln(table, "Every row was copied and checked.")
	return table.Flush()
}
