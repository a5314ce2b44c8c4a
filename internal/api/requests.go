package api

import (
	"cmp"
	"context"
	"slices"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

// CannedRequest is a message with fixed wording.
type CannedRequest struct {
	Name  string `json:"name"`
	About string `json:"about"`
	Text  string `json:"text"`
	// Grants are the reasons for which the agent may dismiss while answering.
	Grants []review.Dismissal `json:"grants,omitempty"`
}

// CannedRequests lists the canned requests.
func CannedRequests() []CannedRequest {
	notApplicable := []review.Dismissal{review.NotApplicable}
	return []CannedRequest{
		{"verify", aboutFinding, "Check this finding against the code at the reviewed commit. If it holds, answer with the evidence. " +
			"If it does not, you may dismiss it as not-applicable, quoting the code that refutes it.", notApplicable},
		{"already handled?", aboutFinding, "Check whether other code, such as a caller, a guard or a test, already handles this. " +
			"If it does, you may dismiss the finding as not-applicable, naming that code. If not, say where you looked.", notApplicable},
		{"shorten", aboutField, "Shorten this field. Keep its facts and the names of code. Set no marks.", nil},
		{"check", aboutField, "Check this field against the code, and correct it where it is wrong. Set no marks.", nil},
		{"explain", aboutLine, "Say what this line does, and what the change alters here. Set no marks.", nil},
		{"trace", aboutLine, "List the code that reaches this line or relies on it, and say whether the change breaks any. Set no marks.", nil},
		{"group fixes", aboutRun, "Give the same fix_group to open findings that one change would fix together. " +
			"Name each group after that change. Set no marks.", nil},
		{"dedupe", aboutRun, "Find findings that report the same defect. Keep the clearest of each set. " +
			"You may dismiss the repeats as duplicate, naming the one that stays.", []review.Dismissal{review.Duplicate}},
		{"verify low-confidence", aboutRun, "Check each open finding of low confidence against the code. Raise its confidence " +
			"if it holds. If it does not, you may dismiss it as not-applicable, quoting the code that refutes it.", notApplicable},
		{"re-anchor", aboutRun, "For each finding whose anchor is stale or has a warning, find the code that it is about " +
			"and move the finding there. List those whose code is gone. Set no marks.", nil},
		{"distill", aboutSummary, "Shorten the summary. Keep every point that would change the author's next step. Set no marks.", nil},
		{"sync", aboutSummary, "Rewrite the summary to match the triage: leave out what is dismissed, and cover what is staged or posted. " +
			"Set no marks.", nil},
		{"filter", aboutSummary, "Keep in the summary only what the author can act on. Set no marks.", nil},
	}
}

// grant returns the message that limits the caller's marks, or nil where none does.
func (c *Call) grant(ctx context.Context, messageID string) (*Message, error) {
	if messageID = cmp.Or(c.Caller.Message, messageID); messageID == "" {
		return nil, nil
	}
	m, err := store.ReadItem[Message](ctx, c.Store, store.KindMessage, c.Place.ReviewID, messageID)
	if err == nil && m.State == answered {
		err = Conflict("message %s is answered, and grants nothing more", m.ID)
	}
	return &m, err
}

func (m *Message) allows(mark review.Mark) bool {
	return mark.Action == review.Dismiss && slices.Contains(m.Grants, mark.Reason) && (m.FindingID == "" || m.FindingID == mark.FindingID)
}
