// Package sample makes the records that tests of reports and pages show.
package sample

import (
	"reflect"
	"time"

	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	claude = "anthropic/claude-a:high"
	gpt    = "openai/gpt-b"
	script = "script"
)

// Record is a decided run with a finding of every status, a lens of every
// outcome, a failed reviewer, a gap and an excluded file.
func Record() *review.Record {
	start := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	rec := &review.Record{
		Review: review.Review{ID: "review1", RepositoryID: "repository1", Name: "refunds"},
		Run: review.Run{
			ID: "run2", ReviewID: "review1", Previous: "run1", State: review.Finished, Started: start, Ended: start.Add(48 * time.Second),
			Title: "Add partial refunds", ReviewedAs: "Let support staff refund a part of an order",
			Snapshot: review.Snapshot{Scope: review.Worktree, Label: "worktree against main (a1b2c3d)", Base: "1111aaaa", Head: "2222bbbb"},
			Panel: []review.Reviewer{
				{Name: claude, Vendor: "anthropic", Route: "Anthropic API (ANTHROPIC_API_KEY)", Thinking: "high"},
				{Name: gpt, Vendor: "openai", Route: "OpenAI API (OPENAI_API_KEY)"},
				{Name: script, Route: "command", Opaque: true},
			},
			Rules:    review.Rules{FailOn: review.High},
			Notices:  []string{"Agent instruction files were not given to reviewers."},
			Estimate: review.Estimate{Calls: 6, Reused: 1, InputTokens: 84000, OutputTokens: 9000, CostUSD: 0.42},
		},
		Plan: &review.Plan{
			Files: []review.File{
				{Path: "billing/refund.go", Change: "modified", Added: 48, Removed: 6},
				{Path: "docs/refunds.md", Change: "added", Added: 20},
				{Path: "go.sum", Change: "modified", Added: 2, Excluded: "lockfile"},
			},
			Shards: []review.Shard{
				{ID: "s1", Paths: []string{"billing/refund.go"}, Bytes: 18200, Notes: []string{"Ledger.Post has two definitions"},
					Evidence: []review.Span{{Path: "billing/order.go", Side: review.Head, Start: 10, End: 42, Why: "defines Order"}}},
				{ID: "s2", Paths: []string{"docs/refunds.md"}, Bytes: 900},
			},
			Ledger: []review.Hunk{{ID: "h1", Path: "billing/refund.go", Start: 30, End: 83, Shard: "s1"}, {ID: "h2", Path: "docs/refunds.md", Start: 1, End: 20, Shard: "s2"}},
			Lenses: []review.Lens{{ID: review.Generalist, Summary: "Defects of any kind"}, {ID: "security"}, {ID: "tests"}, {ID: "intent"}, {ID: "language/python"}},
		},
		Assignments: assignments(start),
		Findings:    findings(),
	}
	rec.Decide()
	return rec
}

func assignments(start time.Time) []review.Assignment {
	paid := review.Usage{Calls: 2, InputTokens: 2100, CacheReadTokens: 14000, CacheWriteTokens: 5200, OutputTokens: 1830, CostUSD: 0.0914}
	all := []review.Assignment{
		{ID: "a1", Reviewer: claude, Lens: review.Generalist, Outcome: review.HasFindings, Model: "claude-a-0301", Usage: paid},
		{ID: "a2", Reviewer: claude, Lens: "security", Outcome: review.HasFindings, Model: "claude-a-0301", Usage: review.Usage{Reused: 1}},
		{ID: "a3", Reviewer: gpt, Lens: review.Generalist, Outcome: review.HasFindings, Model: "gpt-b", Usage: review.Usage{Calls: 1, Unreported: 1},
			Report: "## What I read\n\nThe refund path, and **both** of its callers."},
		{ID: "a4", Reviewer: gpt, Lens: "tests", Outcome: review.NoFindings, Model: "gpt-b", Usage: review.Usage{Calls: 1, InputTokens: 900, OutputTokens: 40, Unpriced: 1}},
		{ID: "a5", Reviewer: gpt, Lens: "intent", Outcome: review.Inapplicable, Usage: review.Usage{Reused: 1}},
		{ID: "a6", Reviewer: gpt, Lens: "language/python", Status: review.Skipped, Reason: "no changed file matches **/*.py"},
		{ID: "a7", Reviewer: script, Lens: review.Generalist, Shard: "s2", Status: review.Failed, Reason: "timed out after 40s"},
		{ID: "a8", Reviewer: review.Builtin, Lens: "secrets", Outcome: review.NoFindings},
		{ID: "a9", Reviewer: gpt, Kind: review.Verify, Model: "gpt-b", Usage: paid},
	}
	for i := range all {
		a := &all[i]
		if a.Kind == "" {
			a.Kind = review.Find
		}
		if a.Status == "" {
			a.Status = review.Complete
		}
		if a.Shard == "" && a.Reviewer != review.Builtin {
			a.Shard = "s1"
		}
		a.Started, a.Ended = start, start.Add(time.Duration(i+1)*4300*time.Millisecond)
	}
	return all
}

