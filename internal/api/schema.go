package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/tribunal-review/tribunal/internal/review"
)

// scales lists the values of each closed set of words, once for schemas,
// validation and get_config.
func scales() map[string]scale {
	return map[string]scale{
		"severity":          scaleOf(review.Severities()...),
		"status":            scaleOf(review.Statuses()...),
		"dismissal":         scaleOf(review.Dismissals()...),
		"priority":          scaleOf[Priority]("R0", "R1", "R2", "R3"),
		"confidence":        scaleOf[Confidence]("high", "medium", "low"),
		"audience":          scaleOf(review.ForReviewer, review.ForAuthor),
		"side":              scaleOf(review.Head, review.Base),
		"post":              scaleOf(review.Held, review.Staged, review.Posted),
		"follow_up":         scaleOf(review.FollowUpNone, review.Wanted, review.Ticketed),
		"anchor":            scaleOf(review.Active, review.Moved, review.Stale),
		"since":             scaleOf(review.New, review.StillPresent, review.NowResolved),
		"ruling":            scaleOf(review.Present, review.Absent, review.Unsure),
		"assignment_status": scaleOf(review.Pending, review.Running, review.Complete, review.Failed, review.Skipped),
		"outcome":           scaleOf(review.HasFindings, review.NoFindings, review.Inapplicable),
		"verdict":           scaleOf(review.Incomplete, review.Blocked, review.Clean, review.OutOfScope),
	}
}

// Priority says how much a person must look: R0 most, R3 least.
type Priority string

// Confidence says how sure a reviewer is.
type Confidence string

type scale struct {
	word, schema reflect.Type
	values       []any
}

func scaleOf[T ~string](values ...T) scale {
	s := scale{word: reflect.TypeFor[T](), schema: reflect.TypeFor[oneOf[T]]()}
	for _, v := range values {
		s.values = append(s.values, string(v))
	}
	return s
}

// oneOf stands in for T when huma makes a schema.
type oneOf[T any] struct{}

func (oneOf[T]) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, s := range scales() {
		if s.word == reflect.TypeFor[T]() {
			schema.Enum = s.values
		}
	}
	return schema
}

// Severity is a severity as input may spell it.
type Severity string

// Schema implements huma.SchemaProvider.
func (Severity) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: append(scales()["severity"].values, "P0", "P1", "P2", "P3")}
}

// UnmarshalText turns P0 to P3 into names.
func (s *Severity) UnmarshalText(text []byte) error {
	severity, err := review.ParseSeverity(string(text))
	*s = Severity(severity)
	return err
}

// Link is an http or https address.
type Link string

// Schema implements huma.SchemaProvider.
func (Link) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "uri", MaxLength: new(2000)}
}

// UnmarshalText refuses an address that a page could not link to safely.
func (l *Link) UnmarshalText(text []byte) error {
	address, err := url.Parse(string(text))
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return fmt.Errorf("%q is not an http or https URL", text)
	}
	*l = Link(address.String())
	return nil
}

const schemaPrefix = "#/components/schemas/"

// strictCasing has huma refuse "Run_ID". Go's decoder would take it for run_id,
// in place of the value that the caller's right was checked against.
var strictCasing sync.Once

func newRegistry() huma.Registry {
	strictCasing.Do(func() { huma.ValidateStrictCasing = true })
	names := map[string]reflect.Type{}
	registry := huma.NewMapRegistry(schemaPrefix, func(t reflect.Type, hint string) string {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		name := huma.DefaultSchemaNamer(t, hint)
		if t.Kind() != reflect.Struct {
			return name
		}
		// Two packages may use one name.
		for names[name] != nil && names[name] != t {
			name += "_"
		}
		names[name] = t
		return name
	})
	for name, s := range scales() {
		// A run's fail_on is a severity too, and may be "none".
		if name != "severity" {
			registry.RegisterTypeAlias(s.word, s.schema)
		}
	}
	return registry
}

// object decodes an input. Nothing at all counts as an empty object.
func object(raw []byte) (map[string]any, error) {
	var fields map[string]any
	if raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\uFEFF"))); len(raw) > 0 {
		if err := json.Unmarshal(raw, &fields); err != nil {
			return nil, Invalid("the input must be one JSON object: %v", err)
		}
	}
	if fields == nil {
		fields = map[string]any{}
	}
	return fields, nil
}

func (s *Server) validate(op *Operation, fields map[string]any) error {
	var result huma.ValidateResult
	huma.Validate(s.registry, op.inputSchema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, fields, &result)
	if len(result.Errors) == 0 {
		return nil
	}
	const mostShown = 20
	var faults, names []string
	for _, err := range result.Errors[:min(len(result.Errors), mostShown)] {
		fault := err.(*huma.ErrorDetail) //nolint:errorlint // huma makes no other
		if fault.Message == validation.MsgUnexpectedProperty {
			fault.Message = "unknown field"
			if op.hasBody() && s.mentions(op.outputSchema, fault.Location[strings.LastIndexByte(fault.Location, '.')+1:], 3) {
				fault.Message = "the server owns this field; " + op.Name + " cannot write it"
			}
		}
		faults = append(faults, strings.TrimPrefix(fault.Location+": "+fault.Message, ": "))
		if fault.Location != "" {
			names = append(names, fault.Location)
		}
	}
	slices.Sort(faults)
	problem := Fail(http.StatusBadRequest, "%s", strings.Join(faults, "; "))
	problem.Fields = slices.Sorted(slices.Values(names))
	return problem
}

// resolve follows a reference to its schema.
func (s *Server) resolve(schema *huma.Schema) *huma.Schema {
	if schema.Ref != "" {
		return s.registry.SchemaFromRef(schema.Ref)
	}
	return schema
}

// mentions reports whether a schema has the field, down to some depth.
func (s *Server) mentions(schema *huma.Schema, field string, depth int) bool {
	if schema = s.resolve(schema); schema.Items != nil {
		return s.mentions(schema.Items, field, depth)
	}
	for name, property := range schema.Properties {
		if name == field || depth > 1 && s.mentions(property, field, depth-1) {
			return true
		}
	}
	return false
}

// inline copies a schema with its references written out, and without the
// detail that would only cost a model tokens.
func (s *Server) inline(schema *huma.Schema) *huma.Schema {
	flat := *s.resolve(schema)
	flat.Description, flat.Nullable, flat.Format, flat.MaxLength = schema.Description, false, "", nil
	if flat.Items != nil {
		flat.Items = s.inline(flat.Items)
	}
	flat.Properties = maps.Clone(flat.Properties)
	for name, property := range flat.Properties {
		flat.Properties[name] = s.inline(property)
	}
	return &flat
}

// field is one input field. Those inside another are named as in findings[].title.
type field struct {
	name     string
	schema   *huma.Schema
	required bool
}

// fields lists an object's fields, and after each those inside it.
func (s *Server) fields(object *huma.Schema, prefix string) (all []field) {
	object = s.resolve(object)
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		schema := object.Properties[name]
		all = append(all, field{prefix + name, schema, slices.Contains(object.Required, name)})
		if schema.Items != nil {
			schema, name = schema.Items, name+"[]"
		}
		all = append(all, s.fields(schema, prefix+name+".")...)
	}
	return all
}
