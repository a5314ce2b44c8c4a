package textfile

import (
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Limits on a glob's braces: matching tries every combination of their choices.
const (
	maxGroups       = 6
	maxCombinations = 1000
)

// CheckGlob says why a glob that somebody wrote cannot be used.
func CheckGlob(glob string) error {
	switch {
	case strings.TrimSpace(glob) == "" || !doublestar.ValidatePattern(glob):
		return fmt.Errorf("%q is not a valid glob", glob)
	case strings.Count(glob, "{") > maxGroups:
		return fmt.Errorf("the glob %.60q has more than the limit of %d groups in braces: split it", glob, maxGroups)
	case combinations(glob) > maxCombinations:
		return fmt.Errorf("the braces of the glob %.60q give more than the limit of %d combinations: split it", glob, maxCombinations)
	case strings.TrimLeft(glob, "“”„‘’") != glob:
		return fmt.Errorf("the glob %.60q starts with a curly quote: use straight ones", glob)
	}
	// A backslash escapes what follows, so a Windows path is a valid glob that matches nothing.
	for _, after := range strings.Split(glob, `\`)[1:] {
		if after != "" && !strings.ContainsAny(after[:1], "[]{}?!, ") {
			return fmt.Errorf("the glob %.60s holds a backslash: part folders with /", glob)
		}
	}
	return nil
}

// MatchGlob reads a glob much as .gitignore does. One that matches a folder
// matches all in it, one with no slash matches at any depth, and a leading slash ties it to the root.
// One past the limits on braces matches only as a plain name, since trying it might never end.
func MatchGlob(glob, name string) bool {
	glob = strings.TrimSuffix(glob, "/")
	anywhere := !strings.Contains(glob, "/")
	if glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"); glob == "" || glob == "." {
		return true
	}
	if !mayMatch(glob, name) {
		return false
	}
	groups := strings.Count(glob, "{")
	bounded := groups <= 1 || groups <= maxGroups && combinations(glob) <= maxCombinations
	for part := name; part != "." && part != "/"; part = path.Dir(part) {
		subject := part
		if anywhere {
			subject = path.Base(part)
		}
		// A name such as [id].tsx is also taken as it stands.
		if glob == part || bounded && doublestar.MatchUnvalidated(glob, subject) {
			return true
		}
	}
	return false
}

// mayMatch rules out, far quicker than matching does, a name that lacks one of the glob's plain words.
func mayMatch(glob, name string) bool {
	start := 0
	for i := range len(glob) {
		switch glob[i] {
		case '[', '{', '\\':
			return strings.Contains(name, glob[start:i])
		case '*', '?', '/':
			if !strings.Contains(name, glob[start:i]) {
				return false
			}
			start = i + 1
		}
	}
	return strings.Contains(name, glob[start:])
}

// combinations is an upper bound on the globs that the braces stand for.
func combinations(glob string) float64 {
	product := 1.0
	for _, group := range strings.Split(glob, "{")[1:] {
		product *= float64(1 + strings.Count(group, ","))
	}
	return product
}

// SplitList splits at commas, except inside the braces of a glob.
func SplitList(text string) []string {
	depth := 0
	var items []string
	start := 0
	for i, c := range text + "," {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && (depth == 0 || i == len(text)):
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}
