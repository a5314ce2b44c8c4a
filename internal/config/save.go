package config

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/goccy/go-yaml"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

// SavePanel writes models, and minVendors unless it is zero, into the config
// file of the worktree at root. Other keys and comments stay as they are.
func SavePanel(root string, models []string, minVendors int) error {
	return rewrite(root, RepositoryFile, maxFileBytes, func(text []byte) (_ []byte, err error) {
		if len(bytes.TrimSpace(text)) == 0 {
			text = fmt.Appendf(nil, "# How tribunal reviews this repository. Commit this file.\nversion: %d\n", Version)
		}
		if text, err = withKey(text, "models", models); err != nil || minVendors == 0 {
			return text, err
		}
		return withKey(text, "min_vendors", minVendors)
	})
}

// withKey replaces the lines of one top-level key, or appends them.
func withKey(text []byte, key string, value any) ([]byte, error) {
	f := &file{origin: Origin{Layer: Repository, Source: RepositoryFile}}
	entries, err := f.document(text)
	if err != nil {
		return nil, err
	}
	block, err := yaml.MarshalWithOptions(map[string]any{key: value}, yaml.IndentSequence(true))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	start, end := len(lines), len(lines)
	for i, e := range entries {
		if e.key.GetToken().Position.Column != 1 {
			return nil, f.fault(e.key, e.name, errors.New("only a file whose keys start their lines can be updated; edit it by hand"))
		}
		if !strings.EqualFold(e.name, key) {
			continue
		}
		if start = e.key.GetToken().Position.Line - 1; i+1 < len(entries) {
			end = entries[i+1].key.GetToken().Position.Line - 1
		}
		for end > start+1 && (strings.TrimSpace(lines[end-1]) == "" || lines[end-1][0] == '#') {
			end--
		}
	}
	lines = slices.Replace(lines, start, end, strings.TrimSuffix(string(block), "\n"))
	text = []byte(strings.Join(lines, "\n") + "\n")
	return text, f.decode(Defaults(), text)
}

// rewrite replaces a file of the worktree in one step, and follows no link out of it.
func rewrite(dir, name string, limit int, edit func(text []byte) ([]byte, error)) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Without the lock, the later of two commands at once would drop the other's edit.
	lock, err := root.Open(".")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}
	before, err := textfile.ReadExact(root.FS(), name, limit)
	if err != nil && !absent(err) {
		return fmt.Errorf("%s: %w", name, err)
	}
	after, err := edit(before)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	if len(after) > limit {
		return fmt.Errorf("%s would grow past the limit of %d KB; remove what it no longer needs", name, limit>>10)
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	temporary := name + "." + rand.Text()
	defer func() { _ = root.Remove(temporary) }()
	if err := root.WriteFile(temporary, after, 0o666); err != nil {
		return err
	}
	return root.Rename(temporary, name)
}
