// Package tribunal reviews a git change with a panel of independent reviewers,
// checks each claim against the code, and gives one verdict. It does what the
// tribunal command does, with the same config files, variables and store.
package tribunal

import (
	"context"
	"io"
	"os"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/engine"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/panel"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

type (
	// Finding is one defect. Its ID lasts across the runs of a review.
	Finding = review.Finding
	// Claim says what is wrong; a Finding embeds one.
	Claim = review.Claim
	// Location says where; a Claim embeds one.
	Location = review.Location
	// Severity is "critical", "high", "medium" or "low".
	Severity = review.Severity
	// Verdict is the gate's answer. Its ExitCode is the command's.
	Verdict = review.Verdict
	// Coverage says which hunks reached a model.
	Coverage = review.Coverage
	// Usage counts calls, tokens and money.
	Usage = review.Usage
	// Estimate is what a run expects to spend.
	Estimate = review.Estimate
	// Shard is a set of files that are reviewed together, with their evidence.
	Shard = review.Shard
	// Assignment is one unit of work for one reviewer.
	Assignment = review.Assignment
	// Event is a change of an assignment's status, or a word on what its reviewer is doing.
	Event = engine.Event
)

// The verdicts. Only Clean and OutOfScope pass.
const (
	Clean      = review.Clean
	OutOfScope = review.OutOfScope
	Blocked    = review.Blocked
	Incomplete = review.Incomplete
)

// ErrGuard says that the panel has fewer vendors than min_vendors asks for.
var ErrGuard = panel.ErrGuard

// Options choose a change and say how to review it. The zero value reviews the
// working directory's worktree against its base branch.
type Options struct {
	// Dir is the working directory, and Environ the environment. Left empty, they are the process's.
	Dir     string
	Environ []string

	// Staged, Range, Revision and Patch exclude each other. ContextRoot holds the files of a patch's head.
	Staged          bool
	Range, Revision string
	Patch           io.Reader
	ContextRoot     string

	// Models is the panel, as provider/model[:thinking]; "builtin" runs only the
	// analyzers. Agent CLIs need the tribunal command on PATH.
	Models []string
	// Settings are further keys of docs/config.md, with the force of flags: "base", "fail_on", "budget".
	Settings map[string]string
	// PolicyFromBase reads .tribunal from the base. Set it for a change that is not your own.
	PolicyFromBase bool

	// Description says what the change is meant to do, and Checks what CI found.
	Description, Checks string
	// Earlier are findings of your own. Each open one gets a ruling, and blocks until it is resolved.
	Earlier []Finding
	// Since is the run, or the folder of the bundle, to compare with. Empty means the previous run.
	Since string

	// Progress, if set, is called from many goroutines.
	Progress func(Event)
}

// Result is a decided run.
type Result struct {
	ReviewID, RunID string
	Verdict         Verdict
	Reasons         []string
	Findings        []Finding
	Coverage        Coverage
	Usage           Usage

	record *review.Record
	kept   bool
}

// Write writes the report as "terminal", "markdown", "json", "sarif", "gitlab" or "github".
func (r *Result) Write(w io.Writer, format string) error {
	return report.Write(w, format, r.record, report.Options{Kept: r.kept})
}

// Review runs a review. A reviewer that fails, a spent budget or a ctx that ends
// midway is no error: the verdict is then Incomplete, and finished work is kept.
func Review(ctx context.Context, o Options) (*Result, error) {
	r, err := launch.Prepare(ctx, o.launch())
	if err != nil {
		return nil, err
	}
	defer r.Close()
	record, err := r.Run(ctx)
	if err != nil {
		return nil, err
	}
	run := record.Run
	return &Result{run.ReviewID, run.ID, run.Verdict, run.Reasons, record.Shown(), run.Coverage, run.Usage, record, r.Site.Kept()}, nil
}

// Plan is what a review would do.
type Plan struct {
	Shards      []Shard
	Assignments []Assignment
	Estimate    Estimate
}

// DryRun plans a review, and calls no model.
func DryRun(ctx context.Context, o Options) (*Plan, error) {
	r, err := launch.Prepare(ctx, o.launch())
	if err != nil {
		return nil, err
	}
	defer r.Close()
	record := r.Pass.Record()
	return &Plan{record.Plan.Shards, record.Assignments, record.Run.Estimate}, nil
}

// Dismiss marks a stored finding so that it no longer blocks. The reason is
// "waived", "not-applicable", "duplicate", "withdrawn-scope" or "fixed-verified".
func Dismiss(ctx context.Context, o Options, findingID, reason, note string) error {
	site, err := launch.Open(ctx, o.launch())
	if err != nil {
		return err
	}
	defer site.Close()
	_, _, err = site.Mark(ctx, findingID, review.Mark{Action: review.Dismiss, Reason: review.Dismissal(reason), Note: note})
	return err
}

func (o Options) launch() launch.Options {
	flags := config.Flags{}
	for key, value := range o.Settings {
		flags[key] = []string{value}
	}
	if len(o.Models) > 0 {
		flags["models"] = o.Models
	}
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	return launch.Options{
		Dir: o.Dir, Environ: o.Environ, Flags: flags, PolicyFromBase: o.PolicyFromBase,
		Change:      launch.Change{Staged: o.Staged, Range: o.Range, Revision: o.Revision, Patch: o.Patch, ContextRoot: o.ContextRoot},
		Description: o.Description, Checks: o.Checks, Earlier: o.Earlier, Since: o.Since, Progress: o.Progress,
	}
}
