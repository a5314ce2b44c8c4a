package agent

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/proc"
	"github.com/tribunal-review/tribunal/internal/worker"
	"github.com/tribunal-review/tribunal/internal/worker/attempt"
)

// Each of these matches the whole line that names the cause.
var (
	loggedOut = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^.*(not (logged|signed) in|please (log|sign) ?in|/login\b|unauthori[sz]ed|authentication[ _](failed|error|required)|failed to authenticate|invalid (x-)?api[ -]key|api key not valid|no api key|no providers are available|set an auth method|authorization is required|(^|[ (])401\b).*$`)
	})
	rateLimited = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^.*(rate[ _-]?limit|usage limit|hit your .{0,12}limit|quota|too many requests|resource_exhausted|(^|[ (=])429\b).*$`)
	})
)

// unanswered deals with a CLI that ended with no accepted submission, whatever its exit code.
func (a *agent) unanswered(job *worker.Job, series *attempt.Series, result proc.Result, said transcript) error {
	program := a.Preset.Program
	if result.ExitCode == 0 && said.failure == "" && strings.Contains(said.text, `"`+strings.TrimPrefix(job.Answer, "submit_")+`"`) {
		return series.Submit([]byte(said.text)) // The answer came as text.
	}
	series.Amend(func(out *worker.Output) { out.Trace.Raw = cmp.Or(out.Trace.Raw, a.Mask(said.text)) })

	if known := a.knownCause(series, result, said); known != nil {
		return known
	}
	cause := fmt.Sprintf("%s exited with %d and did not call %s", program, result.ExitCode, job.Answer)
	if last := cmp.Or(said.failure, said.text, said.plain, attempt.LastLine(result.Stderr)); last != "" {
		return fmt.Errorf("%s: %s", cause, series.Cause(last))
	}
	return errors.New(cause)
}

// knownCause finds a missing login or a rate limit in what the CLI said, or returns nil.
func (a *agent) knownCause(series *attempt.Series, result proc.Result, said transcript) error {
	program := a.Preset.Program
	words := []string{said.failure, said.plain, result.Stderr}
	// A model's own long prose may well speak of logins and rate limits.
	if len(said.text) < 300 {
		words = append(words, said.text)
	}
	for _, text := range words {
		if line := loggedOut().FindString(text); line != "" {
			return attempt.Final(fmt.Errorf("%s is not logged in (%s): %s", program, series.Cause(line), a.Preset.Login.Hint))
		}
		if line := rateLimited().FindString(text); line != "" {
			return fmt.Errorf("%s hit a rate limit: %s", program, series.Cause(line))
		}
	}
	return nil
}
