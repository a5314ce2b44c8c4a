package analyzer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/graph"
	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/secret"
	"github.com/tribunal-review/tribunal/internal/snapshot"
)

type files = map[string]string

func freeze(t testing.TB, base, head files) *snapshot.Snapshot {
	t.Helper()
	repo := gitrepo.Change(t, base, head)
	snap, err := snapshot.Freeze(t.Context(), snapshot.Options{Dir: repo.Dir, Env: repo.Env, Range: "main..change", Masker: secret.New()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = snap.Close() })
	return snap
}

// run runs a built-in analyzer with nothing in its environment but a PATH.
func run(t *testing.T, name, path string, snap *snapshot.Snapshot) ([]review.Claim, error) {
	t.Helper()
	all := Builtin(func(key string) string { return files{"PATH": path}[key] })
	return all[slices.IndexFunc(all, func(a Analyzer) bool { return a.Name == name })].Run(t.Context(), snap, graph.New(snap))
}

// expect compares claims with a list of "path:line severity".
func expect(t *testing.T, claims []review.Claim, err error, want ...string) {
	t.Helper()
	var got []string
	for _, c := range claims {
		got = append(got, c.Where()+" "+string(c.Severity))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q\n%+v", got, err, want, claims)
	}
}

func TestSecrets(t *testing.T) {
	const body = "8Zq3LmV7xT1bN5cR9dK2fW6hJ4sY0pAeGuXo"
	token := "token = \"ghp_" + body + "\"\n"
	claims, err := run(t, "secrets", "", freeze(t, files{"old.py": token, "gone.py": "# gone\n" + token}, files{
		"old.py": token + "x = 1\n", "gone.py": "# gone\n", "new.py": "x = 1\n" + token, "vendor/lib/a.js": token,
		"guess.py": "api_secret = \"" + body + "\"\n",
	}))
	expect(t, claims, err, "guess.py:1 medium", "new.py:2 high", "vendor/lib/a.js:1 high")
	if text := fmt.Sprint(claims); strings.Contains(text, body[:8]) {
		t.Errorf("a claim holds the secret: %s", text)
	}
}

func TestConflictMarkers(t *testing.T) {
	conflict := func(size int, ours, theirs string) string {
		return strings.Repeat("<", size) + ours + "\na\n" + strings.Repeat("=", size) + "\nb\n" + strings.Repeat(">", size) + theirs + "\n"
	}
	whole := conflict(7, " HEAD", " topic")
	claims, err := run(t, "conflict-markers", "", freeze(t, files{"old.txt": whole}, files{
		"a.go": "x\n" + whole + whole, "b.txt": strings.ReplaceAll(whole, "\n", "\r\n"), "c.txt": "b\n>>>>>>> topic\n",
		"d.txt": conflict(12, " HEAD", " topic"), "e.txt": conflict(7, "", ""), "package-lock.json": whole,
		"guide.md": "```\n" + whole + "```\n" + whole, "testdata/merge.txt": whole,
		"old.txt": whole + "more\n", "title.md": "Heading\n=======\n\n=======\n>>>>>>> > deep quote >>\n",
		"art.txt": "<<<<<<<<<<<<<<<<\nx\n>>>>>>>>>>>>>>>>\n<<<<<<< START >>>>>>>\n  <<<<<<< HEAD\n",
	}))
	expect(t, claims, err, "a.go:2 high", "a.go:7 high", "b.txt:1 high", "c.txt:2 high", "d.txt:1 high", "e.txt:1 high",
		"guide.md:2 medium", "guide.md:8 high", "package-lock.json:1 high", "testdata/merge.txt:1 medium")
}

func TestALinterThatFailsIsNoPass(t *testing.T) {
	snap := freeze(t, nil, files{"a.sh": "echo\n"})
	for script, want := range (files{
		"echo broken >&2; exit 2": "shellcheck failed on a.sh: exit code 2: broken",
		"kill -KILL $$":           "exit code 137",
		"exit 1":                  "exit code 1",
		"exit 0":                  "not the JSON",
		"echo {}":                 "no comments list",
	}) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "shellcheck"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
		if _, err := run(t, "shellcheck", dir, snap); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
	if _, err := run(t, "shellcheck", "", snap); !errors.Is(err, Skip{"shellcheck is not installed"}) {
		t.Errorf("got %v", err)
	}
	if _, err := run(t, "actionlint", "", snap); !errors.Is(err, ErrNotApplicable) {
		t.Errorf("got %v", err)
	}
}

func TestRealShellCheck(t *testing.T) {
	path := filepath.Dir(component.Need(t, "shellcheck"))
	const old = "#!/bin/sh\ncd $1\n"
	claims, err := run(t, "shellcheck", path, freeze(t, files{"a.sh": old, ".shellcheckrc": "disable=all\n", "lib.sh": "if\n"}, files{
		"a.sh":       old + "echo $2\ncd /tmp\n. ./lib.sh\necho \"$from_lib\"\n",
		"bin/deploy": "#!/usr/bin/env bash\r\nif [ \"$1\"=x ]; then echo; fi\r\n",
		"sourced.sh": "names=(a b)\necho \"${names[0]}\"\n",
		"other.sh":   "#!/bin/zsh\nfor x (a b) echo $x\n",
		"zsh.sh":     "{{,us-}ascii,arabic}\n",
		"NOTES":      "echo $1\n",
	}))
	expect(t, claims, err, "a.sh:3 low", "a.sh:4 medium", "bin/deploy:2 high", "zsh.sh:1 medium", "zsh.sh:1 medium", "zsh.sh:1 medium")
	if len(claims) > 1 && !strings.HasSuffix(claims[1].Title, "in case cd fails (SC2164)") {
		t.Errorf("title: %s", claims[1].Title)
	}
}

func TestRealActionlint(t *testing.T) {
	path := filepath.Dir(component.Need(t, "actionlint"))
	const old = "on: issues\njobs:\n  a:\n    steps:\n      - run: echo ${{ github.event.issue.body }}\n"
	base := files{".github/workflows/a.yml": old + "    runs-on: ubuntu-latest\n", ".github/actionlint.yaml": "paths:\n  '**':\n    ignore: ['.*']\n"}
	claims, err := run(t, "actionlint", path, freeze(t, base, files{
		".github/workflows/a.yml":  old + "      - run: echo ${{ github.event.issue.title }}\n    runs-on: our-own\n    next-years-key: 1\n",
		".github/workflows/b.yaml": "on: push\njobs:\n  b:\n    needs: nobody\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo\n",
		".github/workflows/c.yml":  "on: push\njobs:\n  c:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo\n",
		"other.yml":                "on: 1\n",
	}))
	expect(t, claims, err, ".github/workflows/a.yml:6 high", ".github/workflows/a.yml:8 medium", ".github/workflows/b.yaml:3 high")
}
