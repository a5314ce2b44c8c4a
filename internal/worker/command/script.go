package command

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/proc"
)

// scriptVersion changes when the program or script that a line starts with does,
// so that an edit does not bring back stored results. It is "" where the line names none.
func scriptVersion(line string, environ []string) string {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	words := strings.Fields(line)
	interpreters := []string{"sh", "bash", "zsh", "python", "node", "ruby", "perl"}
	if len(words) > 1 && slices.Contains(interpreters, strings.TrimRight(filepath.Base(words[0]), "0123456789.")) {
		words = words[1:]
	}
	path := os.Expand(strings.Trim(words[0], `"';`), func(name string) string { return env[name] })
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(env["HOME"], rest)
	}
	if !filepath.IsAbs(path) {
		path, _ = proc.Find(path, env["PATH"])
	}
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
