// Package cli is the command line. Each command is one file that holds an
// options struct and a run function, and calls register from its init.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tribunal-review/tribunal/internal/config"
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
	case !ok:
		exit = exitError{exitUsage, err}
	}
	app.notice("%v", exit.err)
	return exit.code
}

func (app *App) root() *cobra.Command {
	root := &cobra.Command{}
	root.Use = "tribunal"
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
	return root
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

// notice tells the person something on standard error.
func (app *App) notice(format string, args ...any) {
	fmt.Fprintln(app.Stderr, "tribunal: "+fmt.Sprintf(format, args...))
}

// printJSON writes one document on standard output.
func (app *App) printJSON(document any) error {
	encoder := json.NewEncoder(app.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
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
