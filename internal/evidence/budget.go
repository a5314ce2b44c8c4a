package evidence

import "github.com/tribunal-review/tribunal/internal/shard"

const (
	// smallChangeBytes is the budget that the shards of a small change share.
	smallChangeBytes = 50 << 10
	// diffMultiple sets a large change's budget from its diff.
	diffMultiple = 2
	// budgetStep keeps a shard's budget the same through most small edits.
	budgetStep = 2 << 10
)

// budget is how many bytes of source a shard gets. Of the other shards, only
// their number counts, and only while they are few.
func budget(s shard.Shard, shards int, limits Limits) int {
	size := 0
	for _, f := range s.Files {
		for _, hunk := range f.Hunks {
			for _, line := range hunk.Lines {
				size += len(line.Text) + 2
			}
		}
	}
	bytes := (diffMultiple*size/budgetStep + 1) * budgetStep
	switch {
	case shards <= 2:
		bytes = max(bytes, smallChangeBytes/shards)
	case shards <= 4:
		bytes = max(bytes, smallChangeBytes/4)
	}
	if limits.MaxBytes > 0 {
		return min(bytes, limits.MaxBytes)
	}
	return bytes
}
