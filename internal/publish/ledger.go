package publish

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

// ledger is the record that travels in the summary's marker: enough to carry
// findings into the next run, and to decide again after a reply.
type ledger struct {
	Format int `json:"format"`
	// Serial counts up with each change.
	Serial   int             `json:"serial"`
	RunID    string          `json:"run"`
	Snapshot review.Snapshot `json:"snapshot"`
	Rules    review.Rules    `json:"rules"`
	// Gap words what makes the run incomplete, apart from findings that are owed a ruling.
	Gap string `json:"gap,omitempty"`
	// Empty is set where no changed file was in scope.
	Empty bool `json:"empty,omitempty"`
	// About holds the summary's lines on the run, as Markdown.
	About []string `json:"about"`

	Entries []entry         `json:"findings"`
	Marks   []review.Mark   `json:"marks,omitempty"`
	Waivers []review.Waiver `json:"waivers,omitempty"`
	// Obeyed names the comments whose commands have been carried out or declined.
	Obeyed []string `json:"obeyed,omitempty"`
	// Since is the last comment that was written before this head came on the record.
	Since moment `json:"since,omitzero"`
}

// moment orders comments by the forge's clock, which counts whole seconds.
type moment struct {
	At time.Time `json:"at"`
	ID int64     `json:"id"`
}

func momentOf(c forge.Comment) moment { return moment{c.Created.UTC(), c.ID} }

func (m moment) compare(other moment) int {
	return cmp.Or(m.At.Compare(other.At), cmp.Compare(m.ID, other.ID))
}

// entry is a finding on the record.
type entry struct {
	review.Finding
	// Listed is set where the summary shows it, for want of a thread.
	Listed bool `json:"listed,omitempty"`
	// Withheld is set where only its weight on the verdict is told.
	Withheld bool `json:"withheld,omitempty"`
	// Past is set where the run does not have it. It is kept for its id.
	Past bool `json:"past,omitempty"`
}

func (l *ledger) entry(id string) *entry {
	// IndexFunc would copy each entry, which is most of the time of a large run.
	for i := range l.Entries {
		if l.Entries[i].ID == id {
			return &l.Entries[i]
		}
	}
	return nil
}

// decide derives each entry's status, and the verdict, by the same code as a stored run's.
func (l *ledger) decide() *review.Record {
	rec := &review.Record{
		Review: review.Review{Waivers: l.Waivers},
		Run:    review.Run{ID: l.RunID, State: review.Finished, Snapshot: l.Snapshot, Rules: l.Rules},
		Plan:   &review.Plan{},
	}
	if !l.Empty {
		rec.Plan.Files = []review.File{{}}
	}
	if l.Gap != "" {
		rec.Assignments = []review.Assignment{{Status: review.Failed}}
	}
	for i := range l.Entries {
		e := &l.Entries[i]
		e.Triage = review.Fold(slices.DeleteFunc(slices.Clone(l.Marks), func(m review.Mark) bool { return m.FindingID != e.ID }), l.RunID)
		if !e.Past {
			rec.Findings = append(rec.Findings, e.Finding)
		}
	}
	rec.Decide()
	for _, f := range rec.Findings {
		l.entry(f.ID).Finding = f
	}
	return rec
}

