package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/store"
)

// Options are what a server is made of.
type Options struct {
	Store    *store.Store
	Starter  Starter
	Launcher Launcher
	// Authenticator guards HTTP. Without one, every request is refused.
	Authenticator Authenticator
	// Operations are served besides the package's own.
	Operations []Operation
	// URL is the address at which people reach the server, if it has one. Its host
	// is accepted besides loopback, and tickets link back to it.
	URL string
	// AnyHost accepts every Host header. It is for a server beyond loopback, which
	// balancers and probes call by many names and which trusts nobody for being near.
	AnyHost bool
	// Repository is the id of the repository that a call means where it names none.
	Repository string
	// Masker hides secrets in all that callers write.
	Masker  *secret.Masker
	Version string
	Log     *slog.Logger
}

// Server runs operations. It is an http.Handler.
type Server struct {
	Options
	table    []*Operation
	byName   map[string]*Operation
	registry huma.Registry
	mux      *http.ServeMux
}

// New makes a server.
func New(o Options) *Server {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Masker == nil {
		o.Masker = secret.New()
	}
	if o.Authenticator == nil {
		o.Authenticator = LocalToken("", "")
	}
	s := &Server{Options: o, byName: map[string]*Operation{}, registry: newRegistry(), mux: http.NewServeMux()}
	for _, op := range slices.Concat(table(), o.Operations) {
		if s.byName[op.Name] != nil || !op.Right.includes(Read) {
			panic("operation " + op.Name + " needs a name of its own and a right")
		}
		op.inputSchema = huma.SchemaFromType(s.registry, op.input)
		op.outputSchema = s.registry.Schema(op.output, true, op.Name)
		s.table, s.byName[op.Name] = append(s.table, &op), &op
	}
	s.registry.Schema(reflect.TypeFor[Error](), true, "")
	s.route()
	return s
}

// Specs lists every operation that the server has.
func (s *Server) Specs() []Spec {
	specs := make([]Spec, len(s.table))
	for i, op := range s.table {
		specs[i] = op.Spec
	}
	return specs
}

// Do runs an operation in this process, with every check that HTTP would make.
// The input is anything that encodes to its JSON; O is its output type, or any.
func Do[O any](ctx context.Context, s *Server, caller Caller, name string, input any) (O, error) {
	var none O
	op := s.byName[name]
	if op == nil || op.Streams {
		return none, notFound("there is no operation %q", name)
	}
	raw, err := json.Marshal(input)
	if err != nil {
		return none, Invalid("the input of %s is not JSON: %v", name, err)
	}
	fields, err := object(raw)
	if err != nil {
		return none, err
	}
	output, err := s.invoke(ctx, &Call{Caller: caller}, op, fields)
	if err != nil {
		return none, err
	}
	typed, ok := output.(O)
	if !ok {
		return none, fmt.Errorf("%s answers with %T, not %T", name, output, none)
	}
	return typed, nil
}

// invoke is the one way into every operation. Its errors are of type *Error.
func (s *Server) invoke(ctx context.Context, c *Call, op *Operation, fields map[string]any) (output any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
		if err == nil {
			return
		}
		problem := *Problem(err)
		problem.Detail = s.Masker.Mask(problem.Detail)
		if problem.Status == http.StatusInternalServerError && ctx.Err() == nil {
			s.Log.Error("operation failed", "operation", op.Name, "error", problem.Detail)
		}
		output, err = nil, &problem
	}()
	c.Server = s
	if err := c.allow(ctx, op, fields); err != nil {
		return nil, err
	}
	if err := s.validate(op, fields); err != nil {
		return nil, err
	}
	if op.hasBody() {
		s.mask(fields)
	}
	raw, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	return op.run(ctx, c, raw)
}

// mask hides secrets in decoded JSON, in place.
func (s *Server) mask(value any) any {
	switch v := value.(type) {
	case string:
		return s.Masker.Mask(v)
	case []any:
		for i := range v {
			v[i] = s.mask(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = s.mask(v[key])
		}
	}
	return value
}
