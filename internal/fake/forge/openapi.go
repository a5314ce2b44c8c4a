package forge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tribunal-review/tribunal/internal/fake/component"
)

// Description is the component that holds GitHub's OpenAPI description.
// Wherever it is installed, the GitHub fake checks every REST request against it.
const Description = "api.github.com.json"

var description = sync.OnceValues(func() (doc object, err error) {
	for _, dir := range filepath.SplitList(os.Getenv(component.Variable)) {
		if text, err := os.ReadFile(filepath.Join(dir, Description)); err == nil {
			return doc, json.Unmarshal(text, &doc)
		}
	}
	return nil, nil
})

// conforms checks a request's route, parameters and body. Unlike GitHub, it refuses fields that are not described.
func conforms(r *http.Request, body []byte) error {
	doc, err := description()
	path, isREST := strings.CutPrefix(r.URL.Path, githubAPI)
	if doc == nil || !isREST {
		return err
	}
	operation, given := findOperation(doc, r.Method, path)
	if operation == nil {
		return errors.New("there is no such operation")
	}
	for name, values := range r.URL.Query() {
		given["query "+name] = values[0]
	}
	parameters, _ := closed(doc, operation["parameters"]).([]any)
	for _, p := range parameters {
		name, schema := fmt.Sprint(dig(p, "in"), " ", dig(p, "name")), dig(p, "schema")
		text, present := given[name]
		delete(given, name)
		var value any = text
		if n, err := strconv.Atoi(text); err == nil && dig(schema, "type") == "integer" {
			value = n
		}
		if present {
			err = validate(schema, value)
		} else if dig(p, "required") == true {
			err = errors.New("it is missing")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(given) > 0 {
		return fmt.Errorf("unknown parameters %v", given)
	}
	if len(body) == 0 && dig(operation, "requestBody", "required") != true {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return validate(closed(doc, dig(operation, "requestBody", "content", "application/json", "schema")), value)
}

// findOperation prefers the route with the fewest variables, and returns their values.
func findOperation(doc object, method, path string) (operation object, values map[string]string) {
	segments := strings.Split(path, "/")
	for route, item := range doc["paths"].(object) {
		candidate, _ := dig(item, strings.ToLower(method)).(object)
		found := map[string]string{}
		matches := candidate != nil && slices.EqualFunc(strings.Split(route, "/"), segments, func(want, got string) bool {
			if strings.HasPrefix(want, "{") {
				found["path "+strings.Trim(want, "{}")] = got
			}
			return want == got || strings.HasPrefix(want, "{")
		})
		if matches && (operation == nil || len(found) < len(values)) {
			operation, values = candidate, found
		}
	}
	return operation, values
}

func dig(value any, keys ...string) any {
	for _, key := range keys {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

// closed copies a part of the description with its references filled in and no room for further properties.
func closed(doc object, value any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = closed(doc, v[i])
		}
		return list
	case object:
		if ref, ok := v["$ref"].(string); ok {
			return closed(doc, dig(doc, strings.Split(ref, "/")[1:]...))
		}
		copied := object{}
		if v["type"] == "object" && v["properties"] != nil {
			copied["additionalProperties"] = false
		}
		for key := range v {
			copied[key] = closed(doc, v[key])
		}
		return copied
	}
	return value
}

func validate(schema, value any) error {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	if err := compiler.AddResource("request", schema); err != nil {
		return err
	}
	compiled, err := compiler.Compile("request")
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}
