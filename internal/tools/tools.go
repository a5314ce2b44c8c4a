// Package tools gives reviewers read-only access to a snapshot. An answer depends only
// on the call and on the files, never on time, the run or the change's commits.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/snapshot"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// The bounds of one desk, and of one answer.
const (
	MaxCalls     = 24
	DefaultBytes = 160 << 10
	answerBytes  = 24 << 10
)

// Symbols looks names up in syntax trees.
type Symbols interface {
	Definitions(ctx context.Context, name, fromPath string) ([]review.Span, error)
	References(ctx context.Context, name, fromPath string) ([]review.Span, error)
}

// Box holds the tools for one snapshot. It is safe for concurrent use.
type Box struct {
	snapshot *snapshot.Snapshot
	symbols  Symbols
	// hashes remembers the hash of each call's answer, since many stored results share their reads.
	hashes sync.Map
}

// New returns the tools. With no symbols, the two that look names up are left out.
func New(s *snapshot.Snapshot, symbols Symbols) *Box { return &Box{snapshot: s, symbols: symbols} }

// answer is the result of one call.
type answer struct {
	text   string
	failed bool
	// paths are the files whose lines it shows.
	paths []string
}

func (b *Box) call(ctx context.Context, name string, raw json.RawMessage) answer {
	page := &page{}
	err := b.dispatch(ctx, name, raw, page)
	a := answer{text: page.String(), paths: page.paths}
	if err != nil {
		a = answer{text: clip("error: "+err.Error(), lineBytes), failed: true}
	}
	a.text = frame.Text(a.text)
	return a
}

func (b *Box) dispatch(ctx context.Context, name string, raw json.RawMessage, p *page) error {
	var names []string
	for _, t := range b.table() {
		if names = append(names, t.name); t.name != name {
			continue
		}
		args, err := parseArguments(raw)
		if err != nil {
			return err
		}
		return t.run(b, ctx, args, p)
	}
	return fmt.Errorf("there is no tool %q: use %s", name, strings.Join(names, ", "))
}

// Holds reports whether each read would be answered as it was.
func (b *Box) Holds(ctx context.Context, reads []review.Read) bool {
	for _, read := range reads {
		key := review.Hash(read.Tool, string(read.Args))
		hash, known := b.hashes.Load(key)
		if !known {
			if hash = review.Hash(b.call(ctx, read.Tool, read.Args).text); ctx.Err() != nil {
				return false
			}
			b.hashes.Store(key, hash)
		}
		if hash != read.Hash {
			return false
		}
	}
	return true
}

// Desk is one assignment's use of the tools. It implements worker.Tools, and is safe for concurrent use.
type Desk struct {
	box *Box

	mu               sync.Mutex
	calls, bytesLeft int
	reads            []review.Read
	touched          []string
}

// Open returns a desk that answers up to MaxCalls calls with up to maxBytes in all; zero means DefaultBytes.
func (b *Box) Open(maxBytes int) *Desk {
	return &Desk{box: b, bytesLeft: cmp.Or(maxBytes, DefaultBytes)}
}

// List describes the tools.
func (d *Desk) List() []worker.Tool {
	var list []worker.Tool
	for _, t := range d.box.table() {
		list = append(list, worker.Tool{Name: t.name, Description: t.description, Schema: json.RawMessage(t.schema)})
	}
	return list
}

const spentText = "The limit on tool calls is reached. Submit your answer now, from what you have seen."

// Call answers with text for the reviewer, also where the call failed.
func (d *Desk) Call(ctx context.Context, name string, args json.RawMessage) (text string, failed bool) {
	d.mu.Lock()
	spent := d.spent()
	d.calls++
	d.mu.Unlock()
	if spent {
		return spentText, true
	}
	a := d.record(ctx, name, args)
	d.mu.Lock()
	defer d.mu.Unlock()
	if room := max(d.bytesLeft, 0); len(a.text) > room {
		d.bytesLeft = 0
		return a.text[:strings.LastIndexByte(a.text[:room], '\n')+1] + "[cut] " + spentText, a.failed
	}
	d.bytesLeft -= len(a.text)
	return a.text, a.failed
}

func (d *Desk) record(ctx context.Context, name string, args json.RawMessage) answer {
	// A read is stored as JSON, which arguments from a model need not be.
	if len(args) == 0 {
		args = json.RawMessage("{}")
	} else if !json.Valid(args) {
		args = json.RawMessage(`"invalid"`)
	}
	a := d.box.call(ctx, name, args)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.reads = append(d.reads, review.Read{Tool: name, Args: slices.Clone(args), Hash: review.Hash(a.text)})
	d.touched = append(d.touched, a.paths...)
	return a
}

// Spent reports whether the bounds are reached, so the reviewer must answer.
func (d *Desk) Spent() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.spent()
}

func (d *Desk) spent() bool { return d.calls >= MaxCalls || d.bytesLeft <= 0 }

// Reads lists the calls so far, each with the hash of its answer.
func (d *Desk) Reads() []review.Read {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.reads)
}

// Touched reports whether the reviewer has read lines of a file.
func (d *Desk) Touched(path string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.touched, path)
}

// Show reads a span for the reviewer. It is recorded like any read, but does not count against the bounds.
func (d *Desk) Show(ctx context.Context, span review.Span) string {
	args, _ := json.Marshal(map[string]any{"path": span.Path, "side": span.Side, "start": span.Start, "end": span.End})
	return d.record(ctx, "read", args).text
}
