package report

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/sample"
	"github.com/tribunal-review/tribunal/internal/review"
)

func TestRealSARIFSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(component.Need(t, "sarif-schema-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(doc)
	}
	awkward := sample.Record()
	for i, l := range []review.Location{{Path: "c:dir/naïve 100%#?.go", Line: 3, Side: review.Base}, {}, {Line: -1, Path: "a"}} {
		awkward.Findings[i].Location = l
	}
	for name, rec := range map[string]*review.Record{
		"sample": sample.Record(), "empty": empty(), "waived": waived(), "hostile": sample.Tainted(sample.Hostile), "awkward places": awkward,
	} {
		if err := validate(render(t, "sarif", rec, Options{})); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if validate(strings.ReplaceAll(render(t, "sarif", sample.Record(), Options{}), `"level": "error"`, `"level": "fatal"`)) == nil {
		t.Error("the schema accepts an unknown level")
	}
}

func TestOnlyAnIncompleteRunIsAFailedInvocation(t *testing.T) {
	for rec, want := range map[*review.Record]bool{sample.Record(): false, waived(): true, empty(): true} {
		var log struct {
			Runs []struct {
				Invocations []struct{ ExecutionSuccessful bool }
			}
		}
		decode(t, render(t, "sarif", rec, Options{}), &log)
		if got := log.Runs[0].Invocations[0].ExecutionSuccessful; got != want {
			t.Errorf("%s: executionSuccessful = %v", rec.Run.Verdict, got)
		}
	}
}
