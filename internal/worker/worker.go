// Package worker is the seam between the engine and whoever works an assignment.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Worker is a reviewer that the engine can drive. Work may be called from many
// goroutines; each worker keeps to its own limits of concurrency and time.
type Worker interface {
	Reviewer() review.Reviewer
	// Identity is everything besides the prompt that shapes an answer: endpoint,
	// model and settings, but no key. Stored results are keyed on it.
	Identity() string
	// Work returns an error unless the job accepted an answer. The output's
	// usage and trace count in either case.
	Work(ctx context.Context, job *Job) (Output, error)
}

// Job is one assignment, made ready for a worker.
type Job struct {
	Assignment review.Assignment
	Prompt     Prompt
	// Tools are the read-only tools, or nil where they are off.
	Tools Tools
	// Submit lists the submit tools, the same for every job so that prompts share
	// their start. Answer names the one that this job must call.
	Submit []Tool
	Answer string
	// Accept reads what was submitted, or the reviewer's last text. A *More error
	// is to be passed to the reviewer, who goes on. Any other earns one repair.
	Accept func(submitted []byte) (review.Answer, error)
	Meter  Meter
	// Warm is called at the first streamed token, when the provider has cached the
	// shared part of the prompt. A worker with no such cache calls it at once.
	Warm func()
	// Status tells the person waiting what the reviewer is doing, in a few words.
	Status func(text string)
	// Export writes the head, masked and read-only, into an empty folder. Globs narrow it.
	Export func(ctx context.Context, dir string, globs []string) error
	// Head identifies what Export writes.
	Head string
}

// ToolsSpent reports whether a reviewer that has made so many tool calls must answer now.
// A lens's effort sets how far it may look. It cannot set how hard the model thinks,
// since providers cache a prompt for one thinking level only.
func (j *Job) ToolsSpent(calls int) bool {
	most, bounded := map[string]int{"low": 8, "medium": 16}[j.Assignment.Effort]
	return j.Tools == nil || j.Tools.Spent() || bounded && calls >= most
}

// Prompt runs from its most shared part to its least.
type Prompt struct {
	// System is the same for every assignment of one reviewer.
	System string
	// Shared is the shard's diff and evidence, the same for each lens and the verifier.
	Shared string
	Task   string
}

// String is the whole prompt as one text.
func (p Prompt) String() string { return p.System + "\n" + p.Shared + "\n" + p.Task }

// Tool describes a tool to a reviewer. Schema is the JSON Schema of its arguments.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Tools are one job's read-only tools, bounded in calls and bytes.
type Tools interface {
	List() []Tool
	// Call answers with text for the reviewer, also where the call failed.
	Call(ctx context.Context, name string, args json.RawMessage) (text string, failed bool)
	// Spent reports whether the bounds are reached, so the reviewer must answer.
	Spent() bool
}

// Meter holds a job to the run's budget.
type Meter interface {
	// Charge counts tokens as they are sent or streamed, and fails with ErrBudget
	// where they do not fit. The caller then sends nothing, or stops the stream.
	Charge(tokens review.Usage) error
	// Correct replaces what was charged for one call with what the provider reported.
	Correct(charged, reported review.Usage)
}

// Output is what a worker hands back.
type Output struct {
	Answer review.Answer
	// Model is the model that answered, as its provider named it.
	Model string
	// Report is the reviewer's own prose, in Markdown.
	Report string
	Usage  review.Usage
	Trace  review.Trace
}

// More is the error with which Accept hands a reviewer source that it has not seen.
type More struct{ Text string }

func (m *More) Error() string { return m.Text }

// ErrBudget says that the run's budget is spent.
var ErrBudget = errors.New("the budget is spent")

// BytesPerToken turns a size into tokens before a provider has counted them.
// Source code runs at about three and a half; rounding down keeps estimates safe.
const BytesPerToken = 3

// Pause waits for d, and returns the cause of ctx if that has ended by then.
func Pause(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
