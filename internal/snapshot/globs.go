package snapshot

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// Matches reports whether a path matches one of the globs; with none, every path does.
func Matches(globs []string, name string) bool { return len(globs) == 0 || matchesAny(globs, name) }

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return textfile.MatchGlob(glob, name) })
}

func checkGlobs(globs []string) error {
	for _, glob := range globs {
		if err := textfile.CheckGlob(glob); err != nil {
			return err
		}
	}
	return nil
}

// startsIn reports whether a folder has the file or folder that a glob begins with.
func startsIn(dir, glob string) bool {
	first, _, _ := strings.Cut(glob, "/")
	_, err := os.Lstat(filepath.Join(dir, first))
	return err == nil
}

// rootGlobs rewrites globs that were typed in a subfolder so that they hold from the
// root. One that makes sense only from the root is taken as it is.
func rootGlobs(root, prefix string, typed []string) (globs []string, err error) {
	escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(prefix)
	for _, text := range typed {
		glob := strings.TrimSpace(text)
		wild := strings.ContainsAny(glob, "*?[{")
		switch inside, isAbsolute := strings.CutPrefix(glob+"/", root+"/"); {
		case isAbsolute:
			glob = path.Clean("./" + inside)
		case strings.HasPrefix(glob, "/"):
			glob = path.Clean(glob[1:])
		case wild && !strings.Contains(glob, "/") && prefix != "":
			glob = escaped + "**/" + glob
		case wild && !strings.Contains(glob, "/"):
			globs = append(globs, glob)
			continue
		case startsIn(root, glob) && !startsIn(filepath.Join(root, prefix), glob):
			glob = path.Clean(glob)
		default:
			glob = path.Join(escaped, glob)
		}
		if !filepath.IsLocal(glob) {
			return nil, fmt.Errorf("--paths %q leads out of the repository", text)
		}
		if !strings.Contains(glob, "/") {
			glob = "./" + glob
		}
		globs = append(globs, glob)
	}
	return globs, nil
}
