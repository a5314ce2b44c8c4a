package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// shape is the size of a workload: files in the repository, and files changed.
type shape struct {
	name           string
	files, changed int
	// lines are the numbers of lines that changed files gain, in turn.
	lines []int
}

var shapes = []shape{
	{"small", 199, 3, []int{20}},
	{"medium", 9999, 30, []int{20, 36, 50, 64, 80}},
	{"large", 9999, 300, []int{20, 36, 50, 64, 80}},
	{"tenfold", 9999, 3000, []int{20, 36, 50, 64, 80}},
}

// workload is a repository in which main..change is to be reviewed. The branch
// change2 adds a one-line edit. Every hunk holds one of the markers.
type workload struct {
	name, dir string
	markers   []string
}

// prepare makes a workload from Go's own source, unless an earlier run left it in root.
func prepare(root string, s shape) (workload, error) {
	w := workload{name: s.name, dir: filepath.Join(root, s.name)}
	list := w.dir + ".json"
	if data, err := os.ReadFile(list); err == nil {
		return w, json.Unmarshal(data, &w.markers)
	}
	files, picked, err := choose(s)
	if err != nil {
		return w, err
	}

	var stream bytes.Buffer
	commit := func(branch, from string, files map[string][]byte) {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter bench <bench@example.invalid> 0 +0000\ndata %d\n%s\n", branch, len(branch), branch)
		if from != "" {
			fmt.Fprintf(&stream, "from refs/heads/%s\n", from)
		}
		for name, text := range files {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text)
		}
	}
	head := map[string][]byte{}
	for i, name := range picked {
		files[name], head[name] = w.cut(files[name], s.lines[i%len(s.lines)]/2)
	}
	edited := picked[slices.IndexFunc(picked, func(name string) bool { return !strings.HasSuffix(name, "_test.go") })]
	commit("main", "", files)
	commit("change", "main", head)
	commit("change2", "change", map[string][]byte{edited: slices.Concat(head[edited], []byte("// one-line edit\n"))})

	if err := os.RemoveAll(w.dir); err != nil {
		return w, err
	}
	for _, args := range [][]string{{"init", "-qb", "main", w.dir}, {"-C", w.dir, "fast-import", "--quiet"}, {"-C", w.dir, "checkout", "-q", "change"}} {
		git := exec.Command("git", args...)
		git.Env = bareEnv(root)
		if slices.Contains(args, "fast-import") {
			git.Stdin = &stream
		}
		if out, err := git.CombinedOutput(); err != nil {
			return w, fmt.Errorf("git %v: %w: %s", args, err, out)
		}
	}
	data, _ := json.Marshal(w.markers)
	return w, os.WriteFile(list, data, 0o600)
}

// cut gives a file's base, which lacks two blocks of lines, and its head, with a marker in each.
func (w *workload) cut(text []byte, size int) (base, head []byte) {
	lines := bytes.SplitAfter(text, []byte("\n"))
	kept := slices.Clone(lines)
	for _, start := range []int{160, 60} {
		marker := fmt.Sprintf("HUNK%05dX", len(w.markers)+1)
		w.markers = append(w.markers, marker)
		lines[start+size/2] = fmt.Appendf(nil, "%s // %s\n", bytes.TrimRight(lines[start+size/2], "\n"), marker)
		kept = slices.Delete(kept, start, start+size)
	}
	return bytes.Join(kept, nil), bytes.Join(lines, nil)
}

// choose reads a shape's files from Go's source, and picks those to change.
// Where too few are long enough, it repeats them under further folders.
func choose(s shape) (files map[string][]byte, picked []string, err error) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, nil, err
	}
	src := os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	var names []string
	err = fs.WalkDir(src, ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		small := strings.HasSuffix(name, ".go") && slices.Contains([]string{"bufio", "bytes", "encoding", "strings"}, top)
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".git") && (small || s.files > 1000) {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	files = map[string][]byte{}
	for _, name := range append(names[:min(s.files-1, len(names))], "go.mod") {
		if files[name], err = fs.ReadFile(src, name); err != nil {
			return nil, nil, err
		}
		n := bytes.Count(files[name], []byte("\n"))
		if strings.HasSuffix(name, ".go") && n >= 260 && n <= 3000 && !strings.Contains(name, "testdata/") && !strings.Contains(name, "vendor/") &&
			!bytes.Contains(files[name][:2000], []byte("DO NOT EDIT")) {
			picked = append(picked, name)
		}
	}
	for i := 0; len(picked) < s.changed; i++ {
		name := "again/" + picked[i]
		files[name], picked = files[picked[i]], append(picked, name)
	}
	return files, picked[:s.changed], nil
}
