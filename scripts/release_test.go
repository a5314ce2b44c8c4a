package scripts

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
)

func TestRealPackageReviews(t *testing.T) {
	dpkg := component.Need(t, "dpkg-deb")
	dist, root := t.TempDir(), t.TempDir()
	built := strings.Fields(build(t, ".", "./release", "v1.2.0-rc.1", dist))
	if len(built) != 3 {
		t.Fatalf("built %q, want an archive, a package and checksums", built)
	}
	archive, deb, sums := built[0], built[1], built[2]
	build(t, dist, "sha256sum", "--check", sums)
	if got := build(t, dist, dpkg, "--field", deb, "Version"); got != "1.2.0~rc.1\n" {
		t.Errorf("the package has the version %q", got)
	}
	build(t, dist, dpkg, "--extract", deb, root)
	build(t, root, "tar", "-xzf", archive, "--strip-components=1")
	for path, want := range map[string]string{
		"usr/share/bash-completion/completions/tribunal":    "__start_tribunal",
		"usr/share/zsh/vendor-completions/_tribunal":        "#compdef tribunal",
		"usr/share/fish/vendor_completions.d/tribunal.fish": "complete -c tribunal",
		"usr/share/doc/tribunal/copyright":                  "Permission is hereby granted",
		"usr/share/doc/tribunal/docs/ci.md":                 "../ci/gitlab.yml",
		"usr/share/doc/tribunal/ci/gitlab.yml":              "REVIEWER_SOURCE",
		"examples/shop/change.patch":                        "apply_coupon",
		"completions/tribunal.bash":                         "__start_tribunal",
		"LICENSE":                                           "Permission is hereby granted",
	} {
		if text, err := os.ReadFile(filepath.Join(root, path)); !bytes.Contains(text, []byte(want)) {
			t.Errorf("%s lacks %q: %v", path, want, err)
		}
	}
	for _, program := range []string{"usr/bin/tribunal", "tribunal"} {
		if got := reviews(t, filepath.Join(root, program)); got != "tribunal 1.2.0-rc.1\n" {
			t.Errorf("%s --version printed %q", program, got)
		}
	}
}

// Only what is committed reaches the clone, so this catches an embedded file that git ignores.
func TestRealCloneReviews(t *testing.T) {
	// It needs no component, but is too slow for where they are not installed.
	component.Need(t, "dpkg-deb")
	source, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	clone, bin := t.TempDir(), t.TempDir()
	build(t, clone, "git", "clone", "--quiet", "file://"+source, ".")
	build(t, clone, "env", "GOBIN="+bin, "go", "install", "-buildvcs=true", "./cmd/tribunal")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	if got := reviews(t, filepath.Join(bin, "tribunal")); !strings.HasPrefix(got, "tribunal v") {
		t.Errorf("--version printed %q", got)
	}
}

// build runs a tool with the developer's environment, which holds Go's caches.
func build(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	return string(out)
}

// reviews has an installed program review a change and a shipped case, and returns its version line.
func reviews(t *testing.T, program string) string {
	t.Helper()
	server := model.Start(model.Options{})
	defer server.Close()
	repo := gitrepo.Change(t, map[string]string{"a.py": "x = 1\n"}, map[string]string{"a.py": "x = 1 / 0  # BUG(high): divides by zero\n"})
	bin := t.TempDir()
	git, err := exec.LookPath("git")
	if err == nil {
		err = os.Symlink(git, filepath.Join(bin, "git"))
	}
	if err != nil {
		t.Fatal(err)
	}
	run := func(exit int, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Stderr = repo.Dir, t.Output()
		cmd.Env = append(server.Env(), "PATH="+bin, "HOME="+t.TempDir(), "TRIBUNAL_MODELS=anthropic/claude-sonnet-4-5")
		out, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != exit {
			t.Fatalf("%s: %v, want exit %d\n%s", cmd, err, exit, out)
		}
		return out
	}
	var report struct {
		Findings []struct{ Status, Title string }
	}
	if err := json.Unmarshal(run(1, "--json"), &report); err != nil || len(report.Findings) != 1 || report.Findings[0].Status != "confirmed" {
		t.Errorf("the review found %+v: %v", report.Findings, err)
	}
	run(0, "eval", "run", "shipped", "--case", "go-cache-key")
	return string(run(0, "--version"))
}
