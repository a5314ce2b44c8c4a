package bundle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// The files of one assignment.
const (
	statusFile     = "status.json"
	answerFile     = "answer.txt"
	candidatesFile = "candidates.json"
	proseFile      = "report.md"
	traceFile      = "trace.json"
	stdoutFile     = "stdout.log"
	stderrFile     = "stderr.log"
)

func workFiles() []string {
	return []string{statusFile, answerFile, candidatesFile, proseFile, traceFile, stdoutFile, stderrFile}
}

// reviewer is everything that one reviewer did in a run, and its folder.
type reviewer struct {
	review.Reviewer
	dir  string
	work []work
}

// work is one assignment that was not skipped, and its folder.
type work struct {
	review.Assignment
	Trace      review.Trace
	candidates []review.Candidate
	dir        string
}

func loadReviewers(ctx context.Context, st *store.Store, rec *review.Record) ([]reviewer, error) {
	all, err := st.Candidates(ctx, rec.Run.ID)
	if err != nil {
		return nil, err
	}
	candidates := map[string][]review.Candidate{}
	for _, c := range all {
		candidates[c.AssignmentID] = append(candidates[c.AssignmentID], c)
	}

	var reviewers []reviewer
	taken := folders{}
	join := func(who review.Reviewer) *reviewer {
		i := slices.IndexFunc(reviewers, func(r reviewer) bool { return r.Name == who.Name })
		if i < 0 {
			i, reviewers = len(reviewers), append(reviewers, reviewer{Reviewer: who, dir: taken.name(reviewersDir, who.Name)})
			taken[reviewers[i].dir+"/"+statusFile] = true
		}
		return &reviewers[i]
	}
	for _, who := range rec.Run.Panel {
		join(who)
	}
	if rec.Run.Judge != nil {
		join(*rec.Run.Judge)
	}
	for _, a := range rec.Assignments {
		if a.Status == review.Skipped {
			continue
		}
		r := join(review.Reviewer{Name: a.Reviewer})
		w := work{Assignment: a, candidates: candidates[a.ID], dir: taken.name(r.dir, cmp.Or(a.Lens, string(a.Kind))+" "+a.Shard)}
		switch trace, err := st.Trace(ctx, a.ID); {
		case err == nil && trace != nil:
			w.Trace = *trace
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
		r.work = append(r.work, w)
	}
	return reviewers, nil
}

// status is how one assignment ended, or all of a reviewer's together.
type status struct {
	Reviewer string          `json:"reviewer"`
	Status   review.Progress `json:"status"`
	Reason   string          `json:"reason,omitempty"`
	// ExitCode is null where no program ran.
	ExitCode *int         `json:"exit_code"`
	TimedOut bool         `json:"timed_out"`
	Attempts int          `json:"attempts"`
	Missing  []string     `json:"missing_files"`
	Invalid  []string     `json:"validation_errors"`
	Usage    review.Usage `json:"usage"`
	// Assignments are the ids that manifest.json describes.
	Assignments []string `json:"assignments"`
}

// statusOf sums up assignments. The first that is not complete gives the status and the exit code.
func statusOf(name string, all ...work) status {
	s := status{Reviewer: name, Status: review.Skipped, Missing: []string{}, Invalid: []string{}, Assignments: []string{}}
	for _, w := range all {
		if s.Status == review.Skipped || s.Status == review.Complete {
			s.Status, s.Reason, s.ExitCode = w.Status, w.Reason, w.Trace.ExitCode
		}
		s.TimedOut = s.TimedOut || w.Trace.TimedOut
		s.Attempts += w.Trace.Attempts
		for _, name := range w.Trace.Missing {
			if !slices.Contains(s.Missing, name) {
				s.Missing = append(s.Missing, name)
			}
		}
		s.Invalid = append(s.Invalid, w.Trace.Invalid...)
		s.Usage.Add(w.Usage)
		s.Assignments = append(s.Assignments, w.ID)
	}
	return s
}

func (r reviewer) addTo(c *contents) {
	c.addJSON(r.dir+"/"+statusFile, statusOf(r.Name, r.work...))
	for _, w := range r.work {
		c.addJSON(w.dir+"/"+statusFile, statusOf(r.Name, w))
		if w.Kind == review.Find {
			c.addJSON(w.dir+"/"+candidatesFile, append([]review.Candidate{}, w.candidates...))
		}
		if w.Report != "" {
			c.addText(w.dir+"/"+proseFile, report.Prose(w.Report)+"\n")
		}
		if r.Name == review.Builtin {
			continue
		}
		c.addText(w.dir+"/"+answerFile, w.Trace.Raw)
		c.addJSON(w.dir+"/"+traceFile, append([]review.Step{}, w.Trace.Steps...))
		c.addText(w.dir+"/"+stdoutFile, w.Trace.Stdout)
		c.addText(w.dir+"/"+stderrFile, w.Trace.Stderr)
	}
}
