package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tribunal-review/tribunal/internal/store"
)

// MaxBody is the largest request body, in bytes.
const MaxBody = 4 << 20

// transferTime bounds reading one body and writing one item of a stream.
const transferTime = time.Minute

func (s *Server) route() {
	for _, op := range s.table {
		s.Handle(op.Route, func(w http.ResponseWriter, r *http.Request, caller Caller) { s.serve(w, r, caller, op) })
	}
	s.Handle("GET /api/openapi.json", func(w http.ResponseWriter, _ *http.Request, _ Caller) {
		writeJSON(w, "application/json", http.StatusOK, s.OpenAPI())
	})
	s.Handle("/api/", s.serveUnknown)
	s.Handle("/mcp", s.serveMCP())
	s.HandleOpen("GET /healthz", Health(s.Store))
}

// Health answers 200 while the store does, and 503 otherwise.
func Health(st *store.Store) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := st.Ping(r.Context()); err != nil {
			WriteError(w, Fail(http.StatusServiceUnavailable, "the store does not answer"))
			return
		}
		writeJSON(w, "application/json", http.StatusOK, map[string]string{"status": "ok"})
	}
}

// Handle adds a route, in the pattern language of http.ServeMux, for callers
// whom the Authenticator knows.
func (s *Server) Handle(pattern string, handle func(http.ResponseWriter, *http.Request, Caller)) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.Authenticator(r)
		if err != nil {
			WriteError(w, err)
			return
		}
		handle(w, r, caller)
	})
}

// HandleOpen adds a route that checks its callers by itself, or needs none.
// Host, Origin and the body's size are checked as on every route.
func (s *Server) HandleOpen(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// ServeHTTP refuses what another site's page could send, and routes the rest.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	origin, hasOrigin := r.Header["Origin"]
	switch {
	case !s.knowsHost(r.Host):
		WriteError(w, forbidden("the Host header %q does not name this server", r.Host))
	case hasOrigin && origin[0] != "http://"+r.Host && origin[0] != "https://"+r.Host:
		WriteError(w, forbidden("requests from the origin %q are refused", origin[0]))
	case r.ContentLength > MaxBody:
		WriteError(w, tooLarge())
	default:
		r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
		s.mux.ServeHTTP(w, r)
	}
}

// knowsHost stops DNS rebinding, which needs a name that the attacker controls.
func (s *Server) knowsHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	public, err := url.Parse(s.URL)
	return s.AnyHost || IsLoopback(name) || err == nil && name != "" && strings.EqualFold(name, public.Hostname())
}

// IsLoopback reports whether a host, with or without a port, is this machine alone.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func tooLarge() error {
	return Fail(http.StatusRequestEntityTooLarge, "the body is over %d MB: send it in parts", MaxBody>>20)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, caller Caller, op *Operation) {
	fields, err := requestFields(w, r, op)
	if err != nil {
		WriteError(w, err)
		return
	}
	call, streaming := &Call{Caller: caller}, false
	if op.Streams {
		call.Send = func(id string, item any) error {
			streaming = true
			return sendEvent(w, id, item)
		}
	}
	output, err := s.invoke(r.Context(), call, op, fields)
	switch {
	case streaming:
	case err != nil:
		WriteError(w, err)
	case call.Created:
		writeJSON(w, "application/json", http.StatusCreated, output)
	default:
		writeJSON(w, "application/json", http.StatusOK, output)
	}
}

// requestFields gathers an operation's input from the body or the query, and the path.
func requestFields(w http.ResponseWriter, r *http.Request, op *Operation) (map[string]any, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, Invalid("the query is malformed: %v", err)
	}
	fields := op.queryFields(query)
	if op.hasBody() {
		if len(query) > 0 {
			return nil, Invalid("%s takes its fields in a JSON body, not in the query", op.Name)
		}
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(transferTime))
		body, err := io.ReadAll(r.Body)
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return nil, tooLarge()
		} else if err != nil {
			return nil, Invalid("read the body: %v", err)
		}
		_ = control.SetReadDeadline(time.Time{})
		if fields, err = object(body); err != nil {
			return nil, err
		}
	}
	for name := range op.inputSchema.Properties {
		if op.inPath(name) {
			if sent, ok := fields[name]; ok && sent != any(r.PathValue(name)) {
				return nil, Invalid("%s: the path sets this field", name)
			}
			fields[name] = r.PathValue(name)
		}
	}
	if resume := r.Header.Get("Last-Event-ID"); op.Streams && resume != "" && op.inputSchema.Properties["after"] != nil {
		fields["after"] = scalar(huma.TypeInteger, resume)
	}
	return fields, nil
}

// QueryFields turns a URL's query into the named operation's input, for Do.
func (s *Server) QueryFields(operation string, query url.Values) map[string]any {
	return s.byName[operation].queryFields(query)
}

// queryFields types a query's values. A list is repeated or split by commas.
// What does not fit its type stays text, for validation to name.
func (op *Operation) queryFields(query url.Values) map[string]any {
	fields := map[string]any{}
	for name, texts := range query {
		schema := op.inputSchema.Properties[name]
		switch {
		case schema == nil || schema.Items == nil && len(texts) > 1:
			fields[name] = texts
		case len(texts) == 1 && texts[0] == "":
		case schema.Items == nil:
			fields[name] = scalar(schema.Type, texts[0])
		default:
			var list []any
			for text := range strings.SplitSeq(strings.Join(texts, ","), ",") {
				list = append(list, scalar(schema.Items.Type, text))
			}
			fields[name] = list
		}
	}
	return fields
}

func scalar(kind, text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); kind == huma.TypeInteger && err == nil {
		return n
	}
	if b, err := strconv.ParseBool(text); kind == huma.TypeBoolean && err == nil {
		return b
	}
	return text
}

func (s *Server) serveUnknown(w http.ResponseWriter, r *http.Request, _ Caller) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		other := &http.Request{Method: method, URL: r.URL, Host: r.Host}
		if _, pattern := s.mux.Handler(other); strings.HasPrefix(pattern, method+" /api/") {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		WriteError(w, notFound("no operation is at %s; /api/openapi.json lists them", r.URL.Path))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	WriteError(w, Fail(http.StatusMethodNotAllowed, "%s takes %s", r.URL.Path, strings.Join(allowed, " or ")))
}

// WriteError answers with an error's status and its problem document.
func WriteError(w http.ResponseWriter, err error) {
	problem := Problem(err)
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, "application/problem+json", problem.Status, problem)
}

func writeJSON(w http.ResponseWriter, contentType string, status int, document any) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	// An error here means that the caller has gone.
	_ = json.NewEncoder(w).Encode(document)
}

// sendEvent writes one server-sent event, or a comment for a nil item.
func sendEvent(w http.ResponseWriter, id string, item any) error {
	w.Header().Set("Content-Type", "text/event-stream")
	text := ": alive\n"
	if item != nil {
		data, err := json.Marshal(item)
		if err != nil {
			return err
		}
		text = fmt.Sprintf("data: %s\n", data)
	}
	if id != "" {
		text = "id: " + id + "\n" + text
	}
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(transferTime))
	if _, err := io.WriteString(w, text+"\n"); err != nil {
		return err
	}
	return control.Flush()
}