// advance puts a run on the record in place of the last. Of the findings that
// are not told, it keeps only what the verdict needs.
func (l *ledger) advance(rec *review.Record, told func(review.Finding) bool) {
	run, before := rec.Run, *l
	if len(run.Snapshot.Paths) > 0 && len(l.Snapshot.Paths) == 0 && run.Snapshot.HeadCommit == l.Snapshot.HeadCommit {
		defer l.addTo(before)
	}
	l.RunID, l.Snapshot, l.Rules, l.About = run.ID, run.Snapshot, run.Rules, about(rec)
	l.Snapshot.Label, l.Snapshot.Branch = "", ""
	l.Empty, l.Gap = len(rec.Plan.Files) == len(run.Coverage.Excluded), gapOf(rec)
	l.Entries = nil
	for _, shown := range report.Entries(rec) {
		for _, f := range append([]review.Finding{shown.Finding}, shown.Merged...) {
			earlier := cmp.Or(before.entry(f.ID), &entry{Withheld: true})
			switch {
			case !earlier.Withheld || told(shown.Finding):
				l.Entries = append(l.Entries, entry{Finding: trimmed(f), Listed: earlier.Listed})
			case shown.Blocks || f.Owed:
				l.Entries = append(l.Entries, entry{Finding: weight(f), Withheld: true})
			}
		}
	}
	for _, e := range before.Entries {
		if e.Past = true; !e.Withheld && l.entry(e.ID) == nil {
			l.Entries = append(l.Entries, e)
		}
	}
	l.Waivers = slices.DeleteFunc(slices.Clone(l.Waivers), func(w review.Waiver) bool { return w.Head != run.Snapshot.Head })
	if w := run.Waiver; w != nil && !slices.ContainsFunc(l.Waivers, func(had review.Waiver) bool { return had.At.Equal(w.At) }) {
		// On the record a waiver is for its head: the names of gaps are not kept.
		l.Waivers = append(l.Waivers, review.Waiver{Head: w.Head, Note: frame.Clip(w.Note, maxNote), By: w.By, At: w.At})
	}
}

// addTo puts back a whole run of this head, with the findings that only a narrowed one
// told. The status rests on the whole run, and a reply could not set it from a part.
func (l *ledger) addTo(whole ledger) {
	for _, e := range l.Entries {
		switch had := whole.entry(e.ID); {
		case e.Past || e.Withheld:
		case had == nil:
			whole.Entries = append(whole.Entries, e)
		case had.Withheld || had.Past:
			*had = e
		}
	}
	*l = whole
}

// gapOf asks what the run would lack with no finding and no waiver.
func gapOf(rec *review.Record) string {
	bare := review.Record{Run: rec.Run, Plan: rec.Plan, Assignments: rec.Assignments}
	if bare.Decide(); bare.Run.Verdict != review.Incomplete {
		return ""
	}
	return frame.Clip(strings.Join(bare.Run.Reasons, "; "), 1000)
}

// trimmed leaves out what a later run works out for itself.
func trimmed(f review.Finding) review.Finding {
	f.ReviewID, f.RunID, f.Verifying, f.Label, f.Number = "", "", "", "", 0
	f.Candidates, f.Excerpt, f.First, f.Replacement = nil, nil, nil, ""
	return f
}

// weight is all of a finding that moves the verdict, and nothing that it says.
func weight(f review.Finding) review.Finding {
	w := review.Finding{
		ID: f.ID, Status: f.Status, Blocks: f.Blocks, Claim: review.Claim{Severity: f.Severity}, Claimed: f.Claimed, Lowered: f.Lowered,
		Fact: f.Fact, Origin: f.Origin, Owed: f.Owed, Stood: f.Stood, OutOfScope: f.OutOfScope, MergedInto: f.MergedInto,
	}
	if f.Ruling != nil {
		w.Ruling = &review.Ruling{Ruling: f.Ruling.Ruling, Severity: f.Ruling.Severity, PreExisting: f.Ruling.PreExisting}
	}
	if f.ConfirmedIn != nil {
		w.ConfirmedIn = &review.Sighting{}
	}
	if s := f.Suppressed; s != nil {
		w.Suppressed = &review.Suppression{SameAs: s.SameAs, Ignored: s.Ignored}
	}
	return w
}

// topic groups the marks that overrule each other. Those on posting have none: the comments tell.
func topic(m review.Mark) string {
	switch m.Action {
	case review.Dismiss, review.Undismiss:
		return m.FindingID + " dismissal"
	case review.Want, review.Ticket, review.NoFollowUp:
		return m.FindingID + " follow-up"
	}
	return ""
}

// lastOn is the newest of the marks on the same topic as m.
func lastOn(marks []review.Mark, m review.Mark) (last review.Mark) {
	for _, other := range marks {
		if topic(other) == topic(m) && !other.At.Before(last.At) {
			last = other
		}
	}
	return last
}

// mark keeps the newest mark on each topic of a finding.
func (l *ledger) mark(m review.Mark) {
	if topic(m) != "" && m.At.After(lastOn(l.Marks, m).At) {
		m.Note = frame.Clip(m.Note, maxNote)
		l.Marks = append(slices.DeleteFunc(l.Marks, func(old review.Mark) bool { return topic(old) == topic(m) }), m)
	}
}
