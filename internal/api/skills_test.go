package api

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/store"
)

var update = flag.Bool("update", false, "rewrite docs/api-reference.md")

var examplePattern = regexp.MustCompile("(?s)([^\n]*(?:\n[^\n`]+)*)\n\n```http\n(\\w+) (\\S+)\n(.*?)```")

// follow makes every example call of a page, as served. before runs ahead of each.
func (w *world) follow(page string, before func(path string)) {
	examples := examplePattern.FindAllStringSubmatch(page, -1)
	if len(examples) == 0 || len(examples) != strings.Count(page, "```http") {
		w.t.Fatalf("found %d examples in:\n%s", len(examples), page)
	}
	for _, example := range examples {
		before(example[3])
		agent := "bot"
		if strings.Contains(example[1], "A person ") {
			agent = ""
		}
		path := os.Expand(example[3], w.variable)
		if status, answer := w.raw(example[2], path, os.Expand(example[4], w.variable), AgentHeader, agent); status >= http.StatusMultipleChoices {
			w.t.Fatalf("%s %s: %d %s", example[2], path, status, answer)
		}
	}
}

func (w *world) latest() *review.Record {
	return must(w.Store.Record(w.t.Context(), must(w.Store.Runs(w.t.Context(), store.RunFilter{}))[0].ID))
}

// variable gives the id that a reader would have from an earlier answer.
func (w *world) variable(name string) string {
	if name == "HEAD" {
		return strings.TrimSpace(w.repo.Git("rev-parse", "HEAD"))
	}
	r := w.latest()
	switch name {
	case "RUN":
		return r.Run.ID
	case "REVIEW":
		return r.Review.ID
	case "FINDING":
		return r.Findings[0].ID
	case "ASSIGNMENT":
		return assignmentFor(r.Assignments, "general")
	case "VERIFY":
		return r.Findings[0].Verifying
	}
	return must(store.Items[store.Item](w.t.Context(), w.Store, store.ItemFilter{Kind: store.Kind(strings.ToLower(name)), ReviewID: r.Review.ID}))[0].ID
}

func (w *world) skill(name string) string {
	return call[Skill](w, w.agent, "read_skill", SkillName{name}).Text
}

func TestEveryServedExampleRuns(t *testing.T) {
	followed := map[string]bool{}
	follow := func(w *world, name string, before func(string)) {
		followed[name] = true
		w.follow(w.skill(name), before)
	}
	w := newWorld(t, withPanel(t, model.Options{})...)
	for _, name := range []string{"overview", "api", "provenance"} {
		follow(w, name, func(string) {})
	}
	equal(t, "verdict after the overview's dismissal", w.latest().Run.Verdict, review.Clean)

	w = newWorld(t)
	follow(w, "orchestrator", func(path string) {
		if strings.Contains(path, "/assignments?") {
			follow(w, "lens-reviewer", func(string) {})
		}
	})
	r := w.latest()
	f := r.Findings[0]
	equal(t, "after the orchestrator", []any{r.Run.Verdict, f.Status, f.Number, f.Triage.FollowUp}, []any{review.Blocked, review.Confirmed, 1, review.Ticketed})
	equal(t, "skills followed", len(followed), len(call[SkillList](w, w.agent, "list_skills", nil).Skills))
}

func TestTheManualsExamplesRun(t *testing.T) {
	w := newWorld(t, withPanel(t, model.Options{})...)
	w.follow(string(must(os.ReadFile("../../docs/api.md"))), func(string) {})
	equal(t, "section", w.latest().Findings[0].Section, "blockers")
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/api-reference.md"
	want := "# API reference\n\nGenerated from the table of operations by `go test ./internal/api -run Reference -update`. " +
		"[api.md](api.md) explains how to call them; `/api/openapi.json` has the schema of each answer.\n\n" + New(Options{}).Reference()
	if *update {
		ok(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if string(must(os.ReadFile(path))) != want {
		t.Errorf("%s is out of date: run go test ./internal/api -run Reference -update", path)
	}
}

func TestOpenAPIHasEveryOperationAndNoLooseReference(t *testing.T) {
	w := newWorld(t)
	status, text := w.raw("GET", "/api/openapi.json", "")
	equal(t, "status", status, http.StatusOK)
	var document struct {
		Paths      map[string]map[string]struct{ OperationID string }
		Components struct{ Schemas map[string]json.RawMessage }
	}
	ok(t, json.Unmarshal([]byte(text), &document))
	for _, op := range w.Specs() {
		equal(t, op.Route, document.Paths[op.Path()][strings.ToLower(op.Method())].OperationID, op.Name)
	}
	for _, reference := range regexp.MustCompile(schemaPrefix+`([^"]*)`).FindAllStringSubmatch(text, -1) {
		if document.Components.Schemas[reference[1]] == nil {
			t.Errorf("no schema is named %s", reference[1])
		}
	}
}
