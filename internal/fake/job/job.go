// Package job makes a worker.Job that needs no engine, for the tests of workers.
package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/review"
	"github.com/tribunal-review/tribunal/internal/worker"
)

// Secret is what Mask hides.
const Secret = "s3cr3t-value"

// Mask hides Secret.
func Mask(text string) string { return strings.ReplaceAll(text, Secret, "[masked]") }

// Fake is a find job of the run "run-1", with its own tools and meter.
//
// Accept wants a list of findings, and hands back further source once for an
// answer whose summary is "more". The tool read answers "text of ARGS".
type Fake struct {
	worker.Job
	// MaxCalls bounds the tools, and MaxTokens and MaxUSD the meter. Zero is no bound.
	MaxCalls, MaxTokens int
	MaxUSD              float64

	mu             sync.Mutex
	calls, exports int
	tokens         int
	usd            float64
}

// New returns a job whose export holds one file, globs.txt, with the globs in it.
func New() *Fake {
	f := &Fake{}
	f.Job = worker.Job{
		Assignment: review.Assignment{RunID: "run-1", Kind: review.Find},
		Prompt:     worker.Prompt{System: "system text", Shared: "shared text", Task: `<task kind="find" lens="general"></task>`},
		Submit: []worker.Tool{
			{Name: "submit_findings", Schema: json.RawMessage(`{"type":"object","title":"findings"}`)},
			{Name: "submit_rulings", Schema: json.RawMessage(`{"type":"object","title":"rulings"}`)},
		},
		Answer: "submit_findings", Accept: accept, Tools: f, Meter: f,
		Warm: func() {}, Status: func(string) {}, Export: f.export, Head: "head-1",
	}
	return f
}

func accept(raw []byte) (review.Answer, error) {
	var answer review.Answer
	switch err := json.Unmarshal(raw, &answer); {
	case err != nil:
		return answer, err
	case answer.Summary == "more":
		return answer, &worker.More{Text: "further source"}
	case answer.Findings == nil && answer.Rulings == nil:
		return answer, errors.New("findings is missing")
	}
	return answer, nil
}

func (f *Fake) export(_ context.Context, dir string, globs []string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.exports++
	return errors.Join(os.WriteFile(filepath.Join(dir, "globs.txt"), fmt.Append(nil, globs), 0o400), os.Chmod(dir, 0o500))
}

// Counts returns the tool calls, exports and charged tokens so far.
func (f *Fake) Counts() (calls, exports, tokens int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls, f.exports, f.tokens
}

// List implements worker.Tools.
func (f *Fake) List() []worker.Tool {
	return []worker.Tool{{Name: "read", Schema: json.RawMessage(`{"type":"object"}`)}}
}

// Call implements worker.Tools.
func (f *Fake) Call(_ context.Context, _ string, args json.RawMessage) (string, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls++
	return "text of " + string(args), false
}

// Spent implements worker.Tools.
func (f *Fake) Spent() bool {
	calls, _, _ := f.Counts()
	return f.MaxCalls > 0 && calls >= f.MaxCalls
}

// Charge implements worker.Meter.
func (f *Fake) Charge(u review.Usage) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.MaxTokens > 0 && f.tokens+u.Tokens() > f.MaxTokens || f.MaxUSD > 0 && f.usd+u.CostUSD > f.MaxUSD {
		return worker.ErrBudget
	}
	f.tokens, f.usd = f.tokens+u.Tokens(), f.usd+u.CostUSD
	return nil
}

// Correct implements worker.Meter.
func (f *Fake) Correct(charged, reported review.Usage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tokens += reported.Tokens() - charged.Tokens()
	f.usd += reported.CostUSD - charged.CostUSD
}
