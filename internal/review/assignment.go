package review

import (
	"encoding/json"
	"time"
)

// Task is the kind of an assignment.
type Task string

// The kinds of assignment.
const (
	Find   Task = "find"
	Verify Task = "verify"
)

// Progress is how far an assignment has come. Failed and Skipped need a reason.
type Progress string

// The statuses of an assignment.
const (
	Pending  Progress = "pending"
	Running  Progress = "running"
	Complete Progress = "complete"
	Failed   Progress = "failed"
	Skipped  Progress = "skipped"
)

// Ended reports whether nothing more is expected of the assignment.
func (p Progress) Ended() bool { return p != Pending && p != Running }

// Outcome is what a complete find assignment came to.
type Outcome string

// The outcomes.
const (
	HasFindings  Outcome = "findings"
	NoFindings   Outcome = "clean"
	Inapplicable Outcome = "not_applicable"
)

// Names with a fixed meaning.
const (
	// Generalist is the lens that every hunk must reach.
	Generalist = "general"
	// Builtin is the reviewer of analyzers' assignments, whose lens is the analyzer's name.
	Builtin = "builtin"
	// Outside is the reviewer of assignments that wait for an outside agent.
	Outside = "outside"
	// Person is the reviewer of findings that somebody wrote in by hand.
	Person = "person"
)

// Assignment is one unit of work for one reviewer.
type Assignment struct {
	ID    string `json:"id"`
	RunID string `json:"run_id,omitempty"`
	Kind  Task   `json:"kind"`
	Lens  string `json:"lens,omitempty"`
	// Shard is empty where the assignment spans the whole change.
	Shard    string `json:"shard,omitempty"`
	Reviewer string `json:"reviewer"`
	Effort   string `json:"effort,omitempty"`
	// Findings are the ids that a verify assignment rules on.
	Findings []string `json:"findings,omitempty"`
	// Recheck says why a finding gets its one focused second look.
	Recheck string `json:"recheck,omitempty"`

	Status  Progress `json:"status"`
	Outcome Outcome  `json:"outcome,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	// Owner holds the lease until LeaseEnd.
	Owner    string    `json:"owner,omitempty"`
	LeaseEnd time.Time `json:"lease_end,omitzero"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`

	// Model is the model that answered, as its provider named it.
	Model string `json:"model,omitempty"`
	Usage Usage  `json:"usage"`
	// Notes say what the reviewer looked at; Report is its own prose, in Markdown.
	Notes  string `json:"notes,omitempty"`
	Report string `json:"report,omitempty"`
}

// Usage counts calls, tokens and money. InputTokens leaves out cached ones.
type Usage struct {
	Calls int `json:"calls"`
	// Reused counts assignments that were answered from stored results.
	Reused           int     `json:"reused"`
	InputTokens      int     `json:"input_tokens"`
	CacheReadTokens  int     `json:"cache_read_tokens"`
	CacheWriteTokens int     `json:"cache_write_tokens"`
	OutputTokens     int     `json:"output_tokens"`
	CostUSD          float64 `json:"cost_usd"`
	// Unreported counts calls that came with no token counts.
	Unreported int `json:"unreported,omitempty"`
	// Unpriced counts calls to a model whose price is unknown.
	Unpriced int `json:"unpriced,omitempty"`
}

// Add sums other into u.
func (u *Usage) Add(other Usage) {
	u.Calls += other.Calls
	u.Reused += other.Reused
	u.InputTokens += other.InputTokens
	u.CacheReadTokens += other.CacheReadTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.OutputTokens += other.OutputTokens
	u.CostUSD += other.CostUSD
	u.Unreported += other.Unreported
	u.Unpriced += other.Unpriced
}

// Tokens is the sum of all tokens, in and out.
func (u Usage) Tokens() int {
	return u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens + u.OutputTokens
}

// Value is what u takes from a budget: money, or tokens where prices is nil and no cost was reported.
func (u Usage) Value(prices *Prices) (usd float64, tokens int) {
	switch {
	case u.CostUSD > 0:
		return u.CostUSD, 0
	case prices == nil:
		return 0, u.Tokens()
	default:
		return prices.Cost(u), 0
	}
}

// Prices are US dollars per million tokens.
type Prices struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// Cost is what the tokens in u cost at these prices.
func (p Prices) Cost(u Usage) float64 {
	return (p.Input*float64(u.InputTokens) + p.Output*float64(u.OutputTokens) +
		p.CacheRead*float64(u.CacheReadTokens) + p.CacheWrite*float64(u.CacheWriteTokens)) / 1e6
}

// Reviewer describes one member of a panel.
type Reviewer struct {
	// Name is unique in its panel: provider/model[:thinking], or a command's name.
	Name string `json:"name"`
	// Vendor is the model's maker, not the gateway.
	Vendor string `json:"vendor,omitempty"`
	// Route says how it is reached, by name and never by key: "Anthropic API (ANTHROPIC_API_KEY)".
	Route string `json:"route,omitempty"`
	// Thinking is the level in effect; ThinkingAsked differs where it was clamped.
	Thinking      string `json:"thinking,omitempty"`
	ThinkingAsked string `json:"thinking_asked,omitempty"`
	// PromptBytes is the largest first prompt that leaves room for tool calls and
	// an answer. Zero means that no limit is known.
	PromptBytes int `json:"prompt_bytes,omitempty"`
	// Prices is nil where they are unknown, and zero for a local model.
	Prices *Prices `json:"prices,omitempty"`
	// Profile names its prompt profile; empty is the bundled one.
	Profile string `json:"profile,omitempty"`
	// Opaque is set where tribunal cannot see what the reviewer reads.
	Opaque bool `json:"opaque,omitempty"`
	// NoTools is set where the reviewer cannot call tribunal's tools.
	NoTools bool `json:"no_tools,omitempty"`
}

// Read is one tool call, with a hash of what it answered.
type Read struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
	Hash string          `json:"hash"`
}

// Result is a stored answer, good for as long as each of its reads gives the same text.
type Result struct {
	Answer Answer `json:"answer"`
	Reads  []Read `json:"reads,omitempty"`
	Model  string `json:"model,omitempty"`
	Report string `json:"report,omitempty"`
}

// Trace is what happened while an assignment was worked. All of it is masked.
type Trace struct {
	// Raw is the reviewer's last answer, as it arrived.
	Raw      string   `json:"raw,omitempty"`
	Steps    []Step   `json:"steps,omitempty"`
	Stdout   string   `json:"stdout,omitempty"`
	Stderr   string   `json:"stderr,omitempty"`
	Attempts int      `json:"attempts"`
	ExitCode *int     `json:"exit_code,omitempty"`
	TimedOut bool     `json:"timed_out"`
	Missing  []string `json:"missing_files,omitempty"`
	Invalid  []string `json:"validation_errors,omitempty"`
}

// Step is one event in a trace: a call, a tool call, a retry or a repair.
type Step struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
	Text string    `json:"text,omitempty"`
}
