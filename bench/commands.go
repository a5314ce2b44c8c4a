package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	product "github.com/tribunal-review/tribunal"
	fakeforge "github.com/tribunal-review/tribunal/internal/fake/forge"
	"github.com/tribunal-review/tribunal/internal/fake/model"
	"github.com/tribunal-review/tribunal/internal/forge"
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

// terminal runs commands in a clone of a workload. After the first failure it does nothing, and err keeps the cause.
type terminal struct {
	home, dir string
	env       []string
	row       func(figure, format string, ours, theirs float64)
	stdout    []byte
	err       error
	cleanups  []func()
}

// Errorf takes the fake forge's complaints.
func (s *terminal) Errorf(format string, args ...any) {
	s.err = cmp.Or(s.err, fmt.Errorf(format, args...))
}

// Cleanup adds to what is done at the end.
func (s *terminal) Cleanup(do func()) { s.cleanups = append(s.cleanups, do) }

// time reports the median of up to three runs of what can be repeated, and otherwise one run.
func (s *terminal) time(name string, repeatable bool, do func() error) {
	var seconds []float64
	for s.err == nil && (len(seconds) == 0 || repeatable && len(seconds) < min(*runs, 3)) {
		start := time.Now()
		if err := do(); err != nil {
			s.Errorf("%s: %w", name, err)
		}
		seconds = append(seconds, time.Since(start).Seconds())
	}
	if s.err == nil {
		s.row(name, "%.3f s", median(seconds), 0)
	}
}

func (s *terminal) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run gives a function that runs a program, which must exit with the given code.
func (s *terminal) run(code int, program string, args ...string) func() error {
	return func() (err error) {
		var stderr bytes.Buffer
		cmd := s.command(program, args...)
		cmd.Stderr = &stderr
		if s.stdout, err = cmd.Output(); cmd.ProcessState.ExitCode() != code {
			return errors.Join(fmt.Errorf("exit %d, not %d: %.500s", cmd.ProcessState.ExitCode(), code, &stderr), err)
		}
		return nil
	}
}

// tribunal times commands, each under its own words.
func (s *terminal) tribunal(repeatable bool, code int, lines ...string) {
	for _, line := range lines {
		s.time(line, repeatable, s.run(code, *binary, strings.Fields(line)...))
	}
}

const (
	once, repeated      = false, true
	blocked, incomplete = 1, 3
)

// timeCommands times git, each command and the Go API, on a review with a finding in every file.
func timeCommands(w workload, row func(figure, format string, ours, theirs float64)) error {
	home, err := os.MkdirTemp(*rootDir, "home")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	server := model.Start(model.Options{Respond: oneInEachFile})
	defer server.Close()
	s := &terminal{home: home, dir: home, row: row}
	defer func() {
		for _, do := range s.cleanups {
			do()
		}
	}()
	s.env = slices.Concat(bareEnv(home), tribunal(*binary).env(server.URL), []string{"TRIBUNAL_MODELS=" + benchModel, "TRIBUNAL_BUDGET=1000"})
	if err := s.run(0, "git", "clone", "-q", w.dir, "clone")(); err != nil {
		return err
	}
	s.dir = filepath.Join(home, "clone")
	for _, line := range []string{"branch main origin/main", "branch change2 origin/change2", "remote remove origin"} {
		if err := s.run(0, "git", strings.Fields(line)...)(); err != nil {
			return err
		}
	}

	s.time("git diff", repeated, s.run(0, "git", "diff", "main", "change"))
	s.time("git grep", repeated, s.run(0, "git", "grep", "-lw", "Reader", "change"))
	s.timeReview()
	s.timePull(w)
	s.tribunal(repeated, 0, "status", "models", "lenses", "schema", "skill show overview", "completion bash", "token list")
	s.tribunal(once, 0, "token create ci --grant *=read", "hook install", "hook uninstall", "init --models "+benchModel)
	s.timeServer()
	s.tribunal(once, 0, "gc --keep 1")
	if s.err != nil {
		return fmt.Errorf("%s: %w", w.name, s.err)
	}
	return nil
}

func (s *terminal) timeReview() {
	s.time("review", once, s.run(blocked, *binary, "--json"))
	var first struct{ Findings []review.Finding }
	if s.err != nil || json.Unmarshal(s.stdout, &first) != nil || len(first.Findings) < 3 {
		s.Errorf("the review gave too few findings")
		return
	}
	s.row("findings raised", "%.0f", float64(len(first.Findings)), 0)
	s.time("review again", repeated, s.run(blocked, *binary, "--json"))
	s.tribunal(repeated, 0, "--dry-run --json --no-cache", "--dry-run --json", "prompt", "show", "show --format sarif", "findings", "findings --search marker", "stats")
	s.time("export", once, s.run(0, *binary, "export", "--out", filepath.Join(s.home, "bundle")))
	s.time("dismiss", once, s.run(0, *binary, "dismiss", first.Findings[0].ID, "--as", "waived"))

	ctx, options := context.Background(), product.Options{Dir: s.dir, Environ: s.env}
	s.time("Go API: Review again", repeated, func() error { _, err := product.Review(ctx, options); return err })
	s.time("Go API: DryRun", repeated, func() error { _, err := product.DryRun(ctx, options); return err })
	s.time("Go API: Dismiss", once, func() error { return product.Dismiss(ctx, options, first.Findings[1].ID, "waived", "") })

	s.time("ignore", once, s.run(0, *binary, "ignore", first.Findings[2].ID, "--reason", "known"))
	s.time("review after a one-line edit", once, s.run(blocked, *binary, "--range", "main..change2", "--review-id", "change", "--json"))
	s.time("analyzers alone", repeated, s.run(0, *binary, "--models", "builtin", "--fail-on", "none", "--review-id", "analyzers", "--json"))
	if s.err == nil {
		s.err = s.run(incomplete, *binary, "--budget", "0.0001", "--review-id", "poor", "--no-cache", "--no-evidence")()
	}
	s.tribunal(once, 0, "waive --review-id poor --note outage")
}

// timePull times what needs a forge. The model's results are stored by then.
func (s *terminal) timePull(w workload) {
	server := fakeforge.Start(s, forge.GitHub)
	pull := server.Open(w.dir, "main", "change")
	s.env = slices.Concat(s.env, server.Env(), []string{"TRIBUNAL_SIGNING_KEY=" + strings.Repeat("k", 32)})
	s.time("review --pr", once, s.run(blocked, *binary, "--pr", pull, "--json"))
	s.time("publish --all", once, s.run(0, *binary, "publish", "--all", "--pr", pull))
	s.time("reply", repeated, s.run(0, *binary, "reply", "--pr", pull))
	s.time("cache save", repeated, s.run(0, *binary, "cache", "save", filepath.Join(s.home, "sealed"), "--pr", pull))
}

// timeServer times the start of both kinds of server, and one call by an agent.
func (s *terminal) timeServer() {
	s.tribunal(repeated, 0, "mcp")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.Errorf("find a free port: %w", err)
		return
	}
	address := listener.Addr().String()
	cmd := s.command(*binary, "serve", "--listen", address)
	s.time("serve, until it answers", once, func() (err error) {
		if err := errors.Join(listener.Close(), cmd.Start()); err != nil {
			return err
		}
		for range 10_000 {
			var response *http.Response
			if response, err = http.Get("http://" + address + "/healthz"); err == nil {
				return response.Body.Close()
			}
			time.Sleep(time.Millisecond)
		}
		return err
	})
	s.tribunal(repeated, 0, "agent call list_reviews")
	if cmd.Process != nil {
		_, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait()
	}
}
