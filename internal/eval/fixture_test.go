package eval

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/review"
)

const sonnet = "anthropic/claude-sonnet-4-5"

// must panics on an error, which fails the test with the caller's line.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// bench is a home, a PATH with git alone, and a fake model.
type bench struct {
	t       *testing.T
	server  *model.Server
	dir     string
	environ []string
}

func newBench(t *testing.T, respond func(*model.Request) model.Reply) *bench {
	b := &bench{t: t, server: model.Start(model.Options{Respond: respond}), dir: t.TempDir()}
	t.Cleanup(b.server.Close)
	bin := t.TempDir()
	if err := os.Symlink(must(exec.LookPath("git")), filepath.Join(bin, "git")); err != nil {
		t.Fatal(err)
	}
	b.environ = append(b.server.Env(), "PATH="+bin, "HOME="+t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "TRIBUNAL_MODELS="+sonnet, "TRIBUNAL_RETRIES=0")
	return b
}

func (b *bench) run(ctx context.Context, cases []Case, o Options, flags config.Flags) *Results {
	site := must(launch.Open(ctx, launch.Options{Dir: b.dir, Environ: b.environ, Flags: flags}))
	defer site.Close()
	o.Repeats, o.Jobs = max(o.Repeats, 1), max(o.Jobs, 1)
	return must(Run(ctx, site, cases, o))
}

func (b *bench) calls() int { return len(b.server.Requests()) }

// oneLine is a case that adds a line, with a known division by zero on it.
func oneLine(id, line string) Case {
	return Case{
		ID: id, Change: Change{Base: map[string]string{"a.py": "x = 1\n"}, Head: map[string]string{"a.py": "x = 1\n" + line + "\n"}, Message: "Add y"},
		Defects: []Defect{{Location: review.Location{Path: "a.py", Line: 2}, Title: "Division by zero when the count is empty"}},
	}
}
