package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/diff"
	"github.com/tribunal-review/tribunal/internal/git"
	"github.com/tribunal-review/tribunal/internal/proc"
)

// WriteRepository makes a bare repository in dir, whose last commit is the change.
// The same files always give the same commits, so stored results hold for them.
func (c Change) WriteRepository(ctx context.Context, dir string, environ []string) error {
	path := config.Getenv(environ)("PATH")
	program, found := proc.Find("git", path)
	if !found {
		return errors.New("git is needed and was not found: install it, or add it to PATH")
	}
	env := []string{"PATH=" + path, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	made, err := proc.Run(ctx, proc.Spec{Path: program, Args: []string{"init", "--quiet", "--bare", "--template=", "--initial-branch=main", dir}, Env: env})
	if err != nil || made.ExitCode != 0 {
		return cmp.Or(err, fmt.Errorf("make a repository in %s: %s", dir, made.Stderr))
	}
	repo, err := git.Open(ctx, dir, env)
	if err != nil {
		return err
	}
	var stream bytes.Buffer
	commit := func(message string, files map[string]string) {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter author <> 1700000000 +0000\ndata %d\n%s\ndeleteall\n", len(message), message)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", diff.Quote(name), len(files[name]), files[name])
		}
	}
	commit("Start the project", c.Base)
	commit(c.Message, c.Head)
	_, err = repo.Feed(ctx, &stream, "fast-import", "--quiet", "--force")
	return err
}

// elsewhere drops the variables that tie git to the repository of a hook or script that runs us.
func elsewhere(environ []string) []string {
	tied := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(tied, name)
	})
}
