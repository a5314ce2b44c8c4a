// Package cli is the command line. Each command is one file that holds an
// options struct and a run function, and calls register from its init.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/report"
)

// Exit codes besides those of verdicts.
const (
	exitUsage       = 2
	exitIncomplete  = 3
	exitGuard       = 4
	exitInterrupted = 130
)

// The groups of the help text.
const (
	groupReview = "review"
	groupDecide = "decide"
	groupSetUp  = "setup"
	groupServe  = "serve"
)

// App is the process, as commands see it.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Environ        []string
	// Dir is the working directory.
	Dir string
}

var commands []func(*App) *cobra.Command

// register adds a command under the root.
func register(command func(*App) *cobra.Command) { commands = append(commands, command) }

// exitError ends the process with a code, after printing err if there is one.
// Any other error is one of usage or configuration.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// Run runs one command line and returns its exit code. An error never gives 0
// or 1, which are verdicts.
func (app *App) Run(ctx context.Context, args []string) (code int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(app.Stderr, "tribunal: internal error: %v\n%s", cause, debug.Stack())
			code = exitIncomplete
		}
	}()
	root := app.root()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	switch {
	case ok && exit.err == nil:
		return exit.code
	case ctx.Err() != nil:
		exit = exitError{exitInterrupted, errors.New("interrupted")}
	case errors.Is(err, panel.ErrGuard):
		exit = exitError{exitGuard, err}
	case !ok:
		exit = exitError{exitUsage, err}
	}
	app.notice("%v", exit.err)
	return exit.code
}

func (app *App) root() *cobra.Command {
	// With no command, tribunal reviews. A nil Args has cobra suggest commands for a mistyped one.
	root := newReviewCommand(app)
	root.Use, root.GroupID, root.Args = "tribunal", "", nil
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(app.Stdin)
	root.SetOut(app.Stdout)
	root.SetErr(app.Stderr)
	root.SetVersionTemplate("tribunal {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddGroup(
		&cobra.Group{ID: groupReview, Title: "Review:"},
		&cobra.Group{ID: groupDecide, Title: "Decide on findings:"},
		&cobra.Group{ID: groupSetUp, Title: "Set up:"},
		&cobra.Group{ID: groupServe, Title: "Serve:"},
	)
	root.SetHelpCommandGroupID(groupSetUp)
	root.SetCompletionCommandGroupID(groupSetUp)
	for _, command := range commands {
		root.AddCommand(command(app))
	}
	explainArguments(root)
	return root
}

// explainArguments adds each command's usage to cobra's complaint about its arguments, which only counts them.
func explainArguments(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w; %s", err, usage(cmd))
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		explainArguments(sub)
	}
}

func usage(cmd *cobra.Command) string {
	help := "see " + cmd.CommandPath() + " --help"
	if _, arguments, ok := strings.Cut(cmd.Use, " "); ok {
		return fmt.Sprintf("write %s %s, or %s", cmd.CommandPath(), arguments, help)
	}
	return help
}

// release is set by the linker in a packaged build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

// Getenv looks up one variable.
func (app *App) Getenv(name string) string { return config.Getenv(app.Environ)(name) }

// options are where every launch from the command line starts.
func (app *App) options(flags config.Flags) launch.Options {
	self, _ := os.Executable() // without it, agent CLIs call the tribunal on PATH
	return launch.Options{Dir: app.Dir, Environ: app.Environ, Flags: flags, Self: self}
}

// site opens the working directory's repository and settings. Close it after use.
func (app *App) site(ctx context.Context, flags config.Flags) (*launch.Site, error) {
	return launch.Open(ctx, app.options(flags))
}

// atSite makes a command's RunE of a function that needs the site.
func (app *App) atSite(flags config.Flags, run func(context.Context, *launch.Site, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		site, err := app.site(cmd.Context(), flags)
		if err != nil {
			return err
		}
		defer site.Close()
		return run(cmd.Context(), site, args)
	}
}

// optional is the one argument that a command may have, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// notice tells the person something on standard error.
func (app *App) notice(format string, args ...any) {
	fmt.Fprintln(app.Stderr, "tribunal: "+report.Plain(fmt.Sprintf(format, args...)))
}

// printJSON writes one document on standard output.
func (app *App) printJSON(document any) error {
	text, err := report.JSON(document)
	if err == nil {
		_, err = app.Stdout.Write(text)
	}
	return err
}

// interactive reports whether a person can be asked a question.
func (app *App) interactive() bool {
	return isTerminal(app.Stdin) && isTerminal(app.Stderr) && !config.InCI(app.Getenv)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// terminalWidth is the stream's width in columns, or 0 where it has none.
func terminalWidth(stream any) int {
	if f, ok := stream.(*os.File); ok {
		width, _, _ := term.GetSize(int(f.Fd()))
		return max(width, 0)
	}
	return 0
}
