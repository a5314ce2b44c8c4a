package textfile

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxGroups bounds a glob's groups in braces: matching tries every combination of their choices.
const maxGroups = 6

// CheckGlob says why a glob that somebody wrote cannot be used.
func CheckGlob(glob string) error {
	switch {
	case strings.TrimSpace(glob) == "" || !doublestar.ValidatePattern(glob):
		return fmt.Errorf("%q is not a valid glob", glob)
	case strings.Count(glob, "{") > maxGroups:
		return fmt.Errorf("the glob %.60q has more than the limit of %d groups in braces: split it", glob, maxGroups)
	}
	return nil
}
