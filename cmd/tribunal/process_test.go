package main

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/fake/gitrepo"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/report"
)

// desk is a repository, a store and a fake model, for tests that handle processes themselves.
type desk struct {
	t       *testing.T
	repo    *gitrepo.Repo
	state   string
	environ []string
}

func newDesk(t *testing.T, options model.Options) *desk {
	server := model.Start(options)
	t.Cleanup(server.Close)
	d := &desk{t: t, repo: gitrepo.Change(t, map[string]string{"a.txt": "one\n"}, map[string]string{"a.txt": "two\n"}), state: t.TempDir()}
	d.environ = append(append(environment(t), server.Env()...), "HOME="+t.TempDir(), "TRIBUNAL_STATE="+d.state)
	return d
}

func (d *desk) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(config.Getenv(d.environ)("PATH"), "tribunal"), args...)
	cmd.Dir, cmd.Env = d.repo.Dir, d.environ
	return cmd
}

// review runs to the end, and returns the JSON report.
func (d *desk) review(args ...string) (document report.Document) {
	out, err := d.command(append(args, "--json")...).Output()
	if failure := json.Unmarshal(out, &document); failure != nil {
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			out = exit.Stderr
		}
		d.t.Errorf("no report: %v, %v\n%s", err, failure, out)
	}
	return document
}
