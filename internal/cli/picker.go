package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/report"
)

// pickerRows is the most lines that a list takes, with its title.
const pickerRows = 16

// pick asks for providers, then models, then a thinking level for each model that has a choice.
func (app *App) pick(ctx context.Context, site *launch.Site) ([]string, error) {
	ready, problems := panel.Models(ctx, site.PanelOptions())
	for _, problem := range problems {
		app.notice("%v", problem)
	}
	if len(ready) == 0 {
		return nil, errors.New(panel.NoRoute)
	}
	providers, err := app.pickProviders(ctx, ready, proposal(ready, site.Settings.Models))
	if err != nil {
		return nil, err
	}
	ready = slices.DeleteFunc(ready, func(m panel.Model) bool { return !slices.Contains(providers, m.Provider) })
	models, err := app.pickModels(ctx, ready, proposal(ready, site.Settings.Models))
	if err != nil {
		return nil, err
	}
	return app.pickThinking(ctx, models, site.Settings.Models)
}

// proposal is the saved panel, as far as it is ready, and else up to three vendors.
func proposal(ready []panel.Model, saved []string) []panel.Model {
	kept := slices.DeleteFunc(slices.Clone(ready), func(m panel.Model) bool {
		_, ok := savedLevel(m, saved)
		return !ok
	})
	if len(kept) > 0 {
		return kept
	}
	return panel.Propose(ready)
}

func savedLevel(m panel.Model, saved []string) (level string, ok bool) {
	for _, level := range m.Thinking {
		if slices.Contains(saved, m.Spec+":"+level) {
			return level, true
		}
	}
	return "", slices.Contains(saved, m.Spec)
}

func (app *App) pickProviders(ctx context.Context, ready, proposed []panel.Model) (chosen []string, err error) {
	var options []huh.Option[string]
	for _, m := range ready {
		if !slices.ContainsFunc(options, func(o huh.Option[string]) bool { return o.Value == m.Provider }) {
			options = append(options, huh.NewOption(fmt.Sprintf("%-12s %s", report.Line(m.Provider), report.Line(m.Route)), m.Provider))
		}
	}
	for _, m := range proposed {
		chosen = append(chosen, m.Provider)
	}
	err = app.ask(ctx, several("1/3 Providers", "Your code goes to those that you choose.", options, &chosen))
	return chosen, err
}

func (app *App) pickModels(ctx context.Context, ready, proposed []panel.Model) ([]panel.Model, error) {
	var specs []string
	for _, m := range proposed {
		specs = append(specs, m.Spec)
	}
	models := slices.Concat(proposed, slices.DeleteFunc(slices.Clone(ready), func(m panel.Model) bool { return slices.Contains(specs, m.Spec) }))
	options := make([]huh.Option[string], len(models))
	for i, m := range models {
		label := fmt.Sprintf("%-44s %-10s", report.Line(m.Spec), report.Line(m.Vendor))
		if m.Prices != nil {
			label += fmt.Sprintf(" $%.3g / $%.3g", m.Prices.Input, m.Prices.Output)
		}
		options[i] = huh.NewOption(label, m.Spec)
	}
	err := app.ask(ctx, several("2/3 Models", "Vendors miss different bugs. Prices are per million tokens, in / out.", options, &specs))
	return slices.DeleteFunc(models, func(m panel.Model) bool { return !slices.Contains(specs, m.Spec) }), err
}

func (app *App) pickThinking(ctx context.Context, models []panel.Model, saved []string) ([]string, error) {
	specs := make([]string, len(models))
	for i, m := range models {
		level, _ := savedLevel(m, saved)
		if len(m.Thinking) > 1 {
			options := append([]huh.Option[string]{huh.NewOption("default", "")}, huh.NewOptions(m.Thinking...)...)
			field := huh.NewSelect[string]().Title("3/3 Thinking level of " + report.Line(m.Spec)).Options(options...).Value(&level)
			if err := app.ask(ctx, field); err != nil {
				return nil, err
			}
		}
		specs[i] = strings.TrimSuffix(m.Spec+":"+level, ":")
	}
	return specs, nil
}

func several(title, description string, options []huh.Option[string], chosen *[]string) huh.Field {
	const heading = 3
	return huh.NewMultiSelect[string]().Title(title).Description(description).Options(options...).Value(chosen).
		Height(min(len(options)+heading, pickerRows)).
		Validate(func(chosen []string) error {
			if len(chosen) == 0 {
				return errors.New("choose at least one, with x or space")
			}
			return nil
		})
}

// ask shows one step on standard error, so that standard output holds only the report.
func (app *App) ask(ctx context.Context, field huh.Field) error {
	form := huh.NewForm(huh.NewGroup(field)).WithInput(app.Stdin).WithOutput(app.Stderr)
	err := form.WithViewHook(func(view tea.View) tea.View { view.AltScreen = true; return view }).RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) {
		return exitError{exitInterrupted, errors.New("no panel was saved")}
	}
	return err
}
