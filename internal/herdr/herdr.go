// Package herdr shows a review in herdr, a terminal multiplexer for coding
// agents. Nothing here can change a review: each failure is one notice.
package herdr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tribunal-review/tribunal/internal/proc"
)

// timeout bounds each call of herdr.
const timeout = 5 * time.Second

var errOutside = errors.New("this is not a herdr pane")

// Options are what the user asked of herdr.
type Options struct {
	// Pane or a Direction ("right" or "down") opens a pane, unless NoPane is set.
	Pane, NoPane bool
	Direction    string
	// Handoff is the name of a live agent, or the id of its pane.
	Handoff  string
	NoNotify bool

	Environ []string
	Getenv  func(string) string
	// Notice tells the person one line.
	Notice func(format string, args ...any)
}

// Inside reports whether this process runs in a herdr pane. It starts no process.
func Inside(getenv func(string) string) bool { return getenv("HERDR_ENV") == "1" }

// Session is herdr's part in one review.
type Session struct {
	options Options
	pane    *pane
}

// Start opens the pane, if one was asked for. The caller calls Close.
func Start(ctx context.Context, o Options) *Session {
	s := &Session{options: o}
	if !Inside(o.Getenv) {
		for _, flag := range []struct {
			name string
			set  bool
		}{
			{"--pane", o.Pane && !o.NoPane}, {"--direction", o.Direction != ""}, {"--no-pane", o.NoPane},
			{"--handoff", o.Handoff != ""}, {"--no-notify", o.NoNotify},
		} {
			if flag.set {
				o.Notice("%s does nothing: %v", flag.name, errOutside)
			}
		}
		return s
	}
	if (o.Pane || o.Direction != "") && !o.NoPane {
		var err error
		if s.pane, err = s.openPane(ctx); err != nil {
			o.Notice("herdr opened no pane: %v", err)
		}
	}
	return s
}

// Finish sends the completion notice, and prompts the agent without waiting for
// it. It calls handoff only if an agent is to get the path of a HANDOFF.md.
func (s *Session) Finish(ctx context.Context, verdict string, handoff func() (path string, err error)) {
	o := s.options
	if !Inside(o.Getenv) {
		return
	}
	if !o.NoNotify {
		if err := s.notify(ctx, verdict); err != nil {
			o.Notice("herdr showed no completion notice: %v", err)
		}
	}
	if o.Handoff != "" {
		if err := s.handOff(ctx, handoff); err != nil {
			o.Notice("herdr handed nothing to %s: %v", o.Handoff, err)
		}
	}
}

// notify reads the answer, since herdr exits with 0 also where it shows nothing. That notices are turned off is no failure.
func (s *Session) notify(ctx context.Context, verdict string) error {
	answer, err := s.call(ctx, "notification", "show", "tribunal", "--body", verdict, "--sound", "done")
	if reason := gjson.Get(answer, "result.reason").String(); reason != "" && reason != "shown" && reason != "disabled" {
		return fmt.Errorf("it answered %.40q", reason)
	}
	return err
}

// handOff sends a path and none of the findings' text, which a hostile change can shape.
func (s *Session) handOff(ctx context.Context, handoff func() (string, error)) error {
	if strings.HasPrefix(s.options.Handoff, "-") {
		return errors.New("that is no agent's name: see `herdr agent list`")
	}
	path, err := handoff()
	if err == nil {
		_, err = s.call(ctx, "agent", "prompt", s.options.Handoff, fmt.Sprintf("A tribunal review has ended. Read %q and work through it.", path))
	}
	return err
}

func (s *Session) call(ctx context.Context, args ...string) (stdout string, err error) {
	program, _ := proc.Find("herdr", s.options.Getenv("PATH"))
	if program = cmp.Or(s.options.Getenv("HERDR_BIN_PATH"), program); program == "" {
		return "", errors.New("herdr is not on PATH")
	}
	result, err := proc.Run(ctx, proc.Spec{Path: program, Args: args, Env: s.options.Environ, Timeout: timeout, Grace: time.Second})
	if err != nil || result.ExitCode == 0 {
		return result.Stdout, err
	}
	// Errors of usage come as plain text.
	said := cmp.Or(gjson.Get(result.Stderr, "error.message").String(), result.Stderr)
	return "", fmt.Errorf("it exited with %d: %.200q", result.ExitCode, strings.TrimSpace(said))
}
