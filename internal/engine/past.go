package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// past is what the review knew before this run.
type past struct {
	// findings holds each finding's latest version, with its own status, not its group's.
	findings []review.Finding
	byID     map[string]*review.Finding
	// closed are the rejected and resolved ones by path, kept so that one raised again has its old id.
	closed map[string][]review.Finding
	// severity gives, by id, that of each open finding which a reviewer raised.
	severity map[string]review.Severity
	// unfinished holds the runs that nobody saw the end of.
	unfinished map[string]bool
	// compared holds the findings that stood in the run named by Request.Since; nil without one.
	compared map[string]bool
	// hunks holds the last finished run's hunks: true where all their finders completed.
	hunks map[string]bool
}

// recall loads the past. For a fresh run it also sets which run is the previous one.
func (p *Pass) recall(ctx context.Context, fresh bool) error {
	run := &p.rec.Run
	runs, err := p.store.Runs(ctx, store.RunFilter{ReviewID: run.ReviewID})
	if err != nil {
		return err
	}
	if fresh && len(runs) > 0 {
		run.Previous = runs[0].ID
	}
	runs = runs[max(0, slices.IndexFunc(runs, func(r review.Run) bool { return r.ID == run.ID })+1):]

	m := &past{closed: map[string][]review.Finding{}, unfinished: map[string]bool{}}
	p.past = m
	for _, r := range runs {
		m.unfinished[r.ID] = r.State != review.Finished
	}
	if len(runs) > 0 {
		if m.findings, err = p.store.Known(ctx, run.ReviewID, runs[0].ID); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(runs, func(r review.Run) bool { return r.State == review.Finished }); i >= 0 {
		if err := m.recallHunks(ctx, p.store, runs[i]); err != nil {
			return err
		}
	}
	others := p.req.Earlier
	if fresh && p.req.Since != "" {
		since, err := p.store.Record(ctx, p.req.Since)
		if err != nil {
			return fmt.Errorf("run %s, to compare with: %w", p.req.Since, err)
		}
		m.compared, others = map[string]bool{}, slices.Concat(others, since.Findings)
		for _, f := range since.Findings {
			m.compared[f.ID] = standing(f.Status)
		}
	}
	m.admit(others, run.Rules)
	return nil
}

func (m *past) recallHunks(ctx context.Context, st *store.Store, run review.Run) (err error) {
	rec := &review.Record{Run: run}
	if rec.Assignments, err = st.Assignments(ctx, run.ID); err == nil {
		rec.Plan, err = st.Plan(ctx, run.ID)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	readers, failed := rec.Readers(), map[string]bool{}
	for _, a := range rec.Assignments {
		failed[a.Shard] = failed[a.Shard] || (a.Status != review.Complete && a.Status != review.Skipped)
	}
	m.hunks = map[string]bool{}
	for _, h := range rec.Plan.Ledger {
		m.hunks[h.ID] = len(readers[h.Shard]) > 0 && !failed[h.Shard] && !failed[""] && !rec.Run.Rules.ChosenLenses
	}
	return nil
}

// admit adds findings from elsewhere, and derives each finding's own status.
func (m *past) admit(others []review.Finding, rules review.Rules) {
	ids := map[string]bool{}
	for i := range m.findings {
		ids[m.findings[i].ID] = true
	}
	for _, f := range others {
		f.ID = cmp.Or(f.ID, review.Hash(f.Path, f.Quote, f.Title)[:idLength])
		if !ids[f.ID] {
			ids[f.ID] = true
			m.findings = append(m.findings, withRuling(f))
		}
	}
	into := map[string]string{}
	for i := range m.findings {
		f := &m.findings[i]
		into[f.ID], f.MergedInto = f.MergedInto, ""
		f.Severity = cmp.Or(f.Severity, review.High)
		if f.Suppressed != nil && f.Suppressed.Ignored {
			f.Suppressed = nil
		}
	}
	rules.NoSuppress = false
	review.Derive(m.findings, rules)
	m.severity, m.byID = map[string]review.Severity{}, map[string]*review.Finding{}
	for i := range m.findings {
		f := &m.findings[i]
		f.MergedInto, m.byID[f.ID] = into[f.ID], f
		if f.Status.Open() && !f.Fact && f.Lowered == "" && len(f.Edits) == 0 {
			m.severity[f.ID] = f.Severity
		}
		if !standing(f.Status) {
			m.closed[f.Path] = append(m.closed[f.Path], *f)
		}
	}
}

// withRuling gives a finding that came with a status alone the ruling behind that status.
func withRuling(f review.Finding) review.Finding {
	presence, ok := map[review.Status]review.Presence{
		review.Confirmed: review.Present, review.PreExisting: review.Present, review.Contested: review.Unsure,
		review.Rejected: review.Absent, review.Resolved: review.Absent,
	}[f.Status]
	if ok && f.Ruling == nil && !f.Fact {
		f.Ruling = &review.Ruling{ID: f.ID, Ruling: presence, PreExisting: f.Status == review.PreExisting, Reason: "ruled in an earlier run"}
	}
	f.Stood = f.Stood || f.Status == review.Resolved
	if f.Status == review.Confirmed && f.ConfirmedIn == nil {
		f.ConfirmedIn = &review.Sighting{}
	}
	if f.Status == review.Dismissed && f.Triage.Dismissed == nil && f.Suppressed == nil {
		f.Suppressed = &review.Suppression{Reason: "dismissed in an earlier run"}
	}
	return f
}

// standing reports whether a finding with this status was taken to be real.
func standing(s review.Status) bool { return s != review.Rejected && s != review.Resolved }
