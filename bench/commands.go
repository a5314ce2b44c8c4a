package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	product "github.com/tribunal-review/tribunal"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/review"
)

var markedLine = regexp.MustCompile(`(?m)^<diff path="([^"]+)"|^\+\d+\|(.*(HUNK\d{5}X))$`)

// oneInEachFile has the generalist raise a finding in every file, and confirms them all.
func oneInEachFile(r *model.Request) (reply model.Reply) {
	for _, id := range r.FindingIDs {
		reply.Rulings = append(reply.Rulings, review.Ruling{ID: id, Ruling: review.Present, Reason: "By rule."})
	}
	if r.Lens != review.Generalist {
		return reply
	}
	path := ""
	for _, m := range markedLine.FindAllStringSubmatch(r.Prompt, -1) {
		if m[1] != "" {
			path = m[1]
		} else if path != "" {
			reply.Findings = append(reply.Findings, review.Claim{
				Location: review.Location{Path: path, Quote: m[2]}, Title: "Marker " + m[3], Body: "The line holds " + m[3] + ".", Severity: review.High,
			})
			path = ""
		}
	}
	return reply
}

// timeCommands times each local command, and the Go API, on a review with a finding in every file.
func timeCommands(w workload, row func(figure, format string, ours, theirs float64)) error {
	home, err := os.MkdirTemp(*rootDir, "home")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	server := model.Start(model.Options{Respond: oneInEachFile})
	defer server.Close()
	env := append(bareEnv(home), "TRIBUNAL_MODELS="+benchModel, "TRIBUNAL_BUDGET=1000")
	env = append(env, tribunal(*binary).env(server.URL)...)
	timed := func(name string, times int, do func() error) {
		var seconds []float64
		for i := 0; i < times && err == nil; i++ {
			start := time.Now()
			if err = do(); err != nil {
				err = fmt.Errorf("%s on %s: %w", name, w.name, err)
			}
			seconds = append(seconds, time.Since(start).Seconds())
		}
		row(name, "%.3f s", median(seconds), 0)
	}
	var stdout []byte
	command := func(args ...string) func() error {
		return func() (err error) {
			cmd := exec.Command(*binary, args...)
			cmd.Dir, cmd.Env = w.dir, env
			if stdout, err = cmd.Output(); cmd.ProcessState.ExitCode() == review.Blocked.ExitCode() {
				return nil
			}
			return err
		}
	}

	timed("review, with findings", 1, command("--json"))
	var first struct{ Findings []review.Finding }
	if err != nil || json.Unmarshal(stdout, &first) != nil || len(first.Findings) == 0 {
		return fmt.Errorf("the review of %s gave no findings: %w", w.name, err)
	}
	row("findings", "%.0f", float64(len(first.Findings)), 0)
	timed("review again", min(*runs, 3), command("--json"))
	timed("Go API: review again", min(*runs, 3), func() error {
		_, err := product.Review(context.Background(), product.Options{Dir: w.dir, Environ: env})
		return err
	})
	for _, line := range []string{
		"--dry-run --json", "prompt", "status", "models", "lenses", "schema",
		"show", "show --format sarif", "findings", "findings --search marker", "stats",
	} {
		timed(line, min(*runs, 3), command(strings.Fields(line)...))
	}
	id := first.Findings[0].ID
	timed("dismiss", 1, command("dismiss", id, "--as", "waived"))
	timed("export", 1, command("export", "--out", filepath.Join(home, "bundle")))
	timed("analyzers alone", min(*runs, 3), command("--models", "builtin", "--review-id", "analyzers", "--json"))
	timed("gc", 1, command("gc", "--keep", "1"))
	return err
}
