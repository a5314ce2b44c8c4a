package review

import (
	"fmt"
	"slices"
	"time"
)

// Action is what a mark does to a finding.
type Action string

// The actions of a mark.
const (
	Dismiss    Action = "dismiss"
	Undismiss  Action = "undismiss"
	Hold       Action = "hold"
	Stage      Action = "stage"
	Post       Action = "post"
	Unpost     Action = "unpost"
	NoFollowUp Action = "no_follow_up"
	Want       Action = "want"
	Ticket     Action = "ticket"
)

// Dismissal is the reason for which a finding was dismissed.
type Dismissal string

// The reasons to dismiss. All but FixedVerified hold on later runs.
const (
	Waived         Dismissal = "waived"
	NotApplicable  Dismissal = "not-applicable"
	Duplicate      Dismissal = "duplicate"
	WithdrawnScope Dismissal = "withdrawn-scope"
	FixedVerified  Dismissal = "fixed-verified"
)

// Dismissals lists the reasons to dismiss.
func Dismissals() []Dismissal {
	return []Dismissal{Waived, NotApplicable, Duplicate, WithdrawnScope, FixedVerified}
}

// Mark is one decision on a finding. Marks are appended, never changed.
type Mark struct {
	FindingID string `json:"finding_id"`
	// RunID is the review's latest run when the mark was set.
	RunID  string    `json:"run_id,omitempty"`
	Action Action    `json:"action"`
	Reason Dismissal `json:"reason,omitempty"`
	Note   string    `json:"note,omitempty"`
	URL    string    `json:"url,omitempty"`
	By     string    `json:"by"`
	// Agent is set where By is a program, not a person.
	Agent bool      `json:"agent,omitempty"`
	At    time.Time `json:"at"`
}

// PostState says whether a finding goes to the author.
type PostState string

// The post states.
const (
	Held   PostState = "held"
	Staged PostState = "staged"
	Posted PostState = "posted"
)

// FollowUp says whether a finding goes to the tracker.
type FollowUp string

// The follow-up states.
const (
	FollowUpNone FollowUp = "none"
	Wanted       FollowUp = "wanted"
	Ticketed     FollowUp = "ticketed"
)

// Triage is the state that a finding's marks add up to, with the mark behind each part.
type Triage struct {
	Dismissed    *Mark     `json:"dismissed,omitempty"`
	Post         PostState `json:"post"`
	PostMark     *Mark     `json:"post_mark,omitempty"`
	FollowUp     FollowUp  `json:"follow_up"`
	FollowUpMark *Mark     `json:"follow_up_mark,omitempty"`
}

// Decisions lists the marks of people that still stand.
func (t Triage) Decisions() []*Mark {
	marks := []*Mark{t.Dismissed}
	if t.Post != Held {
		marks = append(marks, t.PostMark)
	}
	if t.FollowUp != FollowUpNone {
		marks = append(marks, t.FollowUpMark)
	}
	return slices.DeleteFunc(marks, func(m *Mark) bool { return m == nil || m.Agent })
}

// Fold adds up one finding's marks, oldest first, as the given run sees them.
func Fold(marks []Mark, runID string) Triage {
	t := Triage{Post: Held, FollowUp: FollowUpNone}
	for _, m := range marks {
		if next, err := t.Apply(m); err == nil {
			t = next
		}
		if d := t.Dismissed; d != nil && d.Reason == FixedVerified && d.RunID != runID {
			t.Dismissed = nil
		}
	}
	return t
}

// Apply returns the state after one more mark, or says why the rules decline it.
func (t Triage) Apply(m Mark) (Triage, error) {
	post := func(from, to PostState) {
		if from == "" || t.Post == from {
			t.Post, t.PostMark = to, &m
		}
	}
	follow := func(from, to FollowUp) {
		if from == "" || t.FollowUp == from {
			t.FollowUp, t.FollowUpMark = to, &m
		}
	}
	switch m.Action {
	case Dismiss:
		if !slices.Contains(Dismissals(), m.Reason) {
			return t, fmt.Errorf("unknown reason to dismiss %q: use one of %v", m.Reason, Dismissals())
		}
		t.Dismissed = &m
		post(Staged, Held)
	case Undismiss:
		t.Dismissed = nil
	case Hold:
		post(Staged, Held)
	case Stage:
		if t.Dismissed != nil {
			return t, fmt.Errorf("finding %s is dismissed: undo that before staging it", m.FindingID)
		}
		if t.Post == Posted {
			return t, fmt.Errorf("finding %s is already posted: undo that before staging it", m.FindingID)
		}
		post("", Staged)
		follow(Wanted, FollowUpNone)
	case Post:
		post("", Posted)
		follow(Wanted, FollowUpNone)
	case Unpost:
		post(Posted, Held)
	case NoFollowUp:
		follow("", FollowUpNone)
	case Want:
		follow("", Wanted)
		post(Staged, Held)
	case Ticket:
		follow("", Ticketed)
	default:
		return t, fmt.Errorf("unknown mark %q", m.Action)
	}
	return t, nil
}

// Waiver is a person's acceptance of an incomplete run's gaps, for one head.
type Waiver struct {
	// Head is the snapshot's head, as in Snapshot.Head.
	Head string `json:"head"`
	// Gaps are the accepted causes, as in Run.Gaps. Nil accepts every gap of that head.
	Gaps []string  `json:"gaps"`
	Note string    `json:"note"`
	By   string    `json:"by"`
	At   time.Time `json:"at"`
}
