package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/textfile"
)

func topFiles() []string {
	return []string{ManifestFile, PatchFile, FindingsFile, ReportFile, HandoffFile, IndexFile}
}

// Check reports whether a bundle could be written into dir, so that a run can
// refuse before it spends anything. It changes nothing.
func Check(dir string) error {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer root.Close()
	return checkFree(root, topFiles(), earlierFiles(root))
}

// earlierFiles lists the files of the bundle that is in the folder, if one is.
// Its manifest may be anybody's, so only names that a bundle can have count.
func earlierFiles(root *os.Root) []string {
	var earlier struct {
		Generator string
		Files     []string
	}
	text, err := root.ReadFile(ManifestFile)
	if err != nil || json.Unmarshal(textfile.Clean(text), &earlier) != nil || earlier.Generator != generator {
		return nil
	}
	return slices.DeleteFunc(earlier.Files, func(name string) bool {
		ofReviewer := fs.ValidPath(name) && strings.HasPrefix(name, reviewersDir+"/") && slices.Contains(workFiles(), path.Base(name))
		return !ofReviewer && !slices.Contains(topFiles(), name)
	})
}

func checkFree(root *os.Root, names, earlier []string) error {
	slices.Sort(earlier)
	for _, name := range names {
		_, ours := slices.BinarySearch(earlier, name)
		switch _, err := root.Lstat(name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !ours:
			return fmt.Errorf("%s exists and is not part of a bundle: move it, or name another folder", filepath.Join(root.Name(), name))
		}
	}
	return nil
}

// save writes nothing outside dir, whatever links it holds.
func save(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	names, earlier := slices.Sorted(maps.Keys(files)), earlierFiles(root)
	if err := checkFree(root, names, earlier); err != nil {
		return err
	}
	// A folder of its own may lie in the worktree, where the next run would review it.
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		if err := root.WriteFile(".gitignore", []byte("*\n"), 0o666); err != nil {
			return err
		}
	}
	// The manifest goes last and comes first, so a write that is cut short can be repeated.
	isManifest := func(name string) bool { return name == ManifestFile }
	for _, name := range append(slices.DeleteFunc(earlier, isManifest), ManifestFile) {
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Remove refuses a folder that still holds something.
		for parent := path.Dir(name); parent != "." && root.Remove(parent+"/") == nil; {
			parent = path.Dir(parent)
		}
	}
	for _, name := range slices.Insert(slices.DeleteFunc(names, isManifest), 0, ManifestFile) {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(name, files[name], 0o666); err != nil {
			return err
		}
	}
	return nil
}

// folders hands out folder names that are safe on any file system, and differ
// also where letter case is ignored.
type folders map[string]bool

func (taken folders) name(parent, wish string) string {
	const longest = 60
	words := strings.FieldsFunc(strings.ToLower(wish), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '_'
	})
	base := strings.Join(words, "-")
	if base = strings.Trim(base[:min(len(base), longest)], ".-"); base == "" {
		base = "unnamed"
	}
	name := path.Join(parent, base)
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s/%s-%d", parent, base, n)
	}
	taken[name] = true
	return name
}
