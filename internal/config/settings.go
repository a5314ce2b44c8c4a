// Package config reads settings from flags, TRIBUNAL_* variables, the
// repository's file and the user's file, in that order of precedence.
//
// The tags of Settings are the one table of keys. Flags, variables, the JSON
// Schema and the reference in docs/config.md all derive from them:
//
//	json     the key; the flag is the same with dashes
//	help     one sentence for people
//	arg      the placeholder of the flag's value
//	default  the value where nobody sets one
//	enum     the permitted values
//	min, max the bounds of a number
//	is       "policy": a repository may set it; "path": it names files;
//	         "file": it has no flag or variable; "whole": commas do not split it
package config

import (
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Version is the only version of the file format.
const Version = 1

// Settings is everything that can be configured. After Load, each field holds
// the value in effect.
type Settings struct {
	Base      string   `json:"base,omitempty" arg:"REF" is:"policy" help:"Branch to compare with. Default: the remote's default branch, else main, master or trunk."`
	Paths     []string `json:"paths,omitempty" arg:"GLOB,..." is:"policy" help:"Review only the files that match."`
	Generated []string `json:"generated,omitempty" is:"policy,file" help:"Globs of further files to exclude as generated."`
	Include   []string `json:"include,omitempty" is:"policy,file" help:"Globs of files to review although they look generated or vendored."`
	ReviewID  string   `json:"review_id,omitempty" arg:"NAME" help:"Review that the run belongs to. Default: the branch."`

	Models               []string `json:"models,omitempty" arg:"SPEC,..." is:"policy" help:"The panel, as provider/model[:thinking] or globs; builtin runs only the analyzers."`
	Judge                string   `json:"judge,omitempty" arg:"MODEL" is:"policy" help:"Model that verifies every finding. Default: a panel member of another vendor."`
	Thinking             string   `json:"thinking,omitempty" arg:"LEVEL" is:"policy" enum:"off,minimal,low,medium,high,xhigh,max" help:"Thinking level of models that name none."`
	MinVendors           int      `json:"min_vendors" arg:"N" is:"policy" default:"1" min:"1" help:"Refuse a panel with fewer vendors."`
	AllowCorrelated      bool     `json:"allow_correlated,omitempty" help:"Waive min_vendors, on the record."`
	Command              []string `json:"command,omitempty" arg:"NAME=CMD" is:"whole" help:"A shell line that reviews. Without models, these are the panel."`
	JudgeCommand         string   `json:"judge_command,omitempty" arg:"CMD" help:"A shell line that verifies every finding."`
	AllowMissingSentinel bool     `json:"allow_missing_sentinel,omitempty" help:"Accept a command that exits 0 without done.json."`
	Profile              string   `json:"profile,omitempty" arg:"NAME" help:"Prompt profile of reviewers that name none."`
	JudgeProfile         string   `json:"judge_profile,omitempty" arg:"NAME" help:"Prompt profile of the judge."`

	Lens              []string `json:"lens,omitempty" arg:"ID,..." is:"policy" help:"Run only these lenses."`
	Lenses            []string `json:"lenses,omitempty" arg:"PATH" is:"policy,path,whole" help:"Further lenses: a folder, or one JSON or YAML list."`
	Practices         string   `json:"practices,omitempty" arg:"DIR" is:"policy,path" help:"Folder of team practices to make lenses from."`
	DescriptionFile   string   `json:"description_file,omitempty" arg:"FILE" is:"path" help:"What the change is meant to do. Default: the commit messages."`
	ChecksFile        string   `json:"checks_file,omitempty" arg:"FILE" is:"path" help:"CI results, for lenses that need them."`
	SARIFIn           []string `json:"sarif_in,omitempty" arg:"FILE" is:"path,whole" help:"A linter's SARIF results, taken as candidates."`
	AgentInstructions bool     `json:"agent_instructions,omitempty" is:"policy" help:"Give AGENTS.md and CLAUDE.md to reviewers as guidance."`
	NoEvidence        bool     `json:"no_evidence,omitempty" is:"policy" help:"Show reviewers the diff without gathered source."`
	NoTools           bool     `json:"no_tools,omitempty" is:"policy" help:"Turn the read-only tools off."`

	FailOn     review.Severity `json:"fail_on" arg:"LEVEL" is:"policy" default:"high" enum:"critical,high,medium,low,none" help:"Lowest severity that blocks."`
	NoVerify   bool            `json:"no_verify,omitempty" is:"policy" help:"Skip verification; findings stay unverified."`
	NoDedup    bool            `json:"no_dedup,omitempty" is:"policy" help:"Do not let the verifier merge findings."`
	NoSuppress bool            `json:"no_suppress,omitempty" help:"Show dismissed and ignored findings too."`
	Similarity float64         `json:"similarity,omitempty" is:"policy,file" min:"0" max:"1" help:"Similarity from which two claims are one finding; 0 is the built-in threshold."`

	Budget       float64       `json:"budget" arg:"USD" is:"policy" default:"5" min:"0" max:"1000000" help:"Hard cap on what one run spends."`
	BudgetTokens int           `json:"budget_tokens,omitempty" arg:"N" min:"0" help:"Hard cap on tokens whose price is unknown. Default: a million for each dollar of the budget."`
	Timeout      time.Duration `json:"timeout" arg:"DURATION" is:"policy" default:"15m" help:"Time limit of one assignment."`
	IdleTimeout  time.Duration `json:"idle_timeout" arg:"DURATION" is:"policy" default:"5m" help:"Longest silence in a model's stream."`
	MaxTokens    int           `json:"max_tokens,omitempty" arg:"N" is:"policy" min:"0" help:"Longest answer of one call. Default: chosen by model."`
	Retries      int           `json:"retries" arg:"N" is:"policy" default:"2" min:"0" max:"10" help:"Further attempts after a failure that may pass."`
	Concurrency  int           `json:"concurrency,omitempty" arg:"N" min:"0" max:"1024" help:"Calls at once per provider. Default: 32 if hosted, else the server's slots."`
	NoWarmFirst  bool          `json:"no_warm_first,omitempty" is:"policy" help:"Start all calls at once, without waiting for the prompt cache."`
	NoCache      bool          `json:"no_cache,omitempty" help:"Reuse no stored result."`
	Retain       int           `json:"retain" is:"policy,file" default:"20" min:"1" help:"Runs that tribunal gc keeps."`

	Title           string          `json:"title,omitempty" arg:"TEXT" is:"policy" help:"Heading of the report."`
	Format          string          `json:"format,omitempty" arg:"NAME" enum:"terminal,markdown,json,sarif,gitlab,github" help:"Format of the report. Default: terminal, or markdown in a pipe."`
	Out             string          `json:"out,omitempty" arg:"DIR" is:"path" help:"Write the run's bundle into this folder."`
	Open            bool            `json:"open,omitempty" help:"Open the HTML report in a browser."`
	Sections        []string        `json:"sections,omitempty" is:"policy,file" default:"blockers,should fix,questions" help:"Sections into which agents sort a report's findings."`
	PublishSeverity review.Severity `json:"publish_severity" arg:"LEVEL" is:"policy" default:"medium" enum:"critical,high,medium,low,none" help:"Lowest severity at which a confirmed finding that does not block is published."`

	Pane      bool   `json:"pane,omitempty" help:"Inside herdr, show the review in a new pane."`
	NoPane    bool   `json:"no_pane,omitempty" help:"Inside herdr, open no pane."`
	Direction string `json:"direction,omitempty" arg:"SIDE" enum:"right,down" help:"Where herdr puts the new pane."`
	Handoff   string `json:"handoff,omitempty" arg:"AGENT" help:"Inside herdr, hand the findings to this agent."`
	NoNotify  bool   `json:"no_notify,omitempty" help:"Inside herdr, send no completion notice."`

	PermittedProviders []string                 `json:"permitted_providers,omitempty" is:"file" help:"The only providers that may receive code. Default: all."`
	Providers          map[string]Provider      `json:"providers,omitempty" is:"file" help:"Further providers by name, or changes to built-in ones."`
	ModelOverrides     map[string]ModelOverride `json:"model_overrides,omitempty" is:"file" help:"Facts about models, by provider/model, that beat the catalogue's."`
	Commands           map[string]Command       `json:"commands,omitempty" is:"file" help:"Custom commands by name, for use in models and judge."`
	Profiles           map[string]Profile       `json:"profiles,omitempty" is:"file" help:"Prompt profiles by name."`
	Team               Team                     `json:"team,omitzero" is:"file" help:"The team server's forges, repositories and sign-in; see docs/deployment.md."`

	// Origins says who set each key that is not at its default.
	Origins map[string]Origin `json:"-"`
	// Notices say where a ceiling changed what the repository asked for.
	Notices []string `json:"-"`
}

// Provider declares a server, or changes a built-in one. Zero fields change nothing.
type Provider struct {
	Protocol    string `json:"protocol,omitempty" enum:"openai,responses,anthropic,google,ollama" help:"API that it speaks. Default: openai, which is chat completions."`
	BaseURL     string `json:"base_url,omitempty" help:"Address of its API."`
	KeyEnv      string `json:"key_env,omitempty" help:"Variable that holds its key."`
	KeyFile     string `json:"key_file,omitempty" is:"path" help:"File that holds its key."`
	Vendor      string `json:"vendor,omitempty" help:"Maker of all its models."`
	Context     int    `json:"context,omitempty" min:"0" help:"Context size of its models, in tokens."`
	Concurrency int    `json:"concurrency,omitempty" min:"0" max:"1024" help:"Calls at once."`
	Local       bool   `json:"local,omitempty" help:"It runs on your own hardware and costs nothing."`
	NoTools     bool   `json:"no_tools,omitempty" help:"It has no tool calling; ask for schema-constrained output."`
}

// ModelOverride corrects or completes the catalogue. Zero fields change nothing.
type ModelOverride struct {
	Vendor         string   `json:"vendor,omitempty" help:"The model's maker."`
	Context        int      `json:"context,omitempty" min:"0" help:"Context size in tokens."`
	MaxTokens      int      `json:"max_tokens,omitempty" min:"0" help:"Longest answer in tokens."`
	Prices         *Prices  `json:"prices,omitempty" help:"US dollars per million tokens."`
	Thinking       string   `json:"thinking,omitempty" enum:"off,minimal,low,medium,high,xhigh,max" help:"Its thinking level where the panel names none."`
	ThinkingLevels []string `json:"thinking_levels,omitempty" enum:"off,minimal,low,medium,high,xhigh,max" help:"The levels that it has."`
	NoTools        bool     `json:"no_tools,omitempty" help:"It has no tool calling."`
	Profile        string   `json:"profile,omitempty" help:"Its prompt profile."`
}

// Prices converts to review.Prices.
type Prices struct {
	Input      float64 `json:"input" min:"0" help:"Input."`
	Output     float64 `json:"output" min:"0" help:"Output."`
	CacheRead  float64 `json:"cache_read" min:"0" help:"Input read from the cache."`
	CacheWrite float64 `json:"cache_write" min:"0" help:"Input written to the cache."`
}

// Command is a reviewer that is the user's own program. In a file, a bare
// string stands for Run.
type Command struct {
	Run         string        `json:"run" help:"The shell line."`
	Vendor      string        `json:"vendor,omitempty" help:"Maker of the model behind it."`
	Export      []string      `json:"export,omitempty" help:"Globs that narrow the files it gets."`
	Interactive bool          `json:"interactive,omitempty" help:"Relay its questions to the terminal."`
	Timeout     time.Duration `json:"timeout,omitempty" help:"Its own time limit."`
	Profile     string        `json:"profile,omitempty" help:"Its prompt profile."`
}

// Profile holds the templates that replace the bundled ones.
type Profile struct {
	System string `json:"system,omitempty" help:"Template of the system text."`
	Find   string `json:"find,omitempty" help:"Template of a finder's task."`
	Verify string `json:"verify,omitempty" help:"Template of a verifier's task."`
}

// Templates returns, by name, the templates that the profile sets.
func (p Profile) Templates() map[string]string {
	templates := map[string]string{}
	for name, text := range map[string]string{"system": p.System, "find": p.Find, "verify": p.Verify} {
		if text != "" {
			templates[name] = text
		}
	}
	return templates
}
