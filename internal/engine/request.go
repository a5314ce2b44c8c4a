// Package engine is the one pipeline that every front end drives:
//
//	gather -> plan -> find -> locate -> merge -> carry -> suppress -> verify -> decide
//
// Its caller freezes the snapshot before, and reports after. All that a run has
// done is in the store, so resuming is driving it again.
package engine

import (
	"encoding/json"
	"time"

	"github.com/tribunal-review/tribunal/internal/analyzer"
	"github.com/tribunal-review/tribunal/internal/prompt"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Request is everything that a run depends on.
type Request struct {
	Repository review.Repository
	Review     review.Review
	Snapshot   *snapshot.Snapshot
	Masker     *secret.Masker

	// Panel finds, and verifies unless there is a Judge. With neither, only analyzers run.
	Panel []worker.Worker
	Judge worker.Worker
	// Outside plans one assignment per lens for outside agents. The panel then
	// only verifies; with no panel, outside agents do that too.
	Outside bool
	// Lenses are all that are known; Chosen narrows them by id or family.
	Lenses    []review.Lens
	Chosen    []string
	Analyzers []analyzer.Analyzer
	// Profiles are prompt profiles by the name in Reviewer.Profile.
	Profiles map[string]*prompt.Profile

	Rules review.Rules
	Title string
	// Description is the author's prose; without it the commit messages stand in.
	Description string
	Checks      string

	AgentInstructions bool
	NoEvidence        bool
	NoTools           bool
	NoWarmFirst       bool
	NoCache           bool

	Budget Budget
	// Spend, if set, is an outer cap.
	Spend Spend

	Ignored []review.Ignored
	// Earlier are findings from elsewhere, carried like the review's own.
	Earlier []review.Finding
	// Since is the run to compare findings with; empty means the previous one.
	Since      string
	Key        string
	Supersedes string
	Settings   json.RawMessage
	Notices    []string

	// Lease is how long an assignment stays claimed after its worker dies; zero is 30 s.
	Lease time.Duration
	// Progress is called from many goroutines.
	Progress func(Event)
}

// Spend is told of each change in the money spent, and in the tokens whose price is unknown. It refuses
// a charge by returning an error. An amount that is paid corrects an earlier charge, and cannot be refused.
type Spend func(usd float64, tokens int, paid bool) error

// Budget caps a run. Tokens count only for reviewers whose price is unknown.
// A zero field is no cap.
type Budget struct {
	USD    float64
	Tokens int
}

// Event is a change of an assignment's status, or its worker's word on what it is doing.
type Event struct {
	Assignment review.Assignment
	Status     string
}
