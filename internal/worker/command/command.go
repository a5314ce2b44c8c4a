// Package command lets a user's own shell line work assignments, through files in a folder.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/proc"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

// defaultConcurrency is how many copies of one command run at once.
const defaultConcurrency = 8

// Options describe a custom command.
type Options struct {
	// Name is the reviewer's name, and Line is run by /bin/sh.
	Name, Line string
	// Vendor defaults to the name, so each command counts as a vendor of its own.
	Vendor, Profile string
	// Environ is our own environment, which the command inherits.
	Environ []string
	// Globs narrow the export.
	Globs []string
	// AllowMissingSentinel accepts an exit of 0 without done.json.
	AllowMissingSentinel bool
	// Interactive relays the command's questions to Ask. With no Ask, it reads end of input.
	Interactive bool
	Ask         Ask
	// Concurrency is how many copies run at once; zero is 8.
	Concurrency int
	attempt.Policy
}

type command struct {
	Options
	script  string
	slots   chan struct{}
	exports exports
}

// New returns the worker for a custom command.
func New(o Options) (worker.Worker, error) {
	switch {
	case strings.TrimSpace(o.Name) == "":
		return nil, errors.New("a command has no name: write it as NAME=CMD")
	case o.Name == review.Builtin || o.Name == review.Outside || o.Name == review.Person:
		return nil, fmt.Errorf("a command cannot be named %q, which has a meaning of its own: choose another name", o.Name)
	case strings.TrimSpace(o.Line) == "":
		return nil, fmt.Errorf("command %s is empty: write it as %s=CMD", o.Name, o.Name)
	}
	o.Mask = attempt.MaskInherited(o.Environ, o.Mask)
	return &command{Options: o, script: scriptVersion(o.Line, o.Environ), slots: make(chan struct{}, cmp.Or(max(o.Concurrency, 0), defaultConcurrency))}, nil
}

func (c *command) Reviewer() review.Reviewer {
	return review.Reviewer{
		Name: c.Name, Vendor: cmp.Or(c.Vendor, c.Name), Route: "custom command",
		Profile: c.Profile, Opaque: true, NoTools: true,
	}
}

// Identity is a hash, since a line can hold a key.
func (c *command) Identity() string {
	return "command " + review.Hash(append([]string{c.Name, c.Line, c.script, strconv.FormatBool(c.AllowMissingSentinel)}, c.Globs...)...)
}

func (c *command) Work(ctx context.Context, job *worker.Job) (worker.Output, error) {
	job.Warm()
	dir, release, err := c.exports.hold(ctx, job, c.Globs)
	defer release()
	if err != nil {
		return worker.Output{}, fmt.Errorf("cannot export the head: %w", err)
	}
	return attempt.Run(ctx, c.Policy, c.slots, job, func(s *attempt.Series) error { return c.try(ctx, job, s, dir) })
}

// try runs the command once, in a fresh folder so that no earlier attempt's files count.
func (c *command) try(ctx context.Context, job *worker.Job, s *attempt.Series, export string) error {
	dir, err := os.MkdirTemp("", "tribunal-command-")
	if err != nil {
		return attempt.Final(err)
	}
	defer remove(dir)
	f := folder{dir: dir, job: job}
	prompt := s.Prompt(f.preface()).String()
	if err := f.prepare(prompt); err != nil {
		return attempt.Final(err)
	}
	if err := job.Meter.Charge(attempt.Estimate(prompt)); err != nil {
		return attempt.Final(err)
	}

	job.Status("running")
	spec := proc.Spec{Path: "/bin/sh", Args: []string{"-c", c.Line}, Dir: export, Env: c.environment(f), Timeout: c.Limit()}
	var result proc.Result
	if c.Interactive && c.Ask != nil {
		result, err = c.converse(ctx, spec, job, s)
	} else {
		result, err = proc.Run(ctx, spec)
	}
	s.Ran(result, review.Usage{Calls: 1, Unreported: 1, Unpriced: 1})
	left := f.collect()
	s.Amend(func(out *worker.Output) {
		out.Report, out.Trace.Raw, out.Trace.Missing = c.Mask(string(left.report)), c.Mask(string(left.answer)), left.missing
	})

	said := ""
	if line := cmp.Or(attempt.LastLine(result.Stderr), attempt.LastLine(result.Stdout)); line != "" {
		said = ": " + s.Cause(line)
	}
	switch {
	case err != nil:
		return err
	case result.ExitCode != 0:
		return fmt.Errorf("the command exited with %d%s", result.ExitCode, said)
	case slices.Contains(left.missing, sentinelFile) && !c.AllowMissingSentinel:
		return fmt.Errorf("the command exited with 0 but wrote no %s (--allow-missing-sentinel accepts that)%s", sentinelFile, said)
	case left.failure != "":
		return fmt.Errorf("%s reports a failure: %s", sentinelFile, s.Cause(left.failure))
	case slices.Contains(left.missing, f.answerFile()):
		return fmt.Errorf("the command wrote no %s in $TRIBUNAL_DIR%s", f.answerFile(), said)
	case left.invalid != nil:
		return s.Refuse(left.invalid)
	}
	return s.Submit(left.answer)
}

// environment leaves out what a git hook sets, which would lead git back to the unmasked repository.
func (c *command) environment(f folder) []string {
	env := slices.DeleteFunc(slices.Clone(c.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "PWD", "OLDPWD"}, name)
	})
	return append(env,
		"TRIBUNAL_DIR="+f.dir,
		"TRIBUNAL_ANSWER="+filepath.Join(f.dir, f.answerFile()),
		"TRIBUNAL_TASK="+string(f.job.Assignment.Kind),
		"TRIBUNAL_RUN_ID="+f.job.Assignment.RunID,
	)
}
