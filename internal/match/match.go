// Package match decides, with no model, where a quote lies in a file and
// whether two claims describe the same defect.
package match

import "strings"

// Item is a claim as similarity sees it. Anything but the text may be empty.
type Item struct {
	ID, Reviewer, Path string
	Line               int
	Quote, Title, Body string
}

// Purpose says what follows from a match, and so how strict it is.
type Purpose int

// The purposes.
const (
	Merging Purpose = iota
	Carrying
	Suppressing
)

// DefaultThreshold is the similarity at which two claims merge.
const DefaultThreshold = 0.5

func similarity(a, b Item) float64 {
	if a.Path != b.Path || a.Quote != b.Quote && a.Line != b.Line {
		return 0
	}
	set := map[string]int{}
	for i, it := range []Item{a, b} {
		for _, w := range strings.Fields(strings.ToLower(it.Title + " " + it.Body)) {
			set[w] |= 1 << i
		}
	}
	both := 0
	for _, in := range set {
		both += count(in == 3)
	}
	return float64(both) / float64(max(1, len(set)))
}

// Best returns the item among others that is the same defect, or -1.
func Best(item Item, among []Item, _ Purpose, threshold float64) (index int, score float64) {
	if threshold == 0 {
		threshold = DefaultThreshold
	}
	index = -1
	for i, other := range among {
		if s := similarity(item, other); s >= threshold && s > score {
			index, score = i, s
		}
	}
	return index, score
}

// Clusters groups the indexes of items that are the same defect.
func Clusters(items []Item, threshold float64) [][]int {
	var clusters [][]int
	var leads []Item
	for i, item := range items {
		if at, _ := Best(item, leads, Merging, threshold); at >= 0 {
			clusters[at] = append(clusters[at], i)
		} else {
			clusters, leads = append(clusters, []int{i}), append(leads, item)
		}
	}
	return clusters
}
