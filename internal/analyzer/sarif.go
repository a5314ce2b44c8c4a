package analyzer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Limits of one SARIF file. Each result in the change costs a part of a verifier's call.
const (
	maxSARIFBytes   = 64 << 20
	maxSARIFResults = 1000
	// maxSARIFObjects bounds memory, as an empty object takes a hundred times its size once read.
	maxSARIFObjects = 1_000_000
)

// sarifRun holds the parts of a SARIF 2.1.0 run that make claims.
type sarifRun struct {
	Tool struct {
		Driver     sarifComponent
		Extensions []sarifComponent
	}
	Invocations        []struct{ ExecutionSuccessful *bool }
	OriginalURIBaseIDs map[string]sarifArtifact
	Artifacts          []struct{ Location sarifArtifact }
	Results            []sarifResult
}

type sarifComponent struct {
	Name  string
	Rules []sarifRule
}

type sarifRule struct {
	ID, HelpURI          string
	ShortDescription     sarifMessage
	MessageStrings       map[string]sarifMessage
	DefaultConfiguration struct{ Level string }
	Properties           struct {
		SecuritySeverity any `json:"security-severity"`
	}
}

type sarifResult struct {
	RuleID                     string
	RuleIndex                  *int
	Rule                       struct{ ID string }
	Kind, Level, BaselineState string
	Message                    sarifMessage
	Suppressions               []sarifSuppression
	Fixes                      []struct{ Description sarifMessage }
	Locations                  []struct {
		PhysicalLocation struct {
			ArtifactLocation sarifArtifact
			Region           struct{ StartLine, EndLine int }
		}
	}
}

type sarifSuppression struct{ Status string }

type sarifMessage struct {
	Text, Markdown, ID string
	Arguments          []string
}

// SARIF reads a linter's results. Those on lines that the change adds become
// candidates, which are verified like a model's. Root is the repository's folder.
func SARIF(path, root string) (Analyzer, error) {
	runs, err := readSARIF(path)
	if err != nil {
		return Analyzer{}, fmt.Errorf("cannot read SARIF from %s: %w", path, err)
	}
	return Analyzer{Name: "sarif/" + filepath.Base(path), Run: func(_ context.Context, snap *snapshot.Snapshot, _ *graph.Graph) ([]review.Claim, error) {
		var (
			claims  []review.Claim
			failed  error
			results int
		)
		files := newChangedFiles(snap, root)
		for _, run := range runs {
			claims, results = append(claims, run.claims(files)...), results+len(run.Results)
			for _, i := range run.Invocations {
				if i.ExecutionSuccessful != nil && !*i.ExecutionSuccessful && len(run.Results) == 0 {
					failed = fmt.Errorf("%s says that %.60q failed to run: run it again", path, run.Tool.Driver.Name)
				}
			}
		}
		if len(claims) > maxSARIFResults {
			return nil, fmt.Errorf("%s has %d results in the change, and the limit is %d: turn off the linter's noisiest rules", path, len(claims), maxSARIFResults)
		}
		if failed == nil && len(claims) == 0 && results > 0 {
			// Paths that match no file look the same, and must not pass for a clean result.
			return nil, Skip{fmt.Sprintf("it holds %s, none of them open on an added line", review.Count(results, "result"))}
		}
		return claims, failed
	}}, nil
}

func readSARIF(path string) ([]sarifRun, error) {
	data, err := textfile.ReadUpTo(path, maxSARIFBytes)
	if err != nil {
		return nil, err
	}
	return parseSARIF(data)
}

func parseSARIF(data []byte) ([]sarifRun, error) {
	if err := textfile.CheckJSON(data, maxSARIFObjects); err != nil {
		return nil, fmt.Errorf("%w: run the linter on the changed files", err)
	}
	var log struct {
		Version string
		Runs    []sarifRun
	}
	if err := json.Unmarshal(data, &log); err != nil {
		return nil, fmt.Errorf("it is not SARIF 2.1.0 JSON: %w", err)
	}
	if log.Runs == nil || log.Version != "" && !strings.HasPrefix(log.Version, "2.") {
		return nil, fmt.Errorf(`it is not SARIF 2.1.0, which has "version" and "runs": ask the linter for that format`)
	}
	return log.Runs, nil
}

