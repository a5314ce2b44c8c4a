package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/match"
	"github.com/tribunal-review/tribunal/internal/prompt"
	"github.com/tribunal-review/tribunal/internal/review"
)

// vet readies a verifier's fresh rulings. It drops same_as unless the whole batch's
// is a valid partition, and on a recheck it notes a citation that is still bad.
func (p *Pass) vet(ctx context.Context, a review.Assignment, task prompt.VerifyTask, batch []review.Finding, rulings []review.Ruling) []review.Ruling {
	dismissed := func(id string) bool {
		return slices.ContainsFunc(task.Dismissed, func(c prompt.Claimed) bool { return c.ID == id })
	}
	fault := partitionFault(rulings, dismissed)
	if fault != "" && task.Dedup {
		p.notices.Store("The verifier's merging of duplicates was skipped: "+fault+".", true)
	}
	var vetted []review.Ruling
	for _, r := range rulings {
		i := slices.IndexFunc(batch, func(f review.Finding) bool { return f.ID == r.ID })
		if i < 0 {
			continue
		}
		if r.SameAs == r.ID || (!dismissed(r.SameAs) && (fault != "" || !task.Dedup)) {
			r.SameAs = ""
		}
		r.By, r.Overruled = a.Reviewer, ""
		if a.Recheck != "" {
			r.Overruled = p.doubt(ctx, &batch[i], r)
		}
		vetted = append(vetted, r)
	}
	return vetted
}

// partitionFault says why the rulings' same_as do not split their batch into defects.
func partitionFault(rulings []review.Ruling, dismissed func(id string) bool) string {
	for _, r := range rulings {
		if r.SameAs == "" || dismissed(r.SameAs) {
			continue
		}
		i := slices.IndexFunc(rulings, func(other review.Ruling) bool { return other.ID == r.SameAs })
		if i < 0 {
			return fmt.Sprintf("it paired %s with a finding outside its batch", r.ID)
		}
		if rulings[i].Ruling != r.Ruling || rulings[i].PreExisting != r.PreExisting {
			return fmt.Sprintf("it called %s and %s the same, yet ruled on them differently", r.ID, r.SameAs)
		}
	}
	return ""
}

// final reports whether a ruling needs no recheck: its citation holds, or it has had one.
func (p *Pass) final(ctx context.Context, f *review.Finding, r review.Ruling) bool {
	return r.Overruled != "" || p.doubt(ctx, f, r) == ""
}

// doubt says why a ruling cannot be taken as it was given, if a second look may mend that.
func (p *Pass) doubt(ctx context.Context, f *review.Finding, r review.Ruling) string {
	at, fault := p.citation(f, r)
	if fault == "" && r.Ruling == review.Absent && f.ConfirmedIn != nil && !p.mendedAt(ctx, f, at) {
		return "the finding was confirmed earlier, so absent needs a quote of code that has changed since, and the quoted code has not"
	}
	return fault
}

// citation places the code that a ruling quotes, or says why that cannot bear the ruling.
func (p *Pass) citation(f *review.Finding, r review.Ruling) (at review.Location, fault string) {
	sides, needed := []review.Side{review.Head, review.Base}, ""
	switch {
	case r.Ruling == review.Absent && p.emptied(f):
		return review.Location{Path: f.Path}, ""
	case r.Ruling == review.Absent:
		sides, needed = []review.Side{review.Head}, "absent needs a quote of the code in the head that refutes the claim"
	case r.Ruling == review.Present && r.PreExisting:
		sides, needed = []review.Side{review.Base}, "pre_existing needs a quote of the same defect in the base"
	}
	if !strings.ContainsFunc(r.Quote, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }) {
		return at, needed
	}
	names := []string{p.resolve(cmp.Or(r.Path, f.Path))}
	if r.Path == "" {
		names = f.Paths()
	}
	for _, name := range names {
		sides := sides
		if file := p.snap.File(name); file != nil && file.Change == diff.Deleted {
			sides = []review.Side{review.Base}
		}
		for _, side := range sides {
			text, _ := p.text(side, name)
			at, ok := findQuote(text, review.Location{Path: name, Line: cmp.Or(r.Line, f.Line), Quote: r.Quote}, side)
			if ok && needed != "" && match.QuotesComment(name, text.Lines, at.Line, at.Last(), r.Quote) {
				return at, needed + ", and the quote is only a comment"
			}
			if ok {
				return at, ""
			}
		}
	}
	switch {
	case r.Ruling == review.Unsure:
		return review.Location{}, ""
	case needed != "":
		return review.Location{}, fmt.Sprintf("%s, and the quote is not in %s", needed, names[0])
	default:
		return review.Location{}, "the quoted code is not in " + names[0]
	}
}

