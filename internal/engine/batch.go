package engine

import (
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// writers are the ids of the outside finders that have not ended, whose claims may still change.
type writers map[string]bool

func stillWriting(all []review.Assignment) writers {
	writing := writers{}
	for _, a := range all {
		if a.Kind == review.Find && a.Reviewer == review.Outside && !a.Status.Ended() {
			writing[a.ID] = true
		}
	}
	return writing
}

// allowsVerifying reports whether a finding is owed a ruling that can now be asked for.
func (w writers) allowsVerifying(f *review.Finding) bool {
	unready := (f.Carried && len(w) > 0) || slices.ContainsFunc(f.Candidates, func(c review.Candidate) bool { return w[c.AssignmentID] })
	return f.Owed && f.Verifying == "" && !unready
}

// planVerify batches the part's findings that are owed a ruling and not yet asked about.
func (p *Pass) planVerify(pt *part, findings []review.Finding, writing writers, finders []review.Assignment) []review.Assignment {
	byVerifier := map[string][]*review.Finding{}
	for i := range findings {
		f := &findings[i]
		if writing.allowsVerifying(f) {
			name := p.verifierFor(f, finders)
			byVerifier[name] = append(byVerifier[name], f)
		}
	}
	size := batchSize
	if room, _ := p.room(); evidenceCap(room) > 0 {
		size = min(max(1, room/(8<<10)), batchSize)
	}
	var planned []review.Assignment
	for _, name := range slices.Sorted(maps.Keys(byVerifier)) {
		owed := byVerifier[name]
		slices.SortFunc(owed, func(a, b *review.Finding) int { return byPlace(*a, *b) })
		for batch := range slices.Chunk(owed, size) {
			planned = append(planned, p.assignVerify(pt.ID, name, "", batch...))
		}
	}
	return planned
}

// skipNeedless ends each pending verify assignment whose findings have since been
// withdrawn, rewritten or dismissed. Nobody would work it, so it would stay a gap.
func skipNeedless(rec *review.Record) {
	awaited := map[string]bool{}
	for i := range rec.Findings {
		if f := &rec.Findings[i]; f.Owed {
			awaited[f.Verifying] = true
		}
	}
	for i := range rec.Assignments {
		if a := &rec.Assignments[i]; a.Kind == review.Verify && a.Status == review.Pending && !awaited[a.ID] {
			a.Status, a.Reason = review.Skipped, "none of its findings waits for this ruling any more"
		}
	}
}

func (p *Pass) assignVerify(partID, reviewer, recheck string, batch ...*review.Finding) review.Assignment {
	a := review.Assignment{RunID: p.rec.Run.ID, Kind: review.Verify, Shard: partID, Reviewer: reviewer, Recheck: recheck, Status: review.Pending}
	a.ID = store.NewID()
	for _, f := range batch {
		a.Findings, f.Verifying = append(a.Findings, f.ID), a.ID
	}
	return a
}

// verifierFor picks the judge, else the working reviewer whose vendor had least to do with the finding.
func (p *Pass) verifierFor(f *review.Finding, finders []review.Assignment) string {
	if p.req.Judge != nil {
		return p.req.Judge.Reviewer().Name
	}
	name, least := review.Outside, 0
	for i, w := range p.req.Panel {
		r, against := w.Reviewer(), 0
		if slices.ContainsFunc(finders, func(a review.Assignment) bool { return a.Reviewer == r.Name && a.Status == review.Failed }) {
			against += 1 << 20
		}
		for _, c := range f.Candidates {
			raiser := p.workerFor(review.Assignment{Reviewer: c.Reviewer})
			switch {
			case c.Reviewer == r.Name:
				against += 1<<10 + 1
			case raiser != nil && raiser.Reviewer().Vendor == r.Vendor && r.Vendor != "":
				against += 1 << 10
			}
		}
		if i == 0 || against < least {
			name, least = r.Name, against
		}
	}
	return name
}
