// Package git runs the git program so that nothing from a repository is executed
// and nothing in it is written.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/diff"
)

// ErrNoRepository says that a folder is in no git repository.
var ErrNoRepository = errors.New("not in a git repository")

// Repo is a repository. It is safe for concurrent use.
type Repo struct {
	// Root is the top of the worktree, or the git folder of a bare repository.
	Root string
	// CommonDir is the git folder that all linked worktrees share.
	CommonDir string
	// Prefix is the way from Root to the folder that was opened: empty, or ending in a slash.
	Prefix        string
	Bare, Shallow bool

	program string
	sha256  bool
	env     []string
}

// overrides switch off each setting that would run a program or change what git prints.
var overrides = []string{
	"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.untrackedCache=false", "core.quotePath=false",
	"color.ui=false", "log.showSignature=false", "i18n.logOutputEncoding=UTF-8", "diff.suppressBlankEmpty=false",
	"gc.auto=0", "maintenance.auto=false", "submodule.recurse=false", "protocol.ext.allow=never", "core.safecrlf=false",
}

// Open finds the repository that holds dir. Git sees env and no other environment.
func Open(ctx context.Context, dir string, env []string) (*Repo, error) {
	program, err := lookPath(env)
	if err != nil {
		return nil, fmt.Errorf("git is needed and was not found: install it, or add it to PATH: %w", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	r := &Repo{Root: dir, program: program, env: without(env, "GIT_TRACE", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS", "GIT_ATTR_SOURCE",
		"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")}
	r.env = append(r.env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_NO_LAZY_FETCH=1", "GIT_LITERAL_PATHSPECS=1")
	out, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--git-path", "index",
		"--is-inside-work-tree", "--is-shallow-repository", "--show-object-format", "--show-prefix", "--show-cdup")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return nil, fmt.Errorf("%s is %w", dir, ErrNoRepository)
		}
		return nil, err
	}
	facts := strings.Split(string(out), "\n")
	if len(facts) < 8 || !filepath.IsAbs(facts[0]) {
		return nil, fmt.Errorf("git cannot describe the repository at %s: git 2.31 or later is needed", dir)
	}
	r.CommonDir, r.Bare, r.Shallow, r.sha256 = facts[1], facts[3] != "true", facts[4] == "true", facts[5] == "sha256"
	// A hook names these relative to the folder that it starts in.
	r.env = append(without(r.env, "GIT_WORK_TREE="), "GIT_DIR="+facts[0], "GIT_INDEX_FILE="+facts[2])
	if r.Bare {
		r.Root = facts[0]
		return r, nil
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	r.Root, r.Prefix = filepath.Join(dir, facts[7]), facts[6]
	return r.With("GIT_WORK_TREE=" + r.Root), nil
}

// lookPath finds git on env's PATH, or on this process's where env has none.
func lookPath(env []string) (string, error) {
	for _, dir := range filepath.SplitList(lookup(env, "PATH")) {
		if program, err := exec.LookPath(filepath.Join(dir, "git")); err == nil && filepath.IsAbs(program) {
			return program, nil
		}
	}
	return exec.LookPath("git")
}

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func without(env []string, prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
}

// With returns the repository with further NAME=value entries in git's environment.
func (r *Repo) With(env ...string) *Repo {
	next := *r
	next.env = slices.Concat(r.env, env)
	return &next
}

// WithConfig returns the repository with one more setting, which no command line shows.
func (r *Repo) WithConfig(key, value string) *Repo {
	n, _ := strconv.Atoi(lookup(r.env, "GIT_CONFIG_COUNT"))
	return r.With(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value), fmt.Sprintf("GIT_CONFIG_COUNT=%d", n+1))
}

// WithObjects returns the repository able to read further object folders.
func (r *Repo) WithObjects(dirs ...string) *Repo {
	const name = "GIT_ALTERNATE_OBJECT_DIRECTORIES"
	list := lookup(r.env, name)
	for _, dir := range dirs {
		quoted := diff.Quote(dir)
		if quoted == dir {
			quoted = `"` + dir + `"`
		}
		list = strings.TrimSuffix(quoted+string(filepath.ListSeparator)+list, string(filepath.ListSeparator))
	}
	return r.With(name + "=" + list)
}

// Error is a git command that failed.
type Error struct {
	Command, Stderr string
	ExitCode        int
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s failed (exit %d): %s", e.Command, e.ExitCode, e.Stderr)
}

// saysNo reports whether git answered a question with "no" or "none", which it does by exiting 1.
func saysNo(err error) bool {
	var failed *Error
	return errors.As(err, &failed) && failed.ExitCode == 1
}

// Run runs git in Root and returns its output.
func (r *Repo) Run(ctx context.Context, args ...string) ([]byte, error) {
	return r.Feed(ctx, nil, args...)
}

// Feed is Run with standard input.
func (r *Repo) Feed(ctx context.Context, input io.Reader, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &exit):
		return nil, &Error{Command: args[0], Stderr: strings.TrimSpace(stderr.String()), ExitCode: exit.ExitCode()}
	case err != nil:
		return nil, fmt.Errorf("run git in %s: %w", r.Root, err)
	}
	return stdout.Bytes(), nil
}

// Line is Run for a command that prints one line.
func (r *Repo) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	line := []string{"--no-pager"}
	for _, setting := range overrides {
		line = append(line, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, r.program, append(line, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Root, r.env, 5*time.Second
	return cmd
}

// records splits the output of a command that was given -z.
func records(out []byte) []string {
	if len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}
