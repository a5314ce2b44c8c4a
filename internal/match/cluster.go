package match

import (
	"cmp"
	"math"
	"slices"
)

// maxBlock is the most claims that are compared with each other, which keeps the
// work linear in their number.
const maxBlock = 400

// Clusters groups the indexes of items that are the same defect. The groups
// depend on what the items hold and not on their order, and no group holds two
// claims at clearly different places. Each group is sorted, and the groups by
// their first index. A zero threshold is the default.
func Clusters(items []Item, threshold float64) [][]int {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return canonical(items[a], items[b]) })

	var clusters [][]int
	for len(order) > 0 {
		n := blockEnd(items, order)
		clusters = append(clusters, link(items, order[:n], cmp.Or(threshold, DefaultThreshold))...)
		order = order[n:]
	}
	for _, cluster := range clusters {
		slices.Sort(cluster)
	}
	slices.SortFunc(clusters, func(a, b []int) int { return a[0] - b[0] })
	return clusters
}

// blockEnd returns how many of the sorted items could match each other, so that
// claims elsewhere have no say in their weights. One with no path or no line
// sorts first, and reaches all of its case or file. A block that is too large is
// cut between lines if it can be, and never between identical claims.
func blockEnd(items []Item, order []int) int {
	first := items[order[0]]
	reach, lastBreak := 0, 0
	for n := 1; n < len(order); n++ {
		before, item := items[order[n-1]], items[order[n]]
		reach = max(reach, lastLine(before)+unquotedReach)
		if first.Path != "" && (item.Path != first.Path || first.Line > 0 && item.Line > reach) {
			return n
		}
		if item.Path != before.Path || item.Line != before.Line {
			lastBreak = n
		}
		if n >= maxBlock && (lastBreak > 0 || !identical(before, item)) {
			return cmp.Or(lastBreak, n)
		}
	}
	return len(order)
}

func identical(a, b Item) bool {
	a.ID, a.Reviewer = b.ID, b.Reviewer
	return canonical(a, b) == 0
}

// link clusters one sorted block by average linkage: it joins the two groups
// whose claims are most alike on average, until none reach the threshold. So
// one claim that mentions two defects does not chain them together.
func link(items []Item, block []int, threshold float64) [][]int {
	var groups [][]int
	var claims []*claim
	for i, index := range block {
		if i > 0 && identical(items[block[i-1]], items[index]) {
			groups[len(groups)-1] = append(groups[len(groups)-1], index)
		} else {
			groups, claims = append(groups, []int{index}), append(claims, read(items[index]))
		}
	}
	weigh(claims)

	// mean[i][j] is the mean similarity of two groups; -Inf keeps them apart for good.
	mean := make([][]float64, len(groups))
	for i, a := range claims {
		mean[i] = make([]float64, len(groups))
		for j, b := range claims[:i] {
			s := math.Inf(-1)
			if !apart(a.Item, b.Item, Merging) && !listedApart(items, groups[i], groups[j]) {
				s = similarity(a, b, Merging)
			}
			mean[i][j], mean[j][i] = s, s
		}
	}
	for {
		from, into := closest(mean, groups, claims, threshold)
		if from < 0 {
			return slices.DeleteFunc(groups, func(g []int) bool { return g == nil })
		}
		a, b := float64(len(groups[from])), float64(len(groups[into]))
		for k := range groups {
			mean[into][k] = (a*mean[from][k] + b*mean[into][k]) / (a + b)
			mean[k][into] = mean[into][k]
		}
		groups[into], groups[from] = append(groups[into], groups[from]...), nil
	}
}

// listedApart reports whether some reviewer listed two groups of identical
// claims as two places. The groups are sorted by reviewer.
func listedApart(items []Item, a, b []int) bool {
	for len(a) > 0 && len(b) > 0 {
		switch x, y := items[a[0]], items[b[0]]; {
		case sameReviewer(x, y):
			return apart(x, y, Merging)
		case x.Reviewer <= y.Reviewer:
			a = a[1:]
		default:
			b = b[1:]
		}
	}
	return false
}

// closest picks the next two groups to join. Those that quote one line go first, or
// the same mistake made on two nearby lines would be paired by wording, crosswise.
func closest(mean [][]float64, groups [][]int, claims []*claim, threshold float64) (from, into int) {
	from, into = -1, -1
	best := math.Inf(-1)
	for i := range groups {
		if groups[i] == nil {
			continue
		}
		for j, s := range mean[i][:i] {
			if s < threshold || groups[j] == nil {
				continue
			}
			if a, b := claims[i], claims[j]; a.Line == b.Line && a.Quote != "" && b.Quote != "" {
				s++
			}
			if s > best {
				best, from, into = s, i, j
			}
		}
	}
	return from, into
}
