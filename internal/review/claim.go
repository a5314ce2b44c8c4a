// Package review defines tribunal's words as types, and derives statuses and
// verdicts from them. It does no I/O.
package review

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Severity says how much harm a defect does.
type Severity string

// The severities, worst first. None is only a threshold: nothing reaches it.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
	None     Severity = "none"
)

// Severities lists the severities that a finding can have, worst first.
func Severities() []Severity { return []Severity{Critical, High, Medium, Low} }

// ParseSeverity accepts a severity's name in any letter case, or P0 to P3.
func ParseSeverity(text string) (Severity, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	for i, s := range Severities() {
		if name == string(s) || name == fmt.Sprintf("p%d", i) {
			return s, nil
		}
	}
	return "", fmt.Errorf("unknown severity %q: use critical, high, medium or low", text)
}

// Rank grows with harm, from 1 for low. Anything that is no severity has rank 0.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Low, Medium, High, Critical}, s) + 1
}

// Reaches reports whether s is at or above the threshold.
func (s Severity) Reaches(threshold Severity) bool {
	return threshold != None && s.Rank() >= threshold.Rank()
}

// Side names one of a snapshot's two trees. The empty side means Head.
type Side string

// The sides of a snapshot.
const (
	Base Side = "base"
	Head Side = "head"
)

// Kind says whether a defect stands alone or relates the change to other code.
type Kind string

// The kinds of finding. All but Defect name the other code in Claim.Related.
const (
	Defect     Kind = "defect"
	Breaks     Kind = "breaks"
	Duplicates Kind = "duplicates"
	Deviates   Kind = "deviates"
)

// Location is a range of lines in one file. Lines count from 1; 0 is unknown.
type Location struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line,omitempty"`
	Side    Side   `json:"side,omitempty"`
	Quote   string `json:"quote,omitempty"`
}

// Last is the location's final line.
func (l Location) Last() int { return max(l.Line, l.EndLine) }

// Where is the location as people write it: path, or path:line.
func (l Location) Where() string {
	if l.Line == 0 {
		return l.Path
	}
	return fmt.Sprintf("%s:%d", l.Path, l.Line)
}

// Claim is what somebody says is wrong, and where.
type Claim struct {
	Location
	Title string `json:"title"`
	// Body says what goes wrong, and Why why it matters.
	Body string `json:"body"`
	Why  string `json:"why,omitempty"`
	Fix  string `json:"fix"`
	// Replacement is code that can stand in for exactly the located lines.
	Replacement string     `json:"replacement,omitempty"`
	Severity    Severity   `json:"severity"`
	Confidence  string     `json:"confidence,omitempty"`
	Category    string     `json:"category,omitempty"`
	Kind        Kind       `json:"kind,omitempty"`
	Related     []Location `json:"related,omitempty"`
	// Cause is the changed code that brings the defect, where that is not the location itself.
	Cause *Location `json:"cause,omitempty"`
}

// Curation says how a finding is presented to people. It never moves the verdict.
type Curation struct {
	// Priority is R0 to R3: how much a person must look.
	Priority string `json:"priority,omitempty"`
	// Blocking is the reviewer's advice. Finding.Blocks is the gate's decision.
	Blocking bool     `json:"blocking,omitempty"`
	Audience Audience `json:"audience,omitempty"`
	Section  string   `json:"section,omitempty"`
	FixGroup string   `json:"fix_group,omitempty"`
}

// Audience says who a finding is meant for. The empty audience means ForAuthor.
type Audience string

// The audiences.
const (
	ForReviewer Audience = "reviewer"
	ForAuthor   Audience = "reviewer_and_author"
)

// Candidate is one reviewer's claim, kept as it arrived. A later candidate with
// the same assignment and index supersedes it; both stay on record.
type Candidate struct {
	AssignmentID string `json:"assignment_id"`
	// Index counts from 1 within the assignment.
	Index int `json:"index"`
	Source
	// Fact is set by analyzers whose claims need no verifier.
	Fact bool `json:"fact,omitempty"`
	// Withdrawn is set on a record that takes back its predecessor.
	Withdrawn bool `json:"withdrawn,omitempty"`
	Claim
	Curation
}

// Source names who raised a claim, and under which lens.
type Source struct {
	Reviewer string `json:"reviewer"`
	Lens     string `json:"lens"`
}

// Presence is a verifier's answer to "is this defect in the head now?".
type Presence string

// The answers of a verifier.
const (
	Present Presence = "present"
	Absent  Presence = "absent"
	Unsure  Presence = "unsure"
)

// Ruling is a verifier's answer on one finding, with the code that it rests on.
type Ruling struct {
	ID          string   `json:"id"`
	Ruling      Presence `json:"ruling"`
	Reason      string   `json:"reason"`
	Path        string   `json:"path,omitempty"`
	Line        int      `json:"line,omitempty"`
	Side        Side     `json:"side,omitempty"`
	Quote       string   `json:"quote,omitempty"`
	Severity    Severity `json:"severity,omitempty"`
	PreExisting bool     `json:"pre_existing,omitempty"`
	SameAs      string   `json:"same_as,omitempty"`
	// By names the verifier; it is ByCode where no model was asked.
	By string `json:"by,omitempty"`
	// Overruled says why code did not take the ruling as it was given.
	Overruled string `json:"overruled,omitempty"`
}

// ByCode is the verifier of rulings that follow from the snapshot alone.
const ByCode = "tribunal"

// Answer is what a reviewer submits for an assignment.
type Answer struct {
	Findings []Claim  `json:"findings,omitempty"`
	Rulings  []Ruling `json:"rulings,omitempty"`
	Summary  string   `json:"summary,omitempty"`
	// NotApplicable says that the lens has nothing to judge here.
	NotApplicable bool `json:"not_applicable,omitempty"`
}

// Hash is the hex SHA-256 of a list of strings. Different lists hash differently.
func Hash(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// Slot names a candidate across its versions.
type Slot struct {
	AssignmentID string
	Index        int
}

// Slot is the candidate's.
func (c Candidate) Slot() Slot { return Slot{c.AssignmentID, c.Index} }
