package engine

import (
	"context"
	"fmt"
	"math"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/answer"
	"github.com/tribunal-review/tribunal/internal/frame"
	"github.com/tribunal-review/tribunal/internal/prompt"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/shard"
	"github.com/tribunal-review/tribunal/internal/worker"
)

const (
	// taskBytes is the room that every prompt leaves for its task.
	taskBytes = 4 << 10
	// leastRoom is the smallest shared part that is worth a call.
	leastRoom = 1 << 10
	// overviewBytes bounds the outline of a change.
	overviewBytes = 28 << 10
	// instructionBytes bounds each agent instruction file.
	instructionBytes = 8 << 10
)

// room is how much diff and evidence the panel's smallest context holds, and whose that is.
func (p *Pass) room() (bytes int, tightest review.Reviewer) {
	bytes = math.MaxInt32
	for _, w := range p.workers {
		r := w.Reviewer()
		if left := r.PromptBytes - len(p.profile(r).System(p.hasTools(r))) - taskBytes; r.PromptBytes > 0 && left < bytes {
			bytes, tightest = left, r
		}
	}
	return bytes, tightest
}

// fixedBytes is the size of what starts each of a reviewer's prompts.
func (p *Pass) fixedBytes(r review.Reviewer) int {
	n := len(p.profile(r).System(p.hasTools(r)))
	for _, t := range p.offered(r) {
		n += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	return n
}

// shardBytes is the size of diff that leaves as much room again for line numbers and evidence.
func (p *Pass) shardBytes() (int, error) {
	room, r := p.room()
	if room < leastRoom {
		return 0, fmt.Errorf("the context of %s is too small: it holds a prompt of %d bytes, and a review needs %d; give the model a larger context",
			r.Name, r.PromptBytes, r.PromptBytes-room+leastRoom)
	}
	return min(shard.DefaultBytes, room/2), nil
}

// gather gives parts their evidence and the shared text of their prompts, once.
func (p *Pass) gather(ctx context.Context, parts ...*part) error {
	p.gathering.Lock()
	defer p.gathering.Unlock()
	parts = slices.DeleteFunc(slices.Clone(parts), func(pt *part) bool { return pt.sharedHash != "" })
	shards := slices.DeleteFunc(slices.Clone(parts), func(pt *part) bool { return pt.ID == overview || pt.ID == facts })
	if err := p.fillPackets(ctx, shards); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pt := range parts {
		group.Go(func() error {
			if pt.ID == overview {
				room, _ := p.room()
				p.outline(min(room, overviewBytes))
			}
			divided := map[string]bool{}
			for _, f := range pt.Files {
				divided[f.Path] = len(p.byPath[f.Path]) > 1
			}
			pt.shared = prompt.Shared(prompt.Shard{Files: pt.Files, Divided: divided, Evidence: pt.packet, Instructions: p.instructions(pt)})
			pt.sharedHash = review.Hash(pt.shared)
			return nil
		})
	}
	return group.Wait()
}

// instructions are the agent instruction files above a part's paths, where config
// opts in. They come from the base, so that a change cannot instruct its own review.
func (p *Pass) instructions(pt *part) []prompt.Document {
	if !p.req.AgentInstructions {
		return nil
	}
	dirs := []string{"."}
	for _, file := range pt.Paths() {
		for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	var docs []prompt.Document
	for _, dir := range slices.Compact(dirs) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			if lines, err := p.snap.Lines(review.Base, path.Join(dir, name), 1, 0); err == nil {
				docs = append(docs, prompt.Document{Path: path.Join(dir, name), Text: frame.Clip(strings.Join(lines, "\n"), instructionBytes)})
			}
		}
	}
	return docs
}

func (p *Pass) profile(r review.Reviewer) *prompt.Profile {
	if profile := p.req.Profiles[r.Profile]; profile != nil {
		return profile
	}
	return prompt.Bundled()
}

func (p *Pass) hasTools(r review.Reviewer) bool { return !p.req.NoTools && !r.NoTools }

// offered lists every tool that a reviewer is told of.
func (p *Pass) offered(r review.Reviewer) []worker.Tool {
	if !p.hasTools(r) {
		return answer.Tools()
	}
	return slices.Concat(p.box.Open(0).List(), answer.Tools())
}
