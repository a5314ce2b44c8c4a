package report

import (
	"bytes"
	"encoding/json"
	"regexp"
	"sync"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

// Schema is the version of the JSON report and plan. Fields may be added within a version.
const Schema = 1

// Document is the JSON report. Its arrays are never null.
type Document struct {
	Schema   int             `json:"schema"`
	ReviewID string          `json:"review_id"`
	RunID    string          `json:"run_id"`
	Verdict  review.Verdict  `json:"verdict"`
	Reasons  []string        `json:"reasons"`
	Base     string          `json:"base"`
	Head     string          `json:"head"`
	Findings []Entry         `json:"findings"`
	Coverage review.Coverage `json:"coverage"`
	Usage    review.Usage    `json:"usage"`

	Title      string            `json:"title"`
	ReviewedAs string            `json:"reviewed_as"`
	Summary    string            `json:"summary"`
	Prose      review.Prose      `json:"prose,omitzero"`
	Snapshot   review.Snapshot   `json:"snapshot"`
	Previous   string            `json:"previous_run_id,omitempty"`
	State      review.State      `json:"state"`
	Started    time.Time         `json:"started,omitzero"`
	Ended      time.Time         `json:"ended,omitzero"`
	FailOn     review.Severity   `json:"fail_on"`
	Counts     review.Counts     `json:"counts"`
	Waiver     *review.Waiver    `json:"waiver,omitempty"`
	Notices    []string          `json:"notices"`
	Panel      []review.Reviewer `json:"panel"`
	Judge      *review.Reviewer  `json:"judge,omitempty"`
	Lenses     []LensOutcome     `json:"lenses"`
	Spending   []Spending        `json:"spending"`
}

// NewDocument is the JSON report of a decided record.
func NewDocument(rec *review.Record) Document {
	run := rec.Run
	run.Coverage.Gaps, run.Coverage.Excluded = orEmpty(run.Coverage.Gaps), orEmpty(run.Coverage.Excluded)
	if run.Counts.ByStatus == nil {
		run.Counts.ByStatus = map[review.Status]int{}
	}
	if run.Waiver != nil {
		waiver := *run.Waiver
		waiver.Gaps, run.Waiver = orEmpty(run.Gaps), &waiver
	}
	return Document{
		Schema: Schema, ReviewID: run.ReviewID, RunID: run.ID, Verdict: run.Verdict, Reasons: orEmpty(run.Reasons),
		Base: run.Snapshot.Base, Head: run.Snapshot.Head, Findings: Entries(rec), Coverage: run.Coverage, Usage: run.Usage,
		Title: run.Title, ReviewedAs: run.ReviewedAs, Summary: run.Summary, Prose: run.Prose, Snapshot: run.Snapshot,
		Previous: run.Previous, State: run.State, Started: run.Started, Ended: run.Ended, FailOn: run.Rules.FailOn,
		Counts: run.Counts, Waiver: run.Waiver, Notices: orEmpty(run.Notices), Panel: orEmpty(run.Panel), Judge: run.Judge,
		Lenses: LensOutcomes(rec), Spending: Spendings(rec),
	}
}

func jsonReport(rec *review.Record, _ Options) ([]byte, error) { return JSON(NewDocument(rec)) }

func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

var runnerBracket = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(##(?:vso)?)\[`) })

// JSON encodes a value, indented, with every string made Plain.
func JSON(value any) ([]byte, error) {
	text, err := encode(value)
	if err != nil {
		return nil, err
	}
	var out []byte
	for {
		start := bytes.IndexByte(text, '"')
		if start < 0 {
			return append(out, text...), nil
		}
		end, suspect := start+1, false
		for ; text[end] != '"'; end++ {
			suspect = suspect || text[end] > '~' || text[end] == '#'
			if text[end] == '\\' {
				end++
				suspect = suspect || text[end] != 'n' && text[end] != 't'
			}
		}
		literal := text[start : end+1]
		if suspect {
			if literal, err = plainLiteral(literal); err != nil {
				return nil, err
			}
		}
		out, text = append(append(out, text[:start]...), literal...), text[end+1:]
	}
}

func plainLiteral(literal []byte) ([]byte, error) {
	var text string
	if err := json.Unmarshal(literal, &text); err != nil {
		return nil, err
	}
	literal, err := encode(Plain(text))
	// The same string to a JSON reader, but no command to a CI runner.
	return runnerBracket().ReplaceAll(bytes.TrimSpace(literal), []byte(`$1\u005b`)), err
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}
