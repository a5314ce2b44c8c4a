package agent

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/tribunal-review/tribunal/internal/proc"
)

// loginTimeout bounds the question to a CLI whether it is logged in.
const loginTimeout = 20 * time.Second

// login says how to tell that a CLI can reach a model. No credential store is ever opened.
type login struct {
	// Keys are variables of which any one is enough.
	Keys []string `yaml:"keys"`
	// Args ask the CLI. It must exit with 0 and, where Says is set, print a match for it.
	Args []string `yaml:"args"`
	Says string   `yaml:"says"`
	// Exists is a template for a file whose presence is the sign, for a CLI that cannot be asked.
	Exists string `yaml:"exists"`
	// Hint tells the user how to log in.
	Hint string `yaml:"hint"`
}

// Path is where the CLI is installed. It starts no process.
func (p Preset) Path(getenv func(string) string) (string, error) {
	program, found := proc.Find(p.Program, getenv("PATH"))
	if !found {
		return "", fmt.Errorf("%s needs the program %s, which is not on PATH: install it, or choose other models", p.Name, p.Program)
	}
	return program, nil
}

// Ready says why the CLI cannot review: it is not installed, or not logged in. It calls no model.
func (p Preset) Ready(ctx context.Context, getenv func(string) string) error {
	getenv = p.reading(getenv)
	program, err := p.Path(getenv)
	if err != nil || slices.ContainsFunc(p.Login.Keys, func(name string) bool { return getenv(name) != "" }) {
		return err
	}
	in, err := p.loggedIn(ctx, program, getenv)
	switch {
	case err != nil:
		return fmt.Errorf("cannot ask %s whether it is logged in: %w", p.Program, err)
	case !in:
		return fmt.Errorf("%s is not logged in: %s", p.Program, p.Login.Hint)
	}
	return nil
}

func (p Preset) loggedIn(ctx context.Context, program string, getenv func(string) string) (bool, error) {
	if p.Login.Exists != "" {
		path, err := setup{Getenv: getenv}.render(p.Login.Exists)
		return exists(path), err
	}
	// The CLI is asked as it will be run, so the answer holds for a review.
	dir, err := privateFolder()
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	spec, err := p.prepare(setup{Dir: dir, Bridge: "false", BridgeArgs: []string{}, Getenv: getenv}, "")
	if err != nil {
		return false, err
	}
	spec.Path, spec.Args, spec.Timeout = program, p.Login.Args, loginTimeout
	result, err := proc.Run(ctx, spec)
	if err != nil || result.ExitCode != 0 {
		return false, err
	}
	return regexp.MatchString(p.Login.Says, result.Stdout+result.Stderr)
}