// emptied reports whether a finding's code has left its file, and the file holds no code that a ruling could quote.
// Of a file that is known only by a patch's lines, nobody can tell.
func (p *Pass) emptied(f *review.Finding) bool {
	if f.Anchor != review.Stale || f.Side == review.Base || p.snap.Partial(review.Head, f.Path) {
		return false
	}
	lines, err := p.lines(review.Head, f.Path)
	return err == nil && (len(lines) == 0 || match.IsComment(f.Path, lines, 1, len(lines)))
}

// record applies an assignment's rulings, and returns the findings that now wait for
// a recheck. Where the verifier never answered, a missing ruling earns none.
func (p *Pass) record(ctx context.Context, a review.Assignment, rulings []review.Ruling, answered bool) ([]review.Finding, error) {
	batch, err := p.waitingFor(ctx, a)
	if err != nil {
		return nil, err
	}
	// Judging reads the store, so it cannot happen inside the transaction that writes.
	judged, doubts := map[string]review.Ruling{}, map[string]string{}
	for _, f := range batch {
		i := slices.IndexFunc(rulings, func(r review.Ruling) bool { return r.ID == f.ID })
		switch {
		case i < 0 && answered && a.Recheck == "":
			doubts[f.ID] = "it was left without a ruling"
		case i < 0:
		case p.final(ctx, &f, rulings[i]):
			judged[f.ID] = p.judge(ctx, &f, rulings[i])
		default:
			doubts[f.ID] = p.doubt(ctx, &f, rulings[i])
		}
	}
	var rechecks []review.Finding
	_, err = p.store.AmendBatch(ctx, a, func(findings []review.Finding) ([]review.Finding, []review.Assignment, error) {
		var planned []review.Assignment
		rechecks = nil
		for i := range findings {
			f := &findings[i]
			if f.Verifying != a.ID {
				continue
			}
			if ruling, ok := judged[f.ID]; ok {
				p.rule(f, ruling)
			} else if doubt := doubts[f.ID]; doubt != "" {
				planned = append(planned, p.assignVerify(a.Shard, a.Reviewer, doubt, f))
				rechecks = append(rechecks, *f)
			}
		}
		return findings, planned, nil
	})
	return rechecks, err
}

// judge returns a ruling as code takes it.
func (p *Pass) judge(ctx context.Context, f *review.Finding, r review.Ruling) review.Ruling {
	at, fault := p.citation(f, r)
	r.Path, r.Line, r.Side, r.Overruled = at.Path, at.Line, at.Side, ""
	switch {
	case fault != "":
		r.Overruled = fmt.Sprintf("The verifier ruled %s, but %s.", r.Ruling, fault)
		r.Ruling, r.PreExisting, r.SameAs, r.Quote = review.Unsure, false, "", ""
	case f.ConfirmedIn == nil:
	case r.Ruling == review.Absent && !p.mendedAt(ctx, f, at):
		return upheld(f, r, "The verifier ruled absent, but pointed at nothing that has changed since the finding was confirmed.")
	case r.Ruling == review.Present && r.PreExisting && p.unchanged(ctx, f):
		return upheld(f, r, "The verifier ruled it pre-existing, but neither its code nor the base has changed since the finding was confirmed.")
	}
	return r
}

// upheld turns a ruling into one that leaves a confirmed finding as it was.
func upheld(f *review.Finding, r review.Ruling, why string) review.Ruling {
	r.Ruling, r.PreExisting, r.SameAs, r.Severity, r.Overruled = review.Present, false, "", "", why
	if f.Ruling != nil {
		r.Severity = f.Ruling.Severity
	}
	return r
}

func (p *Pass) rule(f *review.Finding, r review.Ruling) {
	f.Ruling, f.Owed = &r, false
	if r.Ruling == review.Present && !r.PreExisting && r.Overruled == "" {
		f.ConfirmedIn = &review.Sighting{RunID: p.rec.Run.ID, Base: p.snap.Base, Head: p.snap.Head, Adrift: f.Anchor == review.Stale || slices.Contains(f.Warnings, review.PathNotFound)}
	}
	if d := p.opening.byID[r.SameAs]; d != nil && d.Triage.Dismissed != nil {
		f.Suppressed = &review.Suppression{SameAs: d.ID, Reason: string(d.Triage.Dismissed.Reason)}
	}
}
