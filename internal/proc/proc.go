// Package proc runs other programs so that neither they nor their children
// outlive their time, and so that their output cannot fill memory.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// DefaultGrace is the time between SIGTERM and SIGKILL.
	DefaultGrace = 5 * time.Second
	// DefaultLimit is how many bytes of each stream a Result keeps.
	DefaultLimit = 256 << 10
	// drain is how long a child that inherited a pipe may hold it after the program has ended.
	drain = 500 * time.Millisecond
)

// ErrTimeout says that a program was stopped at Spec.Timeout.
var ErrTimeout = errors.New("timed out")

// TimedOut is ErrTimeout with the time that was allowed.
func TimedOut(limit time.Duration) error { return fmt.Errorf("%w after %s", ErrTimeout, limit) }

// Spec says what to run.
type Spec struct {
	// Path is the program, as Find gives it. Args leave out its name.
	Path string
	Args []string
	Dir  string
	// Env is the whole environment: nothing is inherited.
	Env   []string
	Stdin io.Reader
	// Watch, if set, gets all of standard output as it arrives.
	Watch io.Writer
	// Timeout is the time until SIGTERM; zero is none.
	Timeout time.Duration
	// Grace and Limit replace DefaultGrace and DefaultLimit.
	Grace time.Duration
	Limit int
}

// Result is what a program left.
type Result struct {
	// Stdout and Stderr keep their first and last lines where they pass the limit.
	Stdout, Stderr string
	// ExitCode is 128 plus the signal's number where a signal ended the program.
	ExitCode int
	TimedOut bool
}

// Run runs a program in a process group of its own, with no terminal, and ends
// whatever is left of that group. An exit code is no error. The error is
// ErrTimeout, the cause of ctx, or why the program did not start.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if ctx.Err() != nil {
		return Result{ExitCode: -1}, context.Cause(ctx)
	}
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, spec.Timeout, TimedOut(spec.Timeout))
		defer cancel()
	}
	limit := cmp.Or(spec.Limit, DefaultLimit)
	stdout, stderr := &log{limit: limit}, &log{limit: limit}
	cmd := &exec.Cmd{
		Path: spec.Path, Args: append([]string{spec.Path}, spec.Args...),
		Dir: spec.Dir, Env: append([]string{}, spec.Env...),
		Stdin: spec.Stdin, Stdout: stdout, Stderr: stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   drain,
	}
	if spec.Watch != nil {
		cmd.Stdout = io.MultiWriter(stdout, spec.Watch)
	}
	if err := cmd.Start(); err != nil {
		return Result{ExitCode: -1}, fmt.Errorf("cannot start %s: %w", filepath.Base(spec.Path), err)
	}
	group := -cmd.Process.Pid
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells the exit; a pipe that a child held open is no failure.
		close(ended)
	}()

	var err error
	select {
	case <-ended:
	case <-ctx.Done():
		err = context.Cause(ctx)
		terminate(group, cmp.Or(spec.Grace, DefaultGrace))
	}
	_ = syscall.Kill(group, syscall.SIGKILL)
	<-ended
	return Result{
		Stdout: stdout.String(), Stderr: stderr.String(),
		ExitCode: exitCode(cmd.ProcessState), TimedOut: errors.Is(err, ErrTimeout),
	}, err
}

// terminate sends SIGTERM and waits until the group is empty or the grace is over.
func terminate(group int, grace time.Duration) {
	_ = syscall.Kill(group, syscall.SIGTERM)
	for end := time.Now().Add(grace); time.Now().Before(end) && syscall.Kill(group, 0) == nil; {
		time.Sleep(20 * time.Millisecond)
	}
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Find looks for a program in the folders of path, a value of PATH. It passes
// over relative folders, which could lead into the repository under review.
func Find(name, path string) (program string, found bool) {
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program, true
		}
	}
	return "", false
}

// Allow builds an environment from those of the named variables that are set.
func Allow(getenv func(string) string, names ...string) []string {
	var env []string
	for _, name := range names {
		if value := getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
