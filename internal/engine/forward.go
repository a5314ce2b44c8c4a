package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
)

// bringForward starts a run with every earlier finding that still matters, so
// that silence closes none. Each is owed a ruling, unless code can give one.
func (p *Pass) bringForward(ctx context.Context) []review.Finding {
	findings := []review.Finding{}
	for _, earlier := range p.past.findings {
		resolvedSince := earlier.Status == review.Resolved && p.past.compared[earlier.ID]
		if !standing(earlier.Status) && !resolvedSince {
			continue
		}
		f := p.inherit(earlier)
		f.Carried = true
		followed := f
		p.trail.follow(ctx, &followed)
		reach := p.reach(&followed)
		if reach != beyond {
			f = followed
			p.stamp(&f)
		}
		f.Shard = p.homeOf(&f).ID
		switch {
		case reach != within && !earlier.Status.Open() && earlier.Status != review.Dismissed:
			continue
		case reach == beyond:
			f.OutOfScope = true
		case reach == reverted:
			f.Ruling = &review.Ruling{ID: f.ID, Ruling: review.Absent, By: review.ByCode, Reason: "Every file that it cites equals the base again."}
			f.Stood = true
		case !resolvedSince:
			f.Owed = p.verifies() && !f.Fact && (earlier.Status != review.Dismissed || p.rec.Run.Rules.NoSuppress)
			if f.Origin == review.MissedBefore && p.origin(p.byID[f.Shard], &f) == review.ChangedCode {
				f.Origin = ""
			}
		}
		if reach != reverted || earlier.Status != review.Dismissed {
			findings = append(findings, f)
		}
	}
	return findings
}

// inherit copies an earlier finding into this run.
func (p *Pass) inherit(earlier review.Finding) review.Finding {
	f := earlier
	f.ReviewID, f.RunID = p.rec.Run.ReviewID, p.rec.Run.ID
	f.Number, f.Label, f.Owed, f.Verifying, f.Pinned = 0, "", false, "", false
	f.Edits = maps.Clone(f.Edits)
	delete(f.Edits, review.ClaimedEdit)
	if !p.past.unfinished[earlier.RunID] {
		f.Known = standing(earlier.Status)
		f.Stood = f.Stood || earlier.Status.Open()
		if f.Origin != review.MissedBefore {
			f.Origin = ""
		}
	}
	if p.past.compared != nil {
		f.Known = p.past.compared[f.ID]
	}
	if f.First == nil {
		f.First = new(f.Claim)
		if len(f.Candidates) > 0 {
			f.First = &f.Candidates[0].Claim
		}
	}
	if p.rec.Run.Rules.NoDedup {
		f.MergedInto = ""
	}
	return f
}

// reach says how an earlier finding relates to this run's scope.
type reach int

const (
	within reach = iota
	// reverted: every file that it cites equals the base again.
	reverted
	// beyond: this run sees too little to judge it.
	beyond
)

func (p *Pass) reach(f *review.Finding) reach {
	narrower := p.snap.Narrow() && f.SeenIn != scopeOf(p.snap.Snapshot)
	if slices.ContainsFunc(f.Paths(), func(name string) bool { return p.snap.File(name) != nil }) {
		shown := slices.ContainsFunc(cited(f.Claim), func(at review.Location) bool { return p.inDiff(at) })
		if narrower && f.SeenIn != "" && (f.Anchor == review.Stale || !shown) && p.snap.Scope != review.Worktree && p.snap.Scope != review.Range {
			return beyond
		}
		return within
	}
	if narrower {
		return beyond
	}
	// A base that has moved past the defect holds it: that is no revert.
	for name, blob := range f.Bases {
		if p.snap.BlobID(review.Head, name) != blob && f.Anchor != review.Stale {
			return beyond
		}
	}
	return reverted
}

// homeOf is the part that verifies an earlier finding: the one that raised it, unless
// that is gone, or its file is cut into parts and the code has moved to another.
func (p *Pass) homeOf(f *review.Finding) *part {
	if f.Fact {
		return p.byID[facts]
	}
	// The overview also shelters findings that a narrower run had no shard for. Its own are the intent lens's alone.
	own := len(p.shards()) > 1 && len(f.Candidates) > 0 && !slices.ContainsFunc(f.Candidates, func(c review.Candidate) bool { return c.Lens != intentLens })
	sheltered := f.Shard == overview && !own
	if pt := p.byID[f.Shard]; pt != nil && !sheltered && !slices.Contains(p.byPath[f.Path], pt) {
		return pt
	}
	if pt := p.home(f.Claim); pt != nil {
		return pt
	}
	for _, name := range f.Suspects {
		if parts := p.byPath[name]; len(parts) > 0 {
			return parts[0]
		}
	}
	return p.byID[overview]
}

// origin says whether a new finding's code has changed since the last finished run read it.
func (p *Pass) origin(pt *part, f *review.Finding) review.Origin {
	if p.past.hunks == nil {
		return ""
	}
	var hunks []review.Hunk
	for _, at := range cited(f.Claim) {
		for _, holder := range p.byPath[at.Path] {
			if h, distance := holder.nearest(at); distance == 0 {
				hunks = append(hunks, h)
			}
		}
	}
	if len(hunks) == 0 {
		hunks = pt.hunks
	}
	origin := review.MissedBefore
	for _, h := range hunks {
		read, same := p.past.hunks[h.ID]
		if !same {
			return review.ChangedCode
		}
		if !read {
			origin = ""
		}
	}
	if len(hunks) == 0 {
		return ""
	}
	return origin
}
