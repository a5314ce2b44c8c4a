package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ParseToolSet reads the name of a tool set.
func ParseToolSet(name string) (ToolSet, error) {
	switch name {
	case "", "simple":
		return Simple, nil
	case "orchestration", "all":
		return Orchestration, nil
	}
	return NoTool, Invalid("there is no tool set %q: use simple or orchestration", name)
}

// Tool is an operation as a model sees it.
type Tool struct {
	Spec
	// Schema is the JSON Schema of its input, with no references.
	Schema json.RawMessage
}

// Tools lists the operations of a tool set.
func (s *Server) Tools(set ToolSet) []Tool {
	var tools []Tool
	for _, op := range s.table {
		if !op.Streams && (op.Tools == Simple || op.Tools == set) {
			// A schema holds nothing that JSON cannot.
			schema, _ := json.Marshal(s.inline(op.inputSchema))
			tools = append(tools, Tool{op.Spec, schema})
		}
	}
	return tools
}

const mcpInstructions = "tribunal reviews a git change with a panel of reviewers. Call start_review, poll get_run until its state is " +
	"not running, then list_findings. Set a mark only when a person asks. read_skill gives the full instructions; start with overview."

// MCP makes an MCP server for a tool set. Its calls are an agent's, made for
// whoever caller returns; a caller with no name takes the MCP client's.
func (s *Server) MCP(set ToolSet, caller func(context.Context) Caller) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tribunal", Version: cmp.Or(s.Version, "unreleased")}, &mcp.ServerOptions{
		Instructions: mcpInstructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, tool := range s.Tools(set) {
		described := &mcp.Tool{Name: tool.Name, Description: tool.Summary, InputSchema: tool.Schema}
		if tool.Method() == http.MethodGet {
			described.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
		}
		server.AddTool(described, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return s.callTool(ctx, caller(ctx), request)
		})
	}
	return server
}

func (s *Server) callTool(ctx context.Context, caller Caller, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if client := request.Session.InitializeParams(); caller.Name == "" && client != nil && client.ClientInfo != nil {
		caller.Name = agentName(client.ClientInfo.Name)
	}
	caller.Name, caller.Agent = cmp.Or(caller.Name, "agent"), true
	call := &Call{Caller: caller}
	if token := request.Params.GetProgressToken(); token != nil {
		last := -1
		call.Progress = func(done, total int, text string) {
			// The protocol wants progress to grow with each notice.
			if done > last {
				last = done
				_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
					ProgressToken: token, Progress: float64(done), Total: float64(total), Message: text})
			}
		}
	}
	var output any
	fields, err := object(request.Params.Arguments)
	if len(request.Params.Arguments) > MaxBody {
		err = tooLarge()
	}
	if err == nil {
		output, err = s.invoke(ctx, call, s.byName[request.Params.Name], fields)
	}
	if err != nil {
		problem := Problem(err)
		text := fmt.Sprintf("%d %s: %s", problem.Status, problem.Title, problem.Detail)
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	}
	text, err := json.Marshal(output)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}, StructuredContent: json.RawMessage(text)}, err
}

type callerKey struct{}

// serveMCP keeps no sessions, so any server of a team can take any request, and
// each request is authenticated by itself.
func (s *Server) serveMCP() func(http.ResponseWriter, *http.Request, Caller) {
	handlers := map[ToolSet]http.Handler{}
	for _, set := range []ToolSet{Simple, Orchestration} {
		server := sync.OnceValue(func() *mcp.Server {
			return s.MCP(set, func(ctx context.Context) Caller {
				caller, _ := ctx.Value(callerKey{}).(Caller)
				return caller
			})
		})
		// ServeHTTP has checked the Host, and knows the server's public name.
		handlers[set] = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() },
			&mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: MaxBody, PropagateRequestCancellation: true})
	}
	return func(w http.ResponseWriter, r *http.Request, caller Caller) {
		set, err := ParseToolSet(r.URL.Query().Get("tools"))
		if err != nil {
			WriteError(w, err)
			return
		}
		handlers[set].ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	}
}