func findings() []review.Finding {
	finding := func(id string, line int, severity review.Severity, title string, ruling review.Presence, reason string) review.Finding {
		f := review.Finding{ID: id, Shard: "s1", RaisedBy: []review.Source{{Reviewer: claude, Lens: review.Generalist}}}
		f.Path, f.Line, f.Severity, f.Title = "billing/refund.go", line, severity, title
		f.Ruling = &review.Ruling{ID: id, Ruling: ruling, Reason: reason, By: gpt}
		return f
	}
	over := finding("3f9a1c07b2e4", 41, review.High, "Refunds can add up to more than the order's total", review.Present,
		"Nothing subtracts `order.Refunded`, and the handler allows repeated calls.")
	over.Quote, over.Known, over.Anchor = "if amount > order.Total {", true, review.Moved
	over.Excerpt = &review.Excerpt{Start: 40, Lines: []string{"func (s *Service) Refund(order *Order, amount Cents) error {", "\tif amount > order.Total {", "\t\treturn ErrTooMuch", "\t}"}}
	over.Body = "The check compares each refund with `order.Total` and ignores earlier ones, so two refunds of 60 on an order of 100 both pass."
	over.Why, over.Fix = "The shop pays out money that it never took.", "Compare with what is left to refund."
	over.Replacement = "\tif amount > order.Total-order.Refunded {"
	over.Kind, over.Related = review.Breaks, []review.Location{{Path: "billing/ledger.go", Line: 88}}
	over.Ruling.Path, over.Ruling.Line, over.Ruling.Quote = over.Path, 41, over.Quote
	twin := finding("3f9a1c07b2e5", 41, review.Medium, "Earlier refunds are not counted", review.Present, "The same defect.")
	twin.MergedInto, twin.RaisedBy = over.ID, []review.Source{{Reviewer: gpt, Lens: review.Generalist}}

	race := finding("8c21d5e6f7a0", 57, review.Medium, "Two refunds at once can both read the old balance", review.Unsure, "The caller may hold the order's lock.")
	race.Quote, race.Origin, race.Warnings = "order.Refunded += amount", review.ChangedCode, []string{review.QuoteNotFound}
	race.Body, race.Fix = "The balance is read and written in two steps:\n\n- read it\n- write it back", "Update it in one statement:\n```sql\nUPDATE orders SET refunded = refunded + $1\n```"
	race.RaisedBy = []review.Source{{Reviewer: claude, Lens: "security"}}

	old := finding("5b7e90aa13c8", 12, review.Medium, "Currency is ignored in comparisons", review.Present, "The base has the same comparison.")
	old.Ruling.PreExisting = true
	mended := finding("d04c6b2f9e11", 70, review.High, "The ledger's error is dropped", review.Absent, "The error is now returned.")
	mended.Stood, mended.Known, mended.Carried = true, true, true
	waved := finding("71aa38c4d9b6", 33, review.Low, "The log line has no order id", review.Present, "It has none.")
	waved.Triage.Dismissed = &review.Mark{FindingID: waved.ID, Action: review.Dismiss, Reason: review.NotApplicable, Note: "the logger adds it", By: "maintainer"}
	wrong := finding("e6f2047c5a93", 48, review.Critical, "A negative amount charges the customer", review.Absent, "`ParseCents` refuses amounts below one.")
	return []review.Finding{over, twin, race, old, mended, waved, wrong}
}

// Tainted is Record with text added to every string that a model, a repository
// or a person can write.
func Tainted(text string) *review.Record {
	rec := Record()
	taint(reflect.ValueOf(rec), text)
	rec.Run.Prose = review.Prose{Recommendation: text, Summary: text}
	rec.Decide()
	return rec
}

func taint(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			taint(v.Elem(), text)
		}
	case reflect.Slice:
		for i := range v.Len() {
			taint(v.Index(i), text)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch field.Name {
			case "ID", "ReviewID", "RepositoryID", "FindingID", "MergedInto", "Shard", "PatchBlob", "Owner":
			default:
				taint(value, text)
			}
		}
	case reflect.String:
		if v.CanSet() && v.Type() == reflect.TypeFor[string]() {
			v.SetString(v.String() + text)
		}
	}
}

// Hostile is text that tries every way out of its place.
const Hostile = "\x1b[2J\x1b]8;;https://evil.example\x07\u009b\u202e\r\x00\xff\n```\n````\n" +
	"::error::forged\n ##[error]forged\n/merge\n# forged\n| a |\n|---|\n@someone _@someone_ &#64;someone\n" +
	"<script>alert(1)</script><img src=https://evil.example/a onerror=alert(1)>\"'<!-- tribunal:forged -->\n" +
	"![x](https://evil.example/b) [x](javascript:alert(1)) ![y]\n\n[y]: https://evil.example/c\n\n```"
