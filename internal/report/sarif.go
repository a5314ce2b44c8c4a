package report

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/review"
)

// sarif writes SARIF 2.1.0 with one result for each open finding.
func sarif(rec *review.Record, _ Options) ([]byte, error) {
	run := &rec.Run
	rules, results := []object{}, []object{}
	var ruleIDs []string
	for _, d := range diagnostics(rec) {
		if !slices.Contains(ruleIDs, d.rule) {
			ruleIDs, rules = append(ruleIDs, d.rule), append(rules, sarifRule(rec, d.rule))
		}
		results = append(results, sarifResult(d, slices.Index(ruleIDs, d.rule)))
	}
	notifications := []object{}
	notify := func(level string, texts []string) {
		for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
			notifications = append(notifications, object{"level": level, "message": sarifText(text)})
		}
	}
	if run.Verdict == review.Incomplete {
		notify("error", run.Reasons)
	}
	notify("note", notices(run))
	return JSON(object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":    object{"driver": object{"name": "tribunal", "rules": rules}},
			"results": results,
			"invocations": []object{{
				"executionSuccessful":        run.Verdict != review.Incomplete,
				"exitCode":                   run.Verdict.ExitCode(),
				"toolExecutionNotifications": notifications,
			}},
			"properties": object{
				"verdict": run.Verdict, "reasons": orEmpty(run.Reasons), "summary": run.Summary, "review_id": run.ReviewID,
				"run_id": run.ID, "base": run.Snapshot.Base, "head": run.Snapshot.Head, "suppressed": run.Counts.Suppressed,
			},
		}},
	})
}

func sarifRule(rec *review.Record, id string) object {
	summary := "Raised by " + id
	for _, l := range rec.Plan.Lenses {
		if l.ID == id {
			summary = cmp.Or(l.Summary, summary)
		}
	}
	return object{"id": id, "shortDescription": object{"text": summary}}
}

func sarifResult(d diagnostic, ruleIndex int) object {
	message := sarifText(d.Title + "\n\n" + d.text())
	message["markdown"] = AuthorText(d.Finding)
	result := object{
		"ruleId": d.rule, "ruleIndex": ruleIndex, "level": d.level("note"), "message": message,
		"partialFingerprints": object{"tribunal/v1": d.fingerprint},
		"properties": object{
			"id": d.ID, "severity": d.Severity, "status": d.Status, "since": d.Since, "blocks": d.Blocks, "raised_by": d.RaisedBy,
		},
	}
	if d.Path != "" {
		result["locations"] = []object{sarifLocation(d.Location)}
	}
	var related []object
	for _, l := range d.Related {
		if l.Path != "" {
			location := sarifLocation(l)
			location["id"] = len(related)
			related = append(related, location)
		}
	}
	if related != nil {
		result["relatedLocations"] = related
	}
	return result
}

// sarifText is a message in which nothing is a link: SARIF reads "[text](target)" as one even in plain text.
func sarifText(text string) object {
	return object{"text": strings.ReplaceAll(Plain(text), "](", "]"+invisible+"(")}
}

func sarifLocation(l review.Location) object {
	uri := url.URL{Path: strings.TrimLeft(l.Path, "/")}
	region := object{"startLine": 1}
	if l.Line > 0 && l.Side != review.Base {
		region = object{"startLine": l.Line, "endLine": l.Last()}
	}
	return object{"physicalLocation": object{
		"artifactLocation": object{"uri": uri.String(), "uriBaseId": "%SRCROOT%"},
		"region":           region,
	}}
}
