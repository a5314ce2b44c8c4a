package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/tribunal-review/tribunal/internal/evidence"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/shard"
)

// fillPackets gives the wanted shards their evidence. Where a run of the same snapshot has
// chosen it already, only the lines are read again. Otherwise all shards get theirs in one search.
func (p *Pass) fillPackets(ctx context.Context, wanted []*part) error {
	if p.req.NoEvidence || p.rec.Run.Rules.AnalyzersOnly || !slices.ContainsFunc(wanted, func(pt *part) bool { return pt.packet == nil }) {
		return nil
	}
	if p.recallPackets(ctx, wanted) {
		return nil
	}
	shards := make([]shard.Shard, len(p.shards()))
	for i, pt := range p.shards() {
		shards[i] = pt.Shard
	}
	packets, err := evidence.Gather(ctx, p.snap, p.graph, shards, p.evidenceLimits())
	if err != nil {
		return fmt.Errorf("gathering evidence: %w", err)
	}
	for i, packet := range packets {
		if p.parts[i].packet == nil {
			p.parts[i].packet = packet
		}
	}
	return nil
}

// recallPackets reports false, and changes nothing, unless it has the evidence of every wanted shard.
func (p *Pass) recallPackets(ctx context.Context, wanted []*part) bool {
	key := p.evidenceKey()
	if key == "" || p.req.NoCache {
		return false
	}
	var stored map[string]json.RawMessage
	if blob, err := p.store.Blob(ctx, key); err != nil || json.Unmarshal(blob, &stored) != nil {
		return false
	}
	packets := make([]*evidence.Packet, len(wanted))
	for i, pt := range wanted {
		if packets[i] = new(evidence.Packet); json.Unmarshal(stored[pt.ID], packets[i]) != nil {
			return false
		}
	}
	if evidence.Read(ctx, p.snap, packets) != nil {
		return false
	}
	for i, pt := range wanted {
		pt.packet = packets[i]
	}
	return true
}

// keepPackets stores which lines were chosen for each shard, without their text, for as long as the run.
func (p *Pass) keepPackets(ctx context.Context) error {
	if len(p.shards()) == 0 || p.parts[0].packet == nil || p.evidenceKey() == "" {
		return nil
	}
	packets := map[string]*evidence.Packet{}
	for _, pt := range p.shards() {
		packets[pt.ID] = pt.packet
	}
	blob, err := json.Marshal(packets)
	if err != nil {
		return err
	}
	return p.store.PutBlobs(ctx, p.rec.Run.ID, map[string][]byte{p.evidenceKey(): blob})
}

// evidenceKey hashes all that the choice of evidence depends on, this program's file too,
// so that another build chooses afresh. It is empty for a patch, whose surroundings have no id.
func (p *Pass) evidenceKey() string {
	program, _ := os.Executable()
	build, err := os.Stat(program)
	if err != nil || p.snap.Scope == review.Patch {
		return ""
	}
	plan := p.rec.Plan
	// A snapshot that git has lost keeps its ids, but only its changed files.
	facts := []string{fmt.Sprint(build.Size(), build.ModTime().UnixNano(), plan.ShardBytes, p.evidenceLimits(), len(p.graph.Paths())), p.snap.Base, p.snap.Head, plan.PatchBlob}
	for _, f := range p.snap.Files {
		facts = append(facts, f.Excluded)
	}
	return "evidence-" + review.Hash(facts...)
}

func (p *Pass) evidenceLimits() evidence.Limits {
	room, _ := p.room()
	return evidence.Limits{MaxBytes: evidenceCap(room)}
}

// evidenceCap is what a small context leaves for evidence beside a full shard; zero is no cap.
func evidenceCap(room int) int {
	left := (room - min(shard.DefaultBytes, room/2)*5/4) * 3 / 4
	if left >= 64<<10 {
		return 0
	}
	return max(left, 1)
}
