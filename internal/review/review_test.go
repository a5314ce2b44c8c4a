package review_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
)

// record is a finished run whose one hunk was read.
func record(findings ...review.Finding) *review.Record {
	return &review.Record{
		Run: review.Run{State: review.Finished, Rules: review.Rules{FailOn: review.High}, Snapshot: review.Snapshot{Head: "h"}},
		Plan: &review.Plan{
			Files: []review.File{{Path: "a.go"}}, Shards: []review.Shard{{ID: "s"}}, Ledger: []review.Hunk{{Path: "a.go", Shard: "s"}},
		},
		Assignments: []review.Assignment{{Kind: review.Find, Lens: review.Generalist, Shard: "s", Reviewer: "m", Status: review.Complete}},
		Findings:    findings,
	}
}

func finding(id string, severity review.Severity, ruling review.Presence) review.Finding {
	f := review.Finding{ID: id, Claim: review.Claim{Severity: severity}}
	if ruling != "" {
		f.Ruling = &review.Ruling{Ruling: ruling}
	}
	return f
}

func TestVerdict(t *testing.T) {
	fail := func(r *review.Record) { r.Assignments[0].Status = review.Failed }
	waive := func(head string, gaps []string) func(*review.Record) {
		return func(r *review.Record) { r.Review.Waivers = []review.Waiver{{Head: head, Gaps: gaps}} }
	}
	has := func(f review.Finding) func(*review.Record) {
		return func(r *review.Record) { r.Findings = append(r.Findings, f) }
	}
	exclude := func(r *review.Record) {
		r.Plan.Files[0].Excluded, r.Plan.Ledger, r.Assignments = "lockfile", nil, nil
	}
	type changes = []func(*review.Record)
	for name, c := range map[string]struct {
		changes changes
		want    review.Verdict
	}{
		"nothing found":         {nil, review.Clean},
		"confirmed":             {changes{has(finding("a", review.High, review.Present))}, review.Blocked},
		"contested":             {changes{has(finding("a", review.Critical, review.Unsure))}, review.Blocked},
		"unverified":            {changes{has(finding("a", review.High, ""))}, review.Blocked},
		"rejected":              {changes{has(finding("a", review.High, review.Absent))}, review.Clean},
		"below the threshold":   {changes{has(finding("a", review.Medium, review.Present))}, review.Clean},
		"advice":                {changes{has(review.Finding{Claim: review.Claim{Severity: review.Low}, Curation: review.Curation{Blocking: true}})}, review.Clean},
		"fail on none":          {changes{has(finding("a", review.Critical, review.Present)), func(r *review.Record) { r.Run.Rules.FailOn = review.None }}, review.Clean},
		"failure over blocked":  {changes{fail, has(finding("a", review.High, review.Present))}, review.Incomplete},
		"owed a ruling":         {changes{has(review.Finding{Owed: true, Claim: review.Claim{Severity: review.Low}})}, review.Incomplete},
		"skipped generalist":    {changes{func(r *review.Record) { r.Assignments[0].Status = review.Skipped }}, review.Incomplete},
		"still running":         {changes{func(r *review.Record) { r.Run.State = review.Underway }, waive("h", nil)}, review.Incomplete},
		"waived":                {changes{fail, waive("h", nil)}, review.Clean},
		"waived yet blocked":    {changes{fail, waive("h", nil), has(finding("a", review.High, review.Present))}, review.Blocked},
		"waived another head":   {changes{fail, waive("other", nil)}, review.Incomplete},
		"waived other gaps":     {changes{fail, waive("h", []string{"something else"})}, review.Incomplete},
		"empty":                 {changes{exclude, func(r *review.Record) { r.Plan.Files = nil }}, review.OutOfScope},
		"all excluded":          {changes{exclude}, review.OutOfScope},
		"a secret in exclusion": {changes{exclude, has(review.Finding{Fact: true, Claim: review.Claim{Severity: review.Critical}})}, review.Blocked},
	} {
		r := record()
		for _, change := range c.changes {
			change(r)
		}
		if r.Decide(); r.Run.Verdict != c.want || len(r.Run.Reasons) == 0 {
			t.Errorf("%s: %s %q, want %s", name, r.Run.Verdict, r.Run.Reasons, c.want)
		}
	}
}

func TestMergingNeverOpensTheGateAndDecidingTwiceChangesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var apart, merged []review.Finding
		n := rapid.IntRange(1, 5).Draw(t, "findings")
		for i := range n {
			f := finding(fmt.Sprint(i), rapid.SampledFrom(review.Severities()).Draw(t, "severity"),
				rapid.SampledFrom([]review.Presence{"", review.Present, review.Absent, review.Unsure}).Draw(t, "ruling"))
			apart = append(apart, f)
			f.MergedInto = fmt.Sprint(rapid.IntRange(0, n+1).Draw(t, "into"))
			merged = append(merged, f)
		}
		a, m := record(apart...), record(merged...)
		a.Decide()
		m.Decide()
		if a.Run.Verdict != m.Run.Verdict {
			t.Fatalf("%s apart, %s merged", a.Run.Verdict, m.Run.Verdict)
		}
		once := slices.Clone(m.Findings)
		if m.Decide(); !reflect.DeepEqual(once, m.Findings) {
			t.Fatalf("once %+v\ntwice %+v", once, m.Findings)
		}
	})
}

func TestParseSeverity(t *testing.T) {
	for text, want := range map[string]review.Severity{"P0": review.Critical, " High ": review.High, "p2": review.Medium, "LOW": review.Low, "p4": "", "none": ""} {
		if got, err := review.ParseSeverity(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
