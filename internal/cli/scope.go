package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
)

// scopeOptions are the flags that choose a change.
type scopeOptions struct {
	change launch.Change
	patch  string
	pr     string
}

func (o *scopeOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&o.change.Staged, "staged", false, "Review what is staged.")
	flags.Var(filled{&o.change.Range}, "range", "Review the commits `A..B`, or A...B.")
	flags.Var(filled{&o.change.Revision}, "revision", "Review the one commit `REV`.")
	flags.Var(filled{&o.pr}, "pr", "Review the pull request `NUMBER|URL`. In its CI job, that is the default.")
	flags.Var(filled{&o.patch}, "patch", "Review the patch in `FILE`; - is standard input.")
	flags.Var(filled{&o.change.ContextRoot}, "context-root", "Take the files of the patch's head from `DIR`.")
}

// prepare plans a review of the chosen change.
func (o *scopeOptions) prepare(ctx context.Context, app *App, options launch.Options) (*launch.Review, error) {
	options.Change, options.Pull = o.change, launch.Pull{Name: o.pr, Detect: true}
	switch o.patch {
	case "":
	case "-":
		if isTerminal(app.Stdin) {
			return nil, errors.New("--patch - reads standard input, which is a terminal; pipe a patch in, as in git diff | tribunal --patch -")
		}
		options.Change.Patch, options.Change.PatchName = interruptible(ctx, app.Stdin), "-"
	default:
		path := o.patch
		if !filepath.IsAbs(path) {
			path = filepath.Join(app.Dir, path)
		}
		f, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("--patch: %w", err)
		}
		defer f.Close()
		options.Change.Patch, options.Change.PatchName = f, o.patch
	}
	return launch.Prepare(ctx, options)
}

// interruptible ends a read that is waiting for a slow writer when ctx ends.
func interruptible(ctx context.Context, from io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, from)
		w.CloseWithError(err)
	}()
	return r
}

// filled is a string flag that refuses an empty value. In a script that is an
// unset variable, and falling back to the default would review something else.
type filled struct{ value *string }

func (f filled) String() string { return *f.value }
func (f filled) Type() string   { return "string" }

func (f filled) Set(text string) error {
	if *f.value = text; text == "" {
		return errors.New("the value is empty")
	}
	return nil
}
