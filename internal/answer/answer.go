// Package answer reads what reviewers submit. It accepts every spelling that is
// unambiguous, never completes an answer that was cut off, and words its errors
// so that a model can repair its answer from them.
package answer

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// The names of the submit tools.
const (
	SubmitFindings = "submit_findings"
	SubmitRulings  = "submit_rulings"
)

// Limits past which an answer is refused. They stop a runaway model, not a thorough one.
const (
	MaxBytes   = 2 << 20
	MaxEntries = 500
	maxField   = 64 << 10
	maxRelated = 50
)

// The schemas use only type, properties, items, required, enum and description,
// which every provider and llama.cpp's grammar accept. A ruling's reason comes
// before the ruling, so that a model that writes in order argues first.
var (
	//go:embed findings.schema.json
	findingsSchema []byte
	//go:embed rulings.schema.json
	rulingsSchema []byte
)

// Tools returns the submit tools.
func Tools() []worker.Tool {
	return []worker.Tool{
		{Name: SubmitFindings, Description: "Ends a find task.", Schema: compact(findingsSchema)},
		{Name: SubmitRulings, Description: "Ends a verify task.", Schema: compact(rulingsSchema)},
	}
}

func compact(schema []byte) json.RawMessage {
	var b bytes.Buffer
	_ = json.Compact(&b, schema) // A test proves that the schemas are JSON.
	return b.Bytes()
}

// Findings reads the arguments of submit_findings, or a text that holds them.
// Only an explicit empty list means that nothing was found.
func Findings(raw []byte) (review.Answer, error) {
	root, err := extract(raw, "findings")
	if err != nil {
		return review.Answer{}, err
	}
	answer := review.Answer{Summary: root.prose("summary")}
	for _, entry := range root.entries("findings", MaxEntries) {
		answer.Findings = append(answer.Findings, claim(entry))
	}
	answer.NotApplicable = root.flag("not_applicable") && len(answer.Findings) == 0
	return root.result(answer)
}

// Rulings reads the arguments of submit_rulings, or a text that holds them. An
// id that is repeated or not among ids is an error; one that is left out is not.
func Rulings(raw []byte, ids []string) (review.Answer, error) {
	root, err := extract(raw, "rulings")
	if err != nil {
		return review.Answer{}, err
	}
	answer := review.Answer{Summary: root.prose("summary")}
	for _, entry := range root.entries("rulings", MaxEntries) {
		r := ruling(entry)
		known := slices.IndexFunc(ids, func(id string) bool { return strings.EqualFold(id, r.ID) })
		switch {
		case known < 0:
			entry.fail("id", "unknown id %s: rule only on %s", excerpt(r.ID), strings.Join(ids, ", "))
		case slices.ContainsFunc(answer.Rulings, func(earlier review.Ruling) bool { return earlier.ID == ids[known] }):
			entry.fail("id", "a second ruling for %s: give exactly one", ids[known])
		default:
			r.ID = ids[known]
			answer.Rulings = append(answer.Rulings, r)
		}
	}
	return root.result(answer)
}

func claim(o object) review.Claim {
	o.require("path", "title", "severity")
	c := review.Claim{
		Location:    location(o),
		Title:       strings.Join(strings.Fields(o.prose("title")), " "),
		Body:        o.prose("body"),
		Why:         o.prose("why"),
		Fix:         o.prose("fix"),
		Replacement: frame.Restore(o.text("replacement")),
		Severity:    o.severity(),
		Confidence:  o.confidence(),
		Category:    o.word("category"),
	}
	for _, entry := range o.entries("related", maxRelated) {
		if at := location(entry); at.Path != "" {
			c.Related = append(c.Related, at)
		}
	}
	for _, entry := range o.entries("cause", 1) {
		if at := location(entry); at.Path != "" {
			c.Cause = &at
		}
	}
	// A relation needs its second location. Without one, the claim stands as a plain defect.
	switch kind := review.Kind(o.word("kind")); kind {
	case "":
	case review.Breaks, review.Duplicates, review.Deviates:
		if len(c.Related) > 0 || c.Cause != nil {
			c.Kind = kind
			break
		}
		fallthrough
	default:
		c.Kind = review.Defect
	}
	return c
}

func ruling(o object) review.Ruling {
	o.require("ruling")
	at := location(o)
	r := review.Ruling{
		ID: o.prose("id"), Ruling: review.Presence(o.word("ruling")), Reason: o.prose("reason"),
		Path: at.Path, Line: at.Line, Side: at.Side, Quote: at.Quote,
		PreExisting: o.flag("pre_existing"), SameAs: o.prose("same_as"),
	}
	if o.word("severity") != string(review.None) {
		r.Severity = o.severity()
	}
	if !slices.Contains([]review.Presence{"", review.Present, review.Absent, review.Unsure}, r.Ruling) {
		o.fail("ruling", "unknown ruling %s: use present, absent or unsure", excerpt(r.Ruling))
	}
	return r
}

func location(o object) review.Location {
	at := review.Location{
		Path:  frame.RestorePath(strings.TrimSpace(o.text("path"))),
		Quote: frame.Restore(o.text("quote")),
	}
	at.Line, at.EndLine = o.lines("line")
	if end, _ := o.lines("end_line"); end > at.Line && at.Line > 0 {
		at.EndLine = end
	}
	switch side := o.word("side"); side {
	case "":
	case "head", "new", "right":
		at.Side = review.Head
	case "base", "old", "left":
		at.Side = review.Base
	default:
		o.fail("side", "unknown side %s: use head or base", excerpt(side))
	}
	return at
}
