package api

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

// OpenAPI describes every operation.
func (s *Server) OpenAPI() *huma.OpenAPI {
	document := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "tribunal", Version: cmp.Or(s.Version, "unreleased"),
			Description: "Run and work code reviews. GET /api/skills gives the instructions for agents."},
		Components: &huma.Components{Schemas: s.registry, SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}},
		Security:   []map[string][]string{{"token": {}}},
	}
	for _, op := range s.table {
		document.AddOperation(describe(op))
	}
	return document
}

func describe(op *Operation) *huma.Operation {
	content := func(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schema}}
	}
	described := &huma.Operation{
		OperationID: op.Name, Method: op.Method(), Path: op.Path(), Tags: []string{op.Resource},
		Summary: op.Summary, Description: fmt.Sprintf("Needs the %s right.", op.Right), Extensions: map[string]any{"x-right": op.Right},
		Responses: map[string]*huma.Response{
			"200":     {Description: "Done.", Content: content("application/json", op.outputSchema)},
			"default": {Description: "Refused.", Content: content("application/problem+json", &huma.Schema{Ref: schemaPrefix + "Error"})},
		},
	}
	if op.Creates {
		described.Responses["201"] = &huma.Response{Description: "Created.", Content: content("application/json", op.outputSchema)}
	}
	if op.Streams {
		described.Responses["200"] = &huma.Response{Description: "The data of each server-sent event.", Content: content("text/event-stream", op.outputSchema)}
	}
	body := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}, AdditionalProperties: false}
	for _, name := range slices.Sorted(maps.Keys(op.inputSchema.Properties)) {
		schema, required := op.inputSchema.Properties[name], slices.Contains(op.inputSchema.Required, name)
		parameter := &huma.Param{Name: name, In: "query", Description: schema.Description, Required: required, Schema: schema}
		if op.inPath(name) {
			parameter.In, parameter.Required = "path", true
		} else if op.hasBody() {
			if body.Properties[name] = schema; required {
				body.Required = append(body.Required, name)
			}
			continue
		}
		described.Parameters = append(described.Parameters, parameter)
	}
	if len(body.Properties) > 0 {
		described.RequestBody = &huma.RequestBody{Required: len(body.Required) > 0, Content: content("application/json", body)}
	}
	return described
}
