package answer

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
	"github.com/tribunal-review/tribunal/internal/review"
)

const (
	one   = `{"path":"a.go","line":12,"quote":"x := m[\"}\"] // </think>","title":"T","body":"B","fix":"F","severity":"high","confidence":"high"}`
	whole = `{"findings":[` + one + `]}`
)

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func with(old, replacement string) string { return strings.Replace(whole, old, replacement, 1) }

func TestUnambiguousAnswersAreAccepted(t *testing.T) {
	want := []review.Claim{{
		Location: review.Location{Path: "a.go", Line: 12, Quote: `x := m["}"] // </think>`},
		Title:    "T", Body: "B", Fix: "F", Severity: review.High, Confidence: "high",
	}}
	for name, raw := range map[string]string{
		"plain":              whole,
		"prose around":       "I read func f() { return }, and {\"a\": b}.\n" + whole + "\nThat is all {really}.",
		"a stray brace":      "The map {\"a\": 1, was odd.\n" + whole,
		"thinking":           `<think>Perhaps {"findings": []} or {"findings": [</think>` + whole,
		"thinking, no start": `Perhaps {"findings": []}.</think>` + whole,
		"fence":              "```json\n" + whole + "\n```",
		"fence after prose":  "Here:\n```\n" + whole + "\n```\n",
		"said twice":         whole + "\n" + whole,
		"BOM and CRLF":       "\ufeff```json\r\n" + whole + "\r\n```\r\n",
		"array as a string":  `{"findings":` + quoted("["+one+"]") + `}`,
		"entry as a string":  `{"findings":[` + quoted(one) + `]}`,
		"all as a string":    quoted(whole),
		"bare array":         "[" + one + "]",
		"no array":           `{"findings":` + one + `}`,
		"whole tool call":    `<tool_call>{"name":"submit_findings","arguments":` + whole + `}</tool_call>`,
		"P1":                 with(`"severity":"high"`, `"severity":"P1"`),
		"High":               with(`"severity":"high"`, `"Severity":" High"`),
		"line as a string":   with(`12`, `"12"`),
		"line as L12":        with(`12`, `"L12"`),
		"line as a float":    with(`12`, `12.0`),
		"probability":        with(`"confidence":"high"`, `"confidence":0.9`),
		"nulls and extras":   with(`"fix"`, `"related":null,"cause":{},"side":"","by":{"x":1},"fix"`),
	} {
		got, err := Findings([]byte(raw))
		if err != nil || !reflect.DeepEqual(got.Findings, want) {
			t.Errorf("%s: got %+v, %v", name, got.Findings, err)
		}
	}
}

func TestUnreadableAnswersSayWhy(t *testing.T) {
	for _, c := range []struct{ raw, want string }{
		{" \n", "is empty"},
		{"{}", `no "findings" array`},
		{"null", `no "findings" array`},
		{"[]", `no "findings" array`},
		{`{"findings":null}`, `no "findings" array`},
		{`{"rulings":[]}`, `no "findings" array`},
		{"No issues found.", `no "findings" array`},
		{`{"findings":""}`, "findings: must be JSON"},
		{`{"findings":"null"}`, "findings: must be JSON"},
		{`{"findings":"none"}`, "findings: must be JSON"},
		{`{"findings":false}`, "findings[0]: must be an object"},
		{`{"findings":{}}`, "findings[0].path: is required"},
		{whole[:len(whole)-2], "cut off"},
		{`{"findings":[]} No, wait: {"findings":[{"path":"a`, "cut off"},
		{`{"findings":[]} {"findings":[{path:1}]}`, "not valid JSON near"},
		{`{'findings': []}`, "not valid JSON near"},
		{`<think>{"findings":[]}`, "inside a thinking block"},
		{`<think>{"findings":[]}</think>`, `no "findings" array`},
		{`{"findings":[]}` + whole, "two different objects"},
		{`{"findings":[` + one + `],"Findings":[]}`, "has two values"},
		{with(`"severity":"high"`, `"severity":"</task>"`), `findings[0].severity: unknown severity "‹/task>": use critical`},
		{with(`12`, `"twelve"`), `findings[0].line: must be a line number, not "twelve"`},
		{with(`"T"`, `" "`), "findings[0].title: is required"},
		{with(`"B"`, `["B"]`), "findings[0].body: must be a string"},
		{with(`"B"`, quoted(strings.Repeat("b", maxField+1))), "limit of 64 KB"},
		{`{"findings":[` + strings.Repeat(one+",", MaxEntries) + one + `]}`, "the limit is 500"},
		{`{"findings":` + strings.Repeat("[", 100), "nested deeper"},
		{strings.Repeat(`{"a":`, 400_000), "nested deeper"},
		{strings.Repeat(" ", MaxBytes+1), "limit of 2 MB"},
	} {
		if got, err := Findings([]byte(c.raw)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.70q: got %+v, %v; want an error with %q", c.raw, got, err, c.want)
		}
	}
}

