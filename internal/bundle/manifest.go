package bundle

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// generator tells tribunal's manifest.json from anybody else's.
const generator = "tribunal"

type manifest struct {
	Schema    int               `json:"schema"`
	Generator string            `json:"generator"`
	ReviewID  string            `json:"review_id"`
	RunID     string            `json:"run_id"`
	Title     string            `json:"title"`
	Verdict   review.Verdict    `json:"verdict"`
	Reasons   []string          `json:"reasons"`
	State     review.State      `json:"state"`
	Snapshot  review.Snapshot   `json:"snapshot"`
	Scope     scope             `json:"scope"`
	Panel     []review.Reviewer `json:"panel"`
	Judge     *review.Reviewer  `json:"judge,omitempty"`
	Overrides overrides         `json:"overrides"`
	Started   time.Time         `json:"started"`
	Ended     time.Time         `json:"ended,omitzero"`
	Seconds   float64           `json:"seconds"`
	Usage     review.Usage      `json:"usage"`
	Coverage  review.Coverage   `json:"coverage"`

	Assignments []assignment `json:"assignments"`
	// Files lists the bundle, so that the next one knows what it may replace.
	Files []string `json:"files"`
}

type scope struct {
	Kind  review.Scope  `json:"kind"`
	Label string        `json:"label"`
	Files []review.File `json:"files"`
}

// overrides are the choices that shaped the verdict.
type overrides struct {
	review.Rules
	Notices  []string        `json:"notices"`
	Waiver   *review.Waiver  `json:"waiver,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`
}

type assignment struct {
	review.Assignment
	Seconds float64 `json:"seconds"`
	// Dir is the folder of its raw answer, trace, logs and status.
	Dir string `json:"dir,omitempty"`
}

func newManifest(rec *review.Record, reviewers []reviewer, files map[string][]byte) manifest {
	run, doc := &rec.Run, report.NewDocument(rec)
	m := manifest{
		Schema: report.Schema, Generator: generator, ReviewID: run.ReviewID, RunID: run.ID, Title: run.Title,
		Verdict: run.Verdict, Reasons: doc.Reasons, State: run.State, Snapshot: run.Snapshot,
		Scope: scope{run.Snapshot.Scope, run.Snapshot.Label, append([]review.File{}, rec.Plan.Files...)},
		Panel: doc.Panel, Judge: run.Judge, Overrides: overrides{run.Rules, doc.Notices, doc.Waiver, run.Settings},
		Started: run.Started, Ended: run.Ended, Seconds: report.Seconds(run.Started, run.Ended),
		Usage: run.Usage, Coverage: doc.Coverage, Assignments: []assignment{},
		Files: append([]string{ManifestFile}, slices.Sorted(maps.Keys(files))...),
	}
	dirs := map[string]string{}
	for _, r := range reviewers {
		for _, w := range r.work {
			dirs[w.ID] = w.dir
		}
	}
	for _, a := range rec.Assignments {
		// The report has a file of its own, and a lease means nothing outside the store.
		a.Report, a.Owner, a.LeaseEnd = "", "", time.Time{}
		m.Assignments = append(m.Assignments, assignment{a, report.Seconds(a.Started, a.Ended), dirs[a.ID]})
	}
	return m
}
