package evidence

import (
	"slices"

	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/shard"
)

const (
	// smallChangeBytes is what the shards of a small change share, besides the size of each one's diff.
	smallChangeBytes = 44 << 10
	// maxSharing is the most shards that a small change has.
	maxSharing = 4
	// diffMultiple sets a large change's budget from its diff.
	diffMultiple = 2.5
	// budgetStep keeps a shard's budget the same through most small edits.
	budgetStep = 2 << 10
)

// budgets says how many bytes of source each shard gets. Of the other shards,
// only the number of those with code other than tests counts, and only while they are few.
func budgets(shards []shard.Shard, limits Limits) []int {
	hasCode := func(s shard.Shard) bool {
		return slices.ContainsFunc(s.Files, func(f *diff.File) bool { return graph.IsCode(f.Path) && !graph.IsTest(f.Path) })
	}
	sharing := 0
	for _, s := range shards {
		if hasCode(s) {
			sharing++
		}
	}
	all := make([]int, len(shards))
	for i, s := range shards {
		size := (diffBytes(s)/budgetStep + 1) * budgetStep
		all[i] = int(diffMultiple * float64(size-budgetStep/2))
		if len(shards) == 1 || hasCode(s) && sharing <= maxSharing {
			all[i] = max(all[i], smallChangeBytes/max(sharing, 1)+size)
		}
		if limits.MaxBytes > 0 {
			all[i] = min(all[i], limits.MaxBytes)
		}
	}
	return all
}

// diffBytes counts prose and data at a third, since they need only their surroundings.
func diffBytes(s shard.Shard) int {
	total := 0
	for _, f := range s.Files {
		size := 0
		for _, hunk := range f.Hunks {
			for _, line := range hunk.Lines {
				size += len(line.Text) + 2
			}
		}
		if !graph.IsCode(f.Path) {
			size /= 3
		}
		total += size
	}
	return total
}
