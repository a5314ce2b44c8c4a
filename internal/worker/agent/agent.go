// Package agent runs a coding agent's CLI as a reviewer: headless, in an empty
// folder, with nothing but tribunal's tools.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/proc"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

// Options describe one agent CLI with one model.
type Options struct {
	Preset Preset
	// Model is the CLI's own name for a model; empty or DefaultModel leaves the choice to it.
	Model string
	// Reviewer may set any field; Name, Vendor and Route have defaults. Its
	// Thinking is empty or one of the preset's levels. Prices are used where the CLI reports no cost.
	Reviewer review.Reviewer
	Getenv   func(string) string
	// Bridge is the path of a tribunal executable. Empty looks for one on PATH.
	Bridge string
	attempt.Policy
}

type agent struct {
	Options
	program string

	mu sync.Mutex
	// billed sums the attempts for which the CLI reported a cost.
	billed review.Usage
}

// New returns the worker for an installed agent CLI. It starts no process.
func New(o Options) (worker.Worker, error) {
	p, r := o.Preset, &o.Reviewer
	o.Getenv = p.reading(o.Getenv)
	o.Mask = attempt.MaskInherited(p.own(o.Getenv), o.Mask)
	program, err := p.Path(o.Getenv)
	if err != nil {
		return nil, err
	}
	if r.Thinking != "" && !slices.Contains(p.Thinking, r.Thinking) {
		return nil, fmt.Errorf("%s has no thinking level %q: it takes %v", p.Name, r.Thinking, p.Thinking)
	}
	if o.Bridge == "" {
		var found bool
		if o.Bridge, found = proc.Find("tribunal", o.Getenv("PATH")); !found {
			return nil, fmt.Errorf("%s reaches its tools through the tribunal executable: put it on PATH, or give its path", p.Name)
		}
	}
	if o.Bridge, err = filepath.Abs(o.Bridge); err != nil {
		return nil, err
	}
	r.Name = cmp.Or(r.Name, p.Name+"/"+cmp.Or(o.Model, DefaultModel))
	r.Vendor = cmp.Or(r.Vendor, p.Vendor)
	r.Route = cmp.Or(r.Route, p.Program+" CLI")
	if o.Model == DefaultModel {
		o.Model = ""
	}
	return &agent{Options: o, program: program}, nil
}

func (a *agent) Reviewer() review.Reviewer { return a.Options.Reviewer }

// Identity takes in the endpoints, and the program's size and date in place of its version.
func (a *agent) Identity() string {
	parts := []string{a.Model, a.Options.Reviewer.Thinking, fmt.Sprint(a.Preset.Args, a.Preset.Env, a.Preset.Files)}
	for _, entry := range a.Preset.own(a.Getenv) {
		if name, _, _ := strings.Cut(entry, "="); strings.HasSuffix(name, "_URL") || strings.HasSuffix(name, "_MODEL") || a.Preset.AllowWith[name] != nil {
			parts = append(parts, entry)
		}
	}
	if info, err := os.Stat(a.program); err == nil {
		parts = append(parts, fmt.Sprint(info.Size(), info.ModTime().Unix()))
	}
	return a.Preset.Name + " " + review.Hash(parts...)
}

func (a *agent) Work(ctx context.Context, job *worker.Job) (worker.Output, error) {
	job.Warm()
	return attempt.Run(ctx, a.Policy, a.Preset.slots, job, func(s *attempt.Series) error { return a.try(ctx, job, s) })
}

func (a *agent) try(ctx context.Context, job *worker.Job, series *attempt.Series) error {
	dir, err := privateFolder()
	if err != nil {
		return attempt.Final(err)
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &session{job: job, series: series, stop: stop, tokenPrice: a.tokenPrice()}

	socket := filepath.Join(dir, "tools")
	set := setup{
		Dir: dir, Bridge: a.Bridge, BridgeArgs: []string{BridgeCommand, socket},
		Model: a.Model, Thinking: a.Options.Reviewer.Thinking, Getenv: a.Getenv,
	}
	for _, tool := range s.tools() {
		set.Tools = append(set.Tools, tool.Name)
	}
	prompt := series.Prompt(fmt.Sprintf("Your tools come from the MCP server %q, so their names may have a prefix. "+
		"Only a call of %s counts as your answer.", serverName, job.Answer))
	spec, err := a.Preset.prepare(set, prompt.System)
	if err != nil {
		return attempt.Final(fmt.Errorf("cannot set up %s: %w", a.Preset.Program, err))
	}
	if err := s.charge(prompt.String()); err != nil {
		return attempt.Final(err)
	}
	hangUp, err := listen(ctx, socket, s.server(ctx))
	if err != nil {
		return attempt.Final(err)
	}

	var said transcript
	lines := &proc.Lines{Each: func(line string) {
		if said.read(a.Preset.Events, line); !said.totalled {
			s.follow(said.calls, said.usage)
		}
	}}
	spec.Path, spec.Timeout, spec.Watch = a.program, a.Limit(), lines
	spec.Stdin = strings.NewReader(prompt.Shared + "\n" + prompt.Task)
	job.Status("running")
	result, err := proc.Run(ctx, spec)
	hangUp()
	lines.Flush()
	series.Ran(result, a.account(job.Meter, s.charged, said.usage))
	series.Amend(func(out *worker.Output) { out.Model = cmp.Or(series.Cause(said.model), a.Model) })

	if s.answered {
		s.clock.Stop()
		return nil
	}
	// The CLI may have ended by itself just as it was stopped.
	if err = cmp.Or(err, context.Cause(ctx)); err == nil {
		return a.unanswered(job, series, result, said)
	}
	if known := a.knownCause(series, result, said); known != nil && errors.Is(err, proc.ErrTimeout) {
		return fmt.Errorf("%w: %w", err, known)
	}
	return err
}

// account puts what the CLI reported in the place of our estimate, and returns the attempt's usage.
func (a *agent) account(meter worker.Meter, charged, reported review.Usage) review.Usage {
	usage := reported
	if reported.Tokens() == 0 {
		usage.Calls, usage.Unreported = 1, 1
		return usage
	}
	switch prices := a.Options.Reviewer.Prices; {
	case usage.CostUSD > 0:
		a.mu.Lock()
		a.billed.Add(usage)
		a.mu.Unlock()
	case prices != nil:
		usage.CostUSD = prices.Cost(usage)
	default:
		usage.Unpriced = usage.Calls
	}
	meter.Correct(charged, usage)
	return usage
}

// tokenPrice is what a token has cost so far, so that a budget in dollars also holds a model with no known prices.
func (a *agent) tokenPrice() float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.Options.Reviewer.Prices != nil || a.billed.CostUSD == 0 {
		return 0
	}
	return a.billed.CostUSD / float64(a.billed.Tokens())
}

// privateFolder makes a folder that only we can enter, with a path short enough for a socket.
func privateFolder() (string, error) {
	parent := os.TempDir()
	if len(parent) > 70 || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "tribunal-")
}
