package review

import (
	"encoding/json"
	"slices"
)

// Status is where a finding stands. It is derived, never set.
type Status string

// The statuses of a finding.
const (
	Confirmed   Status = "confirmed"
	Contested   Status = "contested"
	Unverified  Status = "unverified"
	Rejected    Status = "rejected"
	Resolved    Status = "resolved"
	PreExisting Status = "pre_existing"
	Dismissed   Status = "dismissed"
)

// Statuses lists every status, the most pressing first.
func Statuses() []Status {
	return []Status{Confirmed, Contested, Unverified, PreExisting, Resolved, Dismissed, Rejected}
}

// Open reports whether a finding with this status can block.
func (s Status) Open() bool { return s == Confirmed || s == Contested || s == Unverified }

// Since compares a finding with the previous run.
type Since string

// The values of Since.
const (
	New          Since = "new"
	StillPresent Since = "still_present"
	NowResolved  Since = "resolved"
)

// Origin says why a finding first appeared in a later run of its review.
type Origin string

// The values of Origin. Findings of a first run have none.
const (
	ChangedCode  Origin = "changed_code"
	Regression   Origin = "regression"
	MissedBefore Origin = "missed_before"
)

// AnchorState says how a finding's location followed the code.
type AnchorState string

// The states of an anchor.
const (
	Active AnchorState = "active"
	Moved  AnchorState = "moved"
	Stale  AnchorState = "stale"
)

// Warnings about a finding's location. Each keeps the finding.
const (
	PathNotFound  = "path-not-found"
	PathTooLarge  = "path-too-large"
	NotInDiff     = "not-in-diff"
	QuoteNotFound = "quote-not-found"
)

// Excerpt is masked source around a location; Start numbers its first line.
type Excerpt struct {
	Start int      `json:"start"`
	Lines []string `json:"lines"`
}

// Sighting names the snapshot in which a finding was last confirmed.
type Sighting struct {
	RunID string `json:"run_id,omitempty"`
	Base  string `json:"base,omitempty"`
	Head  string `json:"head,omitempty"`
	// Adrift is set where the finding's own code could not be found even then.
	Adrift bool `json:"adrift,omitempty"`
}

// Suppression says why a finding counts as dismissed without a mark of its own.
type Suppression struct {
	// SameAs is the dismissed finding, or the entry of the ignore file, that it repeats.
	SameAs string `json:"same_as"`
	// Ignored is set for an entry of the ignore file.
	Ignored bool   `json:"ignored,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Finding is one defect as one run sees it. Its id lasts across the review's runs.
type Finding struct {
	ID       string `json:"id"`
	ReviewID string `json:"review_id,omitempty"`
	RunID    string `json:"run_id,omitempty"`
	// Label is the lead candidate's LENS-1; Number is the F1 that synthesis gave.
	Label  string `json:"label,omitempty"`
	Number int    `json:"number,omitempty"`

	// Status, Since, Blocks, RaisedBy, Triage and the claim's Severity are derived.
	Status Status `json:"status"`
	Since  Since  `json:"since"`
	Origin Origin `json:"origin,omitempty"`
	Blocks bool   `json:"blocks"`
	Claim
	Curation
	RaisedBy []Source `json:"raised_by"`
	Triage   Triage   `json:"triage"`

	// Candidates are the claims that make the finding, from the last run that raised it.
	Candidates []Candidate `json:"candidates,omitempty"`
	// Claimed is the highest severity among them, after a lens's own bar.
	Claimed Severity `json:"claimed_severity,omitempty"`
	// First is the claim that an earlier run gave this id to.
	First *Claim `json:"first,omitempty"`
	// Fact is set where an analyzer raised it.
	Fact bool `json:"fact,omitempty"`
	// Carried is set where no reviewer raised it in this run.
	Carried bool `json:"carried,omitempty"`

	// Suspects are the changed files that may cause it, where it cites no changed code.
	Suspects []string `json:"suspects,omitempty"`
	// SeenIn is the scope of the last run that judged it, and Bases the base
	// blobs, by path, that the changed files among those it cites had then.
	SeenIn string            `json:"seen_in,omitempty"`
	Bases  map[string]string `json:"bases,omitempty"`

	Shard  string      `json:"shard,omitempty"`
	Anchor AnchorState `json:"anchor,omitempty"`
	// Removed is set where a stale anchor's code went and nothing took its place.
	Removed bool `json:"removed,omitempty"`
	// Blob is the id of the file that the location's lines refer to.
	Blob     string   `json:"blob,omitempty"`
	Excerpt  *Excerpt `json:"excerpt,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Lowered says why code holds the severity at low.
	Lowered string `json:"lowered,omitempty"`

	Ruling *Ruling `json:"ruling,omitempty"`
	// Owed is set while this run owes a ruling; Ruling is then an earlier run's, if any.
	Owed bool `json:"owed,omitempty"`
	// Verifying is the assignment that was asked for that ruling.
	Verifying string `json:"verifying,omitempty"`
	// Known is set where the previous run had it, and Stood where it was open in some earlier run.
	Known       bool      `json:"known,omitempty"`
	Stood       bool      `json:"stood,omitempty"`
	ConfirmedIn *Sighting `json:"confirmed_in,omitempty"`
	// OutOfScope is set on an earlier finding that this run's narrower scope leaves out.
	OutOfScope bool         `json:"out_of_scope,omitempty"`
	Suppressed *Suppression `json:"suppressed,omitempty"`
	// MergedInto names the finding that shows this one. Reports list only that.
	MergedInto string `json:"merged_into,omitempty"`

	// Edits holds, by JSON field name, what a person or agent wrote over the
	// finding. Derivation applies them last, in this run and later ones.
	Edits map[string]json.RawMessage `json:"edits,omitempty"`
	// Pinned is set where somebody moved the finding, so its candidates no longer place it.
	Pinned bool `json:"pinned,omitempty"`
}

// Paths lists every file that the finding cites, its own first.
func (f *Finding) Paths() []string {
	paths := []string{f.Path}
	add := func(path string) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	if f.Cause != nil {
		add(f.Cause.Path)
	}
	for _, l := range f.Related {
		add(l.Path)
	}
	// Suspects may be thousands, and differ from each other.
	cited := len(paths)
	for _, path := range f.Suspects {
		if !slices.Contains(paths[:cited], path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Ignored is one entry of a repository's ignore file.
type Ignored struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	Spot
	Quote  string `json:"quote,omitempty"`
	Title  string `json:"title"`
	Body   string `json:"body,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Also holds what the finding's other sources said.
	Also []Wording `json:"also,omitempty"`
}

// Wording is one way in which a reviewer put a defect.
type Wording struct {
	Path string `json:"path"`
	Spot
	Quote string `json:"quote,omitempty"`
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
}

// Spot tells one occurrence of a quote from the others, in any version of its file.
type Spot struct {
	Line int `json:"line,omitempty"`
	// Side is Base for code that the change removes.
	Side Side `json:"side,omitempty"`
	// Above and Below are short hashes of the lines around it, the nearest first.
	Above string `json:"above,omitempty"`
	Below string `json:"below,omitempty"`
	// Occurrence says which of how many it was, where the file held the quote more than once.
	Occurrence  int `json:"occurrence,omitempty"`
	Occurrences int `json:"occurrences,omitempty"`
}

// Wordings lists the entry's own wording, then the others.
func (e Ignored) Wordings() []Wording {
	return append([]Wording{{e.Path, e.Spot, e.Quote, e.Title, e.Body}}, e.Also...)
}
