package review

import (
	"maps"
	"slices"
)

// Clone returns a copy that shares no memory that can be written with f.
func (f Finding) Clone() Finding {
	f.Claim = f.clone()
	f.RaisedBy, f.Suspects, f.Warnings = slices.Clone(f.RaisedBy), slices.Clone(f.Suspects), slices.Clone(f.Warnings)
	f.Triage.Dismissed, f.Triage.PostMark, f.Triage.FollowUpMark = own(f.Triage.Dismissed), own(f.Triage.PostMark), own(f.Triage.FollowUpMark)
	f.Ruling, f.ConfirmedIn, f.Suppressed = own(f.Ruling), own(f.ConfirmedIn), own(f.Suppressed)
	f.Candidates, f.Bases, f.Edits = slices.Clone(f.Candidates), maps.Clone(f.Bases), maps.Clone(f.Edits)
	for i := range f.Candidates {
		f.Candidates[i] = f.Candidates[i].Clone()
	}
	for field, edit := range f.Edits {
		f.Edits[field] = slices.Clone(edit)
	}
	if f.First != nil {
		f.First = new(f.First.clone())
	}
	if f.Excerpt != nil {
		f.Excerpt = &Excerpt{f.Excerpt.Start, slices.Clone(f.Excerpt.Lines)}
	}
	return f
}

// Clone returns a copy that shares no memory that can be written with c.
func (c Candidate) Clone() Candidate {
	c.Claim = c.clone()
	return c
}

// Clone returns a copy that shares no memory that can be written with a.
func (a Assignment) Clone() Assignment {
	a.Findings = slices.Clone(a.Findings)
	return a
}

func (c Claim) clone() Claim {
	c.Related, c.Cause = slices.Clone(c.Related), own(c.Cause)
	return c
}

func own[T any](shared *T) *T {
	if shared == nil {
		return nil
	}
	return new(*shared)
}
