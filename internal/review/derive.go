package review

import (
	"cmp"
	"encoding/json"
	"slices"
)

// Derive sets what follows from each finding's candidates, ruling, edits and
// Triage, folds merged findings into the one that shows them, and sorts them in
// report order. Calling it again changes nothing. The findings may be a part of a run's.
func Derive(findings []Finding, rules Rules) {
	byID := index(findings)
	for i := range findings {
		findings[i].derive(rules, byID)
	}
	for i := range findings {
		f := &findings[i]
		if into := f.shownBy(byID); into != nil {
			into.absorb(f)
		}
	}
	sortForReport(findings)
}

// unmergeStrays shows again each finding of a run that is merged into nothing, or into itself.
func unmergeStrays(findings []Finding) {
	byID := index(findings)
	for i := range findings {
		findings[i].edited("merged_into", &findings[i].MergedInto)
	}
	for i := range findings {
		if f := &findings[i]; f.MergedInto != "" && f.shownBy(byID) == nil {
			f.MergedInto = ""
			delete(f.Edits, "merged_into")
		}
	}
}

// ClaimedEdit names the edit of a finding's claimed severity. Unlike one of its
// severity, it yields to the verifier and lasts for one run.
const ClaimedEdit = "claimed_severity"

// edited sets a value to the edit of a field, if there is one.
func (f *Finding) edited(field string, value any) {
	if edit, found := f.Edits[field]; found {
		_ = json.Unmarshal(edit, value)
	}
}

func index(findings []Finding) map[string]*Finding {
	byID := make(map[string]*Finding, len(findings))
	for i := range findings {
		byID[findings[i].ID] = &findings[i]
	}
	return byID
}

func (f *Finding) derive(rules Rules, byID map[string]*Finding) {
	f.edited(ClaimedEdit, &f.Claimed)
	f.Severity = cmp.Or(f.Claimed, f.Severity)
	f.Claimed = f.Severity
	if f.Ruling != nil && f.Ruling.Ruling == Present {
		f.Severity = cmp.Or(f.Ruling.Severity, f.Severity)
	}
	if f.Lowered != "" {
		f.Severity = Low
	}
	if len(f.Edits) > 0 {
		// Edits were checked against the finding's fields when they were stored.
		edits, _ := json.Marshal(f.Edits)
		_ = json.Unmarshal(edits, f)
	}
	f.Triage.Post = cmp.Or(f.Triage.Post, Held)
	f.Triage.FollowUp = cmp.Or(f.Triage.FollowUp, FollowUpNone)
	if len(f.Candidates) > 0 || f.RaisedBy == nil {
		f.RaisedBy = []Source{}
	}
	for _, c := range f.Candidates {
		f.addSource(c.Source)
	}

	f.Status = f.ruled()
	if !rules.NoSuppress && f.hidden(byID) {
		f.Status = Dismissed
	}
	switch {
	case f.Status == Resolved:
		f.Since = NowResolved
	case f.Known:
		f.Since = StillPresent
	default:
		f.Since = New
	}
	settled := f.Origin == MissedBefore && f.Status != Confirmed && f.ConfirmedIn == nil
	f.Blocks = f.Status.Open() && f.Severity.Reaches(rules.FailOn) && !f.OutOfScope && !settled
}

// ruled is the status that the finding has apart from marks.
func (f *Finding) ruled() Status {
	switch r := f.Ruling; {
	case r == nil && f.Fact:
		return Confirmed
	case r == nil:
		return Unverified
	case r.Ruling == Absent && f.Stood:
		return Resolved
	case r.Ruling == Absent:
		return Rejected
	case r.Ruling != Present:
		return Contested
	case r.PreExisting:
		return PreExisting
	default:
		return Confirmed
	}
}

// hidden reports whether a mark or the ignore file dismisses the finding. One
// that repeats a dismissed finding comes back when that dismissal is undone.
func (f *Finding) hidden(byID map[string]*Finding) bool {
	if f.Triage.Dismissed != nil {
		return true
	}
	if f.Suppressed == nil {
		return false
	}
	original := byID[f.Suppressed.SameAs]
	return f.Suppressed.Ignored || original == nil || original.Triage.Dismissed != nil
}

// shownBy follows MergedInto to its end. A missing target or a cycle shows the finding itself.
func (f *Finding) shownBy(byID map[string]*Finding) *Finding {
	at := f
	for range len(byID) {
		next := byID[at.MergedInto]
		if next == nil || next == f {
			if at == f || next == f {
				return nil
			}
			return at
		}
		at = next
	}
	return nil
}

// absorb shows other in f. Merging never lowers what the gate sees: only a
// dismissal of f covers an open finding that was merged into it.
func (f *Finding) absorb(other *Finding) {
	for _, s := range other.RaisedBy {
		f.addSource(s)
	}
	if f.Status == Dismissed {
		other.Status, other.Blocks = Dismissed, false
	}
	if !other.Status.Open() {
		return
	}
	if !f.Status.Open() {
		f.Severity, f.Since = other.Severity, other.Since
	}
	if statusOrder(other.Status) < statusOrder(f.Status) {
		f.Status = other.Status
	}
	if other.Severity.Rank() > f.Severity.Rank() {
		f.Severity = other.Severity
	}
	f.Blocks = f.Blocks || other.Blocks
}

func (f *Finding) addSource(s Source) {
	if !slices.Contains(f.RaisedBy, s) {
		f.RaisedBy = append(f.RaisedBy, s)
		slices.SortFunc(f.RaisedBy, func(a, b Source) int {
			return cmp.Or(cmp.Compare(a.Reviewer, b.Reviewer), cmp.Compare(a.Lens, b.Lens))
		})
	}
}

func statusOrder(s Status) int { return slices.Index(Statuses(), s) }

// Standing is lowest for the findings that a report shows first: those that
// block, then open ones, then the rest by status; within each, by severity.
func (f *Finding) Standing() int {
	group := 2 + statusOrder(f.Status)
	if f.Blocks {
		group = 0
	} else if f.Status.Open() {
		group = 1
	}
	return 100*group + 10*(Critical.Rank()-f.Severity.Rank()) + statusOrder(f.Status)
}

// sortForReport sorts small keys and then moves each finding once: a finding is too large to be compared by value.
func sortForReport(findings []Finding) {
	type key struct{ standing, index int }
	keys := make([]key, len(findings))
	for i := range findings {
		keys[i] = key{findings[i].Standing(), i}
	}
	slices.SortFunc(keys, func(x, y key) int {
		a, b := &findings[x.index], &findings[y.index]
		return cmp.Or(cmp.Compare(x.standing, y.standing), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.ID, b.ID), x.index-y.index)
	})
	for first := range keys {
		// Each cycle of the permutation is walked once.
		for at := first; keys[at].index != at; {
			from := keys[at].index
			if keys[at].index = at; from != first {
				findings[at], findings[from] = findings[from], findings[at]
				at = from
			}
		}
	}
}
