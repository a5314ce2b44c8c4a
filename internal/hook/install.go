// Package hook installs the pre-push hook, and works out what a push would add.
package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tribunal-review/tribunal/internal/git"
)

const (
	signature = "# Written by tribunal hook install; tribunal hook uninstall removes it."
	// keptSuffix renames the hook that was there before.
	keptSuffix = ".before-tribunal"
)

// script gives both hooks the same refs. The final dot keeps their newlines.
const script = `#!/bin/sh
` + signature + `
refs=$(cat; echo .)
kept="$0` + keptSuffix + `"
if [ -x "$kept" ]; then
	printf %%s "${refs%%.}" | %s "$@" || exit
fi
program=%s
[ -x "$program" ] || program=tribunal
printf %%s "${refs%%.}" | "$program" hook run
`

// location honours core.hooksPath. The value on git's command line is our own, which turns hooks off.
func location(ctx context.Context, repo *git.Repo) (string, error) {
	out, err := repo.Line(ctx, "config", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
	dir := filepath.Join(repo.CommonDir, "hooks")
	for line := range strings.SplitSeq(out, "\n") {
		if scope, path, _ := strings.Cut(line, "\t"); scope != "command" && path != "" {
			if dir = path; !filepath.IsAbs(path) {
				dir = filepath.Join(repo.Root, path)
			}
		}
	}
	return filepath.Join(dir, "pre-push"), err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func ours(path string) bool {
	text, _ := os.ReadFile(path)
	return bytes.Contains(text, []byte(signature))
}

// Install writes the hook, which calls program, and says what it did.
func Install(ctx context.Context, repo *git.Repo, program string) (string, error) {
	path, err := location(ctx, repo)
	if err != nil {
		return "", err
	}
	kept, done := path+keptSuffix, "Installed "+path+"."
	if exists(path) && !ours(path) {
		if exists(kept) {
			return "", fmt.Errorf("%s and %s are both in use; join them into the first, and install again", path, kept)
		}
		if err := os.Rename(path, kept); err != nil {
			return "", err
		}
	}
	if exists(kept) {
		done += " The hook that was there runs first, as " + filepath.Base(kept) + "."
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	quoted := "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	return done, os.WriteFile(path, fmt.Appendf(nil, script, call(kept), quoted), 0o755)
}

// call runs a shell script under its old name, since hook runners such as husky's go by that.
// One that looks for its own file would not find it so, and is run as that file.
func call(kept string) string {
	text, _ := os.ReadFile(kept)
	if regexp.MustCompile(`BASH_SOURCE|readlink|realpath`).Match(text) {
		return `"$kept"`
	}
	if shell := regexp.MustCompile(`^#! ?((/usr)?/bin/(env )?(ba)?sh)\n`).FindSubmatch(text); shell != nil {
		return fmt.Sprintf(`%s -c '. "$0%s"' "$0"`, shell[1], keptSuffix)
	}
	return `"$kept"`
}

// Uninstall removes our hook, puts the earlier one back, and says what it did.
func Uninstall(ctx context.Context, repo *git.Repo) (string, error) {
	path, err := location(ctx, repo)
	if err != nil || !ours(path) {
		return "tribunal's hook is not installed; nothing was changed.", err
	}
	if err := os.Rename(path+keptSuffix, path); !errors.Is(err, fs.ErrNotExist) {
		return "Put back the earlier " + path + ".", err
	}
	return "Removed " + path + ".", os.Remove(path)
}
