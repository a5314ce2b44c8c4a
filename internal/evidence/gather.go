package evidence

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/shard"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

// Limits bound a packet.
type Limits struct {
	// MaxBytes is a ceiling on each shard's source, for a small context. Zero leaves the usual budget.
	MaxBytes int
}

// Gather returns one packet for each shard. It searches the repository once, for all shards' names.
func Gather(ctx context.Context, snap *snapshot.Snapshot, g *graph.Graph, shards []shard.Shard, limits Limits) ([]*Packet, error) {
	gatherings := make([]*gathering, len(shards))
	budget := budgets(shards, limits)
	err := each(ctx, len(shards), func(i int) error {
		gatherings[i] = newGathering(snap, g, shards[i], budget[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	query := g.NewQuery()
	for _, one := range gatherings {
		one.ask(query)
	}
	hits, err := query.Search(ctx)
	if err != nil {
		return nil, fmt.Errorf("gather evidence: %w", err)
	}
	packets := make([]*Packet, len(shards))
	return packets, each(ctx, len(shards), func(i int) (err error) {
		packets[i], err = gatherings[i].packet(ctx, hits)
		gatherings[i] = nil
		return err
	})
}

func each(ctx context.Context, n int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(i)
		})
	}
	return group.Wait()
}

// gathering is the work on one shard.
type gathering struct {
	snap   *snapshot.Snapshot
	graph  *graph.Graph
	shard  shard.Shard
	budget int

	sources []*source
	// changed are the definitions that the shard edits or removes; names what its lines use.
	changed []change
	names   []*name

	leads []lead
	notes notes
}

func newGathering(snap *snapshot.Snapshot, g *graph.Graph, s shard.Shard, budget int) *gathering {
	one := &gathering{snap: snap, graph: g, shard: s, budget: budget}
	one.read()
	one.changed = changesIn(one.sources)
	one.names = one.withoutSecrets(namesIn(one.sources, one.changed))
	one.limit()
	return one
}

func (g *gathering) ask(query *graph.Query) {
	for _, n := range g.names {
		for _, u := range n.usages {
			query.AddUse(u.file, u.Use)
		}
	}
	for _, c := range g.changed {
		query.AddSymbol(c.Symbol)
	}
}

func (g *gathering) packet(ctx context.Context, hits *graph.Hits) (*Packet, error) {
	g.weigh(hits)
	g.leadToSurroundings()
	if err := g.leadToDefinitions(ctx, hits); err != nil {
		return nil, fmt.Errorf("gather evidence: %w", err)
	}
	g.leadToUsers(hits)
	g.leadToSimilar()

	page := g.fill()
	packet := &Packet{Pieces: page.pieces(), Unshown: page.unshown(g.sources), References: g.references()}
	packet.Notes = g.notes.lines()
	return packet, Read(ctx, g.snap, []*Packet{packet})
}
