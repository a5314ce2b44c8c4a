// Package match decides, with no model, where a quote lies in a file and
// whether two claims describe the same defect.
//
// Two claims are the same defect when their places allow it and their words
// agree. Place only ever rules a match out: one line often holds two defects.
package match

import (
	"cmp"
	"math"
	"strings"
)

// Item is a claim as similarity sees it. Anything but the text may be empty.
type Item struct {
	ID string
	// Reviewer names the answer that the claim came in. One answer seldom says a thing twice.
	Reviewer string
	Path     string
	Line     int
	// Anchored says that Line is exact in the version of the file being reviewed.
	// Without it, Best allows for code that has moved.
	Anchored bool
	// Gone says that its code has left the file, so whatever is there is something else.
	Gone               bool
	Quote, Title, Body string
}

// Purpose says what follows from a match, and so how strict it is.
type Purpose int

// The purposes.
const (
	// Merging joins claims of one run.
	Merging Purpose = iota
	// Carrying gives a claim the id of an earlier finding.
	Carrying
	// Suppressing hides a claim behind a dismissed or ignored finding.
	Suppressing
)

// DefaultThreshold is the similarity at which two claims merge. docs/merging.md
// has the measurements behind it and the weights below.
const DefaultThreshold = 0.25

const (
	// headlineWeight is what a title counts for; a claim with none has its first headlineWords.
	headlineWeight = 1.7
	headlineWords  = 12
	// quotedWeight is what a word of the quoted code counts for: any claim on that code uses it.
	quotedWeight = 0.6
	// stockTitleWeight keeps "missing X check" from bearing out "missing Y check".
	stockTitleWeight = 0.5
	// samePlaceCost discounts the words that neighbours share for being neighbours.
	samePlaceCost    = 0.1
	sameReviewerCost = 0.25
	// suppressingMargin is how much of the way from the threshold to 1 suppressing adds.
	suppressingMargin = 0.03
)

// Best returns the index of the item among others that is most surely the same
// defect, and its similarity, or -1 and 0. Each pair is judged by itself, so an
// unrelated finding never changes the answer. A zero threshold is the default.
func Best(item Item, among []Item, purpose Purpose, threshold float64) (index int, score float64) {
	threshold = cmp.Or(threshold, DefaultThreshold)
	if purpose == Suppressing {
		threshold += (1 - threshold) * suppressingMargin
	}
	index = -1
	var own *claim
	for i, other := range among {
		if other.Path != item.Path || apart(item, other, purpose) {
			continue
		}
		if own == nil {
			own = read(item)
		}
		pair := []*claim{own, read(other)}
		weigh(pair)
		s := similarity(pair[0], pair[1], purpose)
		if s < threshold || purpose != Merging && contrasts(pair[0], pair[1]) {
			continue
		}
		if index < 0 || cmp.Or(cmp.Compare(score, s), cmp.Compare(distance(item, other), distance(item, among[index])), canonical(other, among[index])) < 0 {
			index, score = i, s
		}
	}
	return index, score
}

// claim is an item with its text read.
type claim struct {
	Item
	words, title, quoted terms
	// wording is the text without case and spacing.
	wording string
	// text and headline are words and title as weigh last weighed them.
	text, headline vector
}

func read(item Item) *claim {
	c := &claim{Item: item, words: terms{}, title: terms{}, quoted: terms{}}
	c.wording = strings.ToLower(squeeze(item.Title + item.Body))
	body := withoutCode(clip(item.Body))
	c.words.read(body, 1)
	c.words.read(item.Title, headlineWeight)
	c.title.read(item.Title, 1)
	c.quoted.read(item.Quote, 1)
	if item.Title == "" {
		words := strings.Fields(body)
		c.words.read(strings.Join(words[:min(len(words), headlineWords)], " "), headlineWeight-1)
	}
	return c
}

// weigh favours the terms that are rare among the claims. It counts as if there
// were more claims than there are, so a small set gets nearly even weights.
func weigh(claims []*claim) {
	const unseen = 20
	users := map[string]float64{}
	for _, c := range claims {
		for term := range c.words {
			users[term]++
		}
	}
	for _, c := range claims {
		weight := func(term string) float64 {
			rarity := math.Log(1 + float64(len(claims)+unseen)/(users[term]+1))
			if c.quoted[term] > 0 {
				return rarity * quotedWeight
			}
			return rarity
		}
		c.text = c.words.vector(weight)
		c.headline = c.title.vector(func(term string) float64 {
			if isBoilerplate(term) {
				return weight(term) * stockTitleWeight
			}
			return weight(term)
		})
	}
}

// similarity is 1 for the same wording, and about 0 for unrelated claims. The
// claims have been weighed together, and their places are not apart.
func similarity(a, b *claim, purpose Purpose) float64 {
	if a.wording == b.wording && a.wording != "" {
		return 1
	}
	s := min(a.text.cosine(b.text), titlesAgree(a, b))
	if a.Path != "" && b.Path != "" {
		s -= samePlaceCost
	}
	if purpose == Merging && sameReviewer(a.Item, b.Item) {
		s -= sameReviewerCost
	}
	return s
}

// titlesAgree is how far each title is borne out by the other claim's text.
// Without it, a long shared explanation would outweigh the few words that name
// the defect.
func titlesAgree(a, b *claim) float64 {
	ab, ba := a.headline.within(b.words), b.headline.within(a.words)
	switch {
	case a.namesOtherKind(b) && b.namesOtherKind(a):
		return 0
	case a.Body != "" && a.Body == b.Body:
		// The body may be a stock phrase, and then the titles are all there is.
		return min(ab, ba)
	}
	return (ab + ba) / 2
}

// namesOtherKind reports whether the title names kinds of defect, of which the other claim mentions none.
func (c *claim) namesOtherKind(other *claim) bool {
	names := false
	for term := range c.title {
		if isKind(term) && other.words[term] > 0 {
			return false
		}
		names = names || isKind(term)
	}
	return names
}

func sameReviewer(a, b Item) bool { return a.Reviewer != "" && a.Reviewer == b.Reviewer }

// canonical orders items by what they hold, whatever order they arrived in.
func canonical(a, b Item) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Quote, b.Quote), cmp.Compare(a.Title, b.Title),
		cmp.Compare(a.Body, b.Body), cmp.Compare(a.Reviewer, b.Reviewer), cmp.Compare(a.ID, b.ID))
}
