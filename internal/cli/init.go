package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { register(newInitCommand) }

// councilVendors is how many vendors init proposes, and then holds a panel to.
const councilVendors = 3

func newInitCommand(app *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		GroupID: groupSetUp,
		Short:   "Choose a panel and save it in " + config.RepositoryFile,
		Long: "Choose providers, models and thinking levels, and save them in " + config.RepositoryFile + ",\n" +
			"which is meant to be committed. All else in that file and folder is kept.\nWith --models, nothing is asked.",
		Args: cobra.NoArgs,
	}
	flags := settingFlags(cmd, "models", "thinking", "min_vendors", "allow_correlated")
	cmd.RunE = app.atSite(flags, func(ctx context.Context, site *launch.Site, _ []string) error {
		if flags["models"] != nil {
			return app.savePanel(ctx, site)
		}
		return app.pickPanel(ctx, site)
	})
	return cmd
}

// pickPanel has a person choose the site's models, and saves them.
func (app *App) pickPanel(ctx context.Context, site *launch.Site) (err error) {
	if _, err := site.Worktree(); err != nil {
		return err
	}
	if !isTerminal(app.Stdin) || !isTerminal(app.Stderr) {
		return errors.New("the picker needs a terminal; run tribunal init --models provider/model,... (tribunal models lists them)")
	}
	if site.Settings.Models, err = app.pick(ctx, site); err != nil {
		return err
	}
	return app.savePanel(ctx, site)
}

// savePanel writes the site's models, with globs expanded, if the vendor guard accepts them.
func (app *App) savePanel(ctx context.Context, site *launch.Site) error {
	root, err := site.Worktree()
	if err != nil {
		return err
	}
	set := site.Settings
	lineup, err := panel.Describe(ctx, site.PanelOptions())
	if err != nil {
		return err
	}
	var models []string
	for _, m := range lineup.Members {
		if m.Unknown {
			return fmt.Errorf("%s: %w", m.Name, m.Err)
		}
		if set.IsCommand(m.Name) {
			return fmt.Errorf("%s is a command, which a repository may not choose; list it under models in %s", m.Name, config.UserFile(app.Getenv))
		}
		if m.Err != nil {
			app.notice("%s is not ready on this machine: %v", m.Name, m.Err)
		}
		name := m.Name
		if set.Origins["thinking"].Layer == config.Flag && m.Thinking != "" && !hasLevel(name) {
			name += ":" + m.Thinking
		}
		models = append(models, name)
	}
	if lineup.Guard != nil {
		return fmt.Errorf("%w; tribunal init --min-vendors %d saves a lower bar with this panel", lineup.Guard, max(1, len(lineup.Vendors)))
	}
	if lineup.AnalyzersOnly {
		models = []string{review.Builtin}
	}
	minVendors := 0
	switch {
	case set.Origins["min_vendors"].Layer == config.Flag:
		minVendors = set.MinVendors
	case len(lineup.Vendors) >= councilVendors && !set.FromRepository("min_vendors"):
		minVendors = councilVendors
	}
	if err := config.SavePanel(root, models, minVendors); err != nil {
		return err
	}
	app.notice("saved %s (%s) in %s; commit it to share the panel",
		strings.Join(models, ", "), review.Count(len(lineup.Vendors), "vendor"), config.RepositoryFile)
	return nil
}

func hasLevel(spec string) bool {
	return slices.ContainsFunc(config.KeyNamed("thinking").Enum, func(level string) bool { return strings.HasSuffix(spec, ":"+level) })
}

// offerPicker asks once: in a repository with no config, no panel and no run, where there is a model to pick.
func (app *App) offerPicker(ctx context.Context, site *launch.Site) error {
	if site.Policy == nil || len(site.Settings.Models) > 0 {
		return nil
	}
	_, configErr := fs.Stat(site.Policy, config.RepositoryFile)
	_, runErr := site.Run(ctx, "")
	if !errors.Is(configErr, fs.ErrNotExist) || !errors.Is(runErr, launch.ErrNoRun) {
		return nil
	}
	if models, _ := panel.Models(ctx, site.PanelOptions()); len(models) == 0 {
		return nil
	}
	yes, err := app.confirm(ctx, "this repository has no panel yet. Choose one now?")
	if yes {
		err = app.pickPanel(ctx, site)
	}
	return err
}
