package review

import (
	"encoding/json"
	"time"
)

// Repository is a repository that the store knows.
type Repository struct {
	ID string `json:"id"`
	// Name is for people: the folder's name, or host/owner/name.
	Name string `json:"name"`
	// Dir is its worktree on the machine that registered it; URL its page on a forge.
	Dir string `json:"dir,omitempty"`
	URL string `json:"url,omitempty"`
}

// Review is the series of runs on one branch or pull request.
type Review struct {
	ID           string `json:"id"`
	RepositoryID string `json:"repository_id"`
	// Name is the branch, "#12" for a pull request, or the name that the user gave.
	Name        string       `json:"name"`
	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// Waivers are appended, oldest first.
	Waivers []Waiver `json:"waivers,omitempty"`
}

// PullRequest names a pull or merge request.
type PullRequest struct {
	// Forge is "github", "gitlab" or "gitea"; Repository is the URL of the repository's page.
	Forge      string `json:"forge"`
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	URL        string `json:"url"`
	Title      string `json:"title,omitempty"`
}

// State says whether a run is still going.
type State string

// The states of a run. An interrupted run can be driven again.
const (
	Underway    State = "running"
	Finished    State = "finished"
	Interrupted State = "interrupted"
)

// Verdict is the gate's answer.
type Verdict string

// The verdicts.
const (
	Incomplete Verdict = "incomplete"
	Blocked    Verdict = "blocked"
	Clean      Verdict = "clean"
	OutOfScope Verdict = "out_of_scope"
)

// ExitCode is the process's exit status for the verdict. Anything unknown is incomplete.
func (v Verdict) ExitCode() int {
	switch v {
	case Clean, OutOfScope:
		return 0
	case Blocked:
		return 1
	default:
		return 3
	}
}

// Rules are the settings that the verdict depends on.
type Rules struct {
	FailOn     Severity `json:"fail_on"`
	NoVerify   bool     `json:"no_verify,omitempty"`
	NoSuppress bool     `json:"no_suppress,omitempty"`
	NoDedup    bool     `json:"no_dedup,omitempty"`
	// AnalyzersOnly and ChosenLenses record that the user asked for less than a generalist on every hunk.
	AnalyzersOnly bool `json:"analyzers_only,omitempty"`
	ChosenLenses  bool `json:"chosen_lenses,omitempty"`
	// Similarity is the threshold for merging; zero is the default.
	Similarity float64 `json:"similarity,omitempty"`
}

// Run is one pass over one snapshot.
type Run struct {
	ID       string `json:"id"`
	ReviewID string `json:"review_id"`
	// Key makes starting repeatable: a review has one run for each key.
	Key string `json:"key,omitempty"`
	// Previous is the review's run before this one; Supersedes the one that this replaces.
	Previous   string    `json:"previous,omitempty"`
	Supersedes string    `json:"supersedes,omitempty"`
	State      State     `json:"state"`
	Started    time.Time `json:"started"`
	Ended      time.Time `json:"ended,omitzero"`

	Title    string     `json:"title,omitempty"`
	Snapshot Snapshot   `json:"snapshot"`
	Panel    []Reviewer `json:"panel"`
	Judge    *Reviewer  `json:"judge,omitempty"`
	Rules    Rules      `json:"rules"`
	// Settings are what the run was started with, enough to drive it again. They hold no key.
	Settings json.RawMessage `json:"settings,omitempty"`
	// Notices record overrides and choices that a reader of the report should know.
	Notices  []string `json:"notices,omitempty"`
	Estimate Estimate `json:"estimate"`
	// Answers is what answering people's messages cost. Usage includes it.
	Answers Usage `json:"answers,omitzero"`
	// ReviewedAs says in one line what the change was taken to be for.
	ReviewedAs string `json:"reviewed_as,omitempty"`
	// Briefing is a factual map of the change, shared by outside agents.
	Briefing string `json:"briefing,omitempty"`
	Prose    Prose  `json:"prose"`

	// The rest is derived by Record.Decide.
	Verdict Verdict  `json:"verdict"`
	Reasons []string `json:"reasons"`
	// Gaps name, without passing detail, each thing that makes the run incomplete.
	Gaps []string `json:"gaps,omitempty"`
	// Waiver is the waiver that accepts those gaps, if one does.
	Waiver   *Waiver  `json:"waiver,omitempty"`
	Summary  string   `json:"summary"`
	Coverage Coverage `json:"coverage"`
	Usage    Usage    `json:"usage"`
	Counts   Counts   `json:"counts"`
}

// Prose is what an agent or a person wrote about a run. It never moves the verdict.
type Prose struct {
	Recommendation string `json:"recommendation,omitempty"`
	Summary        string `json:"summary,omitempty"`
	ReviewerNotes  string `json:"reviewer_notes,omitempty"`
}

// Coverage says which hunks reached a model.
type Coverage struct {
	Hunks    int         `json:"hunks"`
	Reviewed int         `json:"reviewed"`
	Gaps     []Gap       `json:"gaps"`
	Excluded []Exclusion `json:"excluded"`
}

// Gap is a hunk that should have reached a model and did not.
type Gap struct {
	Path   string `json:"path"`
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Reason string `json:"reason"`
}

// Exclusion is a changed file that no model sees.
type Exclusion struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Counts tallies the findings that a report shows.
type Counts struct {
	Open     int `json:"open"`
	Blocking int `json:"blocking"`
	// Suppressed counts findings that were raised in this run and are dismissed or ignored.
	Suppressed int            `json:"suppressed"`
	ByStatus   map[Status]int `json:"by_status"`
}

// Record is everything about one run that a verdict or a report needs.
type Record struct {
	Review      Review       `json:"review"`
	Run         Run          `json:"run"`
	Plan        *Plan        `json:"plan"`
	Assignments []Assignment `json:"assignments"`
	Findings    []Finding    `json:"findings"`
}

// Shown returns the findings that are not merged into another, in report order.
func (r *Record) Shown() []Finding {
	shown := make([]Finding, 0, len(r.Findings))
	for _, f := range r.Findings {
		if f.MergedInto == "" {
			shown = append(shown, f)
		}
	}
	return shown
}
