// Package api holds one table of operations. The HTTP routes, the OpenAPI
// document, the MCP tools, the reference and the writable fields derive from it,
// and code in the same process calls the same operations through Do.
package api

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tribunal-review/tribunal/internal/store"
)

// ToolSet says which MCP clients see an operation.
type ToolSet int

// The tool sets. Orchestration also shows the Simple ones.
const (
	Orchestration ToolSet = iota
	Simple
	NoTool
)

// In lists the kinds of thing that can say which repository a call is about.
// Each is named by the input field KIND_id.
type In []store.Kind

// Spec describes an operation.
type Spec struct {
	// Name is verb_resource, and also the MCP tool's name.
	Name string
	// Route is "METHOD /api/path/{field}". Input fields that the path leaves over
	// are the query of a GET or DELETE, and otherwise the JSON body.
	Route string
	// Right is what the caller needs on the repository that In finds. With no In
	// it is needed on some repository, and the operation filters by Caller.May.
	Right Right
	In    In
	// Resource groups operations in the reference.
	Resource string
	Tools    ToolSet
	// Creates is set where the answer can be 201; see Call.Created.
	Creates bool
	// Streams is set where the output is sent many times, through Call.Send.
	Streams bool
	Summary string
}

// Operation is one row of the table.
type Operation struct {
	Spec
	input, output reflect.Type
	run           func(context.Context, *Call, json.RawMessage) (any, error)
	// The server fills these in.
	inputSchema, outputSchema *huma.Schema
}

// Define makes an operation. The fields of I, with their json tags and huma's
// validation tags, are all that a caller may send.
func Define[I, O any](spec Spec, handle func(context.Context, *Call, I) (O, error)) Operation {
	return Operation{Spec: spec, input: reflect.TypeFor[I](), output: reflect.TypeFor[O](),
		run: func(ctx context.Context, c *Call, raw json.RawMessage) (any, error) {
			var input I
			if err := json.Unmarshal(raw, &input); err != nil {
				return nil, Invalid("%v", err)
			}
			return handle(ctx, c, input)
		}}
}

// Method is the route's HTTP method.
func (s Spec) Method() string { return s.Route[:strings.IndexByte(s.Route, ' ')] }

// Path is the route's path, with fields in braces.
func (s Spec) Path() string { return s.Route[strings.IndexByte(s.Route, ' ')+1:] }

func (s Spec) inPath(field string) bool { return strings.Contains(s.Route, "{"+field+"}") }

func (s Spec) hasBody() bool { return s.Method() != http.MethodGet && s.Method() != http.MethodDelete }

// Call is one use of an operation, already allowed.
type Call struct {
	*Server
	Caller Caller
	// Place is what the input named. Handlers act on it, and on no other
	// repository: it is what the caller's right was checked against.
	Place store.Place
	// Created makes the answer 201.
	Created bool
	// Send passes on one item of a stream. An id lets the receiver resume after it.
	// Sending nil keeps the connection alive.
	Send func(id string, item any) error
	// Progress tells a waiting MCP client how far the call has come.
	Progress func(done, total int, text string)
}

// item starts a thing that the caller writes.
func (c *Call) item(state string) store.Item {
	return store.Item{RunID: c.Place.RunID, State: state, By: c.Caller.Name, Agent: c.Caller.Agent}
}
