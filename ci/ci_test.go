package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/tribunal-review/tribunal/internal/fake/component"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func workflows(t *testing.T) []string {
	t.Helper()
	paths, _ := filepath.Glob("github/*.yml")
	if len(paths) == 0 {
		t.Fatal("no workflow is shipped")
	}
	return paths
}

// The workflows are pointed at the action beside them, so that its inputs are checked too.
func TestRealActionlint(t *testing.T) {
	actionlint, shellcheck := component.Need(t, "actionlint"), component.Need(t, "shellcheck")
	repo := gitrepo.New(t)
	repo.Write("action.yml", read(t, "../action.yml"))
	for _, path := range workflows(t) {
		repo.Write(".github/workflows/"+filepath.Base(path), strings.ReplaceAll(read(t, path), "tribunal-review/tribunal@main", "./"))
	}
	repo.Write("job.sh", read(t, "job.sh"))
	for _, cmd := range []*exec.Cmd{exec.Command(actionlint, "-shellcheck", shellcheck), exec.Command(shellcheck, "job.sh")} {
		cmd.Dir, cmd.Env = repo.Dir, repo.Env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", cmd, err, out)
		}
	}
}

func TestNoShellLineHoldsAnExpressionAndNoJobChecksOut(t *testing.T) {
	for _, path := range append(workflows(t), "../action.yml", "gitlab.yml", "../.pre-commit-hooks.yaml") {
		var document any
		if err := yaml.Unmarshal([]byte(read(t, path)), &document); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var walk func(key string, value any)
		walk = func(key string, value any) {
			switch v := value.(type) {
			case map[string]any:
				for key, value := range v {
					walk(key, value)
				}
			case []any:
				for _, value := range v {
					walk(key, value)
				}
			case string:
				shell := key == "run" || strings.HasSuffix(key, "script")
				if shell && (strings.Contains(v, "${{") || strings.Contains(v, "$[[")) || key == "uses" && strings.Contains(v, "checkout") {
					t.Errorf("%s: %s: %s", path, key, v)
				}
			}
		}
		walk("", document)
	}
}
