package evidence

import (
	"fmt"
	"slices"
	"strings"
)

// topic is a sort of note. All of a topic's subjects share one line, because notes are billed.
type topic int

const (
	unavailable topic = iota
	tooLarge
	unparsed
	missing
	ambiguous
	notWholeTooLarge
	notWholeNoRoom
	noRoom
	moreUsers
	unfollowed
	longLine
	confined
	moreReferences
	topics
)

var headings = [topics]string{
	unavailable:      "Source not available, only the diff",
	tooLarge:         "Too large to read, only the diff",
	unparsed:         "Not parsed",
	missing:          "No definition found in the repository",
	ambiguous:        "Ambiguous, with the number of definitions",
	notWholeTooLarge: "Not shown whole, over 16 KB",
	notWholeNoRoom:   "Not shown whole, budget reached",
	noRoom:           "Left out, budget reached",
	moreUsers:        "More uses may exist than are shown",
	unfollowed:       "Not followed, limit reached",
	longLine:         "Very long lines left out",
	confined:         "Large repository, searched only under",
	moreReferences:   "References not checked, limit of 40 reached",
}

// maxSubjects is how many names a note lists before it counts the rest. Files are always listed.
const maxSubjects = 6

type notes [topics][]string

func (n *notes) add(t topic, subject string) {
	if !slices.Contains(n[t], subject) {
		n[t] = append(n[t], subject)
	}
}

func (n *notes) lines() []string {
	var lines []string
	for t, subjects := range n {
		if len(subjects) == 0 {
			continue
		}
		listsFiles := topic(t) <= unparsed || topic(t) == notWholeTooLarge || topic(t) == notWholeNoRoom
		if over := len(subjects) - maxSubjects; over > 1 && !listsFiles {
			subjects = append(subjects[:maxSubjects:maxSubjects], fmt.Sprintf("and %d more", over))
		}
		lines = append(lines, headings[t]+": "+strings.Join(subjects, ", "))
	}
	return lines
}
