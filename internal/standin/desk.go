package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/tools"
	"github.com/tribunal-review/tribunal/internal/worker"
)

const (
	// maxCalls lets one request edit each finding of a large review.
	maxCalls    = 300
	resultBytes = 24 << 10
)

// operations are those that a request can need.
var operations = []string{"list_findings", "get_finding", "update_finding", "mark_finding", "get_run", "update_run", "get_diff", "add_note"}

// desk offers the snapshot's read-only tools and some of the API's operations.
type desk struct {
	server *api.Server
	caller api.Caller
	code   worker.Tools
	runID  string

	mu    sync.Mutex
	seen  seen
	calls int
}

func newDesk(server *api.Server, caller api.Caller, r *launch.Review) *desk {
	rec := r.Pass.Record()
	return &desk{server: server, caller: caller, code: tools.New(r.Snapshot, graph.New(r.Snapshot)).Open(0), runID: rec.Run.ID, seen: newSeen(rec)}
}

func (d *desk) List() []worker.Tool {
	list := slices.Clone(d.code.List())
	for _, t := range d.server.Tools(api.Orchestration) {
		if slices.Contains(operations, t.Name) {
			list = append(list, worker.Tool{Name: t.Name, Description: t.Summary, Schema: t.Schema})
		}
	}
	return list
}

func (d *desk) Call(ctx context.Context, name string, args json.RawMessage) (string, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.calls++; d.calls > maxCalls {
		return "The limit of calls is reached. Reply, and say what is left to do.", true
	}
	if !slices.Contains(operations, name) {
		return d.code.Call(ctx, name, args)
	}
	input := fieldsOf(args)
	findingID, _ := input["finding_id"].(string)
	if strings.HasPrefix(name, "update_") {
		d.seen.expect(cmp.Or(findingID, d.runID), input)
	}
	output, err := api.Do[any](ctx, d.server, d.caller, name, input)
	if err != nil {
		return frame.Text(err.Error()), true
	}
	switch name {
	case "get_finding", "update_finding":
		if f, err := d.server.Store.Finding(ctx, findingID); err == nil {
			d.seen[findingID] = fieldsOf(f)
		}
	case "get_run", "update_run":
		if run, err := d.server.Store.Run(ctx, d.runID); err == nil {
			d.seen[d.runID] = fieldsOf(run.Prose)
		}
	}
	return frame.Text(frame.Clip(compact(output), resultBytes)), false
}

func (d *desk) Spent() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls >= maxCalls
}

// compact is JSON that leaves the signs of code as they are.
func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// The API's values all encode.
	_ = encoder.Encode(value)
	return text.String()
}