func (run sarifRun) claims(files *changedFiles) []review.Claim {
	rules := map[string]sarifRule{}
	for _, component := range append(slices.Clone(run.Tool.Extensions), run.Tool.Driver) {
		for _, rule := range component.Rules {
			rules[rule.ID] = rule
		}
	}
	var claims []review.Claim
	for _, result := range run.Results {
		where, ok := run.locate(result, files)
		if !ok || !result.stands() {
			continue
		}
		id := cmp.Or(result.RuleID, result.Rule.ID)
		if i := result.RuleIndex; id == "" && i != nil && 0 <= *i && *i < len(run.Tool.Driver.Rules) {
			id = run.Tool.Driver.Rules[*i].ID
		}
		rule := rules[id]
		message := cmp.Or(result.Message.words(rule), rule.ShortDescription.Text, "The linter reports a problem")
		c := review.Claim{
			Location: where, Title: title(id, message), Severity: result.severity(rule), Category: "lint",
			Body: cmp.Or(run.Tool.Driver.Name, "A linter") + ": " + frame.ClipWords(message, 4000),
		}
		if len(result.Fixes) > 0 {
			c.Fix = result.Fixes[0].Description.Text
		}
		if c.Fix == "" && rule.HelpURI != "" {
			c.Fix = "See " + rule.HelpURI
		}
		claims = append(claims, c)
	}
	return claims
}

// locate returns the first of a result's locations that the change adds. A result
// with no line is about its whole file.
func (run sarifRun) locate(result sarifResult, files *changedFiles) (review.Location, bool) {
	for _, l := range result.Locations {
		name, lines := files.find(run.path(l.PhysicalLocation.ArtifactLocation))
		region := l.PhysicalLocation.Region
		if region.StartLine == 0 {
			region.EndLine = 1 << 30
		}
		if line, ok := lines.first(region.StartLine, region.EndLine); ok {
			return at(name, line, lines[line]), true
		}
	}
	return review.Location{}, false
}

// stands reports whether a result is a problem that is still there and not suppressed.
func (r sarifResult) stands() bool {
	return !slices.Contains([]string{"pass", "notapplicable"}, keyword(r.Kind)) && keyword(r.BaselineState) != "absent" &&
		!slices.ContainsFunc(r.Suppressions, func(s sarifSuppression) bool { return s.Status == "" || keyword(s.Status) == "accepted" })
}

// severity follows a security rule's CVSS score, else the level. One that is missing or unknown is a warning.
func (r sarifResult) severity(rule sarifRule) review.Severity {
	score, _ := strconv.ParseFloat(fmt.Sprint(rule.Properties.SecuritySeverity), 64)
	level := cmp.Or(keyword(r.Level), keyword(rule.DefaultConfiguration.Level))
	switch {
	case slices.Contains([]string{"informational", "open", "review"}, keyword(r.Kind)):
		return review.Low
	case score >= 9:
		return review.Critical
	case score >= 7, score == 0 && level == "error":
		return review.High
	case score >= 4, score == 0 && level != "note" && level != "none":
		return review.Medium
	default:
		return review.Low
	}
}

func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// words is a message's text, looked up in its rule if need be, with its arguments filled in.
func (m sarifMessage) words(rule sarifRule) string {
	var pairs []string
	for i, argument := range m.Arguments {
		pairs = append(pairs, fmt.Sprintf("{%d}", i), frame.ClipWords(argument, 300))
	}
	text := cmp.Or(m.Text, m.Markdown, rule.MessageStrings[m.ID].Text)
	return strings.TrimSpace(strings.NewReplacer(pairs...).Replace(frame.ClipWords(text, 4000)))
}
