package analyzer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func sarif(t *testing.T, text string) (Analyzer, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lint.sarif")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return SARIF(path, "/repo")
}

func sarifLog(artifact, region, rest string) string {
	return fmt.Sprintf("\ufeff"+`{"version":"2.1.0","runs":[{
		"tool":{"driver":{"name":"lint","rules":[
			{"id":"R1","defaultConfiguration":{"level":"error"},"messageStrings":{"m":{"text":"{0} is unused. Remove it."}}},
			{"id":"R2","properties":{"security-severity":"9.1"}}]}},
		"originalUriBaseIds":{"ROOT":{"uri":"file:///repo/"},"SRC":{"uri":"src/","uriBaseId":"ROOT"},"LOOP":{"uri":"x/","uriBaseId":"LOOP"}},
		"artifacts":[{"location":{"uri":"src/a b.go"}}],
		"results":[{"locations":[{"physicalLocation":{"artifactLocation":{%s},"region":{%s}}}]%s}]}]}`, artifact, region, rest)
}

func TestSARIF(t *testing.T) {
	snap := freeze(t, files{"src/a b.go": "old\n", "other/src/a b.go": "old\n"}, files{"src/a b.go": "old\nnew\n"})
	check := func(want, artifact, region, rest string) {
		t.Helper()
		a, err := sarif(t, sarifLog(artifact, region, rest))
		if err != nil || a.Facts {
			t.Fatalf("%+v, %v", a, err)
		}
		claims, err := a.Run(t.Context(), snap, nil)
		if want == "" {
			if _, skipped := errors.AsType[Skip](err); !skipped || len(claims) > 0 {
				t.Errorf("%s %s%s: got %+v, %v; want a skip", artifact, region, rest, claims, err)
			}
		} else {
			expect(t, claims, err, "src/a b.go:2 "+want)
		}
	}
	const here, added = `"index":0`, `"startLine":2`
	for _, uri := range []string{"src/a%20b.go", "./src/a b.go", "file:///repo/src/a%20b.go", "/ci/work/src/a b.go", `C:\\work\\src\\a b.go`, "a b.go"} {
		check("medium", `"uri":"`+uri+`"`, added, "")
	}
	for _, uri := range []string{"other/src/a b.go", "/ci/other/src/a b.go", "../../etc/passwd", "", "b.go"} {
		check("", `"uri":"`+uri+`"`, added, "")
	}
	check("medium", `"uri":"a b.go","uriBaseId":"SRC"`, added, "")
	check("medium", `"uri":"src/a b.go","uriBaseId":"%SRCROOT%"`, added, "")
	check("", `"uri":"a b.go","uriBaseId":"LOOP"`, added, "")
	check("", `"index":7`, added, "")
	check("", here, `"startLine":1`, "")
	check("medium", here, `"startLine":1,"endLine":2000000000`, "")
	check("medium", here, "", "")
	for rest, want := range (files{
		`"level":"error"`: "high", `"level":" Error"`: "high", `"level":"fatal"`: "medium", `"level":"error","kind":"Fail"`: "high",
		`"level":"note"`: "low", `"ruleIndex":0`: "high", `"ruleId":"R1","level":"warning"`: "medium", `"ruleId":"R2"`: "critical",
		`"kind":"pass"`: "", `"baselineState":"absent"`: "", `"suppressions":[{"kind":"inSource"}]`: "", `"suppressions":[{"status":"rejected"}]`: "medium",
	}) {
		check(want, here, added, ","+rest)
	}

	a, _ := sarif(t, sarifLog(here, added, `,"ruleId":"R1","message":{"id":"m","arguments":["x"]}`))
	if claims, _ := a.Run(t.Context(), snap, nil); len(claims) != 1 || claims[0].Title != "x is unused (R1)" || claims[0].Quote != "new" {
		t.Errorf("got %+v", claims)
	}
	a, _ = sarif(t, `{"runs":[{"invocations":[{"executionSuccessful":false}]}]}`)
	if _, err := a.Run(t.Context(), snap, nil); err == nil {
		t.Error("a linter that failed to run passed")
	}
}

func TestSARIFPathsMatchHoweverAccentsAreWritten(t *testing.T) {
	snap := freeze(t, files{"x": "x\n"}, files{"src/caf\u00e9.go": "new\n"})
	for _, uri := range []string{"src/cafe\u0301.go", "file:///repo/src/cafe%CC%81.go", "cafe\u0301.go"} {
		a, _ := sarif(t, sarifLog(`"uri":"`+uri+`"`, `"startLine":1`, ""))
		claims, err := a.Run(t.Context(), snap, nil)
		expect(t, claims, err, "src/caf\u00e9.go:1 medium")
	}
}

func FuzzSARIF(f *testing.F) {
	f.Add([]byte(strings.TrimPrefix(sarifLog(`"index":0`, `"startLine":2`, `,"ruleIndex":0,"message":{"id":"m","arguments":["x"]}`), "\ufeff")))
	f.Add([]byte(`{"runs":[{"results":[{"ruleIndex":-1,"locations":[{}]}]}]}`))
	snap := freeze(f, files{"src/a b.go": "old\n"}, files{"src/a b.go": "old\nnew\n"})
	f.Fuzz(func(t *testing.T, data []byte) {
		runs, _ := parseSARIF(data)
		for _, run := range runs {
			for _, c := range run.claims(newChangedFiles(snap, "/repo")) {
				if c.Where() != "src/a b.go:2" || c.Severity.Rank() == 0 {
					t.Fatalf("a claim at %s, of severity %q", c.Where(), c.Severity)
				}
			}
		}
	})
}

func FuzzLinterOutput(f *testing.F) {
	f.Add([]byte(`{"comments":[{"line":1,"endLine":1,"code":2086,"level":"error","message":"Quote it. Now."}]}`))
	f.Add([]byte(`[{"line":3,"kind":"job-needs","message":"no such job"}]`))
	f.Fuzz(func(t *testing.T, output []byte) {
		for _, l := range []linter{shellCheck(), actionlint()} {
			remarks, _ := l.parse(output)
			for _, r := range remarks {
				if text := title(r.rule, r.message); r.severity.Rank() == 0 || !utf8.ValidString(text) {
					t.Fatalf("%q, of severity %q", text, r.severity)
				}
			}
		}
	})
}

func TestWhatIsNotSARIFIsRefused(t *testing.T) {
	for _, text := range []string{"", "{}", "[]", "null", `{"version":"1.0.0","runs":[]}`, `{"runs":[{"results":[`} {
		if _, err := sarif(t, text); err == nil || !strings.Contains(err.Error(), "lint.sarif: it is not SARIF") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestTooManyObjectsAreRefused(t *testing.T) {
	if _, err := sarif(t, `{"runs":[{"results":[`+strings.Repeat("{},", maxSARIFObjects)+`{}]}]}`); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}