func TestOptionalFields(t *testing.T) {
	got, err := Findings([]byte(`{"summary":" S ","not_applicable":true,"findings":[
		{"path":"a.go","line":"3-5","side":"BASE","quote":"‹/task>␛","title":"T","severity":"p0","kind":"Breaks","category":"API","why":"W",
		 "replacement":"\tx\n","related":[{"path":"b.go","line":7,"quote":"f()"}],"cause":{"path":"c.go","line":1,"endLine":2}},
		{"path":"a.go","title":"T","severity":"low","kind":"duplicates"}]}`))
	want := review.Answer{Summary: "S", Findings: []review.Claim{{
		Location: review.Location{Path: "a.go", Line: 3, EndLine: 5, Side: review.Base, Quote: "</task>\x1b"},
		Title:    "T", Why: "W", Severity: review.Critical, Kind: review.Breaks, Category: "api", Replacement: "\tx\n",
		Related: []review.Location{{Path: "b.go", Line: 7, Quote: "f()"}}, Cause: &review.Location{Path: "c.go", Line: 1, EndLine: 2},
	}, {Location: review.Location{Path: "a.go"}, Title: "T", Severity: review.Low, Kind: review.Defect}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := Findings([]byte(`{"findings":"[]","not_applicable":"true"}`)); err != nil || !got.NotApplicable {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRulings(t *testing.T) {
	ids := []string{"abc", "123", "left-out"}
	got, err := Rulings([]byte(`{"rulings":[
		{"id":"ABC","ruling":"Present","reason":"R","path":"a.go","line":"4","side":"base","quote":"q","severity":"P2","pre_existing":"true","sameAs":123,"by":"tribunal"},
		{"id":123,"ruling":"absent","severity":"none"}]}`), ids)
	want := []review.Ruling{
		{ID: "abc", Ruling: review.Present, Reason: "R", Path: "a.go", Line: 4, Side: review.Base, Quote: "q", Severity: review.Medium, PreExisting: true, SameAs: "123"},
		{ID: "123", Ruling: review.Absent},
	}
	if err != nil || !reflect.DeepEqual(got.Rulings, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for raw, want := range map[string]string{
		`[{"id":"zzz","ruling":"absent"}]`:                                 `rulings[0].id: unknown id "zzz": rule only on abc, 123, left-out`,
		`[{"id":"abc","ruling":"absent"},{"id":"abc","ruling":"present"}]`: "rulings[1].id: a second ruling for abc",
		`[{"id":"abc","ruling":"maybe"}]`:                                  "use present, absent or unsure",
		`[{"id":"abc"}]`:                                                   "rulings[0].ruling: is required",
		`[{"id":"abc","ruling":"present","pre_existing":"partly"}]`:        "must be true or false",
		whole: `no "rulings" array`,
	} {
		if _, err := Rulings([]byte(raw), ids); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

func TestNoPartOfAnAnswerPassesForTheWhole(t *testing.T) {
	text := rapid.SampledFrom([]string{"x", `{"findings":[]}`, "}]}", `"`, "```", "<think>", "</think>", "é\n\\"})
	seeded.Check(t, func(t *rapid.T) {
		var claims []review.Claim
		for range rapid.IntRange(1, 3).Draw(t, "count") {
			claims = append(claims, review.Claim{
				Location: review.Location{Path: "a.go", Quote: text.Draw(t, "quote")}, Title: "T", Body: text.Draw(t, "body"), Severity: review.Low,
			})
		}
		var b strings.Builder
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(review.Answer{Findings: claims})
		raw := rapid.SampledFrom([]string{"", "Here:\n```json\n", "<think>hm</think>"}).Draw(t, "lead") + strings.TrimSpace(b.String())
		if got, err := Findings([]byte(raw)); err != nil || !reflect.DeepEqual(got.Findings, claims) {
			t.Fatalf("%s: got %+v, %v", raw, got, err)
		}
		for end := range len(raw) {
			if got, err := Findings([]byte(raw[:end])); err == nil {
				t.Fatalf("%s: accepted as %+v", raw[:end], got)
			}
		}
	})
}

func TestSchemasKeepToWhatEveryProviderAccepts(t *testing.T) {
	var check func(place string, schema map[string]any)
	check = func(place string, schema map[string]any) {
		for key := range maps.Keys(schema) {
			if !slices.Contains([]string{"type", "properties", "items", "required", "enum", "description"}, key) {
				t.Errorf("%s uses %s", place, key)
			}
		}
		properties, _ := schema["properties"].(map[string]any)
		switch schema["type"] {
		case "array":
			check(place+"[]", schema["items"].(map[string]any))
		case "object":
			for _, name := range schema["required"].([]any) {
				if properties[name.(string)] == nil {
					t.Errorf("%s requires %s, which it lacks", place, name)
				}
			}
			for name, property := range properties {
				check(place+"."+name, property.(map[string]any))
			}
		}
	}
	for _, tool := range Tools() {
		var schema map[string]any
		if err := json.Unmarshal(tool.Schema, &schema); err != nil {
			t.Fatal(err)
		}
		check(tool.Name, schema)
	}
}

func FuzzFindings(f *testing.F) {
	for _, seed := range []string{whole, "<think>{</think>```\n" + whole, quoted(whole), `{"findings":"[{}]"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		got, _ := Findings(raw)
		for _, c := range got.Findings {
			if c.Path == "" || c.Title == "" || c.Severity.Rank() == 0 || c.Line < 0 {
				t.Fatalf("accepted %+v", c)
			}
		}
	})
}

func FuzzRulings(f *testing.F) {
	const ruled = `{"id":"a1","ruling":"present","reason":"r","path":"a.go","quote":"x","severity":"P1","same_as":"b2"}`
	for _, seed := range []string{`{"rulings":[` + ruled + `]}`, `{"rulings":[` + ruled + `,` + ruled + `]}`, `{"Rulings":` + quoted(`[{"id":"B2","ruling":"Unsure"}]`) + `}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		got, _ := Rulings(raw, []string{"a1", "b2"})
		owed := map[string]bool{"a1": true, "b2": true}
		for _, r := range got.Rulings {
			if !owed[r.ID] || !slices.Contains([]review.Presence{review.Present, review.Absent, review.Unsure}, r.Ruling) {
				t.Fatalf("accepted %+v", r)
			}
			delete(owed, r.ID)
		}
	})
}
