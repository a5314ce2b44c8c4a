package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tribunal-review/tribunal/internal/fake/model"
)

const benchModel = "anthropic/claude-sonnet-4-5"

// contender is a program that reviews main..BRANCH against a fake model.
type contender struct {
	path string
	args func(branch string) []string
	env  func(url string) []string
}

func tribunal(path string, flags ...string) contender {
	return contender{
		path: path,
		args: func(branch string) []string {
			// The fake is free, so no estimate should stop a large workload.
			return append([]string{"--range", "main.." + branch, "--models", benchModel, "--budget", "1000", "--json"}, flags...)
		},
		env: func(url string) []string {
			return []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + model.Key}
		},
	}
}

// peer is open-code-review, with a rule file that keeps it from skipping test files.
func peer(path, root string) (contender, error) {
	rule := filepath.Join(root, "rule.json")
	return contender{
		path: path,
		args: func(branch string) []string {
			return []string{"review", "--from", "main", "--to", branch, "--rule", rule, "--format", "json"}
		},
		env: func(url string) []string {
			return []string{"OCR_LLM_URL=" + url + "/v1/messages", "OCR_LLM_TOKEN=" + model.Key, "OCR_LLM_MODEL=claude-sonnet-4-5", "OCR_LLM_PROTOCOL=anthropic"}
		},
	}, os.WriteFile(rule, []byte(`{"include": ["**/*.go"]}`), 0o600)
}

// noFindings ends each contender's turn at once.
func noFindings(r *model.Request) model.Reply {
	switch {
	case r.Kind != "":
		return model.Reply{}
	case slices.Contains(r.Tools, "task_done"):
		return model.Reply{Calls: []model.Call{{Name: "task_done", Args: map[string]string{"state": "DONE"}}}}
	default:
		return model.Reply{Text: "{}"}
	}
}

// trial is one review by one contender.
type trial struct {
	branch string
	// home holds the contender's state.
	home   string
	server *model.Server
}

// instant answers at once. slow gives each call's first token after 0.3 s, and ends it after 2 s.
var (
	instant = model.Options{Respond: noFindings}
	slow    = model.Options{Respond: noFindings, FirstToken: 300 * time.Millisecond, Duration: 2 * time.Second}
)

type outcome struct {
	wall     time.Duration
	peakKB   int
	requests []*model.Request
}

func (c contender) review(w workload, t trial) (outcome, error) {
	server, earlier := t.server, len(t.server.Requests())
	var stderr bytes.Buffer
	cmd := exec.Command(c.path, c.args(t.branch)...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.dir, append(bareEnv(t.home), c.env(server.URL)...), &stderr

	start := time.Now()
	if err := cmd.Start(); err != nil {
		return outcome{}, err
	}
	ended, peak := make(chan struct{}), make(chan int)
	go func() { peak <- watchMemory(cmd.Process.Pid, ended) }()
	err := cmd.Wait()
	wall := time.Since(start)
	close(ended)
	out := outcome{wall: wall, peakKB: <-peak, requests: server.Requests()[earlier:]}
	// Exit 1 is a finished review: cutting blocks from a file can leave an analyzer something to report.
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || len(out.requests) == 0 && !strings.Contains(stderr.String(), "blocked")) {
		return out, fmt.Errorf("%s on %s: %w\n%s", c.path, w.name, err, stderr.Bytes())
	}
	return out, nil
}

// watchMemory returns a process's peak resident size. The kernel's own account
// of a child would count the benchmark's memory at the time of the fork.
func watchMemory(pid int, ended <-chan struct{}) (kb int) {
	highWater := regexp.MustCompile(`VmHWM:\s*(\d+)`)
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ended:
			return kb
		case <-tick:
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if m := highWater.FindSubmatch(status); m != nil {
				kb, _ = strconv.Atoi(string(m[1]))
			}
		}
	}
}

// bareEnv has no key, and a PATH that holds git alone.
func bareEnv(home string) []string {
	return []string{"HOME=" + home, "PATH=" + gitOnly(), "GIT_CONFIG_NOSYSTEM=1"}
}

// billed is prompt bytes, with those that repeat the start of another request counted at a tenth.
func (o outcome) billed() float64 {
	var prompts []string
	for _, r := range o.requests {
		var body struct{ Tools json.RawMessage }
		_ = json.Unmarshal(r.Body, &body)
		prompts = append(prompts, string(body.Tools)+r.Prompt+strings.Join(r.ToolResults, ""))
	}
	slices.Sort(prompts)
	total, previous := 0.0, ""
	for _, p := range prompts {
		shared := 0
		for shared < min(len(p), len(previous)) && p[shared] == previous[shared] {
			shared++
		}
		total, previous = total+float64(len(p)-shared)+float64(shared)/10, p
	}
	return total
}

// reached counts the markers that stand in some prompt.
func (o outcome) reached() int {
	seen := map[string]bool{}
	marker := regexp.MustCompile(`HUNK\d{5}X`)
	for _, r := range o.requests {
		for _, m := range marker.FindAllString(r.Prompt, -1) {
			seen[m] = true
		}
	}
	return len(seen)
}
