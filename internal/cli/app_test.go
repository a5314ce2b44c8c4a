package cli

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
)

func TestAPanicIsNoVerdict(t *testing.T) {
	defer func(before []func(*App) *cobra.Command) { commands = before }(slices.Clone(commands))
	register(func(*App) *cobra.Command {
		return &cobra.Command{Use: "break", Run: func(*cobra.Command, []string) { panic("broken") }}
	})
	var stderr strings.Builder
	if code := (&App{Stderr: &stderr}).Run(t.Context(), []string{"break"}); code != exitIncomplete || !strings.Contains(stderr.String(), "internal error: broken") {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestALostReportIsNoPass(t *testing.T) {
	repo := gitrepo.Change(t, map[string]string{"a.txt": "one\n"}, map[string]string{"a.txt": "two\n"})
	var stderr strings.Builder
	app := &App{Stdout: fullDisk{}, Stderr: &stderr, Dir: repo.Dir, Environ: repo.Env}
	if code := app.Run(t.Context(), []string{"--models", "builtin"}); code != exitIncomplete || !strings.Contains(stderr.String(), "no space left") {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}

// BenchmarkRoot is the part of every start that this package adds.
func BenchmarkRoot(b *testing.B) {
	for b.Loop() {
		(&App{}).root()
	}
}
